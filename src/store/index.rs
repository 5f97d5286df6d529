//! Where each of a queue's stored messages lies. This is all the memory that a message on disk costs.

use std::collections::VecDeque;

use super::record::Place;
use crate::message::{Map, sorted};

const PAGE: u64 = 64;

#[derive(Debug, Clone, Copy)]
pub struct Slot {
    pub place: Place,
    pub body_size: u32,
    pub returns: u16,
    pub lane: u8,
    /// Its offset, within its page.
    low: u8,
}

impl Slot {
    pub fn new(place: Place, body_size: usize, returns: u16, lane: u8) -> Self {
        Self { place, body_size: body_size as u32, returns, lane, low: 0 }
    }
}

/// Offsets are mostly consecutive, so slots are kept in small sorted pages: no one buffer has to double, and an old
/// message holds on to nothing but its page.
#[derive(Debug, Default)]
pub struct Index(Map<u64, VecDeque<Slot>>);

fn search(page: &VecDeque<Slot>, offset: u64) -> Result<usize, usize> {
    page.binary_search_by_key(&((offset % PAGE) as u8), |slot| slot.low)
}

impl Index {
    /// Returns the slot that it replaces.
    pub fn insert(&mut self, offset: u64, slot: Slot) -> Option<Slot> {
        let (page, slot) = (self.0.entry(offset / PAGE).or_default(), Slot { low: (offset % PAGE) as u8, ..slot });
        match search(page, offset) {
            Ok(index) => return Some(std::mem::replace(&mut page[index], slot)),
            Err(index) => page.insert(index, slot),
        }
        None
    }

    pub fn get_mut(&mut self, offset: u64) -> Option<&mut Slot> {
        let page = self.0.get_mut(&(offset / PAGE))?;
        page.get_mut(search(page, offset).ok()?)
    }

    pub fn remove(&mut self, offset: u64) -> Option<Slot> {
        let page = self.0.get_mut(&(offset / PAGE))?;
        let slot = page.remove(search(page, offset).ok()?);
        if page.is_empty() {
            self.0.swap_remove(&(offset / PAGE));
        }
        slot
    }

    /// In any order.
    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.0.values().flatten().map(|slot| slot.place)
    }

    /// In the order of their offsets.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &Slot)> {
        sorted(self.0.keys().copied())
            .into_iter()
            .flat_map(|page| self.0[&page].iter().map(move |slot| (page * PAGE + u64::from(slot.low), slot)))
    }
}
