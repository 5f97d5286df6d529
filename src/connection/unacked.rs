//! A channel's deliveries that wait for an ack, by delivery tag.

use std::collections::VecDeque;
use std::{iter, mem};

use slotmap::Key;

use crate::ids::{ConsumerId, QueueId};
use crate::message::{Entry, Millis, shrink_if_sparse, sorted};
use crate::release::Release;

/// What a client says of a delivery.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Ack,
    /// A nack that asks for it to be delivered again, or a recover.
    Requeue,
    /// The same, by a reject.
    RejectAndRequeue,
    /// A nack that has it dead-lettered, or dropped.
    Discard,
    /// The same, by a reject.
    Reject,
    /// A requeue that nobody asked for: the channel is closing, or the broker restarting.
    Abandon,
}

impl Verdict {
    pub fn of_nack(requeue: bool) -> Self {
        if requeue { Self::Requeue } else { Self::Discard }
    }

    pub fn of_reject(requeue: bool) -> Self {
        if requeue { Self::RejectAndRequeue } else { Self::Reject }
    }

    pub fn requeues(self) -> bool {
        matches!(self, Self::Requeue | Self::RejectAndRequeue | Self::Abandon)
    }

    /// Whether the delivery counts as one that failed.
    pub fn is_failure(self, release: &Release) -> bool {
        match self {
            Self::Ack | Self::Requeue => false,
            Self::RejectAndRequeue => release.only_failures_count,
            Self::Discard => !release.only_failures_count,
            Self::Reject | Self::Abandon => true,
        }
    }
}

/// A delivery that a client has seen.
#[derive(Debug)]
pub struct Held {
    pub tag: u64,
    pub entry: Entry,
    pub queue: QueueId,
    /// `None` for a `get`.
    pub consumer: Option<ConsumerId>,
    pub since: Millis,
}

impl Held {
    /// Its queue has taken the message back, and only the tag is left to settle. It then has no `queue`.
    #[inline]
    pub fn has_timed_out(&self) -> bool {
        self.queue.is_null()
    }
}

/// A ring in tag order. An ack out of order leaves a hole, and holes are swept out once they are the majority, so
/// one delivery that is never acked holds on to nothing else.
#[derive(Debug, Default)]
pub struct Unacked {
    ring: VecDeque<(u64, Option<Held>)>,
    len: usize,
    last_tag: u64,
}

impl Unacked {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn upcoming_tag(&self) -> u64 {
        self.last_tag + 1
    }

    #[inline]
    pub fn issue_tag(&mut self) -> u64 {
        self.last_tag += 1;
        self.last_tag
    }

    #[inline(always)]
    pub fn push(&mut self, held: Held) {
        self.ring.push_back((held.tag, Some(held)));
        self.len += 1;
    }

    #[inline(always)]
    fn position(&self, tag: u64) -> Option<usize> {
        // Tags are consecutive unless a sweep or a no-ack delivery has come between.
        let guess = tag.checked_sub(self.ring.front()?.0)? as usize;
        match self.ring.get(guess) {
            Some(&(found, _)) if found == tag => Some(guess),
            _ => self.ring.binary_search_by_key(&tag, |&(tag, _)| tag).ok(),
        }
    }

    pub fn get_mut(&mut self, tag: u64) -> Option<&mut Held> {
        let index = self.position(tag)?;
        self.ring[index].1.as_mut()
    }

    #[inline]
    pub fn get(&self, tag: u64) -> Option<&Held> {
        self.ring[self.position(tag)?].1.as_ref()
    }

    #[inline(always)]
    pub fn take(&mut self, tag: u64) -> Option<Held> {
        let index = self.position(tag)?;
        let held = if index == 0 { self.ring.pop_front()?.1 } else { self.ring[index].1.take() }?;
        self.len -= 1;
        if self.ring.len() > self.len {
            self.sweep();
        }
        shrink_if_sparse(&mut self.ring);
        Some(held)
    }

    fn sweep(&mut self) {
        while self.ring.pop_front_if(|(_, held)| held.is_none()).is_some() {}
        if self.ring.len() > 2 * self.len + 64 {
            self.ring.retain(|(_, held)| held.is_some());
        }
    }

    /// Takes the oldest, if its tag is at most `last`.
    #[inline]
    pub fn take_oldest(&mut self, last: u64) -> Option<Held> {
        self.take(self.ring.front().filter(|&&(tag, _)| tag <= last)?.0)
    }

    /// Undoes `take`, for any number of deliveries in any order.
    pub fn restore(&mut self, taken: impl Iterator<Item = Held>) {
        let mut taken: Vec<_> = taken.map(Some).collect();
        let order = sorted(taken.iter().flatten().enumerate().map(|(index, held)| (held.tag, index)));
        let mut kept = mem::take(&mut self.ring).into_iter().filter(|(_, held)| held.is_some()).peekable();
        for (tag, index) in order {
            self.ring.extend(iter::from_fn(|| kept.next_if(|&(earlier, _)| earlier < tag)));
            self.ring.push_back((tag, taken[index].take()));
        }
        self.ring.extend(kept);
        self.len = self.ring.len();
    }

    pub fn iter(&self) -> impl Iterator<Item = &Held> {
        self.ring.iter().flat_map(|(_, held)| held)
    }
}
