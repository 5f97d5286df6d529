//! A stream's messages: appended at one end, trimmed at the other, and read anywhere.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Entry, Ready};
use crate::message::Millis;

#[derive(Debug, Default)]
pub struct Log {
    offsets: Range<u64>,
    /// The newest entries. Any before them are on disk.
    in_memory: VecDeque<Entry>,
    bytes: u64,
    latest: Millis,
}

impl Log {
    pub fn offsets(&self) -> Range<u64> {
        self.offsets.clone()
    }

    pub fn len(&self) -> usize {
        (self.offsets.end - self.offsets.start) as usize
    }

    pub fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The time to give an entry that arrives `now`. It never goes back, so that the log can be searched by it.
    pub fn stamp(&mut self, now: Millis) -> Millis {
        self.latest = self.latest.max(now);
        self.latest
    }

    pub fn push(&mut self, entry: Entry) {
        self.push_on_disk(entry.offset, entry.message.body_size());
        self.in_memory.push_back(entry);
    }

    pub fn push_on_disk(&mut self, offset: u64, body_size: usize) {
        self.offsets = if self.is_empty() { offset } else { self.offsets.start }..offset + 1;
        self.bytes += body_size as u64;
    }

    pub fn get(&self, offset: u64) -> Option<Ready<'_>> {
        let first_in_memory = self.offsets.end - self.in_memory.len() as u64;
        self.offsets.contains(&offset).then(|| match offset.checked_sub(first_in_memory) {
            Some(index) => Ready::InMemory(&self.in_memory[index as usize]),
            None => Ready::OnDisk { offset },
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Ready<'_>> {
        self.offsets().filter_map(|offset| self.get(offset))
    }

    /// Drops the oldest entry, and returns it if it was in memory.
    pub fn trim(&mut self, body_size: usize) -> Option<Entry> {
        let was_in_memory = self.in_memory.len() == self.len();
        self.offsets.start += 1;
        self.bytes -= body_size as u64;
        self.in_memory.pop_front_if(|_| was_in_memory)
    }
}
