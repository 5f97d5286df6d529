//! Acks, nacks and rejects, and the time-out for giving none.

use super::Broker;
use crate::connection::{Held, OnTimeout, Party, Verdict};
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

    pub fn roll_back(&mut self, id: ChannelId) -> Result<()> {
        let channel = self.connections.channel_mut(id)?;
        channel.roll_back(&mut self.cx.memory)?;
        channel.review_ack_timeout(id, &mut self.cx);
        Ok(())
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
    /// Where it goes by their tags, a get has its delivery tag for one.
    pub(super) fn abandon_unacked(&mut self, id: ChannelId) {
        let by_consumer = self.connections[id].unacked.iter().filter_map(|held| {
            self.queues.get(held.queue).filter(|queue| queue.rules().tracks_holders)?;
            let consumer = held.consumer.and_then(|id| self.connections.consumer(id));
            let rank = match self.cx.release.abandoned_return_by_tag {
                true => (consumer.map_or_else(|| held.tag.to_string(), |each| each.options.tag.to_string()), 0),
                false => (String::new(), consumer?.seniority.arrival),
            };
            Some((rank, held.tag))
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
        self.cx.pending.spend(self.connections[id].unacked.len() / 4);
        let (channel, now) = (&self.connections[id], self.cx.clock.now);
        let timeout =
            |held: &Held| -> Millis { channel.ack_timeout(self.queues.ack_timeout(held, &self.connections, &self.cx)) };
        let deadline = |held: &Held| held.since.saturating_add(timeout(held));
        let late: Vec<_> = channel.unacked.iter().filter(|held| deadline(held) <= now).collect();
        let next = channel.unacked.iter().map(deadline).filter(|&deadline| deadline > now).min();

        let (number, is_own, by_queue) =
            (channel.number, channel.party == Party::Broker, self.cx.release.queue_times_out_consumers);
        // Where the queue keeps the time, RabbitMQ's channel does not know what the time-out was.
        let refusal = |held: &Held| {
            let timeout = if by_queue { "-1".into() } else { timeout(held).to_string() };
            let queue = self.queues.get(held.queue).map_or("", |queue| &queue.name);
            refusal!(AckTimeout { channel: number, timeout, queue })
        };
        let on_timeout = |held: &Held| match held.consumer.and_then(|id| self.connections.consumer(id)) {
            // The broker's own channel never closes, so there only the late consumer ends.
            _ if is_own => OnTimeout::Cancel,
            Some(consumer) if by_queue => consumer.options.on_timeout,
            _ => OnTimeout::CloseChannel,
        };
        let closing = late.iter().find(|held| on_timeout(held) == OnTimeout::CloseChannel).map(|held| refusal(held));
        let late: Vec<_> = late.iter().map(|held| (held.tag, held.consumer, on_timeout(held))).collect();

        self.cx.timers.set(Timer::Ack(id), &mut self.connections[id].ack_due, next.unwrap_or(NEVER));
        for (tag, consumer, on_timeout) in late {
            let Self { queues, connections, cx, .. } = self;
            match (consumer, on_timeout) {
                (Some(consumer), OnTimeout::Suspend) => queues.suspend_consumer(consumer, connections, cx),
                (Some(consumer), OnTimeout::Cancel) => self.cancel_consumer(consumer),
                _ => {}
            }
            if by_queue {
                self.queues.take_back_late(id, tag, &mut self.connections, &mut self.cx);
            } else if is_own {
                self.settle_tag(id, tag, Verdict::Requeue);
            }
        }
        if let Some(refusal) = closing {
            self.close_for(id, &refusal);
        }
    }
}
