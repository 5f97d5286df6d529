//! Where each stored message lies, and the little that must be known of it without reading it.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;

use super::record::{Added, Place, State};
use crate::message::{Map, Millis, shrink_if_sparse, sorted};

const PAGE: u64 = 64;
/// About what a page takes beside its slots, and what an entry of `states` or `links` takes.
const OVERHEAD: u64 = 128;

/// Packed tight, since a backlog on disk has one for each message.
#[derive(Debug, Clone, Copy)]
#[repr(C, packed(4))]
pub struct Slot {
    pub place: Place,
    pub time: Millis,
    pub body_size: u32,
    pub returns: u16,
    pub lane: u8,
    /// Its offset, within its page.
    low: u8,
}

/// What a message that has left the index no longer needs.
pub struct Removed {
    pub place: Place,
    pub shared: Option<u64>,
}

#[derive(Debug, Default)]
struct QueueIndex {
    /// Offsets are mostly consecutive, so slots are kept in small sorted pages. No one buffer has to double, and an
    /// old message holds on to nothing but its page.
    pages: Map<u64, VecDeque<Slot>>,
    len: usize,
    /// By offset, for the few messages that have one.
    states: Map<u64, State>,
    /// By offset, the shared messages that are linked to.
    links: Map<u64, u64>,
}

/// Where an offset's slot is in its page, or else where it would go.
fn search(page: &VecDeque<Slot>, offset: u64) -> Result<usize, usize> {
    let low = (offset % PAGE) as u8;
    // Most pages have no gaps, so a slot is as far from the first as its offset is, and a new one goes last.
    let guess = page.front().map_or(0, |first| usize::from(low.wrapping_sub(first.low)));
    match page.get(guess) {
        Some(slot) if slot.low == low => Ok(guess),
        None if page.back().is_none_or(|last| last.low < low) => Err(page.len()),
        _ => page.binary_search_by_key(&low, |slot| slot.low),
    }
}

impl QueueIndex {
    fn footprint(&self) -> u64 {
        (self.len * size_of::<Slot>()) as u64
            + (self.pages.len() + self.states.len() + self.links.len()) as u64 * OVERHEAD
    }

    fn get_mut(&mut self, offset: u64) -> Option<&mut Slot> {
        let page = self.pages.get_mut(&(offset / PAGE))?;
        page.get_mut(search(page, offset).ok()?)
    }

    fn insert(&mut self, offset: u64, slot: Slot) -> Option<Removed> {
        let page = self.pages.get_or_default(offset / PAGE);
        match search(page, offset) {
            Ok(index) => {
                let replaced = mem::replace(&mut page[index], slot);
                Some(self.finish_removing(offset, replaced))
            }
            Err(index) => {
                page.insert(index, slot);
                self.len += 1;
                None
            }
        }
    }

    fn remove(&mut self, offset: u64) -> Option<Removed> {
        let page = self.pages.get_mut(&(offset / PAGE))?;
        let slot = page.remove(search(page, offset).ok()?)?;
        self.len -= 1;
        if page.is_empty() {
            self.pages.swap_remove(&(offset / PAGE));
        } else {
            shrink_if_sparse(page);
        }
        let removed = self.finish_removing(offset, slot);
        if self.len == 0 && self.pages.capacity() + self.states.capacity() + self.links.capacity() > 16 {
            *self = Self::default();
        }
        Some(removed)
    }

    fn finish_removing(&mut self, offset: u64, slot: Slot) -> Removed {
        self.states.swap_remove(&offset);
        Removed { place: slot.place, shared: self.links.swap_remove(&offset) }
    }
}

#[derive(Debug, Default)]
pub struct Index {
    queues: Map<u64, QueueIndex>,
    footprint: u64,
}

impl Index {
    /// About how many bytes of memory it takes.
    pub fn footprint(&self) -> u64 {
        self.footprint
    }

    fn change<T>(&mut self, queue: u64, change: impl FnOnce(&mut QueueIndex) -> Option<T>) -> Option<T> {
        let index = self.queues.get_mut(&queue)?;
        let before = index.footprint();
        let result = change(index);
        self.footprint = self.footprint - before + index.footprint();
        result
    }

    /// Returns what it replaces.
    pub fn insert(&mut self, added: Added, body_size: u32, place: Place, shared: Option<u64>) -> Option<Removed> {
        let Added { queue, offset, time, returns, lane, .. } = added;
        let slot = Slot { place, time, body_size, returns, lane, low: (offset % PAGE) as u8 };
        self.queues.get_or_default(queue);
        self.change(queue, |index| {
            let replaced = index.insert(offset, slot);
            if let Some(shared) = shared {
                index.links.insert(offset, shared);
            }
            replaced
        })
    }

    pub fn remove(&mut self, queue: u64, offset: u64) -> Option<Removed> {
        self.change(queue, |index| index.remove(offset))
    }

    /// Returns where its records were, and the shared messages that they linked to.
    pub fn remove_queue(
        &mut self,
        queue: u64,
    ) -> (impl Iterator<Item = Place> + use<>, impl Iterator<Item = u64> + use<>) {
        let index = self.queues.swap_remove(&queue).unwrap_or_default();
        self.footprint -= index.footprint();
        (index.pages.into_values().flatten().map(|slot| slot.place), index.links.into_values())
    }

    pub fn get(&self, queue: u64, offset: u64) -> Option<Slot> {
        let page = self.queues.get(&queue)?.pages.get(&(offset / PAGE))?;
        page.get(search(page, offset).ok()?).copied()
    }

    pub fn set_returns(&mut self, queue: u64, offsets: impl Iterator<Item = u64>, returns: u16) {
        let Some(index) = self.queues.get_mut(&queue) else { return };
        for offset in offsets {
            if let Some(slot) = index.get_mut(offset) {
                slot.returns = returns;
            }
        }
    }

    pub fn state(&self, queue: u64, offset: u64) -> Option<State> {
        self.queues.get(&queue)?.states.get(&offset).copied()
    }

    pub fn set_state(&mut self, queue: u64, offset: u64, state: State) {
        self.change(queue, |index| {
            index.get_mut(offset)?;
            index.states.insert(offset, state)
        });
    }

    pub fn queue_ids(&self) -> impl Iterator<Item = u64> {
        self.queues.keys().copied()
    }

    /// Every link: its queue, its offset and the shared message.
    pub fn links(&self) -> impl Iterator<Item = (u64, u64, u64)> {
        let queues = self.queues.iter();
        queues.flat_map(|(&queue, index)| index.links.iter().map(move |(&offset, &shared)| (queue, offset, shared)))
    }

    /// The offsets from the first to the last of each page, in order.
    pub fn pages(&self, queue: u64) -> Vec<Range<u64>> {
        let pages = self.queues.get(&queue).into_iter().flat_map(|index| &index.pages);
        let ends = pages.filter_map(|(number, page)| {
            Some([page.front()?, page.back()?].map(|slot| number * PAGE + u64::from(slot.low)))
        });
        sorted(ends).into_iter().map(|[first, last]| first..last + 1).collect()
    }
}
