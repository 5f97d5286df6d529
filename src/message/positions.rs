//! The hash table of a `Map`. It knows nothing of keys or values, so one copy of its code serves every map.

use std::sync::OnceLock;

use foldhash::SharedSeed;
use foldhash::fast::FoldHasher;
use hashbrown::hash_table::{HashTable, OccupiedEntry};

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
        self.add_to_table(position);
        position
    }

    /// Removes an entry, and moves the last one to its position.
    #[inline(never)]
    pub fn swap_remove(&mut self, position: usize) {
        let last = self.hashes.len() - 1;
        self.slot_of(position).remove();
        if position < last {
            *self.slot_of(last).into_mut() = position as u32;
        }
        self.hashes.swap_remove(position);
    }

    /// Removes an entry, and moves each later one up.
    pub fn shift_remove(&mut self, position: usize) {
        self.slot_of(position).remove();
        for later in position + 1..self.hashes.len() {
            *self.slot_of(later).into_mut() -= 1;
        }
        self.hashes.remove(position);
    }

    /// Asks about each position once, in order.
    #[inline(never)]
    pub fn retain(&mut self, keep: &mut dyn FnMut(usize) -> bool) {
        let mut positions = 0..;
        self.hashes.retain(|_| positions.next().is_some_and(&mut *keep));
        if self.hashes.len() < self.table.len() {
            self.table.clear();
            (0..self.hashes.len()).for_each(|position| self.add_to_table(position));
        }
    }

    #[inline(never)]
    pub fn clear(&mut self) {
        self.table.clear();
        self.hashes.clear();
    }

    fn add_to_table(&mut self, position: usize) {
        let hash_of = |&position: &u32| spread(self.hashes[position as usize]);
        self.table.insert_unique(hash_of(&(position as u32)), position as u32, hash_of);
    }

    fn slot_of(&mut self, position: usize) -> OccupiedEntry<'_, u32> {
        let slot = self.table.find_entry(spread(self.hashes[position]), |&each| each as usize == position);
        slot.unwrap_or_else(|_| unreachable!("every entry is in the table"))
    }
}
