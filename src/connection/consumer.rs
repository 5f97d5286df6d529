use std::borrow::Cow;
use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::VecDeque;

use crate::ids::{ChannelId, ConsumerId, OutboxId, QueueId};
use crate::message::{Entry, Message, Millis, Name, Table};

#[derive(Debug, Clone, Default)]
pub struct ConsumeOptions {
    /// Empty has the broker make one up.
    pub tag: Name,
    pub no_ack: bool,
    pub exclusive: bool,
    /// In place of the channel's.
    pub prefetch: Option<u32>,
    pub arguments: Table,
    /// Comes back with each of the consumer's notices, so that whoever takes them need not look up the tag.
    pub token: u32,
    /// In place of the channel's, for a consumer that is read on demand.
    pub outbox: Option<OutboxId>,
    pub on_timeout: OnTimeout,
}

/// What becomes of a consumer when its queue takes back a message that it has held too long.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OnTimeout {
    #[default]
    Cancel,
    /// Its client is told of a cancel. Unless it answers, it is served again once it has settled what it lost.
    Suspend,
    /// For a client that cannot be told of a cancel.
    CloseChannel,
}

impl ConsumeOptions {
    /// About how many bytes its consumer takes.
    pub fn footprint(&self) -> usize {
        768 + self.tag.len() + self.arguments.size()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// In its queue's rotation.
    Ready,
    /// At its own prefetch limit.
    Full,
    /// On its channel's or its outbox's list of those that wait for room.
    Parked,
    /// Another is the single active consumer.
    Standby,
    /// It has yet to settle a delivery that timed out.
    Suspended,
    /// The broker has ended it, and its client has yet to be told.
    Cancelled,
}

/// Orders the consumers that wait to be the single active one: the least goes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seniority {
    pub priority: Reverse<i64>,
    pub prefetch: Reverse<u32>,
    pub arrival: u64,
    pub consumer: ConsumerId,
}

/// Where a consumer is in a stream.
#[derive(Debug, Default)]
pub struct Cursor {
    pub next: u64,
    pub filters: bool,
}

/// Gives a message the headers that its kind of queue adds, if it adds any, and says whether it is redelivered.
pub type Presenter = fn(&Entry) -> (Option<Message>, bool);

/// The message as its client is to get it, and whether it is redelivered.
#[inline(always)]
pub fn present(entry: &Entry, presenter: Option<Presenter>) -> (Cow<'_, Message>, bool) {
    let (changed, redelivered) = match presenter {
        Some(presenter) => presenter(entry),
        None => (None, entry.returns > 0),
    };
    (changed.map_or(Cow::Borrowed(&entry.message), Cow::Owned), redelivered)
}

pub struct Consumer {
    pub options: ConsumeOptions,
    /// What its channel knows it by, if a new consumer has taken its tag.
    pub alias: Option<Name>,
    pub channel: ChannelId,
    pub outbox: OutboxId,
    pub queue: QueueId,
    /// For when it ends, by which time its queue may have gone.
    pub queue_name: Name,
    pub state: State,
    pub priority: i64,
    pub seniority: Seniority,
    /// Zero is no limit.
    pub prefetch: u32,
    pub obeys_global_prefetch: bool,
    pub presenter: Option<Presenter>,
    pub cursor: Cursor,
    /// Counts `assigned` too.
    pub unacked: u32,
    /// How many of those its queue has taken back.
    pub timed_out: u32,
    /// Where each consumer has a time-out of its own.
    pub ack_timeout: Option<Millis>,
    /// One for each of its notices in the outbox.
    pub assigned: VecDeque<Entry>,
    /// How many of those, from the first, storage already counts as delivered.
    pub marked: usize,
    /// The last preview of its outbox that it was in, and how many of `assigned` that showed.
    pub previewed: Cell<(u64, usize)>,
}
