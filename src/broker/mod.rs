//! The broker: vhosts, connections and channels around the exchanges and queues.
//!
//! It has no I/O and no clock, and never calls back. A door drives it in three steps:
//!
//! 1. tell it the time, with [`Broker::advance_to`];
//! 2. give it a command, on a channel or as its administrator;
//! 3. take what came of it: the notices in its outboxes, and [`Broker::next_deadline`].

mod access;
mod connections;
mod definitions;
mod delivery;
mod faults;
mod limits;
mod memory;
mod observe;
mod persistence;
mod publishing;
mod timers;
mod topology;

use std::collections::VecDeque;
use std::rc::Rc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use slotmap::SlotMap;

pub use access::{GUEST, Grant, Login, Matcher, RegexEngine, Right, Secret};
pub use connections::Peer;
pub use definitions::{RABBITMQ_VERSION, Section};
pub use delivery::{ConsumeOptions, Got, Notice, Offer, Verdict};
pub use faults::Faults;
pub use limits::Caps;
pub use observe::{Event, EventKind, Leg};
pub use publishing::Outcome;
pub use timers::MAX_TIME;
pub use topology::{BindingSpec, Declared, PolicySpec, Target, VhostSpec};

use self::access::User;
use self::connections::{Channel, Connection};
use self::delivery::{Consumer, Outbox};
use self::memory::Memory;
use self::observe::Trace;
use self::publishing::{DeadLetter, Delayed, Routing};
use self::timers::Timers;
use self::topology::Vhost;
use crate::exchange::{Destination, Exchange, Filed};
use crate::ids::{ChannelId, ConnectionId, ConsumerId, ExchangeId, OutboxId, QueueId, VhostId};
use crate::message::{Map, Millis, Name, Set};
use crate::queue::Queue;
use crate::store::Store;

pub const DEFAULT_VHOST: &str = "/";
/// How many dead letters may wait for `conclude`, so that a backlog on disk never expires into memory all at once.
const DEAD_LETTER_BATCH: usize = 256;

#[derive(Clone)]
pub struct Options {
    pub regex: Rc<dyn RegexEngine>,
    /// For generated names and salts.
    pub seed: u64,
    pub memory_limit: usize,
    pub caps: Caps,
    /// How many events the history keeps.
    pub history: usize,
    /// Whether a redeclare with other settings succeeds, changing nothing, instead of being refused.
    pub ignore_redeclare: bool,
}

impl Options {
    pub fn new(regex: Rc<dyn RegexEngine>) -> Self {
        Self { regex, seed: 0, memory_limit: 1 << 30, caps: Caps::default(), history: 0, ignore_redeclare: false }
    }
}

pub struct Broker {
    options: Options,
    now: Millis,
    /// Whether anything so far has depended on the time.
    timed: bool,
    random: fastrand::Rng,
    /// Numbers consumers and connections in their order of arrival.
    arrivals: u64,

    vhost_ids: Map<Name, VhostId>,
    vhosts: SlotMap<VhostId, Vhost>,
    exchanges: SlotMap<ExchangeId, Exchange>,
    queues: SlotMap<QueueId, Queue>,
    /// Bindings by where they lead. An exchange holds those that start from it.
    inbound: Filed<Destination>,
    binding_count: usize,
    users: Map<Name, User>,

    connections: SlotMap<ConnectionId, Connection>,
    channels: SlotMap<ChannelId, Channel>,
    consumers: SlotMap<ConsumerId, Consumer>,
    /// How many of those wait for direct replies.
    reply_consumers: usize,
    outboxes: SlotMap<OutboxId, Outbox>,
    /// The outboxes that have had a notice since their door last asked.
    filled: Vec<OutboxId>,

    routing: Routing,
    delayed: Map<ExchangeId, Delayed>,
    /// Work that a command leaves for `conclude`, so that no chain of queues can deepen the stack.
    dead_letters: VecDeque<DeadLetter>,
    stirred: VecDeque<QueueId>,
    /// Channels that may have room again for the consumers parked on them.
    unparked: Vec<ChannelId>,
    /// Queues that wait for memory: to read their head into, or to make dead letters in.
    stalled: Set<QueueId>,

    timers: Timers,
    memory: Memory,
    published: u64,
    last_message_id: u64,
    unroutable: u64,
    trace: Trace,
    store: Option<Store>,
    pub faults: Faults,
}

impl Broker {
    /// With the vhost `/` and the user `guest`, as a new RabbitMQ has.
    pub fn new(options: Options, now: Millis) -> Self {
        let mut broker = Self::blank(options, now);
        broker.add_defaults();
        broker
    }

    fn blank(options: Options, now: Millis) -> Self {
        Self {
            now,
            timed: false,
            random: fastrand::Rng::with_seed(options.seed),
            arrivals: 0,
            vhost_ids: Map::default(),
            vhosts: SlotMap::default(),
            exchanges: SlotMap::default(),
            queues: SlotMap::default(),
            inbound: Filed::default(),
            binding_count: 0,
            users: Map::default(),
            connections: SlotMap::default(),
            channels: SlotMap::default(),
            consumers: SlotMap::default(),
            reply_consumers: 0,
            outboxes: SlotMap::default(),
            filled: Vec::new(),
            routing: Routing::default(),
            delayed: Map::default(),
            dead_letters: VecDeque::new(),
            stirred: VecDeque::new(),
            unparked: Vec::new(),
            stalled: Set::default(),
            timers: Timers::default(),
            memory: Memory::new(options.memory_limit),
            published: 0,
            last_message_id: 0,
            unroutable: 0,
            trace: Trace::new(options.history),
            store: None,
            faults: Faults::default(),
            options,
        }
    }

    /// Why publishers must wait, if they must.
    #[inline(always)]
    pub fn blocked_by(&self) -> Option<&'static str> {
        if self.memory.is_full() {
            Some("low on memory")
        } else if self.faults.blocked {
            Some("blocked by a test")
        } else {
            self.store.as_ref().is_some_and(Store::is_full).then_some("low on disk")
        }
    }

    /// Finishes what a command set in motion. Every public command that moves or frees messages ends with it.
    #[inline(always)]
    fn conclude(&mut self) {
        if !(self.stirred.is_empty()
            && self.dead_letters.is_empty()
            && self.unparked.is_empty()
            && self.stalled.is_empty())
        {
            self.work_off();
        }
    }

    #[inline(never)]
    fn work_off(&mut self) {
        loop {
            // As in RabbitMQ, a queue serves its consumers before its dead letters come round again.
            if let Some(queue) = self.stirred.pop_front_if(|_| self.dead_letters.len() < DEAD_LETTER_BATCH) {
                self.tend(queue);
            } else if let Some(dead_letter) = self.dead_letters.pop_front() {
                self.forward(dead_letter);
            } else if let Some(&channel) = self.unparked.last() {
                self.unpark_one(channel);
            } else if let Some(&queue) = self.stalled.last().filter(|_| !self.memory.is_overrun()) {
                self.unstall(queue);
            } else {
                return;
            }
        }
    }

    /// Has `conclude` look at a queue that has gained messages or consumers.
    fn stir(&mut self, queue: QueueId) {
        if self.stirred.back() != Some(&queue) {
            self.stirred.push_back(queue);
        }
    }

    fn generate_name(&mut self, prefix: &str) -> Name {
        let mut name = String::from(prefix);
        BASE64_URL_SAFE_NO_PAD.encode_string(self.random.u128(..).to_le_bytes(), &mut name);
        name.as_str().into()
    }

    fn next_arrival(&mut self) -> u64 {
        self.arrivals += 1;
        self.arrivals
    }
}
