//! Assigning a message to a consumer that has room for it, and taking it back unseen.

use slotmap::SlotMap;

use super::{Consumer, Outbox, Posted, State};
use crate::broker::Broker;
use crate::broker::connections::Channel;
use crate::ids::{ChannelId, ConsumerId, OutboxId, QueueId};
use crate::queue::{Backlog, Entry, Kind, Queue};

impl Channel {
    #[inline]
    pub fn has_room(&self) -> bool {
        self.global_prefetch == 0 || self.global_unacked + self.global_held_by_get < self.global_prefetch
    }
}

/// A consumer that has room, with the rest of what a delivery touches, so that each is looked up once.
struct Taker<'a> {
    id: ConsumerId,
    consumer: &'a mut Consumer,
    channel: &'a mut Channel,
    outbox: &'a mut Outbox,
}

impl<'a> Taker<'a> {
    /// If the consumer has no room, this notes what it waits for. `is_rationed` lets it hold only one message.
    #[inline(always)]
    fn new(
        id: ConsumerId,
        is_rationed: bool,
        consumers: &'a mut SlotMap<ConsumerId, Consumer>,
        channels: &'a mut SlotMap<ChannelId, Channel>,
        outboxes: &'a mut SlotMap<OutboxId, Outbox>,
    ) -> Option<Self> {
        let consumer = consumers.get_mut(id).filter(|each| each.state == State::Ready)?;
        let (channel, outbox) = (&mut channels[consumer.channel], &mut outboxes[consumer.outbox]);
        let prefetch = if is_rationed { 1 } else { consumer.prefetch };
        if prefetch != 0 && consumer.unacked >= prefetch {
            consumer.state = State::Full;
        } else if !channel.has_room() && consumer.kind == Kind::Classic && channel.reply_queue != Some(consumer.queue) {
            consumer.state = State::Parked;
            channel.parked.push_back(id);
        } else if outbox.is_full() {
            consumer.state = State::Parked;
            outbox.parked.push(id);
        } else {
            return Some(Self { id, consumer, channel, outbox });
        }
        None
    }

    #[inline(always)]
    fn assign(self, queue: &mut Queue, entry: Entry, filled: &mut Vec<OutboxId>) {
        let Self { id, consumer, channel, outbox } = self;
        queue.unacked += 1;
        outbox.bytes += entry.message.footprint();
        if !consumer.options.no_ack {
            channel.global_unacked += 1;
            consumer.unacked += 1;
        }
        consumer.assigned.push_back(entry);
        outbox.post(consumer.outbox, Posted::Delivery(id), filled);
    }
}

impl Broker {
    /// Assigns what `take` gives to the consumer whose turn it is, or returns false if none has room. Those before it
    /// that have none leave the rotation.
    #[inline(always)]
    pub(in crate::broker) fn assign_in_turn(
        &mut self,
        id: QueueId,
        take: impl FnOnce(&mut Backlog) -> Option<Entry>,
    ) -> bool {
        let queue = &mut self.queues[id];
        let is_rationed = self.memory.rations(queue);
        while let Some(consumer) = queue.rotation.current() {
            if let Some(taker) =
                Taker::new(consumer, is_rationed, &mut self.consumers, &mut self.channels, &mut self.outboxes)
            {
                let Some(entry) = take(&mut queue.backlog) else { break };
                queue.rotation.pass();
                taker.assign(queue, entry, &mut self.filled);
                return true;
            }
            queue.rotation.leave();
        }
        false
    }

    pub(super) fn can_take(&mut self, id: ConsumerId, queue: QueueId) -> bool {
        let is_rationed = self.memory.rations(&self.queues[queue]);
        Taker::new(id, is_rationed, &mut self.consumers, &mut self.channels, &mut self.outboxes).is_some()
    }

    /// For a consumer that `can_take` it.
    pub(super) fn assign(&mut self, id: ConsumerId, entry: Entry) {
        let consumer = &mut self.consumers[id];
        let (channel, outbox) = (&mut self.channels[consumer.channel], &mut self.outboxes[consumer.outbox]);
        let queue = &mut self.queues[consumer.queue];
        Taker { id, consumer, channel, outbox }.assign(queue, entry, &mut self.filled);
    }

    /// Takes back all that a consumer has not seen. Its notices must not outlive this.
    pub(super) fn unassign_all(&mut self, id: ConsumerId) {
        while let Some(entry) = self.consumers[id].assigned.pop_back() {
            self.unassign(id, entry);
        }
    }

    /// For the consumers that live through a restart: what they have not seen is kept or lost with the rest.
    pub(in crate::broker) fn recall_unseen(&mut self) {
        for id in self.consumers.keys().collect::<Vec<_>>() {
            let Consumer { kind, state, .. } = self.consumers[id];
            if kind == Kind::Classic && state != State::Dismissed {
                self.unassign_all(id);
                if state == State::Full {
                    self.resume(id);
                }
            }
        }
        let has_entries = |id| self.consumers.get(id).is_some_and(|consumer: &Consumer| !consumer.assigned.is_empty());
        self.outboxes.values_mut().for_each(|outbox| outbox.retain_deliveries(has_entries));
    }

    fn unassign(&mut self, id: ConsumerId, entry: Entry) {
        let consumer = &mut self.consumers[id];
        let (queue_id, channel, outbox) = (consumer.queue, consumer.channel, consumer.outbox);
        if !consumer.options.no_ack {
            self.channels[channel].global_unacked -= 1;
            consumer.unacked -= 1;
            self.unparked.push(channel);
        }
        self.outboxes[outbox].void_preview();
        self.free_room(outbox, entry.message.footprint());
        match self.queues.get_mut(queue_id) {
            Some(queue) if queue.kind != Kind::Stream => {
                queue.unacked -= 1;
                queue.backlog.unpop(entry);
                self.stir(queue_id);
            }
            queue => {
                queue.into_iter().for_each(|stream| stream.unacked -= 1);
                self.memory.release(&entry.message);
            }
        }
    }
}
