//! A map whose order depends only on what was done to it, so runs repeat whatever the hash seed.
//!
//! It works as `indexmap`'s does, under the same names. That one compiles its whole hash table again for each type of
//! key and value, which came to a tenth of the wasm.

use std::hash::{Hash, Hasher};
use std::ops::{Index, IndexMut, RangeFull};
use std::{fmt, mem, slice, vec};

use hashbrown::Equivalent;

use super::positions::Positions;

#[derive(Clone)]
pub struct Map<K, V> {
    entries: Vec<(K, V)>,
    positions: Positions,
}

impl<K, V> Map<K, V> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn capacity(&self) -> usize {
        self.entries.capacity()
    }

    /// One that clients cannot predict, for making keys that are digests.
    #[inline]
    pub fn hasher(&self) -> impl Hasher + use<K, V> {
        self.positions.hasher()
    }

    pub fn entries(&self) -> &[(K, V)] {
        &self.entries
    }

    pub fn first(&self) -> Option<&(K, V)> {
        self.entries.first()
    }

    pub fn value_at(&mut self, position: usize) -> &mut V {
        &mut self.entries[position].1
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&K, &V)> + Clone {
        self.entries.iter().map(|(key, value)| (key, value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&K, &mut V)> {
        self.entries.iter_mut().map(|(key, value)| (&*key, value))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &K> + ExactSizeIterator + Clone {
        self.entries.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> + ExactSizeIterator + Clone {
        self.entries.iter().map(|(_, value)| value)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.entries.iter_mut().map(|(_, value)| value)
    }

    pub fn into_values(self) -> impl Iterator<Item = V> {
        self.entries.into_iter().map(|(_, value)| value)
    }

    /// The last entry takes its place.
    pub fn swap_remove_index(&mut self, position: usize) -> Option<(K, V)> {
        (position < self.len()).then(|| {
            self.positions.swap_remove(position);
            self.entries.swap_remove(position)
        })
    }

    /// Keeps the order, at a cost for each later entry.
    pub fn shift_remove_index(&mut self, position: usize) -> (K, V) {
        self.positions.shift_remove(position);
        self.entries.remove(position)
    }

    /// Empties it, and keeps its room.
    pub fn drain(&mut self, all: RangeFull) -> vec::Drain<'_, (K, V)> {
        self.positions.clear();
        self.entries.drain(all)
    }

    /// Keeps the order of what is left.
    pub fn retain(&mut self, mut keep: impl FnMut(&K, &mut V) -> bool) {
        let mut kept = 0;
        self.positions.retain(&mut |position| {
            let (key, value) = &mut self.entries[position];
            let is_kept = keep(key, value);
            if is_kept {
                self.entries.swap(kept, position);
                kept += 1;
            }
            is_kept
        });
        self.entries.truncate(kept);
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.positions.clear();
    }
}

impl<K: Hash + Eq, V> Map<K, V> {
    /// The position of `key`, or else the hash to add it with.
    fn find<Q: Hash + Equivalent<K> + ?Sized>(&self, key: &Q) -> Result<usize, u32> {
        let mut hasher = self.hasher();
        key.hash(&mut hasher);
        let hash = hasher.finish() as u32;
        self.positions.find(hash, |position| key.equivalent(&self.entries[position].0)).ok_or(hash)
    }

    fn push(&mut self, hash: u32, key: K, value: V) -> usize {
        self.entries.push((key, value));
        self.positions.push(hash)
    }

    pub fn get_index_of<Q: Hash + Equivalent<K> + ?Sized>(&self, key: &Q) -> Option<usize> {
        match &*self.entries {
            // Many maps have one entry at most, and that takes no hashing to find.
            [] => None,
            [(only, _)] => key.equivalent(only).then_some(0),
            _ => self.find(key).ok(),
        }
    }

    pub fn contains_key<Q: Hash + Equivalent<K> + ?Sized>(&self, key: &Q) -> bool {
        self.get_index_of(key).is_some()
    }

    pub fn get<Q: Hash + Equivalent<K> + ?Sized>(&self, key: &Q) -> Option<&V> {
        self.get_index_of(key).map(|position| &self.entries[position].1)
    }

    pub fn get_mut<Q: Hash + Equivalent<K> + ?Sized>(&mut self, key: &Q) -> Option<&mut V> {
        self.get_index_of(key).map(|position| &mut self.entries[position].1)
    }

    /// A key that is there already keeps its place, and its old value is returned.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        match self.find(&key) {
            Ok(position) => return Some(mem::replace(&mut self.entries[position].1, value)),
            Err(hash) => self.push(hash, key, value),
        };
        None
    }

    pub fn get_or_insert_with(&mut self, key: K, value: impl FnOnce() -> V) -> &mut V {
        let position = self.find(&key).unwrap_or_else(|hash| self.push(hash, key, value()));
        &mut self.entries[position].1
    }

    pub fn get_or_default(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        self.get_or_insert_with(key, V::default)
    }

    /// The last entry takes its place.
    pub fn swap_remove<Q: Hash + Equivalent<K> + ?Sized>(&mut self, key: &Q) -> Option<V> {
        self.swap_remove_index(self.get_index_of(key)?).map(|(_, value)| value)
    }
}

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self { entries: Vec::new(), positions: Positions::default() }
    }
}

impl<K: fmt::Debug, V: fmt::Debug> fmt::Debug for Map<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.fmt(f)
    }
}

impl<K: Hash + Eq, V, Q: Hash + Equivalent<K> + ?Sized> Index<&Q> for Map<K, V> {
    type Output = V;

    fn index(&self, key: &Q) -> &V {
        self.get(key).expect("the key is in the map")
    }
}

impl<K: Hash + Eq, V, Q: Hash + Equivalent<K> + ?Sized> IndexMut<&Q> for Map<K, V> {
    fn index_mut(&mut self, key: &Q) -> &mut V {
        self.get_mut(key).expect("the key is in the map")
    }
}

impl<K: Hash + Eq, V> Extend<(K, V)> for Map<K, V> {
    fn extend<I: IntoIterator<Item = (K, V)>>(&mut self, entries: I) {
        for (key, value) in entries {
            self.insert(key, value);
        }
    }
}

impl<K: Hash + Eq, V> FromIterator<(K, V)> for Map<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::default();
        map.extend(entries);
        map
    }
}

impl<K, V> IntoIterator for Map<K, V> {
    type Item = (K, V);
    type IntoIter = vec::IntoIter<(K, V)>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

impl<'a, K, V> IntoIterator for &'a Map<K, V> {
    type Item = &'a (K, V);
    type IntoIter = slice::Iter<'a, (K, V)>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.iter()
    }
}
