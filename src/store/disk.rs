//! What a store needs from its host: numbered files of bytes. Syncing them is the host's own step; see `Store`.

use std::cell::RefCell;
use std::rc::Rc;

/// The host's own words for what failed.
pub type DiskResult<T> = Result<T, String>;

pub trait Disk {
    /// Each segment's number and length, in any order.
    fn list(&mut self) -> DiskResult<Vec<(u32, u32)>>;

    fn read(&mut self, segment: u32, offset: u32, into: &mut [u8]) -> DiskResult<()>;

    /// Creates the segment if need be.
    fn append(&mut self, segment: u32, bytes: &[u8]) -> DiskResult<()>;

    /// It may take its time, but no removal may outlast a power cut that an earlier one does not.
    fn remove(&mut self, segment: u32) -> DiskResult<()>;

    /// Drops all that follows a place, later segments too. Unlike the others, it syncs: itself, and every append.
    fn truncate(&mut self, segment: u32, length: u32) -> DiskResult<()>;
}

/// Holds a snapshot, which is a single segment. Its clones share their bytes.
#[derive(Debug, Clone)]
pub struct MemoryDisk {
    pub bytes: Rc<RefCell<Vec<u8>>>,
    capacity: usize,
}

impl MemoryDisk {
    pub fn new(bytes: Vec<u8>, capacity: usize) -> Self {
        Self { bytes: Rc::new(RefCell::new(bytes)), capacity }
    }
}

impl Disk for MemoryDisk {
    fn list(&mut self) -> DiskResult<Vec<(u32, u32)>> {
        Ok(vec![(1, self.bytes.borrow().len() as u32)])
    }

    fn read(&mut self, _: u32, offset: u32, into: &mut [u8]) -> DiskResult<()> {
        into.copy_from_slice(&self.bytes.borrow()[offset as usize..][..into.len()]);
        Ok(())
    }

    fn append(&mut self, _: u32, bytes: &[u8]) -> DiskResult<()> {
        let mut held = self.bytes.borrow_mut();
        let length = held.len() + bytes.len();
        if length > self.capacity {
            return Err(format!("a snapshot may take at most {} MiB", self.capacity >> 20));
        }
        let room = length.next_power_of_two().min(self.capacity) - held.len();
        held.reserve_exact(room);
        held.extend_from_slice(bytes);
        Ok(())
    }

    fn remove(&mut self, _: u32) -> DiskResult<()> {
        self.truncate(1, 0)
    }

    fn truncate(&mut self, _: u32, length: u32) -> DiskResult<()> {
        self.bytes.borrow_mut().truncate(length as usize);
        Ok(())
    }
}
