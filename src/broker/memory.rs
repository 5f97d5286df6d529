//! The bytes that messages take. One that several queues share counts once.

use crate::message::Message;
use crate::queue::{Entry, Queue};

#[derive(Debug)]
pub struct Memory {
    pub used: usize,
    limit: usize,
}

impl Memory {
    /// An entry, with the slack of the buffers that it passes through.
    const PER_ENTRY: usize = 2 * size_of::<Entry>();

    pub fn new(limit: usize) -> Self {
        Self { used: 0, limit }
    }

    #[inline(always)]
    pub fn hold(&mut self, message: &Message) {
        self.used += message.hold() + Self::PER_ENTRY;
    }

    #[inline(always)]
    pub fn release(&mut self, message: &Message) {
        self.used -= message.release() + Self::PER_ENTRY;
    }

    /// Publishers must wait.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.used >= self.limit
    }

    /// Whether those who read `queue` must settle what they hold before they get more. Publishers stop at the limit,
    /// so only a backlog that is being read from disk goes this far past it.
    #[inline(always)]
    pub fn rations(&self, queue: &Queue) -> bool {
        queue.store_id.is_some() && self.excess() > self.limit / 4
    }

    /// Whether dead-lettering must wait if it would take more. It has no publisher that could be blocked.
    pub fn is_overrun(&self) -> bool {
        self.excess() > (self.limit / 2).max(2 * Message::MAX_BODY)
    }

    #[inline(always)]
    fn excess(&self) -> usize {
        self.used.saturating_sub(self.limit)
    }
}
