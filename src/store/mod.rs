//! Storage: definitions and queue entries in one append-only log of checksummed records.

mod compaction;
mod disk;
mod index;
mod log;
mod record;
mod replay;
mod scan;
mod sync;

use std::mem;

pub use disk::{Disk, DiskResult, MemoryDisk};
pub use replay::OpenError;
pub use scan::Damage;

use self::index::{Index, Slot};
use self::log::Log;
use self::record::{Added, Content, Place, Record, Run};
use self::sync::Checkpoint;
use crate::message::{Map, Message, Reader, sorted};
use crate::queue::Entry;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub segment_size: u32,
    /// The most bytes that may be in use before publishers are blocked.
    pub capacity: u64,
}

impl Limits {
    pub const NONE: Self = Self { segment_size: u32::MAX, capacity: u64::MAX };
}

/// A stored message, as far as it is known without reading it.
#[derive(Debug, Clone, Copy)]
pub struct Stub {
    pub offset: u64,
    pub lane: u8,
    pub body_size: usize,
}

pub struct Store {
    log: Log,
    capacity: u64,
    /// Each definition's order and place, by its key.
    definitions: Map<Box<[u8]>, (u64, Place)>,
    queues: Map<u64, Index>,
    last_id: u64,
    last_message_id: u64,
    /// Counts the changes that a client may wait for.
    changes: u64,
    /// Removals and deliveries of consecutive messages share a record. These are the ones still growing.
    removed: Run,
    delivered: (Run, u16),
    is_dirty: bool,
    /// Whether the host knows of the failure.
    has_reported: bool,
    /// Where the sync under way began, and the last one that finished.
    syncing: Checkpoint,
    synced: Checkpoint,
    compaction: compaction::Progress,
}

impl Store {
    fn empty(disk: Box<dyn Disk>, limits: Limits) -> Self {
        Self {
            log: Log::new(disk, limits.segment_size),
            capacity: limits.capacity,
            definitions: Map::default(),
            queues: Map::default(),
            last_id: 0,
            last_message_id: 0,
            changes: 0,
            removed: Run::default(),
            delivered: Default::default(),
            is_dirty: false,
            has_reported: false,
            syncing: Default::default(),
            synced: Default::default(),
            compaction: compaction::Progress::default(),
        }
    }

    /// A number that nothing in the log has.
    pub fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    /// Keeps `new_id` from giving out `id`.
    pub fn reserve_id(&mut self, id: u64) {
        self.last_id = self.last_id.max(id);
    }

    pub fn last_message_id(&self) -> u64 {
        self.last_message_id
    }

    pub fn put(&mut self, key: &[u8], value: &[u8]) {
        let order = match self.definitions.get(key) {
            Some(&(order, _)) => order,
            None => self.new_id(),
        };
        self.change(&Record::Put { order, key, value });
    }

    pub fn delete(&mut self, key: &[u8]) {
        self.change(&Record::Delete { key });
    }

    /// Returns false if the store has failed. The change is then never synced, so nobody is told that it is safe.
    pub fn add(&mut self, queue: u64, entry: &Entry) -> bool {
        if self.failure().is_some() {
            self.changes += 1;
            return false;
        }
        let Entry { offset, time, lane, .. } = *entry;
        let added =
            Added { queue, offset, time, message_id: entry.message.id(), returns: saturate(entry.returns), lane };
        self.change(&Record::Add(added, Content::Message(&entry.message)));
        true
    }

    fn change(&mut self, record: &Record<'_>) {
        let place = self.log.append(record);
        self.apply(record, place);
        self.changes += 1;
        self.is_dirty = true;
    }

    pub fn mark_delivered(&mut self, queue: u64, offset: u64, returns: u32) {
        let (run, returns) = (Run { queue, first: offset, count: 1 }, saturate(returns));
        self.mark(run, returns);
        if !(self.delivered.1 == returns && extend(&mut self.delivered.0, run)) {
            self.end_delivered((run, returns));
        }
        self.is_dirty = true;
    }

    pub fn remove(&mut self, queue: u64, offset: u64) {
        let run = Run { queue, first: offset, count: 1 };
        self.unindex(run);
        if !extend(&mut self.removed, run) {
            self.end_removed(run);
        }
        self.is_dirty = true;
    }

    /// For a queue whose definition is deleted. That says all that recovery needs to know.
    pub fn forget_all(&mut self, queue: u64) {
        let index = self.queues.swap_remove(&queue).unwrap_or_default();
        index.places().for_each(|place| self.log.count_dead(place));
    }

    fn end_delivered(&mut self, next: (Run, u16)) {
        let (run, returns) = mem::replace(&mut self.delivered, next);
        if run.count > 0 {
            self.log.append(&Record::Deliver { run, returns });
        }
    }

    fn end_removed(&mut self, next: Run) {
        let run = mem::replace(&mut self.removed, next);
        if run.count > 0 {
            self.log.append(&Record::Remove(run));
        }
    }

    /// Brings the index up to date with a record, whether just written or read back.
    fn apply(&mut self, record: &Record<'_>, place: Place) {
        let replaced = match *record {
            Record::Put { order, key, .. } => {
                self.reserve_id(order);
                self.log.count_live(place);
                self.definitions.insert(key.into(), (order, place)).map(|(_, place)| place)
            }
            Record::Delete { key } => self.definitions.swap_remove(key).map(|(_, place)| place),
            Record::Add(added, content) => return self.index(added, body_size(content), place),
            Record::Deliver { run, returns } => return self.mark(run, returns),
            Record::Remove(run) => return self.unindex(run),
            Record::Commit { .. } | Record::End => None,
        };
        replaced.into_iter().for_each(|place| self.log.count_dead(place));
    }

    fn index(&mut self, added: Added, body_size: usize, place: Place) {
        self.reserve_id(added.queue);
        self.last_message_id = self.last_message_id.max(added.message_id);
        self.log.count_live(place);
        let slot = Slot::new(place, body_size, added.returns, added.lane);
        if let Some(replaced) = self.queues.entry(added.queue).or_default().insert(added.offset, slot) {
            self.log.count_dead(replaced.place);
        }
    }

    fn mark(&mut self, run: Run, returns: u16) {
        let Some(index) = self.queues.get_mut(&run.queue) else { return };
        for offset in run.offsets() {
            index.get_mut(offset).into_iter().for_each(|slot| slot.returns = returns);
        }
    }

    fn unindex(&mut self, run: Run) {
        let Some(index) = self.queues.get_mut(&run.queue) else { return };
        run.offsets().filter_map(|offset| index.remove(offset)).for_each(|slot| self.log.count_dead(slot.place));
    }

    /// `None` if the message is not there, or cannot be read, which fails the store.
    pub fn load(&mut self, queue: u64, offset: u64) -> Option<Entry> {
        let slot = *self.queues.get_mut(&queue)?.get_mut(offset)?;
        let loaded = self.log.read(slot.place.start).and_then(|(record, _)| match record {
            Record::Add(added, Content::Written(bytes)) if let Ok(message) = Message::read(&mut Reader(bytes)) => {
                message.set_id(added.message_id);
                Ok(Entry {
                    message,
                    offset,
                    time: added.time,
                    returns: slot.returns.into(),
                    failures: 0,
                    lane: slot.lane,
                    stored: true,
                })
            }
            _ => Err(format!("the record in {} is not a message", slot.place.start)),
        });
        loaded.map_err(|failure| self.fail(failure)).ok()
    }

    /// A queue's messages, oldest first.
    pub fn stubs(&self, queue: u64) -> impl Iterator<Item = Stub> {
        let slots = self.queues.get(&queue).into_iter().flat_map(Index::iter);
        slots.map(|(offset, slot)| Stub { offset, lane: slot.lane, body_size: slot.body_size as usize })
    }

    pub fn queue_ids(&self) -> Vec<u64> {
        self.queues.keys().copied().collect()
    }

    /// The definitions' values, in the order that they were first put.
    pub fn definitions(&mut self) -> DiskResult<Vec<Vec<u8>>> {
        let places: Map<_, _> = self.definitions.values().copied().collect();
        let value = |order| match self.log.read(places[&order].start)? {
            (Record::Put { value, .. }, _) => Ok(value.to_vec()),
            (_, place) => Err(format!("the record in {} is not a definition", place.start)),
        };
        sorted(places.keys().copied()).into_iter().map(value).collect()
    }

    fn fail(&mut self, failure: String) {
        self.log.failure.get_or_insert(failure);
    }

    pub fn failure(&self) -> Option<&str> {
        self.log.failure.as_deref()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.log.live >= self.capacity || self.log.failure.is_some()
    }
}

fn saturate(returns: u32) -> u16 {
    returns.try_into().unwrap_or(u16::MAX)
}

fn body_size(content: Content<'_>) -> usize {
    match content {
        Content::Message(message) => message.body_size(),
        Content::Written(bytes) => Message::skip(&mut Reader(bytes)).unwrap_or(0),
    }
}

/// Adds `next` to `run` if it follows on.
fn extend(run: &mut Run, next: Run) -> bool {
    let follows = (1..u16::MAX).contains(&run.count) && run.queue == next.queue && run.offsets().end == next.first;
    run.count += u16::from(follows);
    follows
}
