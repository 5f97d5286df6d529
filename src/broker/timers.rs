//! Time. Each queue, channel and delayed exchange has at most one timer of a kind, for its earliest deadline.

use std::collections::BTreeSet;
use std::mem;

use super::Broker;
use crate::ids::{ChannelId, ExchangeId, QueueId};
use crate::message::{Millis, NEVER};

/// The last moment that JavaScript's `Date` can hold. Adding any delay to it cannot overflow.
pub const MAX_TIME: Millis = 8_640_000_000_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timer {
    /// The message at the head of a queue expires.
    Expiry(QueueId),
    /// The oldest message in a stream reaches its `x-max-age`.
    Retention(QueueId),
    /// A queue has gone unused for its `x-expires`.
    Unused(QueueId),
    /// A delayed message is due.
    Delay(ExchangeId),
    /// A channel's oldest delivery may have waited too long for its ack.
    Ack(ChannelId),
}

#[derive(Debug)]
pub struct Timers {
    due: BTreeSet<(Millis, Timer)>,
    next: Millis,
    /// How many of them will move messages when they fire.
    moving: usize,
}

impl Default for Timers {
    fn default() -> Self {
        Self { due: BTreeSet::new(), next: NEVER, moving: 0 }
    }
}

impl Timers {
    /// Moves `timer` to `deadline`. Its owner keeps `due`, the time that it is set for.
    pub fn set(&mut self, timer: Timer, due: &mut Millis, deadline: Millis) {
        let moving = usize::from(matches!(timer, Timer::Expiry(_) | Timer::Delay(_)));
        let before = mem::replace(due, deadline);
        if before != NEVER && self.due.remove(&(before, timer)) {
            self.moving -= moving;
        }
        if deadline != NEVER && self.due.insert((deadline, timer)) {
            self.moving += moving;
        }
        self.next = self.due.first().map_or(NEVER, |&(deadline, _)| deadline);
    }

    /// Like `set`, but leaves a timer to fire early rather than move it for every message that passes.
    #[inline]
    pub fn set_lazily(&mut self, timer: Timer, due: &mut Millis, deadline: Millis) {
        if deadline < *due || (deadline == NEVER && *due != NEVER) {
            self.set(timer, due, deadline);
        }
    }
}

impl Broker {
    pub fn now(&self) -> Millis {
        self.now
    }

    /// When `advance_to` next has something to do, or `NEVER`.
    #[inline]
    pub fn next_deadline(&self) -> Millis {
        self.timers.next
    }

    /// Whether a message is waiting to expire or be released, with a consumer attached that it might then reach.
    pub fn awaits_expiry(&self) -> bool {
        self.timers.moving > 0 && self.consumers.len() > self.reply_consumers
    }

    /// The next deadline of a message or a queue, leaving out ack time-outs.
    pub fn next_expiry(&self) -> Option<Millis> {
        self.timers.due.iter().find(|(_, timer)| !matches!(timer, Timer::Ack(_))).map(|&(deadline, _)| deadline)
    }

    /// While this is false, a door may save itself reading the clock before it publishes a plain message or settles one.
    #[inline]
    pub fn depends_on_time(&self) -> bool {
        self.timed || self.traces_next_publish()
    }

    /// Fires each timer up to `now` at its own time, so that a chain of expiries plays out as it would have.
    #[inline]
    pub fn advance_to(&mut self, now: Millis) {
        while self.timers.next <= now && self.fire_next() {}
        self.now = now;
    }

    fn fire_next(&mut self) -> bool {
        let Some(&(deadline, timer)) = self.timers.due.first() else { return false };
        self.now = self.now.max(deadline);
        match timer {
            Timer::Expiry(queue) | Timer::Retention(queue) => {
                self.timers.set(timer, &mut self.queues[queue].expiry_due, NEVER);
                self.retry_dead_letters(queue);
                self.stir(queue);
            }
            Timer::Unused(queue) => self.remove_queue(queue),
            Timer::Delay(exchange) => self.release_delayed(exchange),
            Timer::Ack(channel) => self.check_ack_timeout(channel),
        }
        self.conclude();
        true
    }
}
