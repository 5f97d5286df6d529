//! A disk that knows what was synced, and can show what a power cut might leave of the rest.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use fastrand::Rng;
use leveret::store::{Disk, DiskResult};

/// Each segment's bytes.
pub type Image = BTreeMap<u32, Vec<u8>>;

/// The magic and the version lie in one sector, so they are never garbled apart.
const PREAMBLE: usize = 12;

#[derive(Default)]
pub struct Platter {
    pub files: Image,
    /// How much of each file is safe. One that is not here may vanish.
    synced: BTreeMap<u32, usize>,
    /// What will be, once the sync under way has finished.
    syncing: BTreeMap<u32, usize>,
    /// Removed files that may yet come back, oldest first.
    removed: VecDeque<(u32, Vec<u8>)>,
    /// If there is one, the power is cut at each write and sync, into `wrecks`.
    pub random: Option<Rng>,
    pub wrecks: Vec<Image>,
    /// The bytes that can be written before it is full.
    pub room: Option<usize>,
}

impl Platter {
    pub fn begin_sync(&mut self) {
        self.syncing = self.files.iter().map(|(&number, bytes)| (number, bytes.len())).collect();
    }

    pub fn finish_sync(&mut self) {
        self.cut_power();
        self.synced.append(&mut self.syncing);
        self.removed.pop_front();
    }

    /// A failed sync leaves its bytes readable, but no later one will write them.
    pub fn fail_sync(&mut self) {
        self.syncing.clear();
    }

    pub fn has_unsynced(&self) -> bool {
        self.files.iter().any(|(number, bytes)| self.synced.get(number) != Some(&bytes.len()))
    }

    pub fn cut_power(&mut self) {
        let Some(random) = &mut self.random else { return };
        let mut wreck: Image = self.removed.iter().skip(random.usize(..=self.removed.len())).cloned().collect();
        for (&number, bytes) in &self.files {
            let synced = self.synced.get(&number);
            if synced.is_some() || random.u8(..4) > 0 {
                wreck.insert(number, tear(bytes.clone(), synced.copied().unwrap_or(0), random));
            }
        }
        self.wrecks.push(wreck);
    }
}

fn tear(mut bytes: Vec<u8>, synced: usize, random: &mut Rng) -> Vec<u8> {
    let start = random.usize(synced..=bytes.len());
    let hole = start..random.usize(start..=bytes.len());
    match random.u8(..6) {
        0 => bytes.truncate(synced),
        1 => bytes.truncate(start),
        2 => bytes[hole].fill(0),
        3 if start >= PREAMBLE => random.fill(&mut bytes[hole]),
        4 => random.fill(&mut bytes[synced..]),
        _ => {}
    }
    bytes
}

#[derive(Clone, Default)]
pub struct SimulatedDisk(pub Rc<RefCell<Platter>>);

impl SimulatedDisk {
    pub fn holding(files: Image) -> Self {
        let mut platter = Platter { files, ..Platter::default() };
        platter.begin_sync();
        platter.finish_sync();
        Self(Rc::new(platter.into()))
    }

    pub fn image(&self) -> Image {
        self.0.borrow().files.clone()
    }
}

impl Disk for SimulatedDisk {
    fn list(&mut self) -> DiskResult<Vec<(u32, u32)>> {
        Ok(self.0.borrow().files.iter().map(|(&number, bytes)| (number, bytes.len() as u32)).collect())
    }

    fn read(&mut self, segment: u32, offset: u32, into: &mut [u8]) -> DiskResult<()> {
        let platter = self.0.borrow();
        let bytes = platter.files.get(&segment).and_then(|bytes| bytes.get(offset as usize..)?.get(..into.len()));
        into.copy_from_slice(bytes.ok_or("the file ends early")?);
        Ok(())
    }

    fn append(&mut self, segment: u32, bytes: &[u8]) -> DiskResult<()> {
        let mut platter = self.0.borrow_mut();
        let fitting = bytes.len().min(platter.room.unwrap_or(usize::MAX));
        platter.room = platter.room.map(|room| room - fitting);
        platter.files.entry(segment).or_default().extend_from_slice(&bytes[..fitting]);
        platter.cut_power();
        if fitting < bytes.len() { Err("no space left".into()) } else { Ok(()) }
    }

    fn remove(&mut self, segment: u32) -> DiskResult<()> {
        let mut platter = self.0.borrow_mut();
        let mut bytes = platter.files.remove(&segment).expect("only a segment that is there is removed");
        bytes.truncate(platter.synced.remove(&segment).expect("a segment is synced before it is removed"));
        platter.removed.push_back((segment, bytes));
        platter.cut_power();
        Ok(())
    }

    fn truncate(&mut self, segment: u32, length: u32) -> DiskResult<()> {
        let mut platter = self.0.borrow_mut();
        platter.synced.split_off(&(segment + 1));
        platter.cut_power();
        platter.files.split_off(&(segment + 1));
        platter.synced.entry(segment).and_modify(|synced| *synced = (*synced).min(length as usize));
        platter.cut_power();
        platter.files.get_mut(&segment).expect("only a segment that is there is cut").truncate(length as usize);
        platter.begin_sync();
        platter.finish_sync();
        Ok(())
    }
}
