//! A message that waits in a queue: in memory or, where there is storage, on disk alone.

use super::Queue;
use crate::context::{Context, Dropped, EventKind, Memory};
use crate::message::{Entry, Millis};
use crate::refusal::{Refusal, refusal};
use crate::store::{State, Store, Stub};

#[derive(Debug)]
pub enum Waiting {
    InMemory(Entry),
    OnDisk { offset: u64 },
}

/// A `Waiting` that is only looked at.
#[derive(Debug, Clone, Copy)]
pub enum Ready<'a> {
    InMemory(&'a Entry),
    OnDisk { offset: u64 },
}

impl Waiting {
    /// Lets go of the copy in memory of an entry that storage has too.
    pub(super) fn paged_out(entry: Entry, memory: &mut Memory) -> Self {
        memory.release(&entry.message);
        Self::OnDisk { offset: entry.offset }
    }

    #[inline]
    pub fn as_ready(&self) -> Ready<'_> {
        match self {
            Self::InMemory(entry) => Ready::InMemory(entry),
            &Self::OnDisk { offset } => Ready::OnDisk { offset },
        }
    }
}

impl Ready<'_> {
    pub(super) fn to_waiting(self) -> Waiting {
        match self {
            Self::InMemory(entry) => Waiting::InMemory(entry.clone()),
            Self::OnDisk { offset } => Waiting::OnDisk { offset },
        }
    }

    pub fn offset(self) -> u64 {
        match self {
            Self::InMemory(entry) => entry.offset,
            Self::OnDisk { offset } => offset,
        }
    }
}

impl Queue {
    /// All that is known of a message without reading it.
    pub(super) fn stub(&self, ready: Ready<'_>, cx: &Context) -> Option<Stub> {
        match ready {
            Ready::InMemory(entry) => {
                let Entry { offset, time, lane, .. } = *entry;
                Some(Stub {
                    offset,
                    time,
                    lane,
                    body_size: entry.message.body_size(),
                    state: State::of(entry),
                    was_cut_short: false,
                })
            }
            Ready::OnDisk { offset } => cx.store.as_ref()?.stub(self.store_id?, offset),
        }
    }

    /// A message's time, and the size of its body.
    #[inline]
    pub(super) fn time_and_size(&self, ready: Ready<'_>, cx: &Context) -> Option<(Millis, usize)> {
        match ready {
            Ready::InMemory(entry) => Some((entry.time, entry.message.body_size())),
            Ready::OnDisk { .. } => self.stub(ready, cx).map(|stub| (stub.time, stub.body_size)),
        }
    }

    /// A copy for passing use, which memory does not count. `None` if storage has failed.
    pub fn read(&self, ready: Ready<'_>, cx: &mut Context) -> Option<Entry> {
        match ready {
            Ready::InMemory(entry) => Some(entry.clone()),
            Ready::OnDisk { offset } => {
                let (store, store_id) = cx.store_for(self.store_id)?;
                store.load(store_id, offset).inspect(|entry| cx.pending.spend_on_bytes(entry.message.footprint()))
            }
        }
    }

    /// Whether a message may be read from disk now, to be kept in memory. If not, the queue is dispatched once it may.
    pub(super) fn may_page_in(&mut self, cx: &mut Context) -> bool {
        if !cx.memory.has_room_to_read() {
            cx.pending.awaiting_room_to_read.insert(self.id);
            return false;
        }
        !self.defer_if_slice_is_over(cx)
    }

    /// Why what it has on disk cannot be had.
    #[cold]
    pub(super) fn unreadable(&self, cx: &Context) -> Refusal {
        match cx.store.as_ref().and_then(Store::failure) {
            Some(failure) => refusal!(StorageFailed { failure }),
            None => refusal!(WaitsForMemory { queue: self.resource() }),
        }
    }

    /// Like `record`, for a message that may have to be read first.
    pub(super) fn record_waiting(&self, kind: EventKind, ready: Ready<'_>, cx: &mut Context) {
        if cx.trace.is_on()
            && let Some(entry) = self.read(ready, cx)
        {
            self.record(kind, &entry.message, cx);
        }
    }

    /// For emptying a queue. What is on disk alone is not read for the trace's sake.
    pub(super) fn drop_unread(&self, ready: Ready<'_>, why: Dropped, cx: &mut Context) {
        if let Ready::InMemory(entry) = ready {
            self.record(EventKind::Dropped(why), &entry.message, cx);
        }
        self.forget(ready, cx);
    }

    /// The one way for a message to end, so that neither memory nor storage can leak.
    #[inline(always)]
    pub fn forget(&self, ready: Ready<'_>, cx: &mut Context) {
        if let Ready::InMemory(entry) = ready {
            cx.memory.release(&entry.message);
            if !entry.stored {
                return;
            }
        }
        if let Some((store, store_id)) = cx.store_for(self.store_id) {
            store.remove(store_id, ready.offset());
        }
    }
}
