//! What a queue does with a message that reaches it.

use crate::broker::Broker;
use crate::broker::delivery::as_logged;
use crate::broker::observe::EventKind;
use crate::ids::{ChannelId, QueueId};
use crate::message::Message;
use crate::message::death::Reason;
use crate::queue::{Kind, Overflow};

/// Once messages take this much memory, those that storage has wait there alone.
const PAGING_THRESHOLD: usize = 16 << 20;

impl Broker {
    /// Offers a message to each target of the route just found. Returns a queue that refused it, if any did.
    #[inline(never)]
    pub(super) fn distribute(&mut self, message: &Message, publisher: Option<ChannelId>) -> Option<QueueId> {
        let mut refuser = None;
        for index in 0..self.routing.targets.queues.len() {
            let id = self.routing.targets.queues[index];
            if self.queues[id].settings.overflow == Overflow::DropHead || self.admits(id, message, publisher) {
                self.enqueue(id, message.clone());
            } else {
                self.turn_away(id, message);
                refuser = Some(id);
            }
        }
        while let Some((exchange, delay)) = self.routing.targets.delays.pop() {
            self.delay(exchange, message.clone(), delay);
        }
        refuser
    }

    /// For a queue that rejects publishes when it is full.
    #[inline(never)]
    fn admits(&mut self, id: QueueId, message: &Message, publisher: Option<ChannelId>) -> bool {
        let queue = &mut self.queues[id];
        match (queue.kind, publisher) {
            (Kind::Classic, _) => !queue.exceeds_limits(1, message.body_size()),
            // A quorum queue tells its publishers to stop once it is over, so it overshoots, and lets dead letters by.
            (Kind::Quorum, Some(channel)) if queue.is_draining && !queue.exceeds_limits(0, 0) => {
                !queue.publishers.contains(&channel)
            }
            (Kind::Quorum, Some(channel)) => {
                if queue.publishers.insert(channel) && queue.publishers.len() > 2 * self.channels.len() {
                    queue.publishers.retain(|&each| self.channels.contains_key(each));
                }
                !queue.exceeds_limits(0, 0)
            }
            _ => true,
        }
    }

    #[inline(never)]
    fn turn_away(&mut self, id: QueueId, message: &Message) {
        if self.queues[id].settings.overflow == Overflow::RejectPublishDlx {
            self.dead_letter(id, message, Reason::MaxLength, 0, None);
        } else {
            self.queues[id].counters.dropped += 1;
            self.trace_in(id, message, EventKind::Dropped("refused"));
        }
    }

    #[inline(always)]
    fn enqueue(&mut self, id: QueueId, message: Message) {
        let queue = &mut self.queues[id];
        let is_stream = queue.kind == Kind::Stream;
        let mut entry = queue.entry_for(if is_stream { as_logged(message) } else { message }, self.now);
        queue.counters.published += 1;
        if let (Some(store_id), Some(store)) = (queue.store_id, &mut self.store)
            && queue.keeps(&entry.message)
        {
            // A copy, so that the entry itself can stay in registers.
            entry.stored = store.add(store_id, &entry.clone());
        }

        let is_waiting = !queue.backlog.is_empty();
        if entry.stored && (is_stream || (is_waiting && self.memory.used > PAGING_THRESHOLD)) {
            queue.push_on_disk(entry.lane, entry.offset, entry.message.body_size());
            return self.tend(id);
        }
        self.memory.hold(&entry.message);
        let mut entry = Some(entry);
        if !is_stream && !is_waiting {
            self.assign_in_turn(id, |backlog| entry.take().inspect(|_| backlog.bypass()));
        }
        let Some(entry) = entry else { return };
        let queue = &mut self.queues[id];
        if queue.settings.message_ttl == 0 && queue.settings.dead_letter.is_none() && queue.kind == Kind::Classic {
            // RabbitMQ does not let it wait behind older messages, as any other expired message would.
            return self.bury(id, entry, Reason::Expired);
        }
        queue.push(entry);
        self.tend(id);
    }
}
