//! One client's socket, as far as it is the same in every protocol.

use std::mem;

use super::{Ended, Outgoing, Sessions};
use crate::access::Login;
use crate::connection::{Address, Offer, Peer, ProtocolFamily};
use crate::context::{Figure, Happening, LogEntry, Use};
use crate::ids::{ConnectionId, OutboxId};
use crate::message::{Millis, Name, Table};
use crate::refusal::{Alarm, Refusal, Result};

const HANDSHAKE_TIMEOUT: Millis = 10_000;
const CLOSE_TIMEOUT: Millis = 3_000;
/// Deliveries are written until this much is unsent. The rest wait unseen, and can still go to another consumer.
pub(super) const DELIVERY_BATCH: usize = 256 << 10;
/// With this much unsent, a client that asks and does not read the answers is not read either.
const MAX_UNSENT: usize = 4 << 20;
const MAX_UNSENT_IF_TIGHT: usize = 4 << 10;
/// Past this much in all sockets' buffers, each holds only what it is about to send.
const BUFFERS_ARE_TIGHT: u64 = 256 << 20;

/// Turns a client's bytes into commands, and the broker's answers into bytes. It knows nothing of real sockets.
pub trait Protocol {
    fn socket(&self) -> &Socket;
    fn socket_mut(&mut self) -> &mut Socket;

    /// Acts on whole frames until it must wait, and returns how many bytes it has used.
    fn read(&mut self, sessions: &mut Sessions, bytes: &[u8]) -> usize;

    /// Writes the notices that there is room for, and the confirms that are due.
    fn write_pending(&mut self, sessions: &mut Sessions);

    /// For `write_notices`. The delivery is about to get `tag`, on the channel of that number.
    fn write_delivery(&mut self, offer: &Offer<'_>, channel: u16, tag: u64);

    /// For `write_notices`.
    fn on_ended(&mut self, sessions: &mut Sessions, ended: Ended);

    fn write_heartbeat(&mut self);

    /// Its last words to a client that has been silent for too long.
    fn write_timeout(&mut self) {}

    /// Whether these bytes, on their way in or out, only keep the connection alive.
    fn is_heartbeat(&self, bytes: &[u8]) -> bool;

    /// Ends the connection, and tells the client why if it has got far enough to be told.
    fn close(&mut self, sessions: &mut Sessions, refusal: &Refusal);

    /// Whether it has confirms that wait for a sync.
    fn awaits_confirms(&self) -> bool;

    /// The bytes that it keeps of messages that are still arriving.
    fn buffered(&self) -> usize;
}

/// Where a client is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Remote,
    Loopback,
    /// In this process, under a test's clock, so it is never timed out.
    Intercepted,
    /// A part of the broker, as a shovel is, so it needs no login.
    Broker,
}

/// How a client reaches the broker.
#[derive(Debug, Clone, Default)]
pub struct Transport {
    pub name: Name,
    pub client: Option<Address>,
    pub server: Option<Address>,
    pub origin: Origin,
    /// It is a WebSocket.
    pub is_web: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Handshake,
    Open(ConnectionId),
    /// The broker has said goodbye, and waits for the client to.
    Closing,
    /// The host hangs up once it has sent what is left.
    Finished,
}

/// What the client's next frame waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wait {
    /// It is a publish, and publishers are blocked.
    Unblock,
    /// The client must read what it has been sent.
    Reader,
    /// The broker's next slice of work.
    Slice,
}

pub struct Socket {
    pub transport: Transport,
    pub outbox: OutboxId,
    pub stage: Stage,
    pub waits_for: Option<Wait>,
    pub outgoing: Outgoing,
    /// How often the client expects to hear from the broker, or zero.
    pub heartbeat: Millis,
    /// How long the client may say nothing, or zero for no limit.
    pub silence_limit: Millis,
    pub(super) is_writable: bool,
    /// Whether the host is about to take what is written.
    pub(super) is_being_polled: bool,
    pub(super) since_received: Millis,
    pub(super) since_sent: Millis,
    since_stage_began: Millis,
}

impl Socket {
    pub(super) fn new(transport: Transport, outbox: OutboxId) -> Self {
        Self {
            transport,
            outbox,
            stage: Stage::Handshake,
            waits_for: None,
            outgoing: Outgoing::default(),
            heartbeat: 0,
            silence_limit: 0,
            is_writable: true,
            is_being_polled: false,
            since_received: 0,
            since_sent: 0,
            since_stage_began: 0,
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Open(_))
    }

    pub fn log_in(&self, sessions: &Sessions, user: &[u8], password: &[u8]) -> Option<Login> {
        let broker = sessions.broker();
        match self.transport.origin {
            Origin::Broker => Some(Login::Shovel),
            Origin::Intercepted => broker.access.log_in_leniently(user, password),
            _ => broker.log_in(user, password, self.is_local()),
        }
    }

    /// For a client that gives no login.
    pub fn log_in_anonymously(&self, sessions: &Sessions) -> Option<Login> {
        let (user, password) = sessions.broker().cx.config.anonymous_login.as_ref()?;
        self.log_in(sessions, user.as_bytes(), password.as_bytes())
    }

    fn is_local(&self) -> bool {
        self.transport.origin != Origin::Remote
    }

    /// `protocol` is a name and a version, such as `STOMP 1.2`.
    pub fn connect(
        &mut self,
        sessions: &mut Sessions,
        (family, protocol): (ProtocolFamily, &str),
        login: Login,
        vhost: &str,
        client_properties: Table,
    ) -> Result<()> {
        let Transport { name, client, server, is_web, .. } = self.transport.clone();
        let protocol = Some(format!("{}{protocol}", if is_web { "Web " } else { "" }).as_str().into());
        let peer = Peer { name, protocol, family, client, server, client_properties };
        sessions.command().connect(login, vhost, self.outbox, peer).map(|id| self.stage = Stage::Open(id))
    }

    /// Like `disconnect`, because of `refusal`, which is kept whether or not the protocol can tell the client of it.
    pub fn refuse(&mut self, sessions: &mut Sessions, refusal: &Refusal, next: Stage) {
        match self.stage {
            Stage::Handshake => sessions.command().refuse_handshake(refusal, &self.transport.name, self.is_local()),
            Stage::Open(connection) => sessions.command().refuse_connection(connection, refusal),
            Stage::Closing | Stage::Finished => {}
        }
        self.disconnect(sessions, next);
    }

    /// Has the log say that the connection's end, which is about to come, was not the client's wish.
    pub(super) fn note_ending(&self, sessions: &mut Sessions, ending: Happening) {
        if let Stage::Open(id) = self.stage
            && sessions.broker.connections.connection(id).is_ok()
        {
            sessions.broker.connections[id].ending.0 = ending;
        }
    }

    /// Logs why a client that `is_late_after` is about to be cut off.
    pub(super) fn note_lateness(&self, sessions: &mut Sessions) {
        self.note_ending(sessions, Happening::HeartbeatsMissed);
        if self.stage == Stage::Handshake {
            let peer = || Some(self.transport.name.clone());
            sessions.broker.cx.log(&|| LogEntry { peer: peer(), ..LogEntry::new(Happening::HandshakeTimedOut) });
        }
    }

    /// Gives back all that the connection holds in the broker.
    pub fn disconnect(&mut self, sessions: &mut Sessions, next: Stage) {
        if let Stage::Open(connection) = mem::replace(&mut self.stage, next) {
            sessions.command().close_connection(connection);
        }
        (self.since_stage_began, self.waits_for) = (0, None);
    }

    /// Asked before each frame. If it may not be read yet, this notes what it waits for.
    #[inline]
    pub fn may_read(&mut self, sessions: &Sessions) -> bool {
        let unsent = self.outgoing.bytes.len();
        let is_backed_up =
            unsent > MAX_UNSENT || ((unsent > MAX_UNSENT_IF_TIGHT || !self.is_writable) && are_buffers_tight(sessions));
        self.waits_for = match is_backed_up {
            true => Some(Wait::Reader),
            false => (sessions.reader_allowance == 0).then_some(Wait::Slice),
        };
        self.waits_for.is_none()
    }

    /// Asked before a publish is read. If publishers are blocked, so is this socket.
    #[inline]
    pub fn may_publish(&mut self, sessions: &Sessions) -> Result<(), Alarm> {
        let Some(alarm) = sessions.broker().alarm() else { return Ok(()) };
        self.waits_for = Some(Wait::Unblock);
        Err(alarm)
    }

    #[inline]
    pub fn has_room_for_delivery(&self, sessions: &Sessions) -> bool {
        let is_sent_at_once = || self.is_being_polled && !self.outgoing.is_held();
        self.is_writable
            && self.outgoing.bytes.len() < DELIVERY_BATCH
            && (!are_buffers_tight(sessions) || is_sent_at_once())
    }

    /// `elapsed` real time has passed, whatever the broker's clock says. Returns whether the client has kept the broker
    /// waiting for too long.
    pub(super) fn is_late_after(&mut self, elapsed: Millis) -> bool {
        self.since_stage_began += elapsed;
        self.since_sent += elapsed;
        // The silence of a client that the broker has chosen not to read says nothing.
        let is_unread = matches!(self.waits_for, Some(Wait::Unblock | Wait::Slice));
        self.since_received = if is_unread { 0 } else { self.since_received + elapsed };
        match self.stage {
            Stage::Closing | Stage::Finished => self.since_stage_began >= CLOSE_TIMEOUT,
            _ if self.transport.origin == Origin::Intercepted => false,
            Stage::Open(_) => self.silence_limit > 0 && self.since_received > self.silence_limit,
            Stage::Handshake => self.since_stage_began >= HANDSHAKE_TIMEOUT,
        }
    }

    pub(super) fn count(&self, sessions: &Sessions, figure: Figure, bytes: usize) {
        if let Stage::Open(id) = self.stage
            && let Ok(connection) = sessions.broker().connections.connection(id)
        {
            connection.meter.add(figure, bytes as u64);
        }
    }

    pub(super) fn is_heartbeat_due(&self) -> bool {
        self.is_open() && self.heartbeat > 0 && 2 * self.since_sent >= self.heartbeat
    }
}

#[inline]
pub(super) fn are_buffers_tight(sessions: &Sessions) -> bool {
    sessions.broker().cx.memory.used_for(Use::Buffers) > BUFFERS_ARE_TIGHT
}
