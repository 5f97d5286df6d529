//! A queue: its declaration, its messages and its consumers. The three kinds are one queue with a few rules apart.

pub mod arguments;
mod backlog;
mod entry;
mod kind;
mod log;
mod rotation;
mod settings;
mod spec;

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

pub use backlog::{Backlog, Ready};
pub use entry::Entry;
pub use kind::Kind;
pub use log::Log;
pub use rotation::Rotation;
pub use settings::{DeadLetter, Overflow, Settings, UNLIMITED, stricter};
pub use spec::QueueSpec;

use crate::ids::{ChannelId, ConnectionId, ConsumerId, VhostId};
use crate::message::death::Reason;
use crate::message::{Fields, Map, Message, Millis, NEVER, Name, Set, Table};

/// Orders consumers that wait to be the single active one: the least goes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seniority {
    priority: Reverse<i64>,
    prefetch: Reverse<u32>,
    pub arrival: u64,
    pub consumer: ConsumerId,
}

#[derive(Debug, Clone, Copy, Default, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Counters {
    pub published: u64,
    pub delivered: u64,
    pub acked: u64,
    pub requeued: u64,
    pub dead_lettered: u64,
    pub dropped: u64,
}

#[derive(Debug)]
pub struct Queue {
    pub name: Name,
    pub vhost: VhostId,
    pub kind: Kind,
    pub spec: QueueSpec,
    pub settings: Settings,
    /// The names of its policy and its operator policy.
    pub policies: [Option<Name>; 2],
    /// What those say together.
    pub policy_definition: Table,
    /// The connection that an exclusive queue belongs to.
    pub owner: Option<ConnectionId>,
    /// It stands for a direct reply-to consumer, so it can be published to and nothing else.
    pub is_reply_to: bool,
    /// What storage knows it by, if it is kept there.
    pub store_id: Option<u64>,

    /// Empty in a stream.
    pub backlog: Backlog,
    /// Empty in all but a stream.
    pub log: Log,
    pub next_offset: u64,
    pub unacked: usize,
    /// Dead letters that no queue has taken yet, under `at-least-once`.
    pub undelivered: VecDeque<(Entry, Reason)>,
    /// When to offer those again.
    pub retry_at: Millis,
    /// Entries that have died, and wait for memory to make their dead letters in.
    pub unburied: VecDeque<(Entry, Reason)>,
    pub counters: Counters,

    pub consumers: BTreeSet<Seniority>,
    pub rotation: Rotation,
    /// The consumer that has the queue to itself, by being exclusive or the single active one.
    pub sole_consumer: Option<ConsumerId>,
    /// A quorum queue counts a cancelled consumer as a consumer while it holds messages, and each `get` (`None`) too.
    lingering: Map<Option<ConsumerId>, u32>,
    /// The channels that a full quorum queue is turning away, or would.
    pub publishers: Set<ChannelId>,
    /// A quorum queue that overflowed refuses publishes until it is well below its limits.
    pub is_draining: bool,

    /// When its timer for expiring messages is due.
    pub expiry_due: Millis,
    /// When its timer for being unused is due.
    pub unused_due: Millis,
    /// The last routing that reached it, which is how it gets one copy however many bindings match.
    pub routing: Cell<u64>,
}

impl Queue {
    pub fn new(name: Name, vhost: VhostId, spec: QueueSpec) -> Self {
        let kind = spec.kind();
        Self {
            name,
            vhost,
            kind,
            settings: Settings::resolve(kind, spec.arguments.fields(), Fields::default()),
            spec,
            policies: [None, None],
            policy_definition: Table::default(),
            owner: None,
            is_reply_to: false,
            store_id: None,
            backlog: Backlog::new(kind),
            log: Log::default(),
            next_offset: 0,
            unacked: 0,
            undelivered: VecDeque::new(),
            retry_at: NEVER,
            unburied: VecDeque::new(),
            counters: Counters::default(),
            consumers: BTreeSet::new(),
            rotation: Rotation::default(),
            sole_consumer: None,
            lingering: Map::default(),
            publishers: Set::default(),
            is_draining: false,
            expiry_due: NEVER,
            unused_due: NEVER,
            routing: Cell::default(),
        }
    }

    pub fn message_count(&self) -> usize {
        self.backlog.len() + self.log.len()
    }

    /// As a declare reports it.
    pub fn consumer_count(&self) -> usize {
        let lingering = self.lingering.len() + self.lingering.get(&None).map_or(0, |&gets| gets as usize - 1);
        match self.kind {
            Kind::Quorum if self.settings.single_active_consumer => self.consumers.len().min(1) + lingering,
            Kind::Stream => 0,
            _ => self.consumers.len() + lingering,
        }
    }

    pub fn is_unused(&self) -> bool {
        self.consumers.is_empty() && self.lingering.is_empty()
    }

    /// One who is no consumer holds that many more messages.
    pub fn linger(&mut self, holder: Option<ConsumerId>, messages: u32) {
        if self.kind == Kind::Quorum && messages > 0 {
            *self.lingering.entry(holder).or_default() += messages;
        }
    }

    /// Undoes `linger` for one message. Returns whether that was the holder's last.
    #[inline]
    pub fn stop_lingering(&mut self, holder: Option<ConsumerId>) -> bool {
        let Some(messages) = self.lingering.get_mut(&holder) else { return false };
        *messages -= 1;
        *messages == 0 && self.lingering.swap_remove(&holder).is_some()
    }

    /// In the order that they would be delivered.
    pub fn ready(&self) -> impl Iterator<Item = Ready<'_>> {
        self.backlog.iter().chain(self.log.iter())
    }

    /// Those that it has given up on, and still keeps.
    pub fn dead(&self) -> impl Iterator<Item = &Entry> {
        self.undelivered.iter().chain(&self.unburied).map(|(entry, _)| entry)
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        if self.kind == Kind::Stream { self.log.push(entry) } else { self.backlog.push(entry) }
    }

    pub fn push_on_disk(&mut self, lane: u8, offset: u64, body_size: usize) {
        match self.kind {
            Kind::Stream => self.log.push_on_disk(offset, body_size),
            _ => self.backlog.push_on_disk(lane, offset, body_size),
        }
    }

    /// Takes note of a stored message's offset, which in a stream must be the one after the last.
    pub fn check_follows(&mut self, offset: u64) -> Result<(), String> {
        if !self.log.is_empty() && offset != self.log.offsets().end {
            return Err(format!("queue '{}' has a gap before offset {offset}", self.name));
        }
        self.next_offset = if self.kind == Kind::Stream { offset + 1 } else { self.next_offset.max(offset + 1) };
        Ok(())
    }

    /// Gives an arriving message its place, its priority level and its deadline.
    #[inline(always)]
    pub fn entry_for(&mut self, message: Message, now: Millis) -> Entry {
        const HIGHEST_NORMAL: u8 = 4;
        let priority = message.priority();
        let own_ttl = if message.may_expire() { message.expiration() } else { None };
        let deadline = now.saturating_add(own_ttl.unwrap_or(NEVER).min(self.settings.message_ttl));
        let (lane, time) = match self.kind {
            Kind::Classic => (priority.min(self.settings.max_priority), deadline),
            Kind::Quorum => ((priority > HIGHEST_NORMAL).into(), deadline),
            Kind::Stream => (0, self.log.stamp(now)),
        };
        Entry { message, offset: self.take_offset(), time, returns: 0, failures: 0, lane, stored: false }
    }

    #[inline]
    pub fn take_offset(&mut self) -> u64 {
        self.next_offset += 1;
        self.next_offset - 1
    }

    /// Whether a restart would keep `message` in this queue.
    #[inline]
    pub fn keeps(&self, message: &Message) -> bool {
        self.spec.durable && (message.is_persistent() || self.kind != Kind::Classic)
    }

    /// Whether it would be past a limit with that many more messages and bytes.
    #[inline]
    pub fn exceeds_limits(&self, messages: usize, bytes: usize) -> bool {
        let (length, size) = self.load();
        length + messages as u64 > self.settings.max_length || size + bytes as u64 > self.settings.max_bytes
    }

    pub fn is_well_below_limits(&self) -> bool {
        let four_fifths = |limit: u64| limit - limit.div_ceil(5);
        let (length, size) = self.load();
        length <= four_fifths(self.settings.max_length) && size <= four_fifths(self.settings.max_bytes)
    }

    #[inline]
    fn load(&self) -> (u64, u64) {
        ((self.backlog.len() + self.undelivered.len()) as u64, self.backlog.bytes())
    }

    /// Only a quorum queue looks past the order of arrival.
    pub fn seniority(&self, consumer: ConsumerId, priority: i64, prefetch: u32, arrival: u64) -> Seniority {
        let (priority, prefetch) = if self.kind == Kind::Quorum { (priority, prefetch) } else { (0, 0) };
        Seniority { priority: Reverse(priority), prefetch: Reverse(prefetch), arrival, consumer }
    }
}
