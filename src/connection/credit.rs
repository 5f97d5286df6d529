//! Credit: whether a consumer has room for another message, and what gives it room again.

use super::outbox::Outboxes;
use super::{Channel, Connections, Consumer, Held, Posted, State};
use crate::ids::{ChannelId, ConsumerId};
use crate::message::Entry;
use crate::refusal::Result;

/// A consumer that has room, with the rest of what a delivery touches.
pub struct Taker<'a> {
    id: ConsumerId,
    pub consumer: &'a mut Consumer,
    channel: &'a mut Channel,
    outboxes: &'a mut Outboxes,
}

impl Taker<'_> {
    #[inline(always)]
    pub fn assign(self, entry: Entry) {
        let Self { id, consumer, channel, outboxes } = self;
        outboxes.post_delivery(consumer.outbox, id, entry.message.footprint());
        if !consumer.options.no_ack {
            channel.global_unacked += 1;
            consumer.unacked += 1;
        }
        consumer.assigned.push_back(entry);
    }
}

/// Who held a delivery that has just been settled.
#[derive(Debug, Clone, Copy)]
pub enum Holder {
    Consumer(ConsumerId, State),
    /// A `get` (`None`), or a consumer that has since been cancelled.
    Gone(Option<ConsumerId>),
}

impl Connections {
    /// If the consumer has no room, this notes what it waits for. `one_at_a_time` lowers its prefetch limit to one.
    #[inline(always)]
    pub fn taker(&mut self, id: ConsumerId, one_at_a_time: bool) -> Option<Taker<'_>> {
        let consumer = self.consumers.get_mut(id).filter(|each| each.state == State::Ready)?;
        let channel = &mut self.channels[consumer.channel];
        let prefetch = if one_at_a_time { 1 } else { consumer.prefetch };
        if prefetch != 0 && consumer.unacked >= prefetch {
            consumer.state = State::Full;
        } else if consumer.obeys_global_prefetch && !channel.has_room() {
            consumer.state = State::Parked;
            channel.parked.push_back(id);
        } else if self.outboxes.park_if_full(consumer.outbox, id) {
            consumer.state = State::Parked;
        } else {
            return Some(Taker { id, consumer, channel, outboxes: &mut self.outboxes });
        }
        None
    }

    /// Takes back the last message that was assigned to a consumer, and says whether storage counts it as delivered.
    /// Its notice must not outlive this.
    pub fn unassign(&mut self, id: ConsumerId) -> Option<(Entry, bool)> {
        let consumer = &mut self.consumers[id];
        let entry = consumer.assigned.pop_back()?;
        let was_marked = consumer.marked > consumer.assigned.len();
        consumer.marked -= usize::from(was_marked);
        if !consumer.options.no_ack {
            self.channels[consumer.channel].global_unacked -= 1;
            consumer.unacked -= 1;
            self.relieved.push(consumer.channel);
        }
        self.outboxes.withdraw_delivery(consumer.outbox, entry.message.footprint(), &mut self.unblocked);
        Some((entry, was_marked))
    }

    /// For a delivery that is being settled.
    #[inline(always)]
    pub fn return_credit(&mut self, id: ChannelId, held: &Held) -> Holder {
        let Some(consumer_id) = held.consumer else { return Holder::Gone(None) };
        let channel = &mut self.channels[id];
        channel.global_unacked -= 1;
        if !channel.parked.is_empty() {
            self.relieved.push(id);
        }
        let Some(consumer) = self.consumers.get_mut(consumer_id) else { return self.release_ended(consumer_id) };
        consumer.unacked -= 1;
        Holder::Consumer(consumer_id, consumer.state)
    }

    /// A consumer that has gone holds one delivery fewer.
    #[cold]
    fn release_ended(&mut self, id: ConsumerId) -> Holder {
        match self.outlasting_timeouts.get_mut(&id) {
            Some((_, held @ 2..)) => *held -= 1,
            _ => _ = self.outlasting_timeouts.swap_remove(&id),
        }
        Holder::Gone(Some(id))
    }

    pub fn set_prefetch(&mut self, id: ChannelId, count: u32, global: bool) -> Result<()> {
        let channel = self.channel_mut(id)?;
        if global {
            if channel.global_prefetch == 0 {
                // RabbitMQ counts unacked gets against a new limit, though acking them gives nothing back.
                channel.global_held_by_get =
                    channel.unacked.iter().filter(|held| held.consumer.is_none()).count() as u32;
            }
            channel.global_prefetch = count;
        } else {
            // As in RabbitMQ, where the one method sets both.
            (channel.prefetch, channel.global_prefetch) = (count, 0);
        }
        self.relieved.push(id);
        Ok(())
    }

    /// Whether a parked consumer may have room again.
    #[inline]
    pub fn may_unpark(&self) -> bool {
        !(self.unblocked.is_empty() && self.relieved.is_empty())
    }

    /// A parked consumer whose outbox has room again.
    pub fn unpark_for_outbox(&mut self) -> Option<ConsumerId> {
        loop {
            let id = self.unblocked.pop_front()?;
            if self.is_parked(id) {
                return Some(id);
            }
        }
    }

    /// A parked consumer whose channel has room again. They go one at a time, so that an ack wakes only as many as it
    /// has made room for.
    pub fn unpark_for_channel(&mut self) -> Option<ConsumerId> {
        loop {
            let channel = self.channels.get_mut(*self.relieved.last()?).filter(|channel| channel.has_room());
            match channel.and_then(|channel| channel.parked.pop_front()) {
                Some(id) if self.is_parked(id) => return Some(id),
                Some(_) => {}
                None => _ = self.relieved.pop(),
            }
        }
    }

    fn is_parked(&self, id: ConsumerId) -> bool {
        self.consumers.get(id).is_some_and(|consumer| consumer.state == State::Parked)
    }

    /// Stops serving a consumer, and tells its client that it has ended. Returns false if either has been done.
    pub fn announce_suspension(&mut self, id: ConsumerId) -> bool {
        let consumer = &mut self.consumers[id];
        let is_served = !matches!(consumer.state, State::Suspended | State::Cancelled);
        if is_served {
            consumer.state = State::Suspended;
            self.outboxes.post(consumer.outbox, Posted::Suspended(id));
        }
        is_served
    }

    /// Tells a consumer's client that the broker has ended it, after what was assigned to it. Returns false if that
    /// has been done.
    pub fn announce_cancel(&mut self, id: ConsumerId) -> bool {
        let Some(consumer) = self.consumers.get_mut(id).filter(|each| each.state != State::Cancelled) else {
            return false;
        };
        consumer.state = State::Cancelled;
        self.outboxes.post(consumer.outbox, Posted::Cancelled(id));
        true
    }
}
