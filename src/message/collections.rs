//! Maps, sets and sorting, in forms that repeat from run to run and keep the wasm small.

use std::collections::{BinaryHeap, VecDeque};
use std::hash::BuildHasher;
use std::sync::OnceLock;

use foldhash::SharedSeed;
use foldhash::fast::FoldHasher;

/// Iterates in an order that depends only on what was done to it, so runs repeat whatever the hash seed.
pub type Map<K, V> = indexmap::IndexMap<K, V, Seeded>;
pub type Set<T> = indexmap::IndexSet<T, Seeded>;

static SEED: OnceLock<SharedSeed> = OnceLock::new();

/// Keeps clients from choosing names that collide. WebAssembly has no entropy of its own, so the host supplies it,
/// before it makes a broker.
pub fn seed_hashers(entropy: u64) {
    SEED.get_or_init(|| SharedSeed::from_u64(entropy));
}

#[derive(Debug, Clone, Copy)]
pub struct Seeded(&'static SharedSeed);

impl Default for Seeded {
    fn default() -> Self {
        Self(SEED.get().unwrap_or(SharedSeed::global_fixed()))
    }
}

impl BuildHasher for Seeded {
    type Hasher = FoldHasher<'static>;

    #[inline]
    fn build_hasher(&self) -> Self::Hasher {
        FoldHasher::with_seed(0, self.0)
    }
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
        buffer.shrink_to(buffer.len() + 4);
    }
}
