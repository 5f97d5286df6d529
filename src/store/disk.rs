//! What a store needs from its host: numbered files of bytes. Syncing them is the host's own step; see `Store`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The host's own words for what failed.
pub type DiskResult<T> = Result<T, String>;

pub trait Disk {
    /// Each segment's number and length, in any order.
    fn list(&mut self) -> DiskResult<Vec<(u32, u32)>>;

    fn read(&mut self, segment: u32, offset: u32, into: &mut [u8]) -> DiskResult<()>;

    /// Creates the segment if need be.
    fn append(&mut self, segment: u32, bytes: &[u8]) -> DiskResult<()>;

    fn remove(&mut self, segment: u32) -> DiskResult<()>;

    /// Unlike the others, it returns only once the segment, and every removal so far, would survive a power cut.
    fn truncate(&mut self, segment: u32, length: u32) -> DiskResult<()>;
}

/// Holds a snapshot. Its clones share their segments.
#[derive(Debug, Clone, Default)]
pub struct MemoryDisk(pub Rc<RefCell<BTreeMap<u32, Vec<u8>>>>);

impl Disk for MemoryDisk {
    fn list(&mut self) -> DiskResult<Vec<(u32, u32)>> {
        Ok(self.0.borrow().iter().map(|(&number, bytes)| (number, bytes.len() as u32)).collect())
    }

    fn read(&mut self, segment: u32, offset: u32, into: &mut [u8]) -> DiskResult<()> {
        let segments = self.0.borrow();
        let bytes = segments.get(&segment).and_then(|bytes| bytes.get(offset as usize..)?.get(..into.len()));
        into.copy_from_slice(bytes.ok_or("a read went past the end")?);
        Ok(())
    }

    fn append(&mut self, segment: u32, bytes: &[u8]) -> DiskResult<()> {
        self.0.borrow_mut().entry(segment).or_default().extend_from_slice(bytes);
        Ok(())
    }

    fn remove(&mut self, segment: u32) -> DiskResult<()> {
        self.0.borrow_mut().remove(&segment);
        Ok(())
    }

    fn truncate(&mut self, segment: u32, length: u32) -> DiskResult<()> {
        self.0.borrow_mut().entry(segment).or_default().truncate(length as usize);
        Ok(())
    }
}
