//! Hashing, sorting and iterating, in forms that repeat from run to run and keep the wasm small.

use std::collections::{BinaryHeap, VecDeque};
use std::iter::{self, FromFn};

/// Any iterator. A `Box<dyn Iterator>` would have the code of `next` three times, for `nth` and `advance_by` too.
pub type Boxed<'a, T> = FromFn<Box<dyn FnMut() -> Option<T> + 'a>>;

pub fn boxed<'a, T>(mut items: impl Iterator<Item = T> + 'a) -> Boxed<'a, T> {
    iter::from_fn(Box::new(move || items.next()))
}

/// The same in every run and every version: the store checksums with it, and consistent hashing places keys by it.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    twox_hash::XxHash64::oneshot(0, bytes)
}

/// A heap sort. The standard library's sorts cost kilobytes of wasm for each type.
pub fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<BinaryHeap<_>>().into_sorted_vec()
}

/// Gives back the room of a buffer that has mostly drained, so that what it keeps is in proportion to what it holds.
#[inline]
pub fn shrink_if_sparse<T>(buffer: &mut VecDeque<T>) {
    if buffer.capacity() > 4 * buffer.len() + 16 {
        shrink(buffer);
    }
}

#[cold]
#[inline(never)]
fn shrink<T>(buffer: &mut VecDeque<T>) {
    buffer.shrink_to(buffer.len() + 4);
}
