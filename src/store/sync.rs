//! Commits and syncs.
//!
//! The store writes and reads through a `Disk`, but syncing takes time, so the host does that between two calls:
//! [`Store::begin_sync`], which commits all that was done so far, and [`Store::finish_sync`]. Both come between
//! commands, which is why no command is ever half done after a crash.

use std::mem;

use super::record::{Position, Record, Run};
use super::{DiskResult, Store};

#[derive(Debug, Clone, Copy, Default)]
pub struct Checkpoint {
    pub end: Position,
    pub first_segment: u32,
    changes: u64,
}

impl Store {
    /// What has been done so far is safe once `has_synced` says so of this number.
    #[inline]
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// Like `changes`, but it covers removals too, which otherwise nobody waits for.
    pub fn insist(&mut self) -> u64 {
        self.changes += u64::from(self.is_dirty);
        self.changes
    }

    #[inline]
    pub fn has_synced(&self, changes: u64) -> bool {
        changes <= self.synced.changes
    }

    /// A store that has failed wants one more, which is how the host hears of it.
    #[inline]
    pub fn wants_sync(&self) -> bool {
        if self.failure().is_some() { !self.has_reported } else { self.is_dirty || self.should_compact() }
    }

    /// Commits, and hands everything to the disk. The host then syncs it.
    pub fn begin_sync(&mut self) {
        self.compact();
        self.commit();
        self.syncing = Checkpoint { end: self.log.end(), first_segment: self.log.first, changes: self.insist() };
        self.is_dirty = false;
    }

    pub fn finish_sync(&mut self, outcome: DiskResult<()>) {
        if let Err(failure) = outcome {
            self.fail(failure);
            // After a failed sync a system may show bytes that it never wrote, and the next open would build on them.
            _ = self.log.disk.truncate(self.synced.end.segment, self.synced.end.offset);
        } else if self.failure().is_none() {
            let before = mem::replace(&mut self.synced, self.syncing);
            self.log
                .note_synced(self.synced.first_segment, self.synced.end)
                .unwrap_or_else(|failure| self.fail(failure));
            if !self.is_dirty {
                // Records how far the sync reached, so that later damage there is not taken for a torn tail.
                self.commit();
            }
            // A browser frees a removed segment only in its next sync.
            self.is_dirty |= self.synced.first_segment > before.first_segment;
        }
        self.has_reported = self.failure().is_some();
    }

    /// For a door to call, between commands, before deliveries leave the process. If it is then killed, they come back
    /// as redelivered, though no sync had begun.
    #[inline]
    pub fn commit_deliveries(&mut self) {
        if self.delivered.0.count > 0 {
            self.commit();
        }
    }

    fn commit(&mut self) {
        self.end_delivered(Default::default());
        self.end_removed(Run::default());
        self.log.append(&Record::Commit { synced: self.synced.end, first_segment: self.log.first });
        self.log.flush();
    }
}
