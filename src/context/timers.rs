//! Each queue, channel, delayed exchange and retained message has at most one timer of a kind, for its earliest deadline.

use std::collections::BTreeSet;
use std::mem;

use crate::ids::{ChannelId, ExchangeId, QueueId, VhostId};
use crate::message::{Millis, NEVER};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timer {
    /// The message at the head of a queue expires, or its dead letters are to be offered again.
    Expiry(QueueId),
    /// The oldest message in a stream reaches its `x-max-age`.
    Retention(QueueId),
    /// A queue has gone unused for its `x-expires`.
    Unused(QueueId),
    /// A delayed message is due.
    Delay(ExchangeId),
    /// A channel's oldest delivery may have waited too long for its ack.
    Ack(ChannelId),
    /// A shovel is to try again.
    Shovels,
    /// The retained message at this place among its vhost's expires.
    Retained(VhostId, u32),
}

impl Timer {
    fn moves_messages(self) -> bool {
        matches!(self, Self::Expiry(_) | Self::Delay(_))
    }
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
        let moving = usize::from(timer.moves_messages());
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

    /// The earliest deadline, or `NEVER`.
    #[inline]
    pub fn next_deadline(&self) -> Millis {
        self.next
    }

    pub fn first(&self) -> Option<(Millis, Timer)> {
        self.due.first().copied()
    }

    /// The earliest first.
    pub fn iter(&self) -> impl Iterator<Item = (Millis, Timer)> {
        self.due.iter().copied()
    }

    /// Whether some message is waiting to expire or to be released.
    pub fn will_move_messages(&self) -> bool {
        self.moving > 0
    }
}
