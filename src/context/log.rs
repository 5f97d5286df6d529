//! What an operator would want to know of, as data. The host words it, and gives it a level.

use std::collections::VecDeque;

use serde::Serialize;

use crate::message::{Millis, Name};
use crate::refusal::{Alarm, Refusal};

/// The most entries that wait for the host, which takes them as soon as the core returns.
const MAX_WAITING: usize = 4096;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Happening {
    ConnectionOpened,
    ConnectionClosed,
    /// Its socket closed with no goodbye.
    ConnectionLost,
    HeartbeatsMissed,
    HandshakeTimedOut,
    LoginRefused,
    /// A client was turned away for something other than its login.
    ConnectionRefused,
    ChannelClosed,
    /// The connection goes on.
    RequestRefused,
    AlarmRaised,
    AlarmCleared,
    /// For these two, the `client` is the shovel.
    ShovelStarted,
    ShovelFailed,
    #[default]
    EventsDropped,
}

/// Why a login was refused, which the client is never told.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LoginFailure {
    /// The client gave no user name.
    Anonymous,
    UnknownUser,
    WrongPassword,
    NotLoopback,
}

/// It has what is known of its happening, and never a password or a body.
#[derive(Debug, Default, Serialize)]
pub struct LogEntry {
    pub event: Happening,
    pub time: Millis,
    /// Its id, as in `inspect`.
    pub connection: Option<u64>,
    /// The two ends of its socket.
    pub peer: Option<Name>,
    pub protocol: Option<Name>,
    /// The name that the client gave itself.
    pub client: Option<Name>,
    pub user: Option<Name>,
    pub vhost: Option<Name>,
    pub channel: Option<u16>,
    pub code: Option<u16>,
    pub reason: Option<String>,
    pub login: Option<LoginFailure>,
    pub alarm: Option<Alarm>,
    pub count: Option<u64>,
}

impl LogEntry {
    /// A client's text can be as long as a frame.
    const MAX_TEXT: usize = 512;

    pub fn new(event: Happening) -> Self {
        Self { event, ..Self::default() }
    }

    pub fn shorten(text: &str) -> &str {
        &text[..text.floor_char_boundary(Self::MAX_TEXT)]
    }

    #[must_use]
    pub fn because(self, refusal: &Refusal) -> Self {
        Self { code: Some(refusal.code() as u16), reason: Some(Self::shorten(&refusal.to_string()).into()), ..self }
    }
}

#[derive(Debug, Default)]
pub struct Log {
    is_on: bool,
    waiting: VecDeque<LogEntry>,
    dropped: u64,
    /// As the entries so far have it.
    alarm: Option<Alarm>,
}

impl Log {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.is_on
    }

    /// Nothing is kept while nobody listens.
    pub fn set_on(&mut self, is_on: bool) {
        if is_on != self.is_on {
            *self = Self { is_on, ..Self::default() };
        }
    }

    pub(super) fn push(&mut self, entry: LogEntry) {
        if self.waiting.len() < MAX_WAITING { self.waiting.push_back(entry) } else { self.dropped += 1 }
    }

    /// Whether `next` has anything, if `alarm` is the one that is raised now.
    pub fn has_news(&self, alarm: Option<Alarm>) -> bool {
        !self.waiting.is_empty() || self.dropped > 0 || self.alarm != alarm
    }

    /// An alarm is a state that the broker works out when asked, so a change of it is noticed here.
    pub fn next(&mut self, alarm: Option<Alarm>, time: Millis) -> Option<LogEntry> {
        if !self.is_on || !self.has_news(alarm) {
            return None;
        }
        self.waiting.pop_front().or_else(|| {
            let mut entry = LogEntry { time, ..LogEntry::new(Happening::EventsDropped) };
            if self.dropped > 0 {
                entry.count = Some(std::mem::take(&mut self.dropped));
            } else if self.alarm.is_some() {
                (entry.event, entry.alarm) = (Happening::AlarmCleared, self.alarm.take());
            } else {
                (entry.event, entry.alarm, self.alarm) = (Happening::AlarmRaised, alarm, alarm);
            }
            Some(entry)
        })
    }
}
