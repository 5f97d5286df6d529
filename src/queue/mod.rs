//! Queues. [`Queue`] is what all kinds have. What differs is a type for each kind, in `classic`, `quorum` and `stream`.

pub mod arguments;
mod backlog;
mod browsing;
mod classic;
mod consumers;
mod dead_letters;
mod deliveries;
mod kind;
mod lanes;
mod log;
mod queues;
mod quorum;
mod retries;
mod rotation;
mod settings;
mod spec;
mod stream;
mod tally;
mod timeouts;
mod waiting;

use std::rc::Rc;

pub use dead_letters::DeadLetter;
pub use deliveries::Got;
pub use kind::{Arrival, Kind};
pub use queues::Queues;
pub use settings::{AppliedPolicies, Origin, PolicyDefinition, Settings, Sources};
pub use spec::{QueueSpec, SUBSCRIPTION_QUEUE};
pub use tally::{Loop, Loss, LossCause, Tally};
pub use waiting::{Ready, Waiting};

use self::consumers::Consumers;
use self::dead_letters::DeadLetters;
use self::kind::Rules;
use self::retries::Retries;
use crate::context::{Context, EventKind, Memory, QueueCounts, Site, Timer};
use crate::definition::{NEXT_OFFSET, Section, Stored};
use crate::ids::{ConnectionId, QueueId, VhostId};
use crate::message::{Entry, Message, Millis, NEVER, Name, Resource, Table};
use crate::release::Release;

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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Ordinary,
    /// It belongs to one connection.
    Exclusive(ConnectionId),
    /// It stands for a direct reply-to consumer, so it can be published to and nothing else.
    ReplyTo,
    /// Clients cannot reach it any more, and it stays only until its dead letters have been sent on.
    Deleted,
}

#[derive(Debug)]
pub struct Queue {
    pub id: QueueId,
    pub name: Name,
    pub vhost: VhostId,
    pub vhost_name: Name,
    pub kind: Kind,
    pub spec: QueueSpec,
    pub role: Role,
    pub policies: AppliedPolicies,
    pub settings: Settings,
    pub release: Rc<Release>,
    /// What storage knows it by, if it is kept there.
    pub store_id: Option<u64>,
    /// It serves an MQTT subscriber at QoS 0, who must lose messages rather than hold up everyone's publishers.
    pub drops_under_load: bool,

    pub next_offset: u64,
    pub ready: usize,
    /// Of bodies alone, which is what RabbitMQ's byte limits count.
    pub ready_bytes: u64,
    pub unacked: usize,
    pub counters: Counters,
    /// Its deliveries, by kind.
    pub counts: QueueCounts,
    pub tally: Option<Box<Tally>>,
    pub consumers: Consumers,
    pub dead_letters: DeadLetters,
    pub retries: Retries,

    /// Whether some ready message may have a deadline.
    has_deadlines: bool,
    dispatch: Dispatch,
    /// When its timer for expiry or retention is due.
    expiry_due: Millis,
    /// When its timer for being unused is due.
    unused_due: Millis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Dispatch {
    Done,
    Scheduled,
    /// It had more to do than one slice allows, and does nothing until the next.
    Deferred,
}

impl Queue {
    fn new(
        id: QueueId,
        name: Name,
        (vhost, vhost_name): (VhostId, Name),
        spec: QueueSpec,
        role: Role,
        release: Rc<Release>,
    ) -> Self {
        let (kind, policies) = (spec.kind(), AppliedPolicies::default());
        Self {
            id,
            name,
            vhost,
            vhost_name,
            kind,
            settings: Sources::new(&spec, &policies, &release).settings(),
            release,
            spec,
            role,
            policies,
            store_id: None,
            drops_under_load: false,
            next_offset: 0,
            ready: 0,
            ready_bytes: 0,
            unacked: 0,
            counters: Counters::default(),
            counts: QueueCounts::default(),
            tally: None,
            consumers: Consumers::default(),
            dead_letters: DeadLetters::default(),
            retries: Retries::default(),
            has_deadlines: false,
            dispatch: Dispatch::Done,
            expiry_due: NEVER,
            unused_due: NEVER,
        }
    }

    #[inline]
    pub fn rules(&self) -> &'static Rules {
        self.kind.rules()
    }

    pub fn sources(&self) -> Sources<'_> {
        Sources::new(&self.spec, &self.policies, &self.release)
    }

    pub fn resource(&self) -> Resource<'_> {
        Resource::queue(&self.name, &self.vhost_name)
    }

    /// Whether clients can see it.
    pub fn is_visible(&self) -> bool {
        matches!(self.role, Role::Ordinary | Role::Exclusive(_))
    }

    /// Whether what it does with a publish, a `get` or an ack can depend on the time.
    #[inline]
    pub fn depends_on_time(&self) -> bool {
        self.settings.is_timed || self.has_deadlines || !self.retries.is_empty()
    }

    /// Whether a dispatch would find nothing to do: no consumer to serve, nothing to drop, and no timer to move.
    #[inline]
    fn is_at_rest(&self) -> bool {
        self.consumers.rotation.current().is_none()
            && !self.depends_on_time()
            && !self.exceeds_limits(0, 0)
            && self.expiry_due.min(self.dead_letters.retry_at()) == NEVER
    }

    /// Whether it would be past a limit with that many more messages and bytes.
    #[inline]
    pub fn exceeds_limits(&self, messages: usize, bytes: usize) -> bool {
        self.length() + messages as u64 > self.settings.max_length
            || self.size() + bytes as u64 > self.settings.max_bytes
    }

    /// Whether it is to drop a message that its consumer cannot take at once.
    fn is_overloaded(&self, memory: &Memory) -> bool {
        /// RabbitMQ's `mqtt.mailbox_soft_limit`.
        const ALWAYS_KEPT: usize = 200;
        const MAX_BYTES: u64 = 32 << 20;
        let size = self.ready_bytes + (self.ready * 2 * Memory::PER_ENTRY) as u64;
        self.drops_under_load && (size > MAX_BYTES || (self.ready >= ALWAYS_KEPT && memory.is_scarce()))
    }

    /// As `max-length` counts it.
    #[inline]
    fn length(&self) -> u64 {
        (self.ready + self.retries.len() + self.dead_letters.refused_count()) as u64
    }

    /// As `max-length-bytes` counts it.
    #[inline]
    fn size(&self) -> u64 {
        self.ready_bytes + self.retries.bytes()
    }

    /// Gives an arriving message its place, and writes it to storage if a restart is to keep it.
    #[inline(always)]
    fn enter(
        &mut self,
        message: Message,
        time: Millis,
        lane: u8,
        shared: Option<&mut Option<u64>>,
        cx: &mut Context,
    ) -> Entry {
        let mut entry = Entry::new(message, self.take_offset(), time, lane);
        self.counters.published += 1;
        if let Some((store, store_id)) = cx.store_for(self.store_id)
            && self.keeps(&entry.message)
        {
            // A copy, so that the entry itself can stay in registers.
            let copy = entry.clone();
            entry.stored = match shared {
                Some(shared) => store.add_shared(store_id, &copy, shared),
                None => store.add(store_id, &copy),
            };
        }
        entry
    }

    #[inline]
    fn take_offset(&mut self) -> u64 {
        self.next_offset += 1;
        self.next_offset - 1
    }

    /// Whether a restart would keep `message` in this queue.
    #[inline]
    pub fn keeps(&self, message: &Message) -> bool {
        self.spec.durable && (message.is_persistent() || self.rules().is_always_durable)
    }

    #[inline]
    fn count_in(&mut self, body_size: usize, deadline: Millis) {
        self.ready += 1;
        self.ready_bytes += body_size as u64;
        self.has_deadlines |= deadline != NEVER;
    }

    #[inline]
    fn count_out(&mut self, body_size: usize) {
        self.ready -= 1;
        self.ready_bytes -= body_size as u64;
        self.has_deadlines &= self.ready > 0;
    }

    /// For a queue that has gained messages or consumers.
    #[inline]
    pub fn schedule_dispatch(&mut self, cx: &mut Context) {
        if self.dispatch == Dispatch::Done {
            self.dispatch = Dispatch::Scheduled;
            cx.pending.dispatches.push_back(self.id);
        }
    }

    #[inline]
    fn may_dispatch(&self, cx: &Context) -> bool {
        self.dispatch != Dispatch::Deferred && !cx.is_stopping
    }

    /// Leaves the rest of a dispatch for the next slice, if this one is over.
    #[inline]
    fn defer_if_slice_is_over(&mut self, cx: &mut Context) -> bool {
        if cx.pending.is_slice_over() && self.dispatch != Dispatch::Deferred {
            self.dispatch = Dispatch::Deferred;
            cx.pending.deferred_dispatches.push(self.id);
        }
        self.dispatch == Dispatch::Deferred
    }

    /// Starts `x-expires` afresh, or stops it while the queue has consumers.
    pub fn renew_lease(&mut self, cx: &mut Context) {
        let deadline =
            if self.consumers.is_unused() { cx.clock.now.saturating_add(self.settings.expires) } else { NEVER };
        if deadline != self.unused_due {
            cx.timers.set(Timer::Unused(self.id), &mut self.unused_due, deadline);
        }
    }

    /// Adds something that happened in this queue to the trace.
    #[inline]
    pub fn record(&self, kind: EventKind, message: &Message, cx: &mut Context) {
        cx.record(kind, message, &|| Site { queue: Some(self.name.clone()), ..Site::in_vhost(&self.vhost_name) });
    }

    /// `store_id` is what its messages are filed under, in the store or in a snapshot.
    pub fn describe(&self, store_id: Option<u64>) -> Stored {
        let definition = Table::default()
            .with("vhost", &self.vhost_name)
            .with("name", &self.name)
            .with("type", self.kind.name())
            .with("durable", self.spec.durable)
            .with("auto_delete", self.spec.auto_delete)
            .with("arguments", &self.spec.arguments);
        let section = if self.role == Role::Deleted { Section::DeletedQueues } else { Section::Queues };
        Stored::new(section, definition).with_store_id(store_id).with_state(NEXT_OFFSET, self.next_offset.cast_signed())
    }

    /// Tells `amq.rabbitmq.event` of it, unless clients cannot see it.
    pub fn announce(&self, key: &str, cx: &mut Context) {
        if self.is_visible() {
            cx.announce(key, &|| {
                let mut headers = self.describe(None).definition.with("exclusive", self.spec.exclusive);
                headers.set("type", format!("rabbit_{}_queue", self.kind.name()).as_str().into());
                headers
            });
        }
    }

    fn save(&self, cx: &mut Context) {
        if self.store_id.is_some() {
            cx.save(&|| self.describe(self.store_id));
        }
    }
}
