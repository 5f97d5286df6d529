//! Opening a store: reading its log back, and telling a torn tail from damage.
//!
//! After a crash, anything that was not synced may be missing or garbled, in any order. So a bad record is a torn tail
//! unless some later commit, or a seal, says that its place had been synced. The tail is surveyed first, to learn where
//! the log ends. Records can then take effect as they are read, however many one commit covers.

use super::log::Segment;
use super::record::{PREAMBLE, Place, Position, Record, VERSION};
use super::scan::{Damage, Ending, claimed_version, proven_version, scan, version};
use super::{Disk, Limits, Store};

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("the store is damaged: {0}")]
    Damaged(String),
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

struct Replay {
    store: Store,
    salvages: bool,
    /// The segment in hand.
    bytes: Vec<u8>,
    damage: Vec<Damage>,
    /// How far the log is known to have been synced.
    synced: Position,
    /// Where the last commit before the torn tail ends.
    end: Position,
}

impl Store {
    /// Cuts off a torn tail. If the store is damaged or too new, the disk is left as it was.
    pub fn open(disk: Box<dyn Disk>, limits: Limits) -> Result<Self, OpenError> {
        let Replay { mut store, damage, synced, end, .. } = Replay::run(disk, limits, false)?;
        if let Some(&first) = damage.first() {
            return Err(OpenError::Damaged(first.to_string()));
        }
        store.log.resume(synced, end)?;
        (store.synced.end, store.synced.first_segment) = (store.log.end(), store.log.first);
        Ok(store)
    }

    /// Reads every sound record, to be copied elsewhere, and writes nothing.
    pub fn salvage(disk: Box<dyn Disk>) -> Result<(Self, Vec<Damage>), OpenError> {
        Replay::run(disk, Limits::NONE, true).map(|replay| (replay.store, replay.damage))
    }
}

impl Replay {
    fn run(mut disk: Box<dyn Disk>, limits: Limits, salvages: bool) -> Result<Self, OpenError> {
        let listed = disk.list()?;
        let (bytes, damage, synced, end) = Default::default();
        let mut replay = Self { store: Store::empty(disk, limits), salvages, bytes, damage, synced, end };
        if listed.is_empty() {
            return Ok(replay);
        }
        let (first, last) =
            listed.iter().fold((u32::MAX, 0), |(low, high), &(each, _)| (low.min(each), high.max(each)));
        if first == 0 || last == u32::MAX || (last - first) as usize > 2 * listed.len() + 1024 {
            return Err(format!("segments {first} and {last} cannot belong to one store").into());
        }
        let log = &mut replay.store.log;
        log.first = first;
        log.segments.resize((last - first + 1) as usize, Segment::default());
        listed.iter().for_each(|&(number, length)| log.segments[(number - first) as usize].length = length);
        replay.survey(first, last)?;
        // A new store syncs its preamble before it writes more, so anything longer was once sound.
        if last == 1 && replay.bytes.len() <= PREAMBLE {
            replay.store.log.segments.clear();
        } else {
            replay.apply(first, last)?;
            replay.store.tidy_shared_messages();
        }
        Ok(replay)
    }

    /// Finds `synced` and `end`, reading backwards for as long as segments may be torn.
    fn survey(&mut self, first: u32, last: u32) -> Result<(), OpenError> {
        const ALL: Position = Position { segment: u32::MAX, offset: 0 };
        let (mut synced, mut commits) = (Position { segment: first, offset: PREAMBLE as u32 }, Vec::new());
        for segment in (first..=last).rev() {
            self.load(segment)?;
            let next_commit = commits.iter().copied().min().unwrap_or(ALL);
            let ending = scan(segment, &self.bytes, &mut self.damage, &mut |record, place| {
                if let Record::Commit { synced: claimed, .. } = *record {
                    synced = synced.max(claimed);
                    commits.push(place.end());
                }
            });
            if ending == Ending::Sealed {
                synced = synced.max(next_commit);
            }
            if synced.segment >= segment {
                break;
            }
        }
        let torn =
            self.damage.drain(..).map(|damage| damage.start).filter(|&start| start >= synced).fold(ALL, Ord::min);
        self.end = commits.into_iter().filter(|&commit| commit <= torn).fold(synced, Ord::max);
        self.synced = synced;
        Ok(())
    }

    /// Brings the index up to `end`, and lists the damage before it.
    fn apply(&mut self, first: u32, last: u32) -> Result<(), OpenError> {
        let (end, mut first_needed) = (self.end, 1);
        for segment in first..=last.min(end.segment) {
            self.load(segment)?;
            let ending = scan(segment, &self.bytes, &mut self.damage, &mut |record, place: Place| match *record {
                _ if place.start >= end => {}
                Record::Commit { first_segment, .. } => first_needed = first_segment,
                _ => self.store.apply(record, place),
            });
            if segment == last && ending != Ending::Open {
                self.damage.push(Damage::missing(last + 1, 0));
            }
        }
        self.damage.retain(|damage| damage.start < end);
        if first_needed < first {
            self.damage.insert(0, Damage::missing(first_needed, 0));
        }
        Ok(())
    }

    fn load(&mut self, segment: u32) -> Result<(), OpenError> {
        let (log, at) = (&mut self.store.log, |offset: usize| Position { segment, offset: offset as u32 });
        self.bytes.resize(log.segments[(segment - log.first) as usize].length as usize, 0);
        if !self.bytes.is_empty() {
            log.disk.read(segment, 0, &mut self.bytes)?;
        }
        log.segments[(segment - log.first) as usize].version = version(segment, &self.bytes);
        match claimed_version(&self.bytes) {
            Some(version)
                if version > VERSION && !(self.salvages && proven_version(segment, &self.bytes).is_some()) =>
            {
                Err(OpenError::Newer { at: at(PREAMBLE - size_of_val(&version)), version })
            }
            _ => Ok(()),
        }
    }
}
