//! Where a message goes when a queue gives up on it.

use std::mem;

use crate::broker::Broker;
use crate::broker::observe::EventKind;
use crate::ids::{QueueId, VhostId};
use crate::message::death::{self, Death, Reason};
use crate::message::{Message, Millis, NEVER};
use crate::queue::{Entry, Queue};

/// How long an `at-least-once` queue waits before it offers its dead letters again, as in RabbitMQ.
const RETRY_AFTER: Millis = 3 * 60 * 1000;
/// Queues that dead-letter to each other make a copy for every order that they can be visited in, which for a dozen
/// of them is more than any broker can hold. Past this many, a dead letter goes only to queues that are its last.
const MAX_COPIES: u64 = 1000;

pub struct DeadLetter {
    message: Message,
    vhost: VhostId,
    queue: QueueId,
    reason: Reason,
    /// The entry that an `at-least-once` queue keeps until some queue has taken the message.
    original: Option<Entry>,
}

impl Broker {
    /// Ends an entry that was not acknowledged: it is dead-lettered if the queue says where to, or else dropped.
    pub(in crate::broker) fn bury(&mut self, id: QueueId, entry: Entry, reason: Reason) {
        let queue = &mut self.queues[id];
        // Each queue that shares a message makes its own dead letter, so together they can outgrow any memory.
        let adds_copy = queue.settings.dead_letter.is_some() && entry.message.is_shared();
        if !queue.unburied.is_empty() || (adds_copy && self.memory.is_overrun()) {
            queue.unburied.push_back((entry, reason));
            self.stalled.insert(id);
        } else {
            self.bury_now(id, entry, reason);
        }
    }

    /// Takes one step for the last of the stalled queues, now that there is room.
    pub(in crate::broker) fn unstall(&mut self, id: QueueId) {
        if let Some((entry, reason)) = self.queues.get_mut(id).and_then(|queue| queue.unburied.pop_front()) {
            self.bury_now(id, entry, reason);
        } else {
            self.stalled.pop();
            self.stir(id);
        }
    }

    fn bury_now(&mut self, id: QueueId, entry: Entry, reason: Reason) {
        if reason == Reason::Expired {
            self.trace_in(id, &entry.message, EventKind::Expired);
        }
        let is_kept = self.queues[id].settings.dead_letter.as_ref().is_some_and(|route| route.at_least_once);
        self.dead_letter(id, &entry.message, reason, entry.failures, is_kept.then(|| entry.clone()));
        if !is_kept {
            self.forget(id, entry);
        }
    }

    pub(super) fn dead_letter(
        &mut self,
        id: QueueId,
        message: &Message,
        reason: Reason,
        failures: u8,
        original: Option<Entry>,
    ) {
        let queue = &mut self.queues[id];
        let Some(route) = &queue.settings.dead_letter else {
            queue.counters.dropped += 1;
            return self.trace_in(id, message, EventKind::Dropped(reason.name()));
        };
        queue.counters.dead_lettered += 1;
        let death = Death { queue: &queue.name, reason, time: self.now, failures };
        let (vhost, message) = (queue.vhost, death.apply(message, &route.exchange, route.routing_key.as_deref()));
        self.trace_in(id, &message, EventKind::DeadLettered(reason));
        self.memory.hold(&message);
        self.dead_letters.push_back(DeadLetter { message, vhost, queue: id, reason, original });
    }

    pub(in crate::broker) fn forward(&mut self, letter: DeadLetter) {
        let DeadLetter { mut message, vhost, queue, reason, original } = letter;
        self.memory.release(&message);
        let exchange = self.vhosts.get(vhost).and_then(|vhost| vhost.exchanges.get(message.exchange()).copied());
        let is_taken = if let Some(exchange) = exchange {
            self.route_and_trace(exchange, &message);
            let is_routed = !self.routing.targets.is_empty();
            self.break_cycles(&mut message);
            self.distribute(&message, None).is_none() && is_routed
        } else {
            self.trace_in(queue, &message, EventKind::Unroutable);
            false
        };
        match (original, self.queues.get_mut(queue)) {
            (Some(entry), Some(keeper)) if !is_taken => {
                keeper.undelivered.push_back((entry, reason));
                keeper.retry_at = keeper.retry_at.min(self.now + RETRY_AFTER);
                self.stir(queue);
            }
            (Some(entry), _) => self.forget(queue, entry),
            (None, _) => {}
        }
    }

    /// Takes out of the route the queues where the message would only die again, with no consumer having a say.
    fn break_cycles(&mut self, message: &mut Message) {
        let passes_on = |queue: &Queue| queue.settings.dead_letter.is_some();
        self.leave_out(message, &|queue| death::would_cycle(message, &queue.name));
        let onward = self.routing.targets.queues.iter().filter(|&&id| passes_on(&self.queues[id])).count() as u64;
        match death::copies(message) {
            _ if onward <= 1 => {}
            copies if copies == 1 || copies <= MAX_COPIES / onward => {
                *message = death::with_copies(message, copies * onward);
            }
            _ => self.leave_out(message, &passes_on),
        }
    }

    fn leave_out(&mut self, message: &Message, is_left_out: &dyn Fn(&Queue) -> bool) {
        let mut targets = mem::take(&mut self.routing.targets.queues);
        for id in targets.extract_if(.., |id| is_left_out(&self.queues[*id])).collect::<Vec<_>>() {
            self.trace_in(id, message, EventKind::Dropped("cycle"));
        }
        self.routing.targets.queues = targets;
    }

    pub(in crate::broker) fn retry_dead_letters(&mut self, id: QueueId) {
        let queue = &mut self.queues[id];
        if queue.retry_at <= self.now {
            queue.retry_at = NEVER;
            mem::take(&mut queue.undelivered).into_iter().for_each(|(entry, reason)| self.bury(id, entry, reason));
        }
    }
}
