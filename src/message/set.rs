//! A `Map` with no values.

use std::hash::Hash;
use std::ops::RangeFull;
use std::{iter, slice, vec};

use hashbrown::Equivalent;

use super::Map;

type Items<'a, T> = iter::Map<slice::Iter<'a, (T, ())>, fn(&(T, ())) -> &T>;

#[derive(Debug, Clone)]
pub struct Set<T>(Map<T, ()>);

impl<T> Set<T> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get_index(&self, position: usize) -> Option<&T> {
        self.0.entries().get(position).map(|(item, ())| item)
    }

    pub fn first(&self) -> Option<&T> {
        self.get_index(0)
    }

    pub fn last(&self) -> Option<&T> {
        self.iter().next_back()
    }

    #[inline]
    pub fn iter(&self) -> Items<'_, T> {
        self.0.entries().iter().map(|(item, ())| item)
    }

    pub fn pop(&mut self) -> Option<T> {
        self.0.swap_remove_index(self.len().checked_sub(1)?).map(|(item, ())| item)
    }

    /// Keeps the order, at a cost for each later item.
    pub fn shift_remove_index(&mut self, position: usize) -> T {
        self.0.shift_remove_index(position).0
    }

    /// Keeps the order of what is left.
    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.0.retain(|item, ()| keep(item));
    }

    /// Empties it, and keeps its room.
    pub fn drain(&mut self, all: RangeFull) -> impl Iterator<Item = T> {
        self.0.drain(all).map(|(item, ())| item)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl<T: Hash + Eq> Set<T> {
    pub fn contains<Q: Hash + Equivalent<T> + ?Sized>(&self, item: &Q) -> bool {
        self.0.contains_key(item)
    }

    pub fn get_index_of<Q: Hash + Equivalent<T> + ?Sized>(&self, item: &Q) -> Option<usize> {
        self.0.get_index_of(item)
    }

    pub fn get<Q: Hash + Equivalent<T> + ?Sized>(&self, item: &Q) -> Option<&T> {
        self.get_index(self.0.get_index_of(item)?)
    }

    /// Returns whether it is new.
    pub fn insert(&mut self, item: T) -> bool {
        self.0.insert(item, ()).is_none()
    }

    /// The last item takes its place. Returns whether it was there.
    pub fn swap_remove<Q: Hash + Equivalent<T> + ?Sized>(&mut self, item: &Q) -> bool {
        self.0.swap_remove(item).is_some()
    }
}

impl<T> Default for Set<T> {
    fn default() -> Self {
        Self(Map::default())
    }
}

impl<T: Hash + Eq> Extend<T> for Set<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        self.0.extend(items.into_iter().map(|item| (item, ())));
    }
}

impl<T: Hash + Eq> FromIterator<T> for Set<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().map(|item| (item, ())).collect())
    }
}

impl<T> IntoIterator for Set<T> {
    type Item = T;
    type IntoIter = iter::Map<vec::IntoIter<(T, ())>, fn((T, ())) -> T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter().map(|(item, ())| item)
    }
}

impl<'a, T> IntoIterator for &'a Set<T> {
    type Item = &'a T;
    type IntoIter = Items<'a, T>;

    fn into_iter(self) -> Items<'a, T> {
        self.iter()
    }
}
