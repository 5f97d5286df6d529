use std::collections::VecDeque;

use super::unacked::Unacked;
use super::{Connection, Habits, Held, Party, ProtocolFamily, Transaction};
use crate::context::{Context, Figure, Meter, Site, Timer, Timers};
use crate::ids::{ChannelId, ConnectionId, ConsumerId, OutboxId, QueueId, VhostId};
use crate::message::{Map, Millis, NEVER, Name};
use crate::refusal::{Result, refusal};
use crate::release::Release;

pub struct Channel {
    pub connection: ConnectionId,
    pub vhost: VhostId,
    pub outbox: OutboxId,
    pub number: u16,
    pub party: Party,
    pub family: ProtocolFamily,
    /// Where its events happen, for the trace.
    pub site: Site,
    /// What an empty queue name stands for.
    pub last_queue: Option<Name>,

    pub consumers: Map<Name, ConsumerId>,
    pub reply_queue: Option<QueueId>,
    /// For each consumer started from now on. Zero is no limit.
    pub prefetch: u32,
    /// For all of its consumers together.
    pub global_prefetch: u32,
    pub(super) global_unacked: u32,
    pub(super) global_held_by_get: u32,
    /// The consumers that wait for room under `global_prefetch`.
    pub parked: VecDeque<ConsumerId>,
    pub unacked: Unacked,
    pub ack_due: Millis,
    default_ack_timeout: Millis,
    obeys_queue_timeouts: bool,

    pub confirms: bool,
    pub transaction: Option<Box<Transaction>>,
    /// What has been charged for the transactions that its protocol keeps itself.
    pub uncommitted: usize,
    /// Its client is in this process, and hears what became of each publish as it makes it.
    is_direct: bool,
    pub habits: Habits,
    pub meter: Meter,
}

impl Channel {
    /// About how many bytes one takes, with its protocol's part.
    pub const FOOTPRINT: usize = 896;

    pub(super) fn new(
        connection_id: ConnectionId,
        connection: &Connection,
        number: u16,
        consumer_timeout: Millis,
    ) -> Self {
        Self {
            connection: connection_id,
            vhost: connection.vhost,
            outbox: connection.outbox,
            number,
            party: connection.party,
            family: connection.peer.family,
            site: Site { connection: connection.public_id(), ..Site::in_vhost(&connection.vhost_name) },
            last_queue: None,
            consumers: Map::default(),
            reply_queue: None,
            prefetch: 0,
            global_prefetch: 0,
            global_unacked: 0,
            global_held_by_get: 0,
            parked: VecDeque::new(),
            unacked: Unacked::default(),
            ack_due: NEVER,
            default_ack_timeout: if connection.party == Party::Client { consumer_timeout } else { NEVER },
            obeys_queue_timeouts: true,
            confirms: false,
            transaction: None,
            uncommitted: 0,
            is_direct: connection.peer.name.is_empty(),
            habits: Habits::default(),
            meter: Meter::new(&connection.meter.vhost),
        }
    }

    /// An empty name stands for the queue that the channel declared last.
    pub fn queue_name<'a>(&'a self, given: &'a str) -> Result<&'a str> {
        if given.is_empty() { self.last_queue.as_deref().ok_or_else(|| refusal!(NoPreviousQueue)) } else { Ok(given) }
    }

    /// Under its global prefetch limit.
    #[inline]
    pub(super) fn has_room(&self) -> bool {
        self.global_prefetch == 0 || self.global_unacked + self.global_held_by_get < self.global_prefetch
    }

    /// Whether its client finds out if a publish is lost or refused.
    #[inline]
    pub fn is_told_of_outcomes(&self) -> bool {
        self.confirms || self.is_direct || self.transaction.is_some()
    }

    /// The publishes that have yet to be confirmed or nacked.
    pub fn unconfirmed(&self) -> u64 {
        let count = |figure| self.meter.own.get(figure);
        // A reset may have come between a publish and its answer.
        count(Figure::PublishConfirm).saturating_sub(count(Figure::Confirm) + count(Figure::Nack))
    }

    pub fn select_confirms(&mut self) -> Result<()> {
        if self.transaction.is_some() {
            return Err(refusal!(ConfirmsInTransaction));
        }
        self.confirms = true;
        Ok(())
    }

    pub fn select_transactions(&mut self) -> Result<()> {
        if self.confirms {
            return Err(refusal!(TransactionWithConfirms));
        }
        self.transaction.get_or_insert_default();
        Ok(())
    }

    /// For a protocol that has no AMQP channel in RabbitMQ, and so no time-out but one that the queue itself keeps.
    pub fn waive_ack_timeout(&mut self, release: &Release) {
        self.default_ack_timeout = NEVER;
        self.obeys_queue_timeouts = release.queue_times_out_consumers;
    }

    #[inline]
    pub fn ack_timeout(&self, of_queue: Option<Millis>) -> Millis {
        of_queue.filter(|_| self.obeys_queue_timeouts).unwrap_or(self.default_ack_timeout)
    }

    #[inline(always)]
    pub fn await_ack(&mut self, id: ChannelId, held: Held, timeout_of_queue: Option<Millis>, timers: &mut Timers) {
        // Never sooner than the next millisecond, or a time-out of zero would redeliver for ever with the clock stopped.
        let deadline = held.since.saturating_add(self.ack_timeout(timeout_of_queue).max(1));
        self.unacked.push(held);
        if deadline < self.ack_due {
            timers.set(Timer::Ack(id), &mut self.ack_due, deadline);
        }
    }

    /// For when a delivery may be due sooner than the timer is set for. The timer fires at once, and finds out.
    pub fn review_ack_timeout(&mut self, id: ChannelId, cx: &mut Context) {
        if !self.unacked.is_empty() {
            cx.timers.set_lazily(Timer::Ack(id), &mut self.ack_due, cx.clock.now);
        }
    }
}
