//! Giving space back. What is still needed of the oldest segment is copied to the end, and the segment is removed.
//!
//! Only ever the oldest goes, so a removal's record cannot be lost while the message that it removes is still there.
//! A copy replaces its original, so a crash half-way leaves nothing to clean up.

use super::Store;
use super::record::{Added, Content, PREAMBLE, Position, Record};

/// The least and the most that one sync looks through. It keeps ahead of the writers, and never stalls them for long.
const STEP: (u64, u64) = (1 << 20, 8 << 20);

#[derive(Debug, Default)]
pub struct Progress {
    /// How far into the oldest segment the copying has got.
    offset: u32,
    /// The log's length at the last step.
    length: u64,
    /// The oldest segment is not needed any more, and goes once that is synced.
    pub is_retiring: bool,
    pub is_wanted: bool,
}

impl Store {
    /// Copying is paid for by garbage, so a backlog that only grows is never copied.
    pub(super) fn should_compact(&self) -> bool {
        let (log, size) = (&self.log, u64::from(self.log.segment_size()));
        let Some(oldest) = log.segments.front() else { return false };
        let garbage = log.length() - log.live;
        let is_worth_it = self.compaction.offset > 0 || oldest.live <= oldest.length / 16 || garbage > log.live + size;
        log.segments.len() > 1 && is_worth_it
    }

    pub(super) fn compact(&mut self) {
        if !self.should_compact() {
            self.compaction.length = self.log.length();
            return;
        }
        let written = self.log.length().saturating_sub(self.compaction.length);
        let start = self.compaction.offset.max(PREAMBLE as u32);
        let stop = u64::from(start) + (4 * written).clamp(STEP.0, STEP.1);
        let (mut position, mut buffer) = (Position { segment: self.log.first, offset: start }, Vec::new());
        while self.log.segments[0].live > 0 && u64::from(position.offset) < stop {
            match self.copy_if_live(position, &mut buffer) {
                Ok(size) => position.offset += size,
                Err(failure) => return self.fail(failure),
            }
        }
        self.compaction.offset = position.offset;
        self.compaction.length = self.log.length();
        self.compaction.is_retiring = self.log.segments[0].live == 0;
    }

    /// Returns the record's size.
    fn copy_if_live(&mut self, position: Position, buffer: &mut Vec<u8>) -> Result<u32, String> {
        let (record, place) = self.log.read(position)?;
        buffer.clear();
        let copy = match record {
            Record::Put { order, key, value }
                if self.definitions.get(key).is_some_and(|(_, at)| at.start == position) =>
            {
                buffer.extend(key.iter().chain(value));
                let (key, value) = buffer.split_at(key.len());
                Record::Put { order, key, value }
            }
            Record::Add(added, Content::Written(bytes))
                if let Some(slot) = self.queues.get_mut(&added.queue).and_then(|index| index.get_mut(added.offset))
                    && slot.place.start == position =>
            {
                buffer.extend_from_slice(bytes);
                Record::Add(Added { returns: slot.returns, ..added }, Content::Written(buffer))
            }
            _ => return Ok(place.size),
        };
        let moved = self.log.append(&copy);
        self.apply(&copy, moved);
        Ok(place.size)
    }

    /// At most one for each sync, so that removals reach the disk in order.
    pub(super) fn remove_retired(&mut self) {
        if self.compaction.is_retiring {
            if let Err(failure) = self.log.disk.remove(self.log.first) {
                return self.fail(failure);
            }
            self.log.first += 1;
            self.log.segments.pop_front();
            self.compaction = Progress { length: self.log.length(), ..Progress::default() };
        }
        self.compaction.is_wanted = self.should_compact();
    }
}
