//! A message whose frames are still arriving.

use std::cell::Cell;
use std::mem;
use std::rc::Rc;

use crate::message::Put;

/// A larger buffer is not worth keeping.
const MAX_SPARE: usize = 16 << 10;

/// What the drafts of one connection share.
#[derive(Default)]
pub struct Arriving {
    /// The room in their buffers and in the spare one.
    size: Cell<usize>,
    /// The last draft's buffer. Most messages arrive whole, one after another, so one serves them all.
    spare: Cell<Vec<u8>>,
}

impl Arriving {
    pub fn size(&self) -> usize {
        self.size.get()
    }
}

pub struct Draft {
    bytes: Vec<u8>,
    arriving: Rc<Arriving>,
}

impl Draft {
    pub fn new(arriving: Rc<Arriving>) -> Self {
        Self { bytes: Vec::new(), arriving }
    }

    #[inline]
    pub fn begin(&mut self, exchange: &[u8], routing_key: &[u8]) {
        self.bytes = self.arriving.spare.take();
        self.grow(|bytes| {
            bytes.put_few(exchange);
            bytes.put_few(routing_key);
        });
    }

    /// Counts the room that `change` adds to the buffer.
    #[inline]
    fn grow(&mut self, change: impl FnOnce(&mut Vec<u8>)) {
        let before = self.bytes.capacity();
        change(&mut self.bytes);
        self.arriving.size.update(|size| size + (self.bytes.capacity() - before));
    }

    #[inline]
    pub fn put(&mut self, more: &[u8]) {
        self.grow(|bytes| bytes.put(more));
    }

    /// Makes room for `more` of a body, after which `remaining` bytes are still to come. The buffer doubles, but not
    /// past the body's end, or a large message would take twice its size from the limit on buffers.
    #[inline]
    pub fn reserve(&mut self, more: usize, remaining: usize) {
        let length = self.bytes.len();
        if length > MAX_SPARE && self.bytes.capacity() - length < more {
            self.grow(|bytes| bytes.reserve_exact(length.clamp(more, more + remaining)));
        }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline]
    pub fn discard(&mut self) {
        let mut buffer = mem::take(&mut self.bytes);
        if (1..=MAX_SPARE).contains(&buffer.capacity()) {
            buffer.clear();
            buffer = self.arriving.spare.replace(buffer);
        }
        self.arriving.size.update(|size| size - buffer.capacity());
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.discard();
    }
}
