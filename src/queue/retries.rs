//! Delayed retry: the messages that came back to a quorum queue, and are not to be ready again yet.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::{Ready, Waiting};
use crate::context::{Memory, Use};
use crate::message::{Millis, NEVER};

#[derive(Debug, Clone, Copy)]
pub struct DelayedRetry {
    after_failure: bool,
    after_return: bool,
    min: Millis,
    max: Millis,
}

impl DelayedRetry {
    /// As in RabbitMQ, settings that make no sense turn it off.
    pub(super) fn new(kind: Option<&str>, min: Option<Millis>, max: Option<Millis>) -> Option<Self> {
        let (after_failure, after_return) = match kind? {
            "all" => (true, true),
            "failed" => (true, false),
            "returned" => (false, true),
            _ => return None,
        };
        let min = min.filter(|&min| min > 0)?;
        Some(Self { after_failure, after_return, min, max: max.filter(|&max| max > 0).unwrap_or(min) })
    }

    /// How long a message waits, if it does. `failures` includes this one.
    pub(super) fn wait(self, is_failure: bool, failures: u64) -> Option<Millis> {
        let applies = if is_failure { self.after_failure } else { self.after_return };
        applies.then(|| self.min.saturating_mul(failures.max(1)).min(self.max))
    }
}

#[derive(Debug)]
pub(super) struct Retry {
    pub at: Millis,
    pub body_size: usize,
    pub waiting: Waiting,
}

/// Makes a heap give up the first that is due, and of those the oldest.
impl Ord for Retry {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.at, other.waiting.as_ready().offset()).cmp(&(self.at, self.waiting.as_ready().offset()))
    }
}

impl PartialOrd for Retry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Retry {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Retry {}

#[derive(Debug, Default)]
pub struct Retries {
    heap: BinaryHeap<Retry>,
    bytes: u64,
}

impl Retries {
    #[inline]
    pub fn len(&self) -> usize {
        self.heap.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.heap.is_empty()
    }

    /// Of bodies alone.
    #[inline]
    pub(super) fn bytes(&self) -> u64 {
        self.bytes
    }

    #[inline]
    pub(super) fn next_due(&self) -> Millis {
        self.heap.peek().map_or(NEVER, |retry| retry.at)
    }

    /// Each with its time, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (Ready<'_>, Millis)> {
        self.heap.iter().map(|retry| (retry.waiting.as_ready(), retry.at))
    }

    pub(super) fn push(&mut self, retry: Retry, memory: &mut Memory) {
        if let Waiting::OnDisk { .. } = retry.waiting {
            memory.charge(Use::DiskOrder, Memory::PER_ENTRY);
        }
        self.bytes += retry.body_size as u64;
        self.heap.push(retry);
    }

    /// Takes the first, if it is due by `now`.
    pub(super) fn pop(&mut self, now: Millis, memory: &mut Memory) -> Option<Retry> {
        self.heap.peek().filter(|first| first.at <= now)?;
        let retry = self.heap.pop()?;
        if let Waiting::OnDisk { .. } = retry.waiting {
            memory.refund(Use::DiskOrder, Memory::PER_ENTRY);
        }
        self.bytes -= retry.body_size as u64;
        if self.heap.capacity() > 4 * self.heap.len() + 16 {
            self.heap.shrink_to_fit();
        }
        Some(retry)
    }
}
