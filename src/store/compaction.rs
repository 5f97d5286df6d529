//! Giving space back. What is still needed of the oldest segment is copied to the end, and the segment is removed.
//!
//! Only ever the oldest goes, so a removal's record cannot be lost while the message that it removes is still there.
//! A copy replaces its original, so a crash half-way leaves nothing to clean up.

use super::record::{Added, Content, PREAMBLE, Position, Record};
use super::{DiskResult, Store};

/// The least and the most that one sync looks through. It keeps ahead of the writers, and never stalls them for long.
const STEP: (u64, u64) = (1 << 20, 4 << 20);
/// What a record counts for at least, since small ones take longer than their size says.
const RECORD_COST: u32 = 256;

#[derive(Debug, Default)]
pub struct Progress {
    /// How far into the oldest segment the copying has got, if it has begun.
    offset: Option<u32>,
    /// How much the log had ever taken, at the last step.
    appended: u64,
}

impl Store {
    /// Copying is paid for by garbage, so a backlog that only grows is never copied, nor one that is being drained.
    pub(super) fn should_compact(&self) -> bool {
        let log = &self.log;
        log.segments.len() > 1 && {
            let (oldest, garbage) = (log.segments[0], log.garbage());
            let is_cheap = oldest.live <= oldest.length / 16 || garbage > log.live;
            // A store that is full gives back whatever it can.
            let is_worthwhile = garbage > 2 * log.segment_size() || (self.is_full() && garbage > log.live);
            oldest.live == 0 || self.compaction.offset.is_some() || (is_cheap && is_worthwhile)
        }
    }

    /// One bounded step.
    pub(super) fn compact(&mut self) {
        let mut budget = (2 * (self.log.appended - self.compaction.appended)).clamp(STEP.0, STEP.1);
        while budget > 0 && self.failure().is_none() && self.should_compact() {
            budget = budget.saturating_sub(self.compact_next().into());
        }
        self.compaction.appended = self.log.appended;
    }

    /// For a store that is closing: if it holds little, and more garbage than that, it is rewritten whole.
    pub fn tidy(&mut self) {
        self.drop_unused_shared_messages();
        let log = &mut self.log;
        if log.live <= log.segment_size() && log.garbage() > log.live + log.segment_size() / 128 {
            log.roll();
            let newest = log.end().segment;
            while self.log.first < newest && self.failure().is_none() {
                self.compact_next();
            }
            self.is_dirty = true;
        }
    }

    /// Deals with the oldest segment's next record, or retires the segment. Returns the cost.
    fn compact_next(&mut self) -> u32 {
        if self.log.segments[0].live == 0 {
            self.log.retire_oldest();
            self.compaction.offset = None;
            return RECORD_COST;
        }
        let offset = self.compaction.offset.unwrap_or(PREAMBLE as u32);
        let size = self.copy_if_live(Position { segment: self.log.first, offset }).unwrap_or_else(|failure| {
            self.fail(failure);
            0
        });
        self.compaction.offset = Some(offset + size);
        size.max(RECORD_COST)
    }

    /// Returns the record's size.
    fn copy_if_live(&mut self, position: Position) -> DiskResult<u32> {
        let (record, place) = self.log.read(position)?;
        let slot = |added: Added| self.index.get(added.queue, added.offset).filter(|slot| slot.place.start == position);
        let bytes: Vec<u8>;
        let copy = match record {
            Record::Put { order, key, value }
                if self.definitions.get(key).is_some_and(|(_, at)| at.start == position) =>
            {
                bytes = [key, value].concat();
                let (key, value) = bytes.split_at(key.len());
                Record::Put { order, key, value }
            }
            Record::Add(added, Content::Written(message)) if let Some(slot) = slot(added) => {
                bytes = message.to_vec();
                Record::Add(Added { returns: slot.returns, ..added }, Content::Written(&bytes))
            }
            Record::Link { added, shared, body_size } if let Some(slot) = slot(added) => {
                Record::Link { added: Added { returns: slot.returns, ..added }, shared, body_size }
            }
            Record::Share { id, content: Content::Written(message) }
                if self.shared.place(id).is_some_and(|at| at.start == position) =>
            {
                bytes = message.to_vec();
                Record::Share { id, content: Content::Written(&bytes) }
            }
            _ => return Ok(place.size),
        };
        // A copy starts with no state, so the state is written again after it.
        let state = match copy {
            Record::Add(Added { queue, offset, .. }, _) | Record::Link { added: Added { queue, offset, .. }, .. } => {
                self.index.state(queue, offset).map(|state| Record::State { queue, offset, state })
            }
            _ => None,
        };
        for record in [Some(copy), state].iter().flatten() {
            self.append(record);
        }
        Ok(place.size)
    }
}
