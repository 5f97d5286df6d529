//! A message whose frames are still arriving.

use std::cell::Cell;
use std::mem;
use std::rc::Rc;

use crate::message::{Put, Result, refusal};

/// The most that all connections' drafts may take together. They are outside the memory limit, since blocking a
/// publisher half-way would never let them go.
const MAX_ARRIVING: usize = 512 << 20;
/// A larger buffer is not worth keeping.
const MAX_SPARE: usize = 16 << 10;

/// What the drafts of all connections share.
#[derive(Default)]
pub struct Arriving {
    bytes: Cell<usize>,
    /// The last draft's buffer. Most messages arrive whole, one after another, so one serves them all.
    spare: Cell<Vec<u8>>,
}

pub struct Draft {
    bytes: Vec<u8>,
    arriving: Rc<Arriving>,
    /// Its part of what is arriving.
    counted: usize,
}

impl Draft {
    pub fn new(arriving: Rc<Arriving>) -> Self {
        Self { bytes: Vec::new(), arriving, counted: 0 }
    }

    #[inline]
    pub fn begin(&mut self) {
        self.bytes = self.arriving.spare.take();
    }

    #[inline]
    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.put(bytes);
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// For a draft that must wait for another frame.
    #[inline]
    pub fn count(&mut self) -> Result<()> {
        let before = mem::replace(&mut self.counted, self.bytes.capacity());
        self.arriving.bytes.update(|bytes| bytes - before + self.counted);
        if self.arriving.bytes.get() > MAX_ARRIVING {
            return Err(refusal!(ResourceError, "half-received messages take more than {MAX_ARRIVING} bytes"));
        }
        Ok(())
    }

    #[inline]
    pub fn discard(&mut self) {
        self.arriving.bytes.update(|bytes| bytes - mem::take(&mut self.counted));
        let mut buffer = mem::take(&mut self.bytes);
        if buffer.capacity() <= MAX_SPARE {
            buffer.clear();
            self.arriving.spare.set(buffer);
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.discard();
    }
}
