//! Ready messages in their order of arrival, in one lane for each priority level.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};
use std::ops::Range;
use std::{iter, mem};

use super::{Ready, Waiting};
use crate::context::{Memory, Use};
use crate::message::{Entry, shrink_if_sparse};

#[derive(Debug)]
enum Slot {
    InMemory(Entry),
    /// A run of consecutive offsets, so that a backlog on disk costs next to no memory here.
    OnDisk(Range<u64>),
}

impl Slot {
    fn offsets(&self) -> Range<u64> {
        match self {
            Self::InMemory(entry) => entry.offset..entry.offset + 1,
            Self::OnDisk(run) => run.clone(),
        }
    }

    fn at(&self, offset: u64) -> Ready<'_> {
        match self {
            Self::InMemory(entry) => Ready::InMemory(entry),
            Self::OnDisk(_) => Ready::OnDisk { offset },
        }
    }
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

    /// In the order that they would leave, less the first `skip`. What the lane is too short to skip is left in `skip`.
    pub fn iter<'a>(&'a self, skip: &mut usize) -> impl Iterator<Item = Ready<'a>> + use<'a> {
        let of_returned = self.returned.len().min(*skip);
        *skip -= of_returned;
        let mut returned: BinaryHeap<_> = self.returned.iter().collect();
        let mut slots = self.fresh.iter();
        let mut first = None;
        for slot in &mut slots {
            let Range { start, end } = slot.offsets();
            match skip.checked_sub((end - start) as usize) {
                Some(rest) => *skip = rest,
                None => {
                    first = Some((slot, start + mem::take(skip) as u64..end));
                    break;
                }
            }
        }
        let fresh = first.into_iter().chain(slots.map(|slot| (slot, slot.offsets())));
        let returned = iter::from_fn(move || returned.pop()).skip(of_returned);
        returned
            .map(|Oldest(entry)| Ready::InMemory(entry))
            .chain(fresh.flat_map(|(slot, offsets)| offsets.map(|offset| slot.at(offset))))
    }

    /// The index of the fresh slot that has this offset.
    fn slot_of(&self, offset: u64) -> Option<usize> {
        let index = self.fresh.partition_point(|slot| slot.offsets().end <= offset);
        (self.fresh.get(index)?.offsets().start <= offset).then_some(index)
    }

    fn find(&self, offset: u64) -> Option<Ready<'_>> {
        match self.slot_of(offset) {
            Some(index) => Some(self.fresh[index].at(offset)),
            None => self.returned.iter().map(|Oldest(entry)| Ready::InMemory(entry)).find(|it| it.offset() == offset),
        }
    }

    fn remove(&mut self, offset: u64, memory: &mut Memory) -> Option<Waiting> {
        if self.head()?.offset() == offset {
            return self.pop(memory);
        }
        let waiting = self.find(offset)?.to_waiting();
        let Some(index) = self.slot_of(offset) else {
            // Only the first, since a duplicate that a fault has made has the same offset.
            let mut is_removed = false;
            self.returned.retain(|Oldest(entry)| entry.offset != offset || mem::replace(&mut is_removed, true));
            return Some(waiting);
        };
        if let Some(Slot::OnDisk(run)) = self.fresh.remove(index) {
            memory.refund(Use::DiskOrder, Memory::PER_ENTRY);
            for rest in [offset + 1..run.end, run.start..offset] {
                if !rest.is_empty() {
                    memory.charge(Use::DiskOrder, Memory::PER_ENTRY);
                    self.fresh.insert(index, Slot::OnDisk(rest));
                }
            }
        }
        Some(waiting)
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

    /// Strictly by priority, less the first `skip`.
    pub fn iter(&self, mut skip: usize) -> impl Iterator<Item = Ready<'_>> {
        self.lanes.iter().rev().flat_map(move |lane| lane.iter(&mut skip))
    }

    pub fn find(&self, offset: u64) -> Option<Ready<'_>> {
        self.lanes.iter().find_map(|lane| lane.find(offset))
    }

    pub fn remove(&mut self, offset: u64, memory: &mut Memory) -> Option<Waiting> {
        self.lanes.iter_mut().find_map(|lane| lane.remove(offset, memory))
    }

    pub fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Lane> {
        self.lanes.iter_mut()
    }
}
