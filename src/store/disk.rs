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
#[derive(Debug, Clone, Default)]
pub struct MemoryDisk(pub Rc<RefCell<Vec<u8>>>);

/// Making a snapshot, or restoring one, takes about three times its size, beside the messages themselves.
const MAX_SNAPSHOT: usize = 512 << 20;

impl Disk for MemoryDisk {
    fn list(&mut self) -> DiskResult<Vec<(u32, u32)>> {
        Ok(vec![(1, self.0.borrow().len() as u32)])
    }

    fn read(&mut self, _: u32, offset: u32, into: &mut [u8]) -> DiskResult<()> {
        into.copy_from_slice(&self.0.borrow()[offset as usize..][..into.len()]);
        Ok(())
    }

    fn append(&mut self, _: u32, bytes: &[u8]) -> DiskResult<()> {
        let mut held = self.0.borrow_mut();
        let length = held.len() + bytes.len();
        if length > MAX_SNAPSHOT {
            return Err("a snapshot may take at most 512 MiB".into());
        }
        // By powers of two, which end at the limit.
        let room = length.next_power_of_two() - held.len();
        held.reserve_exact(room);
        held.extend_from_slice(bytes);
        Ok(())
    }

    fn remove(&mut self, _: u32) -> DiskResult<()> {
        self.truncate(1, 0)
    }

    fn truncate(&mut self, _: u32, length: u32) -> DiskResult<()> {
        self.0.borrow_mut().truncate(length as usize);
        Ok(())
    }
}
