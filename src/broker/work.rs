//! What the broker does unasked: the work that commands leave behind, and what falls due as time passes.

use super::{Broker, Shovelling};
use crate::context::{Timer, Use};
use crate::definition::{SKEW, Section, Stored};
use crate::ids::{QueueId, VhostId};
use crate::message::{Millis, Name, Table};

/// Policies that have been set or cleared, and the queues that have yet to be checked against them.
pub(super) struct PolicyChange {
    vhost: VhostId,
    /// Each one's name, and whether it is an operator policy.
    policies: Vec<(Name, bool)>,
    queues: Vec<QueueId>,
    /// Whether it has changed the ack time-out of a queue that has deliveries out.
    moves_ack_deadlines: bool,
}

impl Broker {
    /// Finishes what a command began, as far as the slice allows.
    #[inline(always)]
    pub(crate) fn run_pending(&mut self) {
        if !self.cx.pending.is_empty() || self.connections.may_unpark() {
            self.run_pending_jobs();
        }
        if let Some(store) = &self.cx.store {
            self.cx.memory.set(Use::DiskIndex, store.index_size());
        }
    }

    #[inline(never)]
    fn run_pending_jobs(&mut self) {
        while !self.cx.is_stopping {
            let Self { queues, connections, cx, .. } = self;
            let may_unpark = connections.may_unpark();
            if may_unpark && let Some(consumer) = connections.unpark_for_outbox() {
                queues.resume_consumer(consumer, connections, cx);
            } else if let Some(queue) = cx.pending.dispatches.pop_front() {
                // As in RabbitMQ, a queue serves its consumers before its dead letters come round again.
                queues.dispatch(queue, connections, cx);
            } else if let Some(queue) = cx.pending.dead_letters.pop_front() {
                self.forward_dead_letter(queue);
            } else if may_unpark && let Some(consumer) = connections.unpark_for_channel() {
                queues.resume_consumer(consumer, connections, cx);
            } else if let Some(event) = cx.pending.events.pop_front() {
                self.publish_event(&event);
            } else if !cx.pending.awaits_memory() {
                return;
            } else if cx.memory.has_room_to_copy()
                && let Some(queue) = cx.pending.awaiting_room_to_copy.pop()
            {
                cx.pending.dead_letters.push_back(queue);
            } else if cx.memory.has_room_to_read()
                && let Some(queue) = cx.pending.awaiting_room_to_read.pop()
            {
                queues.wake(queue, cx);
            } else {
                return;
            }
        }
    }

    /// Whether an earlier slice left work for the next.
    #[inline]
    pub fn has_deferred_work(&self) -> bool {
        (self.cx.pending.has_deferred() || !self.policy_changes.is_empty() || Shovelling::has_work(self))
            && !self.cx.is_stopping
    }

    pub(crate) fn resume_deferred_work(&mut self) {
        self.apply_policy_changes();
        self.cx.pending.has_deferred_timers = false;
        self.fire_timers(self.cx.clock.now);
        self.queues.resume_deferred(&mut self.cx);
        Shovelling(self).work();
    }

    pub(super) fn on_policies_changed(&mut self, vhost: VhostId, policies: Vec<(Name, bool)>) {
        let queues = self.topology[vhost].queues.values().rev().copied().collect();
        self.policy_changes.push_back(PolicyChange { vhost, policies, queues, moves_ack_deadlines: false });
        self.apply_policy_changes();
    }

    fn apply_policy_changes(&mut self) {
        while let Some(change) = self.policy_changes.front_mut().filter(|_| !self.cx.pending.is_slice_over()) {
            let (Some(id), Some(vhost)) = (change.queues.pop(), self.topology.vhost(change.vhost)) else {
                if change.moves_ack_deadlines {
                    self.connections.review_ack_timeouts(&mut self.cx);
                }
                self.policy_changes.pop_front();
                continue;
            };
            self.cx.pending.spend(4 + change.policies.len() / 8);
            if let Some(queue) = self.queues.get(id)
                && change.policies.iter().any(|(name, operator)| vhost.is_concerned(queue, name, *operator))
            {
                self.cx.pending.spend(12);
                let (timeout, has_unacked) = (queue.settings.consumer_timeout, queue.unacked > 0);
                self.queues.apply_policies(id, vhost.policies_for(queue), &mut self.cx);
                change.moves_ack_deadlines |= has_unacked && self.queues[id].settings.consumer_timeout != timeout;
            }
        }
    }

    /// The time that clients are shown.
    pub fn now(&self) -> Millis {
        self.cx.clock.wall_time()
    }

    /// When `advance_to` next has something to do, or `NEVER`.
    #[inline]
    pub fn next_deadline(&self) -> Millis {
        self.cx.clock.to_wall(self.cx.timers.next_deadline())
    }

    /// The next deadline of a message or a queue, leaving out ack time-outs and shovels.
    pub fn next_expiry(&self) -> Option<Millis> {
        let mut timers = self.cx.timers.iter();
        timers
            .find(|(_, timer)| !matches!(timer, Timer::Ack(_) | Timer::Shovels))
            .map(|(deadline, _)| self.cx.clock.to_wall(deadline))
    }

    /// Whether a message is waiting to expire or be released, with a consumer attached that it might then reach.
    #[inline]
    pub fn awaits_expiry(&self) -> bool {
        self.cx.timers.will_move_messages() && self.connections.consumers().len() > self.queues.reply_queue_count()
    }

    /// Brings the broker up to the wall clock's time. A time before the last means that the clock was set back.
    #[inline]
    pub fn advance_to(&mut self, wall_time: Millis) {
        if wall_time < self.now() {
            self.note_clock_step(wall_time.wrapping_sub(self.now()).cast_signed());
        }
        let now = self.cx.clock.without_skew(wall_time);
        if self.cx.timers.next_deadline() <= now {
            self.fire_timers(now);
        }
        self.cx.clock.now = now;
    }

    /// Like `advance_to`, for a host that can tell how far its wall clock has been set.
    #[inline]
    pub fn follow_clock(&mut self, (wall_time, step): (Millis, i64)) {
        if step != 0 {
            self.note_clock_step(step);
        }
        self.advance_to(wall_time);
    }

    /// The wall clock has been set forward or back by that much, and no time has passed.
    #[cold]
    pub(super) fn note_clock_step(&mut self, step: i64) {
        self.cx.clock.skew = self.cx.clock.skew.saturating_add(step);
        let clock = self.describe_clock();
        if let Some(store) = &mut self.cx.store {
            clock.put_in(store);
        }
    }

    pub(super) fn describe_clock(&self) -> Stored {
        Stored::new(Section::Clock, Table::default()).with_state(SKEW, self.cx.clock.skew)
    }

    /// Each fires at its own time, so that a chain of expiries plays out as it would have.
    #[inline(never)]
    fn fire_timers(&mut self, until: Millis) {
        while let Some((deadline, timer)) = self.cx.timers.first().filter(|&(deadline, _)| deadline <= until) {
            self.cx.pending.has_deferred_timers |= self.cx.pending.is_slice_over();
            if self.cx.pending.has_deferred_timers || self.cx.is_stopping {
                return;
            }
            self.cx.pending.spend(4);
            self.cx.clock.now = self.cx.clock.now.max(deadline);
            match timer {
                Timer::Expiry(queue) | Timer::Retention(queue) => self.queues.on_timer(queue, timer, &mut self.cx),
                Timer::Unused(queue) => self.remove_queue(queue),
                Timer::Delay(exchange) => self.release_delayed(exchange),
                Timer::Shovels => Shovelling(self).start_due(),
                Timer::Ack(channel) => self.check_ack_timeout(channel),
                Timer::Retained(vhost, index) => self.topology.drop_retained(vhost, index as usize, &mut self.cx),
            }
            self.run_pending();
        }
    }
}
