//! Storage: definitions and queue entries in one append-only log of checksummed records.

mod compaction;
mod disk;
mod index;
mod log;
mod messages;
mod record;
mod replay;
mod scan;
mod shared;
mod sync;

pub use disk::{Disk, DiskResult, MemoryDisk};
pub use messages::Stub;
pub use record::State;
pub use replay::OpenError;
pub use scan::Damage;
pub use sync::Receipt;

use self::index::{Index, Removed};
use self::log::Log;
use self::record::{Added, Place, Position, Record, Run};
use self::shared::Shared;
use self::sync::Checkpoint;
use crate::message::{Map, sorted};

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub segment_size: u32,
    /// The most bytes that may be in use before publishers are blocked.
    pub capacity: u64,
}

impl Limits {
    pub const NONE: Self = Self { segment_size: u32::MAX, capacity: u64::MAX };
}

pub struct Store {
    log: Log,
    capacity: u64,
    /// Each definition's order and place, by its key.
    definitions: Map<Box<[u8]>, (u64, Place)>,
    index: Index,
    shared: Shared,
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
            index: Index::default(),
            shared: Shared::default(),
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

    /// Writes a record that a client may wait for.
    fn change(&mut self, record: &Record<'_>) {
        self.append(record);
        self.changes += 1;
        self.is_dirty = true;
    }

    fn append(&mut self, record: &Record<'_>) {
        let place = self.log.append(record);
        self.apply(record, place);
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
            Record::Share { id, .. } => {
                self.reserve_id(id);
                self.log.count_live(place);
                self.shared.put(id, place)
            }
            Record::Add(added, content) => return self.add_to_index(added, content.body_size() as u32, place, None),
            Record::Link { added, shared, body_size } => {
                self.reserve_id(shared);
                self.shared.link(shared);
                return self.add_to_index(added, body_size, place, Some(shared));
            }
            Record::State { queue, offset, state } => return self.index.set_state(queue, offset, state),
            Record::Deliver { run, returns } => return self.index.set_returns(run.queue, run.offsets(), returns),
            Record::Remove(run) => return run.offsets().for_each(|offset| self.unindex(run.queue, offset)),
            Record::Commit { .. } | Record::End => None,
        };
        if let Some(place) = replaced {
            self.log.count_dead(place);
        }
    }

    fn add_to_index(&mut self, added: Added, body_size: u32, place: Place, shared: Option<u64>) {
        self.reserve_id(added.queue);
        self.last_message_id = self.last_message_id.max(added.message_id);
        self.log.count_live(place);
        if let Some(replaced) = self.index.insert(added, body_size, place, shared) {
            self.count_as_garbage(replaced);
        }
    }

    fn unindex(&mut self, queue: u64, offset: u64) {
        if let Some(removed) = self.index.remove(queue, offset) {
            self.count_as_garbage(removed);
        }
    }

    fn count_as_garbage(&mut self, Removed { place, shared }: Removed) {
        self.log.count_dead(place);
        if let Some(id) = shared {
            self.shared.unlink(id);
        }
    }

    /// About how much memory it takes to know where every message is.
    pub fn index_size(&self) -> u64 {
        self.index.footprint()
    }

    pub fn queue_ids(&self) -> Vec<u64> {
        self.index.queue_ids().collect()
    }

    /// The definitions' values, read one at a time, in the order that they were first put.
    pub fn definitions(&mut self) -> impl Iterator<Item = DiskResult<Vec<u8>>> {
        let starts = sorted(self.definitions.values().map(|&(order, place)| (order, place.start)));
        starts.into_iter().map(|(_, start)| self.read_definition(start))
    }

    pub fn definition(&mut self, key: &[u8]) -> DiskResult<Option<Vec<u8>>> {
        let start = self.definitions.get(key).map(|(_, place)| place.start);
        start.map(|start| self.read_definition(start)).transpose()
    }

    fn read_definition(&mut self, start: Position) -> DiskResult<Vec<u8>> {
        match self.log.read(start)?.0 {
            Record::Put { value, .. } => Ok(value.to_vec()),
            _ => Err(format!("the record in {start} is not a definition")),
        }
    }

    pub fn set_capacity(&mut self, capacity: u64) {
        self.capacity = capacity;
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
