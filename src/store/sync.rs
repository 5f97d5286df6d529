//! Commits and syncs.
//!
//! The store writes and reads through a `Disk`, but syncing takes time, so the host does that between two calls:
//! [`Store::begin_sync`], which commits all that was done so far, and [`Store::finish_sync`]. Both come between
//! commands, which is why no command is ever half done after a crash.

use std::mem;

use super::record::{Position, Record, Run};
use super::{DiskResult, Store};

/// Stands for all the changes up to some moment. `has_synced` says when they are safe.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Receipt(pub u64);

#[derive(Debug, Clone, Copy, Default)]
pub struct Checkpoint {
    pub end: Position,
    pub first_segment: u32,
    receipt: Receipt,
}

impl Store {
    /// For the messages and definitions written so far.
    #[inline]
    pub fn receipt(&self) -> Receipt {
        Receipt(self.changes)
    }

    /// Like `receipt`, but it covers acks and other removals too, which a publisher has no reason to wait for.
    pub fn full_receipt(&mut self) -> Receipt {
        self.changes += u64::from(self.is_dirty);
        self.receipt()
    }

    #[inline]
    pub fn has_synced(&self, receipt: Receipt) -> bool {
        receipt <= self.synced.receipt
    }

    /// Whether the sync under way, or an earlier one, covers `receipt`.
    pub fn has_begun_to_sync(&self, receipt: Receipt) -> bool {
        receipt <= self.syncing.receipt
    }

    /// A store that has failed wants one more, which is how the host hears of it.
    #[inline]
    pub fn wants_sync(&self) -> bool {
        if self.failure().is_some() { !self.has_reported } else { self.is_dirty || self.should_compact() }
    }

    /// Commits, and hands everything to the disk. The host then syncs it.
    pub fn begin_sync(&mut self) {
        self.drop_unused_shared_messages();
        self.compact();
        self.commit();
        self.syncing = Checkpoint { end: self.log.end(), first_segment: self.log.first, receipt: self.full_receipt() };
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

    /// To be called between commands, before a client sees deliveries. If the process is then killed, they come back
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
