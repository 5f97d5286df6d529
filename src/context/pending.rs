//! The work that a command leaves to be done after it, so that no chain of queues can deepen the stack.

use std::collections::VecDeque;

use crate::ids::QueueId;
use crate::message::{Message, Set};

#[derive(Debug, Default)]
pub struct Pending {
    /// Queues whose head may be able to move.
    pub dispatches: VecDeque<QueueId>,
    /// Queues that have dead letters to send on.
    pub dead_letters: VecDeque<QueueId>,
    /// For `amq.rabbitmq.event`, which is there only once somebody has asked for it.
    pub events: VecDeque<Message>,
    pub has_event_exchange: bool,
    /// Queues that wait for memory: to make dead letters in, and to read their head into.
    pub awaiting_room_to_copy: Set<QueueId>,
    pub awaiting_room_to_read: Set<QueueId>,
    /// Streams whose consumers have read all that is synced.
    pub awaiting_sync: Set<QueueId>,
    /// Queues that had more to do than one slice allows.
    pub deferred_dispatches: Vec<QueueId>,
    pub deferred_dead_letters: Vec<QueueId>,
    /// Whether timers are overdue for the same reason.
    pub has_deferred_timers: bool,
    /// What is left of this slice. One unit is about what dropping a stored message costs, 100 ns.
    budget: u64,
}

impl Pending {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.dispatches.is_empty() && self.dead_letters.is_empty() && self.events.is_empty() && !self.awaits_memory()
    }

    #[inline]
    pub fn awaits_memory(&self) -> bool {
        !(self.awaiting_room_to_copy.is_empty() && self.awaiting_room_to_read.is_empty())
    }

    /// Whether an earlier slice left work for the next.
    #[inline]
    pub fn has_deferred(&self) -> bool {
        self.has_deferred_timers || !(self.deferred_dispatches.is_empty() && self.deferred_dead_letters.is_empty())
    }

    #[inline]
    pub fn begin_slice(&mut self, budget: u64) {
        self.budget = budget;
    }

    #[inline]
    pub fn is_slice_over(&self) -> bool {
        self.budget == 0
    }

    #[inline]
    pub fn spend(&mut self, units: usize) {
        self.budget = self.budget.saturating_sub(units as u64);
    }

    /// For reading, copying or writing a message of that size.
    pub fn spend_on_bytes(&mut self, bytes: usize) {
        self.spend(6 + bytes / 128);
    }
}
