//! Acks, nacks and rejects, and the time-out for giving none.

use super::Held;
use super::consumers::State;
use crate::broker::Broker;
use crate::broker::observe::EventKind;
use crate::broker::timers::Timer;
use crate::ids::{ChannelId, ConsumerId, QueueId};
use crate::message::death::Reason;
use crate::message::{Millis, NEVER, Result, refusal, sorted};
use crate::queue::{Entry, Kind, UNLIMITED};

/// RabbitMQ's `consumer_timeout`.
const DEFAULT_ACK_TIMEOUT: Millis = 30 * 60 * 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Ack,
    Requeue,
    /// Dead-letter it, or drop it.
    Reject,
    /// A requeue that nobody asked for: the channel is closing, or the broker restarting.
    Abandon,
}

impl Verdict {
    /// Of a nack or a reject.
    pub fn negative(requeue: bool) -> Self {
        if requeue { Self::Requeue } else { Self::Reject }
    }
}

impl Broker {
    /// With `multiple` it covers every delivery up to `tag`, or all of them if `tag` is zero.
    #[inline(always)]
    pub fn settle(&mut self, id: ChannelId, tag: u64, multiple: bool, verdict: Verdict) -> Result<()> {
        let unacked = &mut self.channel_mut(id)?.unacked;
        match if multiple { None } else { unacked.take(tag) } {
            Some(held) => self.pronounce(id, held, verdict),
            None if multiple && (tag == 0 || self.channels[id].unacked.contains(tag)) => {
                self.pronounce_up_to(id, if tag == 0 { u64::MAX } else { tag }, verdict);
            }
            None => return Err(refusal!(PreconditionFailed, "unknown delivery tag {tag}")),
        }
        self.conclude();
        Ok(())
    }

    #[inline(never)]
    fn pronounce_up_to(&mut self, id: ChannelId, last: u64, verdict: Verdict) {
        if verdict != Verdict::Ack && self.channels[id].transaction.is_none() {
            return self.give_back(id, last, verdict);
        }
        while let Some(held) = self.channels[id].unacked.take_oldest(last) {
            self.pronounce(id, held, verdict);
        }
    }

    /// As in RabbitMQ, one consumer's messages go back at a time, in the order of their tags, with deliveries between.
    fn give_back(&mut self, id: ChannelId, last: u64, verdict: Verdict) {
        let holder = |held: &Held| Some(self.consumers.get(held.consumer?)?.options.tag.clone());
        let covered = self.channels[id].unacked.iter().take_while(|held| held.tag <= last);
        let order = sorted(covered.map(|held| (holder(held), held.tag)));
        for run in order.chunk_by(|one, next| one.0 == next.0) {
            for &(_, tag) in run {
                self.channels[id].unacked.take(tag).into_iter().for_each(|held| self.resolve(id, held, verdict));
            }
            self.conclude();
        }
    }

    /// Requeues all that the channel has not acknowledged.
    pub fn recover(&mut self, id: ChannelId) -> Result<()> {
        self.channel(id)?;
        self.give_back(id, u64::MAX, Verdict::Requeue);
        Ok(())
    }

    pub(in crate::broker) fn abandon_in_order(&mut self, id: ChannelId) {
        while let Some(held) = self.channels[id].unacked.take_oldest(u64::MAX) {
            self.resolve(id, held, Verdict::Abandon);
        }
    }

    /// For a channel that is closing. A quorum queue takes its messages back consumer by consumer, and gets last.
    pub(in crate::broker) fn abandon_unacked(&mut self, id: ChannelId) {
        let from_quorum = |held: &&Held| self.queues.get(held.queue).is_some_and(|queue| queue.kind == Kind::Quorum);
        let arrival =
            |held: &Held| held.consumer.and_then(|id| self.consumers.get(id)).map(|each| each.seniority.arrival);
        let quorum = self.channels[id].unacked.iter().filter(from_quorum);
        for (_, tag) in sorted(quorum.filter_map(|held| Some((arrival(held)?, held.tag)))) {
            self.channels[id].unacked.take(tag).into_iter().for_each(|held| self.resolve(id, held, Verdict::Abandon));
        }
        self.abandon_in_order(id);
    }

    /// Carries out a verdict now, or at the commit.
    #[inline(always)]
    fn pronounce(&mut self, id: ChannelId, held: Held, verdict: Verdict) {
        match &mut self.channels[id].transaction {
            Some(transaction) => transaction.verdicts.push((held, verdict)),
            None => self.resolve(id, held, verdict),
        }
    }

    #[inline(always)]
    pub(in crate::broker) fn resolve(&mut self, id: ChannelId, held: Held, verdict: Verdict) {
        self.return_credit(id, &held);
        // A stream keeps its messages, so there any verdict is only an ack.
        match self.queues.get(held.queue).map(|queue| queue.kind) {
            Some(Kind::Classic | Kind::Quorum) if verdict != Verdict::Ack => self.take_back(id, held, verdict),
            _ => self.acknowledge(id, held),
        }
    }

    #[inline(always)]
    fn return_credit(&mut self, id: ChannelId, held: &Held) {
        let Some(consumer_id) = held.consumer else { return self.stop_lingering(held.queue, held.consumer) };
        let channel = &mut self.channels[id];
        channel.global_unacked -= 1;
        if !channel.parked.is_empty() {
            self.unparked.push(id);
        }
        let Some(consumer) = self.consumers.get_mut(consumer_id) else {
            return self.stop_lingering(held.queue, held.consumer);
        };
        consumer.unacked -= 1;
        match consumer.state {
            State::Full => self.resume(consumer_id),
            State::Standby => self.elect(held.queue),
            _ => {}
        }
    }

    fn stop_lingering(&mut self, id: QueueId, holder: Option<ConsumerId>) {
        if self.queues.get_mut(id).is_some_and(|queue| queue.stop_lingering(holder)) {
            self.renew_lease(id);
        }
    }

    #[inline(always)]
    pub(super) fn acknowledge(&mut self, id: ChannelId, held: Held) {
        self.trace_held(id, &held, EventKind::Acked);
        if let Some(queue) = self.queues.get_mut(held.queue) {
            queue.unacked -= 1;
            queue.counters.acked += 1;
        }
        self.forget(held.queue, held.entry);
    }

    #[inline(never)]
    fn take_back(&mut self, id: ChannelId, mut held: Held, verdict: Verdict) {
        let queue = &mut self.queues[held.queue];
        queue.unacked -= 1;
        if queue.kind == Kind::Quorum && verdict != Verdict::Requeue {
            held.entry.failures = held.entry.failures.saturating_add(1);
        }
        held.entry.returns = held.entry.returns.saturating_add(1);
        if verdict == Verdict::Reject {
            self.trace_held(id, &held, EventKind::Rejected);
            self.bury(held.queue, held.entry, Reason::Rejected);
        } else if u64::from(held.entry.returns) > queue.settings.delivery_limit {
            self.bury(held.queue, held.entry, Reason::DeliveryLimit);
        } else {
            queue.counters.requeued += 1;
            self.trace_held(id, &held, EventKind::Requeued);
            self.requeue(held.queue, held.entry, verdict);
        }
    }

    /// With no delivery limit, a quorum queue puts what a consumer hands back at the end, so it cannot block the rest.
    fn requeue(&mut self, id: QueueId, entry: Entry, verdict: Verdict) {
        let queue = &mut self.queues[id];
        if verdict == Verdict::Requeue && queue.kind == Kind::Quorum && queue.settings.delivery_limit == UNLIMITED {
            let moved = Entry { offset: queue.take_offset(), lane: 0, ..entry };
            if let (Some(store), Some(store_id)) = (&mut self.store, queue.store_id) {
                store.remove(store_id, entry.offset);
                store.add(store_id, &moved);
            }
            queue.backlog.push(moved);
        } else {
            queue.backlog.requeue(entry);
        }
        self.stir(id);
    }

    /// The broker's own channel has a time-out only where a queue asks for one.
    #[inline(always)]
    fn ack_timeout(&self, id: ChannelId, queue: QueueId) -> Millis {
        let channel = &self.channels[id];
        let is_own = channel.is_own || self.connections[channel.connection].is_shovel;
        let default = if is_own { NEVER } else { DEFAULT_ACK_TIMEOUT };
        self.queues.get(queue).and_then(|queue| queue.settings.consumer_timeout).unwrap_or(default)
    }

    #[inline(always)]
    pub(super) fn watch_for_ack(&mut self, id: ChannelId, held: Held) {
        // Never sooner than the next millisecond, or a time-out of zero would redeliver for ever with the clock stopped.
        let deadline = held.since.saturating_add(self.ack_timeout(id, held.queue).max(1));
        let channel = &mut self.channels[id];
        channel.unacked.push(held);
        if deadline < channel.ack_due {
            self.timers.set(Timer::Ack(id), &mut channel.ack_due, deadline);
        }
    }

    pub(in crate::broker) fn check_ack_timeout(&mut self, id: ChannelId) {
        let deadline = |held: &Held| held.since.saturating_add(self.ack_timeout(id, held.queue));
        let channel = &self.channels[id];
        let late: Vec<_> = channel.unacked.iter().filter(|held| deadline(held) <= self.now).collect();
        let next = channel.unacked.iter().map(deadline).filter(|&deadline| deadline > self.now).min();

        if let Some(held) = late.first().filter(|_| !channel.is_own) {
            let (number, timeout) = (channel.number, self.ack_timeout(id, held.queue));
            let refusal = refusal!(
                PreconditionFailed,
                "delivery acknowledgement on channel {number} timed out. Timeout value used: {timeout} ms. This timeout \
                 value can be configured, see consumers doc guide to learn more"
            );
            return self.close_for(id, &refusal);
        }
        // The broker's own channel never closes, so there only the late consumer ends.
        for tag in late.iter().map(|held| held.tag).collect::<Vec<_>>() {
            let Some(held) = self.channels[id].unacked.take(tag) else { continue };
            held.consumer.into_iter().for_each(|consumer| self.dismiss(consumer));
            self.resolve(id, held, Verdict::Requeue);
        }
        self.timers.set(Timer::Ack(id), &mut self.channels[id].ack_due, next.unwrap_or(NEVER));
    }
}
