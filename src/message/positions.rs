//! The hash table of a `Map`. It knows nothing of keys or values, so one copy of its code serves every map.

use std::mem;
use std::sync::OnceLock;

use foldhash::SharedSeed;
use foldhash::fast::FoldHasher;
use hashbrown::HashTable;

static SEED: OnceLock<SharedSeed> = OnceLock::new();

/// Keeps clients from choosing names that collide. WebAssembly has no entropy of its own, so the host supplies it,
/// before it makes a broker.
pub fn seed_hashers(entropy: u64) {
    SEED.get_or_init(|| SharedSeed::from_u64(entropy));
}

/// Finds the entries of a list by their hashes.
#[derive(Clone)]
pub struct Positions {
    table: HashTable<u32>,
    /// In the order of the list.
    hashes: Vec<u32>,
    seed: &'static SharedSeed,
}

/// The table takes its bucket from the low bits and its tag from the high ones, of 32 or of 64.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Default for Positions {
    #[inline(never)]
    fn default() -> Self {
        Self { table: HashTable::new(), hashes: Vec::new(), seed: SEED.get().unwrap_or(SharedSeed::global_fixed()) }
    }
}

impl Positions {
    #[inline]
    pub fn hasher(&self) -> FoldHasher<'static> {
        FoldHasher::with_seed(0, self.seed)
    }

    #[inline]
    pub fn find(&self, hash: u32, is_match: impl Fn(usize) -> bool) -> Option<usize> {
        self.table.find(spread(hash), |&position| is_match(position as usize)).map(|&position| position as usize)
    }

    /// Adds an entry at the end, and returns its position.
    #[inline(never)]
    pub fn push(&mut self, hash: u32) -> usize {
        let position = self.hashes.len();
        self.hashes.push(hash);
        self.table.insert_unique(spread(hash), position as u32, |&other| spread(self.hashes[other as usize]));
        position
    }

    /// Removes an entry, and moves the last one to its position.
    #[inline(never)]
    pub fn swap_remove(&mut self, position: usize) {
        let hash = self.hashes.swap_remove(position);
        match self.table.find_entry(spread(hash), |&each| each as usize == position) {
            Ok(entry) => entry.remove(),
            Err(_) => unreachable!("every entry is in the table"),
        };
        if let Some(&moved) = self.hashes.get(position) {
            let last = self.table.find_mut(spread(moved), |&each| each as usize == self.hashes.len());
            *last.expect("every entry is in the table") = position as u32;
        }
    }

    /// `kept` has a flag for each entry.
    #[inline(never)]
    pub fn retain(&mut self, kept: &[bool]) {
        if kept.contains(&false) {
            self.table.clear();
            for (hash, _) in mem::take(&mut self.hashes).into_iter().zip(kept).filter(|(_, kept)| **kept) {
                self.push(hash);
            }
        }
    }

    #[inline(never)]
    pub fn clear(&mut self) {
        self.table.clear();
        self.hashes.clear();
    }
}
