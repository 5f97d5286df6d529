//! Acks, nacks and rejects, and the time-out for giving none.

use super::Broker;
use crate::connection::{Held, Party, Verdict};
use crate::context::Timer;
use crate::ids::ChannelId;
use crate::message::{Millis, NEVER, sorted};
use crate::refusal::{Result, refusal};

impl Broker {
    /// With `multiple` it covers every delivery up to `tag`, or all of them if `tag` is zero.
    #[inline(always)]
    pub fn settle(&mut self, id: ChannelId, tag: u64, multiple: bool, verdict: Verdict) -> Result<()> {
        let verdict = self.striker().map_or(Some(verdict), |striker| striker.on_settle(id, tag, multiple, verdict));
        let Some(verdict) = verdict else { return Ok(()) };
        let unacked = &mut self.connections.channel_mut(id)?.unacked;
        match if multiple { None } else { unacked.take(tag) } {
            Some(held) => self.settle_or_defer(id, held, verdict),
            None if multiple && (tag == 0 || self.connections[id].unacked.get(tag).is_some()) => {
                self.settle_up_to(id, if tag == 0 { u64::MAX } else { tag }, verdict);
            }
            None => return Err(refusal!(UnknownDeliveryTag { tag: tag.to_string() })),
        }
        Ok(())
    }

    /// In a transaction, the verdict waits for the commit.
    #[inline(always)]
    fn settle_or_defer(&mut self, id: ChannelId, held: Held, verdict: Verdict) {
        match &mut self.connections[id].transaction {
            Some(transaction) => transaction.verdicts.push((held, verdict)),
            None => self.queues.settle(id, held, verdict, &mut self.connections, &mut self.cx),
        }
    }

    #[inline(never)]
    pub(super) fn settle_now(&mut self, id: ChannelId, held: Held, verdict: Verdict) {
        self.queues.settle(id, held, verdict, &mut self.connections, &mut self.cx);
    }

    fn settle_tag(&mut self, id: ChannelId, tag: u64, verdict: Verdict) {
        if let Some(held) = self.connections[id].unacked.take(tag) {
            self.settle_now(id, held, verdict);
        }
    }

    #[inline(never)]
    fn settle_up_to(&mut self, id: ChannelId, last: u64, verdict: Verdict) {
        if verdict != Verdict::Ack && self.connections[id].transaction.is_none() {
            return self.give_back(id, last, verdict);
        }
        while let Some(held) = self.connections[id].unacked.take_oldest(last) {
            self.settle_or_defer(id, held, verdict);
        }
    }

    /// Requeues all that the channel has not acknowledged.
    pub fn recover(&mut self, id: ChannelId) -> Result<()> {
        self.connections.channel(id)?;
        self.give_back(id, u64::MAX, Verdict::Requeue);
        Ok(())
    }

    /// As in RabbitMQ, one consumer's messages go back at a time, in the order of their tags, with deliveries between.
    fn give_back(&mut self, id: ChannelId, last: u64, verdict: Verdict) {
        let holder = |held: &Held| Some(self.connections.consumer(held.consumer?)?.options.tag.clone());
        let covered = self.connections[id].unacked.iter().take_while(|held| held.tag <= last);
        let order = sorted(covered.map(|held| (holder(held), held.tag)));
        for run in order.chunk_by(|one, next| one.0 == next.0) {
            for &(_, tag) in run {
                self.settle_tag(id, tag, verdict);
            }
            self.run_pending();
        }
    }

    /// For a channel that is closing. A quorum queue takes its messages back consumer by consumer, and those of gets last.
    pub(super) fn abandon_unacked(&mut self, id: ChannelId) {
        let by_consumer = self.connections[id].unacked.iter().filter_map(|held| {
            self.queues.get(held.queue).filter(|queue| queue.rules().tracks_holders)?;
            Some((self.connections.consumer(held.consumer?)?.seniority.arrival, held.tag))
        });
        for (_, tag) in sorted(by_consumer) {
            self.settle_tag(id, tag, Verdict::Abandon);
        }
        self.abandon_in_order(id);
    }

    pub(super) fn abandon_in_order(&mut self, id: ChannelId) {
        while let Some(held) = self.connections[id].unacked.take_oldest(u64::MAX) {
            self.settle_now(id, held, Verdict::Abandon);
        }
    }

    pub(super) fn check_ack_timeout(&mut self, id: ChannelId) {
        let (channel, now) = (&self.connections[id], self.cx.clock.now);
        let timeout = |held: &Held| -> Millis {
            channel.ack_timeout(self.queues.get(held.queue).and_then(|queue| queue.settings.consumer_timeout))
        };
        let deadline = |held: &Held| held.since.saturating_add(timeout(held));
        let late: Vec<_> = channel.unacked.iter().filter(|held| deadline(held) <= now).collect();
        let next = channel.unacked.iter().map(deadline).filter(|&deadline| deadline > now).min();
        self.cx.pending.spend(channel.unacked.len() / 4);

        if let Some(held) = late.first().filter(|_| channel.party != Party::Broker) {
            let queue = self.queues.get(held.queue).map_or("", |queue| &queue.name);
            let refusal = refusal!(AckTimeout { channel: channel.number, timeout: timeout(held).to_string(), queue });
            return self.close_for(id, &refusal);
        }
        // The broker's own channel never closes, so there only the late consumer ends.
        for (tag, consumer) in late.iter().map(|held| (held.tag, held.consumer)).collect::<Vec<_>>() {
            let abandoned =
                consumer.and_then(|id| self.queues.cancel_consumer(id, &mut self.connections, &mut self.cx));
            if let Some(queue) = abandoned {
                self.remove_queue(queue);
            }
            self.settle_tag(id, tag, Verdict::Requeue);
        }
        self.cx.timers.set(Timer::Ack(id), &mut self.connections[id].ack_due, next.unwrap_or(NEVER));
    }
}
