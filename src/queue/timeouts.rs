//! How long a delivery may wait for its ack, and a queue taking back one that has waited too long.

use super::{Queue, Queues};
use crate::connection::{Connections, Held, State, Verdict};
use crate::context::Context;
use crate::ids::{ChannelId, ConsumerId};
use crate::message::{Millis, NEVER};

impl Queue {
    /// Whether it deals with a late ack itself, where otherwise the channel closes.
    #[inline]
    pub fn times_out_consumers(&self) -> bool {
        self.release.queue_times_out_consumers && self.rules().counts_deliveries
    }
}

impl Queues {
    /// `None` leaves it to the channel.
    #[inline]
    pub fn ack_timeout(&self, held: &Held, connections: &Connections, cx: &Context) -> Option<Millis> {
        let of_queue = self.get(held.queue).map(|queue| queue.settings.consumer_timeout);
        if !cx.release.queue_times_out_consumers {
            return of_queue.flatten();
        }
        let own = || connections.ack_timeout_of(held.consumer?);
        of_queue.map_or(Some(NEVER), |of_queue| own().or(of_queue))
    }

    /// Stops serving a consumer until it has settled every delivery that times out.
    pub fn suspend_consumer(&mut self, id: ConsumerId, connections: &mut Connections, cx: &mut Context) {
        if connections.announce_suspension(id) {
            self[connections[id].queue].suspend(id, connections, cx);
        }
    }

    /// Requeues a delivery, and leaves its tag with the channel so that a late ack is no error.
    pub fn take_back_late(&mut self, channel: ChannelId, tag: u64, connections: &mut Connections, cx: &mut Context) {
        let Some(left) = connections[channel].unacked.get_mut(tag) else { return };
        let held = Held { entry: left.entry.clone(), queue: std::mem::take(&mut left.queue), ..*left };
        cx.memory.hold(&held.entry.message);
        match held.consumer.filter(|&id| connections.consumer(id).is_some()) {
            Some(id) => connections[id].timed_out += 1,
            None => self[held.queue].release_other_holder(held.consumer, cx),
        }
        self.take_back(channel, held, Verdict::Requeue, connections, cx);
    }

    /// For the tag that `take_back_late` left. What the client says of it no longer matters.
    #[inline(never)]
    pub(super) fn settle_late(&mut self, held: Held, connections: &mut Connections, cx: &mut Context) {
        cx.memory.release(&held.entry.message);
        let Some(id) = held.consumer.filter(|&id| connections.consumer(id).is_some()) else { return };
        let consumer = &mut connections[id];
        consumer.timed_out -= 1;
        if consumer.timed_out == 0 && consumer.state == State::Suspended {
            self[consumer.queue].reinstate(id, connections, cx);
        }
    }
}
