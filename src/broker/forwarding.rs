//! The messages that the broker publishes itself: dead letters, delayed messages that have fallen due, events, and
//! those that an operator moves.

use std::mem;

use super::Broker;
use crate::access::{Login, Right};
use crate::context::{Dropped, EVENT_EXCHANGE, EventKind};
use crate::exchange::Destination;
use crate::ids::{ExchangeId, QueueId};
use crate::message::{Message, Millis, Set, death, text};
use crate::queue::{Arrival, LossCause, Queue, Role};
use crate::refusal::{Alarm, Result, refusal};
use crate::topology::DEFAULT_VHOST;

/// Queues that dead-letter to each other make a copy for every order that they can be visited in, which for a dozen
/// of them is more than any broker can hold. Past this many, a dead letter goes only to queues that are its last.
const MAX_COPIES: u64 = 1000;
/// How long a delayed message that is due waits before it looks for memory again.
const MEMORY_RETRY: Millis = 1000;

impl Broker {
    /// Sends on a queue's next dead letter, or has the queue wait for what that needs.
    pub(super) fn forward_dead_letter(&mut self, id: QueueId) {
        let Some(queue) = self.queues.get_mut(id) else { return };
        if self.cx.pending.is_slice_over() && queue.dead_letters.front().is_some() {
            return self.cx.pending.deferred_dead_letters.push(id);
        }
        let Some(mut message) = queue.next_dead_letter(&mut self.cx) else {
            if queue.role == Role::Deleted && queue.dead_letters.front().is_none() {
                self.remove_queue(id);
            }
            return;
        };
        let exchange = self.topology[queue.vhost].exchanges.get(message.exchange()).copied();
        if let Some(exchange) = exchange {
            self.topology.find_route(exchange, &message, self.cx.trace.wants(message.id()));
            let is_copied = queue.dead_letters.front().is_some_and(|letter| letter.is_copied());
            if self.must_wait_for_memory(is_copied) {
                self.cx.pending.awaiting_room_to_copy.insert(id);
                return;
            }
        }

        let Some(mut letter) = self.queues[id].take_dead_letter(&message, &mut self.cx) else { return };
        self.cx.pending.dead_letters.push_front(id);
        let must_be_taken = self.queues[id].is_at_least_once();
        let is_taken = if let Some(exchange) = exchange {
            let is_routed = !self.topology.route.targets.is_empty();
            self.leave_out_takers(letter.taken_by.as_deref().unwrap_or_default());
            self.topology.record_route(exchange, &message, &mut self.cx);
            let had_targets = !self.topology.route.targets.is_empty();
            self.break_cycles(&mut message);
            if had_targets && self.topology.route.targets.is_empty() {
                self.queues[id].count_lost_dead_letter(&message, &|| LossCause::Cycle);
            } else if !is_routed && !must_be_taken {
                let no_route = || LossCause::NoRoute { key: (*text(message.routing_key())).into() };
                self.queues[id].count_lost_dead_letter(&message, &no_route);
            }
            self.send_on(&message, must_be_taken.then(|| letter.taken_by.get_or_insert_default())) && is_routed
        } else {
            self.queues[id].record(EventKind::Unroutable, &message, &mut self.cx);
            if !must_be_taken {
                self.queues[id].count_lost_dead_letter(&message, &|| LossCause::NoExchange);
            }
            false
        };
        if must_be_taken && !is_taken {
            letter.taken_by.get_or_insert_default();
            self.queues[id].retry_dead_letter_later(letter, &mut self.cx);
        } else {
            self.queues[id].forget_dead_letter(letter, &mut self.cx);
        }
    }

    #[cold]
    pub(super) fn publish_event(&mut self, event: &Message) {
        self.cx.memory.release(event);
        let exchange = self
            .topology
            .vhost_id(DEFAULT_VHOST)
            .and_then(|id| self.topology[id].find_exchange(EVENT_EXCHANGE.as_bytes()));
        if let Ok(exchange) = exchange {
            self.totals.last_message_id += 1;
            event.set_id(self.totals.last_message_id);
            self.topology.find_route(exchange, event, false);
            self.send_on(event, None);
        }
    }

    /// Nobody can be blocked for these messages, so one that would take more memory than it frees waits for room.
    fn must_wait_for_memory(&self, is_copied: bool) -> bool {
        let targets = self.topology.route.targets.len();
        (targets > 1 || (targets == 1 && is_copied)) && !self.cx.memory.has_room_to_copy()
    }

    /// Returns whether every target of the route in hand took it.
    fn send_on(&mut self, message: &Message, takers: Option<&mut Vec<Destination>>) -> bool {
        self.cx.pending.spend_on_bytes(message.footprint());
        self.cx.pending.spend(12 + 2 * self.topology.route.targets.len());
        self.distribute(message, None, takers).is_none()
    }

    /// Takes out of the route those that took the message when it was offered before.
    fn leave_out_takers(&mut self, takers: &[Destination]) {
        if !takers.is_empty() {
            let (route, takers) = (&mut self.topology.route, Set::from_iter(takers.iter().copied()));
            route.targets.queues.retain(|&id| !takers.contains(&Destination::Queue(id)));
            route.targets.delays.retain(|&(id, _)| !takers.contains(&Destination::Exchange(id)));
            route.hops.retain(|hop| !takers.contains(&hop.to));
        }
    }

    /// Takes out of the route the queues where the message would only die again, with no consumer rejecting it.
    fn break_cycles(&mut self, message: &mut Message) {
        let passes_on = |queue: &Queue| queue.settings.dead_letter.is_some();
        self.leave_out(message, &|queue| death::would_cycle(message, &queue.name));
        let onward =
            self.topology.route.targets.queues.iter().filter(|&&id| passes_on(&self.queues[id])).count() as u64;
        match death::copies(message) {
            _ if onward <= 1 => {}
            copies if copies == 1 || copies <= MAX_COPIES / onward => {
                *message = death::with_copies(message, copies * onward);
            }
            _ => self.leave_out(message, &passes_on),
        }
    }

    fn leave_out(&mut self, message: &Message, is_left_out: &dyn Fn(&Queue) -> bool) {
        let mut targets = mem::take(&mut self.topology.route.targets.queues);
        for id in targets.extract_if(.., |id| is_left_out(&self.queues[*id])) {
            self.queues[id].record(EventKind::Dropped(Dropped::Cycle), message, &mut self.cx);
        }
        self.topology.route.targets.queues = targets;
    }

    /// Moves a ready message straight to the queue `to`, or else to the one that it last died in. No exchange sees it,
    /// so no other queue gets it a second time. Returns whether it was there. A refusal leaves it where it stood.
    #[cold]
    pub fn move_message(&mut self, user: &str, from: QueueId, offset: u64, to: Option<&str>) -> Result<bool> {
        let vhost = &self.topology[self.queues[from].vhost];
        self.access.admit(Login::User(user.into()), &vhost.name)?.permit(Right::Write, vhost.exchange(""))?;
        if let Some(store) = self.cx.store.as_ref().filter(|store| store.is_full()) {
            return Err(refusal!(Blocked { alarm: Alarm::Disk, failure: store.failure().map(str::to_owned) }));
        }
        let Some(entry) = self.queues.read_ready(from, offset, &mut self.cx)? else { return Ok(false) };
        let name = to.or_else(|| death::last_queue(&entry.message)).ok_or_else(|| refusal!(NeverDied))?;
        let (target, message) = (self.find_queue(vhost, name)?, death::revived(&entry.message));
        // A full queue would either refuse the message or drop another to make room. Any other queue takes it.
        if self.queues[target].exceeds_limits(1, message.body_size()) {
            return Err(refusal!(QueueFull { queue: vhost.queue(name) }));
        } else if !self.cx.memory.has_room_to_copy() {
            return Err(refusal!(WaitsForMemory { queue: vhost.queue(name) }));
        }
        let Some(waiting) = self.queues.remove_ready(from, offset, &mut self.cx)? else { return Ok(false) };
        self.queues.accept(target, &mut Arrival::new(&message, None, 1), &mut self.connections, &mut self.cx);
        // Storage hears of the copy first, so a crash between the two cannot lose the message.
        self.queues[from].forget(waiting.as_ready(), &mut self.cx);
        Ok(true)
    }

    pub(super) fn release_delayed(&mut self, id: ExchangeId) {
        let mut earliest = 0;
        while let Some(due) = self.topology.delayed(id).and_then(|delayed| delayed.next_due(&self.cx))
            && !self.cx.pending.is_slice_over()
        {
            // The plugin marks a delay as served by negating it.
            let served = self.topology[id].delay(due).unwrap_or(0).cast_signed();
            let (message, is_copied) = (due.with_header("x-delay", (-served).into()), due.is_shared());
            self.topology.find_route(id, &message, self.cx.trace.wants(message.id()));
            if self.must_wait_for_memory(is_copied) {
                earliest = self.cx.clock.now + MEMORY_RETRY;
                break;
            }
            if let Some(delayed) = self.topology.delayed_mut(id) {
                delayed.remove_next(&mut self.cx);
            }
            self.topology.record_route(id, &message, &mut self.cx);
            if self.topology.route.targets.is_empty() {
                self.audit.on_unroutable(&self.topology[self.topology[id].vhost].name, None, &message, 0);
            }
            self.send_on(&message, None);
        }
        if let Some(delayed) = self.topology.delayed_mut(id) {
            delayed.set_timer(id, earliest, &mut self.cx);
        }
    }
}
