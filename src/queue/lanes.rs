//! Ready messages in their order of arrival, in one lane for each priority level.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};
use std::iter;
use std::ops::Range;

use super::{Ready, Waiting};
use crate::context::{Memory, Use};
use crate::message::{Entry, shrink_if_sparse};

#[derive(Debug)]
enum Slot {
    InMemory(Entry),
    /// A run of consecutive offsets, so that a backlog on disk costs next to no memory here.
    OnDisk(Range<u64>),
}

/// Makes a heap give up its oldest entry first.
#[derive(Debug)]
struct Oldest(Entry);

impl Ord for Oldest {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.offset.cmp(&self.0.offset)
    }
}

impl PartialOrd for Oldest {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Oldest {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Oldest {}

/// One priority level. What came back once left from the front, so it is older than all that is fresh.
#[derive(Debug, Default)]
pub struct Lane {
    returned: BinaryHeap<Oldest>,
    fresh: VecDeque<Slot>,
}

impl Lane {
    /// About how many bytes one takes while it is nearly empty.
    pub const FOOTPRINT: usize = 256;

    #[inline]
    pub fn head(&self) -> Option<Ready<'_>> {
        match self.returned.peek() {
            Some(Oldest(entry)) => Some(Ready::InMemory(entry)),
            None => self.fresh.front().map(|slot| match slot {
                Slot::InMemory(entry) => Ready::InMemory(entry),
                Slot::OnDisk(run) => Ready::OnDisk { offset: run.start },
            }),
        }
    }

    #[inline]
    pub fn push(&mut self, waiting: Waiting, memory: &mut Memory) {
        match (waiting, self.fresh.back_mut()) {
            (Waiting::InMemory(entry), _) => self.fresh.push_back(Slot::InMemory(entry)),
            (Waiting::OnDisk { offset }, Some(Slot::OnDisk(run))) if run.end == offset => run.end += 1,
            (Waiting::OnDisk { offset }, _) => {
                memory.charge(Use::DiskOrder, Memory::PER_ENTRY);
                self.fresh.push_back(Slot::OnDisk(offset..offset + 1));
            }
        }
    }

    /// Returns an entry to its old place.
    pub fn put_back(&mut self, entry: Entry) {
        self.returned.push(Oldest(entry));
    }

    #[inline]
    pub fn pop(&mut self, memory: &mut Memory) -> Option<Waiting> {
        if let Some(Oldest(entry)) = self.returned.pop() {
            if self.returned.capacity() > 4 * self.returned.len() + 16 {
                self.returned.shrink_to_fit();
            }
            return Some(Waiting::InMemory(entry));
        }
        let head = match self.fresh.pop_front()? {
            Slot::InMemory(entry) => Waiting::InMemory(entry),
            Slot::OnDisk(Range { start, end }) => {
                match start + 1 < end {
                    true => self.fresh.push_front(Slot::OnDisk(start + 1..end)),
                    false => memory.refund(Use::DiskOrder, Memory::PER_ENTRY),
                }
                Waiting::OnDisk { offset: start }
            }
        };
        shrink_if_sparse(&mut self.fresh);
        Some(head)
    }

    /// In the order that they would leave.
    pub fn iter(&self) -> impl Iterator<Item = Ready<'_>> {
        let mut returned: BinaryHeap<_> = self.returned.iter().collect();
        let fresh = self.fresh.iter().flat_map(|slot| {
            let (entry, run) = match slot {
                Slot::InMemory(entry) => (Some(Ready::InMemory(entry)), 0..0),
                Slot::OnDisk(run) => (None, run.clone()),
            };
            entry.into_iter().chain(run.map(|offset| Ready::OnDisk { offset }))
        });
        iter::from_fn(move || returned.pop()).map(|Oldest(entry)| Ready::InMemory(entry)).chain(fresh)
    }

    /// Keeps those in memory that `keep` says yes to, and all that are on disk.
    pub fn retain(&mut self, mut keep: impl FnMut(&Entry) -> bool) {
        self.returned.retain(|Oldest(entry)| keep(entry));
        self.fresh.retain(|slot| if let Slot::InMemory(entry) = slot { keep(entry) } else { true });
    }
}

/// Lowest priority first. Each is made when it is first needed.
#[derive(Debug, Default)]
pub struct Lanes {
    lanes: Vec<Lane>,
    /// No lane above this one holds anything.
    top: usize,
}

impl Lanes {
    /// To put a message in.
    #[inline]
    pub fn lane(&mut self, level: u8) -> &mut Lane {
        let level = usize::from(level);
        if level >= self.lanes.len() {
            self.lanes.reserve_exact(level + 1 - self.lanes.len());
            self.lanes.resize_with(level + 1, Lane::default);
        }
        self.top = self.top.max(level);
        &mut self.lanes[level]
    }

    /// The highest that holds anything, or else the lowest.
    #[inline]
    pub fn highest(&mut self) -> Option<&mut Lane> {
        while self.top > 0 && self.lanes[self.top].head().is_none() {
            self.top -= 1;
        }
        self.lanes.get_mut(self.top)
    }

    pub fn get(&self, level: u8) -> Option<&Lane> {
        self.lanes.get(usize::from(level))
    }

    pub fn highest_first(&self) -> impl Iterator<Item = &Lane> {
        self.lanes.iter().rev()
    }

    pub fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Lane> {
        self.lanes.iter_mut()
    }
}
