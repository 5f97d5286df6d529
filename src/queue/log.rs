//! A stream's messages: appended at one end, trimmed at the other, and read anywhere.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Ready, Waiting};
use crate::message::{Entry, Millis, shrink_if_sparse};
use crate::store::{Receipt, Store};

#[derive(Debug, Default)]
pub struct StreamLog {
    offsets: Range<u64>,
    /// The newest entries. Any before them are on disk.
    in_memory: VecDeque<Entry>,
    /// For the sync under way and for the next: the first offset that it covers, and a receipt for that.
    unsynced: VecDeque<(u64, Receipt)>,
    latest: Millis,
}

impl StreamLog {
    pub fn offsets(&self) -> Range<u64> {
        self.offsets.clone()
    }

    /// The time to give an entry that arrives `now`. It never goes back, so that the log can be searched by it.
    pub fn stamp(&mut self, now: Millis) -> Millis {
        self.latest = self.latest.max(now);
        self.latest
    }

    pub fn push(&mut self, waiting: Waiting) {
        let offset = waiting.as_ready().offset();
        self.offsets = if self.offsets.is_empty() { offset } else { self.offsets.start }..offset + 1;
        if let Waiting::InMemory(entry) = waiting {
            self.in_memory.push_back(entry);
        }
    }

    pub fn get(&self, offset: u64) -> Option<Ready<'_>> {
        let first_in_memory = self.offsets.end - self.in_memory.len() as u64;
        self.offsets.contains(&offset).then(|| match offset.checked_sub(first_in_memory) {
            Some(index) => Ready::InMemory(&self.in_memory[index as usize]),
            None => Ready::OnDisk { offset },
        })
    }

    pub fn pop_oldest(&mut self) -> Option<Waiting> {
        let is_in_memory = matches!(self.get(self.offsets.start)?, Ready::InMemory(_));
        let (offset, entry) = (self.offsets.next()?, self.in_memory.pop_front_if(|_| is_in_memory));
        shrink_if_sparse(&mut self.in_memory);
        Some(entry.map_or(Waiting::OnDisk { offset }, Waiting::InMemory))
    }

    /// The entry at `offset` has just been given to the store.
    pub fn note_written(&mut self, offset: u64, store: &Store) {
        if self.unsynced.back().is_none_or(|&(_, receipt)| store.has_begun_to_sync(receipt)) {
            self.unsynced.push_back((offset, store.receipt()));
        }
    }

    /// Where consumers must stop. After a crash, an offset that was not synced goes to another message, and a consumer
    /// that had seen it would skip that one.
    pub fn synced_end(&mut self, store: Option<&Store>) -> u64 {
        while self.unsynced.pop_front_if(|(_, receipt)| store.is_none_or(|store| store.has_synced(*receipt))).is_some()
        {
        }
        self.unsynced.front().map_or(self.offsets.end, |&(offset, _)| offset)
    }
}
