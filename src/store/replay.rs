//! Opening a store: reading its log back, and telling a torn tail from damage.
//!
//! After a crash, anything that was not synced may be missing or garbled, in any order. So a bad record is a torn tail
//! unless some later commit says that its place had been synced.

use std::fmt;

use super::log::Segment;
use super::record::{Added, MAGIC, PREAMBLE, Place, Position, Record, Run, VERSION};
use super::{Disk, Limits, Store, body_size};
use crate::message::Reader;

/// A stretch of the log that cannot be read.
#[derive(Debug, Clone, Copy)]
pub struct Damage {
    start: Position,
    /// `None` where a segment, or the end of one, is missing.
    length: Option<u32>,
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.length {
            Some(length) => write!(f, "{length} bytes are unreadable in {}", self.start),
            None => write!(f, "data is missing from {}", self.start),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the store is damaged: {0}")]
    Damaged(Damage),
    #[error("{at} has format version {version}, and this Leveret reads up to version {VERSION}")]
    Newer { at: Position, version: u32 },
    #[error("{0}")]
    Other(String),
}

impl From<String> for OpenError {
    fn from(cause: String) -> Self {
        Self::Other(cause)
    }
}

/// A record that waits for its commit. A message's bytes are left behind.
enum Pending {
    Put { order: u64, key: Box<[u8]> },
    Delete(Box<[u8]>),
    Add(Added, usize),
    Deliver(Run, u16),
    Remove(Run),
}

struct Replay {
    store: Store,
    /// Whether to go on applying records past damage.
    salvages: bool,
    pending: Vec<(Pending, Place)>,
    damage: Vec<Damage>,
    /// Where the last commit that took effect ends.
    committed: Option<Position>,
    /// The most that any commit says was synced, and was no longer needed.
    synced: Position,
    first_needed: u32,
    /// A segment starts with bytes that no crash of ours would leave.
    is_foreign: bool,
}

impl Store {
    /// Cuts off a torn tail. On any error the disk is left as it was.
    pub fn open(disk: Box<dyn Disk>, limits: Limits) -> Result<Self, OpenError> {
        let replay = Replay::run(disk, limits, false)?;
        match replay.damage.first() {
            Some(&damage) if damage.start < replay.synced || replay.is_foreign => Err(OpenError::Damaged(damage)),
            _ => Ok(replay.cut_tail()?),
        }
    }

    /// Reads every sound record, to be copied elsewhere, and writes nothing.
    pub fn salvage(disk: Box<dyn Disk>) -> Result<(Self, Vec<Damage>), OpenError> {
        Replay::run(disk, Limits::NONE, true).map(|replay| (replay.store, replay.damage))
    }
}

impl Replay {
    fn run(mut disk: Box<dyn Disk>, limits: Limits, salvages: bool) -> Result<Self, OpenError> {
        let listed = disk.list()?;
        let mut replay = Self {
            store: Store::empty(disk, limits),
            salvages,
            pending: Vec::new(),
            damage: Vec::new(),
            committed: None,
            synced: Position::default(),
            first_needed: 1,
            is_foreign: false,
        };
        let numbers = || listed.iter().map(|&(number, _)| number);
        let (Some(first), Some(last)) = (numbers().min(), numbers().max()) else { return Ok(replay) };
        if first == 0 || last == u32::MAX || (last - first) as usize > 2 * listed.len() + 1024 {
            return Err(format!("segments {first} and {last} cannot belong to one store").into());
        }
        let log = &mut replay.store.log;
        log.first = first;
        log.segments.resize((last - first + 1) as usize, Segment::default());
        listed.iter().for_each(|&(number, length)| log.segments[(number - first) as usize].length = length);

        let mut bytes = Vec::new();
        for number in first..=last {
            let log = &mut replay.store.log;
            bytes.resize(log.segments[(number - first) as usize].length as usize, 0);
            if !bytes.is_empty() {
                log.disk.read(number, 0, &mut bytes)?;
            }
            replay.read_segment(number, &bytes)?;
        }
        if replay.first_needed < first {
            replay
                .damage
                .insert(0, Damage { start: Position { segment: replay.first_needed, offset: 0 }, length: None });
            replay.committed = None;
        }
        Ok(replay)
    }

    fn read_segment(&mut self, segment: u32, bytes: &[u8]) -> Result<(), OpenError> {
        let at = |offset: usize| Position { segment, offset: offset as u32 };
        let mut preamble = Reader(bytes);
        match (preamble.array(), preamble.u32()) {
            (Ok(magic), Ok(VERSION)) if magic == *MAGIC => {}
            (Ok(magic), Ok(version)) if magic == *MAGIC && version > VERSION && !self.salvages => {
                return Err(OpenError::Newer { at: at(MAGIC.len()), version });
            }
            _ => {
                self.is_foreign |= bytes.iter().zip(MAGIC).any(|(byte, magic)| byte != magic && *byte != 0);
                self.damage.push(Damage { start: at(0), length: (bytes.len() >= PREAMBLE).then_some(PREAMBLE as u32) });
            }
        }
        let mut offset = PREAMBLE;
        while offset < bytes.len() {
            if let Some((record, place)) = Record::read(at(offset), &bytes[offset..]) {
                self.read_record(record, place);
                offset += place.size as usize;
            } else {
                let sound = (offset + 1..bytes.len()).find(|&next| Record::read(at(next), &bytes[next..]).is_some());
                let end = sound.unwrap_or(bytes.len());
                self.damage.push(Damage { start: at(offset), length: Some((end - offset) as u32) });
                offset = end;
            }
        }
        Ok(())
    }

    fn read_record(&mut self, record: Record<'_>, place: Place) {
        let pending = match record {
            Record::Start { previous_length } => return self.check_previous(place.start.segment, previous_length),
            Record::Commit { synced, first_segment } => {
                self.synced = self.synced.max(synced);
                self.first_needed = self.first_needed.max(first_segment);
                return self.commit(Position { offset: place.start.offset + place.size, ..place.start });
            }
            Record::Put { order, key, .. } => Pending::Put { order, key: key.into() },
            Record::Delete { key } => Pending::Delete(key.into()),
            Record::Add(added, content) => Pending::Add(added, body_size(content)),
            Record::Deliver { run, returns } => Pending::Deliver(run, returns),
            Record::Remove(run) => Pending::Remove(run),
        };
        self.pending.push((pending, place));
    }

    fn check_previous(&mut self, segment: u32, expected: u32) {
        let log = &self.store.log;
        let Some(index) = (segment - log.first).checked_sub(1) else { return };
        let length = log.segments[index as usize].length;
        if length != expected {
            let start = Position { segment: segment - 1, offset: length.min(expected) };
            self.damage.insert(self.damage.partition_point(|each| each.start <= start), Damage { start, length: None });
        }
    }

    fn commit(&mut self, end: Position) {
        if !self.damage.is_empty() && !self.salvages {
            return self.pending.clear();
        }
        for (pending, place) in self.pending.drain(..) {
            match pending {
                Pending::Put { order, key } => self.store.apply(&Record::Put { order, key: &key, value: &[] }, place),
                Pending::Delete(key) => self.store.apply(&Record::Delete { key: &key }, place),
                Pending::Add(added, body_size) => self.store.index(added, body_size, place),
                Pending::Deliver(run, returns) => self.store.mark(run, returns),
                Pending::Remove(run) => self.store.unindex(run),
            }
        }
        self.committed = Some(end);
    }

    /// Drops all that follows the last commit, and makes sure of the rest: after a `kill` it may be in memory alone.
    fn cut_tail(self) -> Result<Store, String> {
        let Self { mut store, committed, synced, .. } = self;
        let Some(end) = committed else { return store.start_afresh() };
        let log = &mut store.log;
        while log.end().segment > end.segment {
            log.disk.remove(log.end().segment)?;
            log.segments.pop_back();
        }
        log.segments.back_mut().into_iter().for_each(|last| last.length = end.offset);
        for (number, segment) in
            (log.first..).zip(&log.segments).filter(|&(number, _)| number >= synced.segment.min(end.segment))
        {
            log.disk.truncate(number, segment.length)?;
        }
        (store.synced.0, store.syncing.0) = (end, end);
        store.compaction.is_wanted = store.should_compact();
        Ok(store)
    }
}

impl Store {
    /// For a disk on which nothing was ever committed.
    fn start_afresh(mut self) -> Result<Self, String> {
        let listed = self.log.disk.list()?;
        listed.iter().try_for_each(|&(number, _)| self.log.disk.remove(number))?;
        if !listed.is_empty() {
            self.log.disk.truncate(1, 0)?;
        }
        self.log.first = 1;
        self.log.segments.clear();
        Ok(self)
    }
}
