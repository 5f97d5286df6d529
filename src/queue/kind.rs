//! What a kind of queue must say and do.

use std::task::Poll;

use serde::Serialize;

use super::arguments::is_in_release;
use super::settings::Precedence;
use super::{Queue, Ready, Waiting, classic, quorum, stream};
use crate::connection::{Channel, Connections, ConsumeOptions, Cursor, Presenter, Verdict};
use crate::context::{Context, Dropped, Memory, Site};
use crate::ids::ChannelId;
use crate::message::{Boxed, Entry, Field, Fields, Message};
use crate::refusal::{Result, refusal};
use crate::release::Release;
use crate::store::Stub;

/// The `x-queue-type`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Classic,
    Quorum,
    Stream,
}

impl Kind {
    pub const ARGUMENT: &str = "x-queue-type";
    pub const ALL: [Self; 3] = [Self::Classic, Self::Quorum, Self::Stream];

    #[inline]
    pub fn rules(self) -> &'static Rules {
        [&classic::RULES, &quorum::RULES, &stream::RULES][self as usize]
    }

    pub fn name(self) -> &'static str {
        self.rules().name
    }

    /// Some of RabbitMQ's exports give its module's name, such as `rabbit_quorum_queue`.
    pub fn named(name: &str) -> Result<Self> {
        let short = name.strip_prefix("rabbit_").and_then(|name| name.strip_suffix("_queue")).unwrap_or(name);
        let kind = Self::ALL.into_iter().find(|kind| kind.name() == short);
        kind.ok_or_else(|| refusal!(UnknownQueueType { queue_type: name }))
    }

    pub fn of(arguments: Fields<'_>) -> Option<Self> {
        arguments.get(Self::ARGUMENT).and_then(Field::as_str).and_then(|name| Self::named(name).ok())
    }

    pub(super) fn arguments(self, release: &Release) -> impl Iterator<Item = &'static str> {
        self.rules().arguments.split(' ').filter(move |key| is_in_release(key, self, release))
    }

    pub(super) fn consumer_arguments(self, release: &Release) -> impl Iterator<Item = &'static str> {
        self.rules().consumer_arguments.split(' ').filter(move |key| is_in_release(key, self, release))
    }

    /// Whether a policy that sets `key` passes this kind of queue by altogether.
    pub fn ignores_policy_with(self, key: &[u8], release: &Release) -> bool {
        match key {
            b"queue-leader-locator" => !is_in_release("x-queue-leader-locator", self, release),
            b"ha-mode" => self != Self::Classic,
            _ => self.rules().unsupported_policy_keys.split(' ').any(|unsupported| unsupported.as_bytes() == key),
        }
    }
}

/// What holds for every queue of a kind. Lists of names have spaces between them.
pub struct Rules {
    pub name: &'static str,
    /// The `apply-to` of a policy for this kind alone.
    pub plural: &'static str,
    /// Those that it acts on in some release, in the order that a redeclare compares them.
    pub arguments: &'static str,
    pub consumer_arguments: &'static str,
    pub unsupported_policy_keys: &'static str,
    /// Checks what `arguments::validate` does not.
    pub check_arguments: fn(Fields<'_>) -> Result<()>,
    /// How a limit, and how `overflow`, is chosen where both an argument and a policy give it.
    pub limits_precedence: Precedence,
    pub overflow_precedence: Precedence,
    /// It has a delivery limit, and in 4.3 delayed retry and a time-out for its consumers.
    pub counts_deliveries: bool,
    /// It cannot be transient, exclusive, auto-delete or server-named, and a restart keeps all of its messages.
    pub is_always_durable: bool,
    pub can_dead_letter_refused: bool,
    /// It stamps each message with the time of its arrival.
    pub is_timed: bool,
    /// A declare counts as use, for `x-expires`.
    pub declare_renews_lease: bool,
    pub allows_exclusive_consumer: bool,
    pub obeys_global_prefetch: bool,
    /// It keeps track of each consumer and `get` that holds messages. It counts them as consumers, takes their messages
    /// back one holder at a time, and chooses the single active consumer by priority.
    pub tracks_holders: bool,

    pub presenter: fn(&Release) -> Option<Presenter>,
    pub new_contents: fn(&Release) -> Box<dyn Contents>,
}

/// One message on its way into queues, with what they can share.
pub struct Arrival<'a> {
    pub message: &'a Message,
    /// `None` for a dead letter, or a delayed message.
    pub publisher: Option<ChannelId>,
    pub(super) is_for_several: bool,
    /// What storage knows the message by, once one queue has stored it for all.
    pub(super) shared: Option<u64>,
    /// The message as streams keep it, and the same for that.
    pub(super) logged: Option<(Message, Option<u64>)>,
}

impl<'a> Arrival<'a> {
    #[inline]
    pub fn new(message: &'a Message, publisher: Option<ChannelId>, queues: usize) -> Self {
        Self { message, publisher, is_for_several: queues > 1, shared: None, logged: None }
    }
}

/// A queue's ready messages, and all that its kind does with them.
pub trait Contents {
    /// In the order that they would be delivered, less the first `skip`.
    fn ready(&self, skip: usize) -> Boxed<'_, Ready<'_>>;

    fn find_ready(&self, offset: u64) -> Option<Ready<'_>>;

    /// Takes a message out from wherever it stands, in a queue that `check_purge` lets be emptied.
    fn remove_ready(&mut self, offset: u64, memory: &mut Memory) -> Option<Waiting>;

    /// As a declare reports it.
    fn consumer_count(&self, queue: &Queue) -> usize;

    /// Checks a new consumer, and returns where it starts to read.
    fn admit_consumer(
        &self,
        queue: &Queue,
        channel: &Channel,
        options: &ConsumeOptions,
        cx: &Context,
    ) -> Result<Cursor>;

    /// Returns the number of messages that a delete reports.
    fn check_delete(&self, queue: &Queue, if_unused: bool, if_empty: bool) -> Result<usize>;

    fn check_purge(&self, queue: &Queue) -> Result<()>;

    /// Returns false if the queue is full, and refused the message.
    fn accept(
        &mut self,
        queue: &mut Queue,
        arrival: &mut Arrival<'_>,
        connections: &mut Connections,
        cx: &mut Context,
    ) -> bool;

    /// Delivers what can be delivered, removes what has expired or overflowed, and sets the queue's timer.
    fn dispatch(&mut self, queue: &mut Queue, connections: &mut Connections, cx: &mut Context);

    /// Takes the head for a `get`. It is pending while expired messages in front of it wait for the next slice.
    fn get(
        &mut self,
        queue: &mut Queue,
        connections: &mut Connections,
        cx: &mut Context,
    ) -> Result<Poll<Option<Entry>>>;

    /// For a delivery that was not acknowledged. `site` is where that happened.
    fn take_back(
        &mut self,
        queue: &mut Queue,
        entry: Entry,
        verdict: Verdict,
        site: &dyn Fn() -> Site,
        cx: &mut Context,
    );

    /// For a message that was assigned, and that no consumer has seen. The last assigned comes back first.
    fn take_back_unseen(&mut self, queue: &mut Queue, entry: Entry, cx: &mut Context);

    /// Adds a message from a store or a snapshot, after those before it. Memory already counts it.
    fn restore(&mut self, queue: &mut Queue, stub: Stub, waiting: Waiting, cx: &mut Context) -> Result<(), String>;

    /// Drops every ready message.
    fn clear(&mut self, queue: &mut Queue, why: Dropped, cx: &mut Context);

    /// Drops the ready messages that a restart would lose.
    fn drop_transient(&mut self, queue: &mut Queue, is_lost: &dyn Fn(&Message) -> bool, cx: &mut Context);
}
