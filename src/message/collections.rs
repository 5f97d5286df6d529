//! Hashing and sorting, in forms that repeat from run to run and keep the wasm small.

use std::collections::{BinaryHeap, VecDeque};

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
