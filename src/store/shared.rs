//! Messages that are written once for all the queues that took them, so that a wide fan-out costs the disk one copy.

use super::Store;
use super::record::Place;
use crate::message::Map;

#[derive(Debug, Default)]
struct SharedMessage {
    /// While a log is read back, links may come first: compaction moves the message past them.
    place: Option<Place>,
    links: u32,
}

#[derive(Debug, Default)]
pub struct Shared {
    messages: Map<u64, SharedMessage>,
    /// Those that have been without links since the last sync. A link may still follow.
    unlinked: Vec<u64>,
}

impl Shared {
    pub fn place(&self, id: u64) -> Option<Place> {
        self.messages.get(&id)?.place
    }

    /// Returns where it was before.
    pub fn put(&mut self, id: u64, place: Place) -> Option<Place> {
        self.unlinked.push(id);
        self.messages.get_or_default(id).place.replace(place)
    }

    pub fn link(&mut self, id: u64) {
        self.messages.get_or_default(id).links += 1;
    }

    pub fn unlink(&mut self, id: u64) {
        let Some(message) = self.messages.get_mut(&id) else { return };
        message.links -= 1;
        if message.links == 0 {
            self.unlinked.push(id);
        }
    }
}

impl Store {
    pub(super) fn drop_unused_shared_messages(&mut self) {
        let Shared { messages, unlinked } = &mut self.shared;
        for id in std::mem::take(unlinked) {
            if messages.get(&id).is_some_and(|message| message.links == 0)
                && let Some(SharedMessage { place: Some(place), .. }) = messages.swap_remove(&id)
            {
                self.log.count_dead(place);
            }
        }
    }

    /// After the log is read back. A link has no message if its queue was deleted, or if the message was damaged.
    pub(super) fn tidy_shared_messages(&mut self) {
        let broken: Vec<_> = self.index.links().filter(|&(.., id)| self.shared.place(id).is_none()).collect();
        for (queue, offset, _) in broken {
            self.unindex(queue, offset);
        }
        self.drop_unused_shared_messages();
    }
}
