//! Sorting with a heap, so that the work is spread over adding the rows and reading them.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::mem;

use super::columns::{Number, Value};
use super::listed::Listed;
use super::query::Order;
use crate::message::{Map, Name};

/// About how many bytes each entry of `Ranking::rates` takes.
const RATE_BYTES: usize = 32;

/// Rows are compared by these fields, in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    column: Value,
    vhost: Option<Name>,
    name: Option<Name>,
    place: u32,
}

#[derive(PartialEq, Eq)]
struct Ranked {
    key: Key,
    /// Whether the heap has the least key on top.
    is_flipped: bool,
}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.is_flipped { other.key.cmp(&self.key) } else { self.key.cmp(&other.key) }
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// For a whole list, the heap has the first row on top. For a page, it keeps only the rows up to the page's end, with
/// the last of them on top, where a better one replaces it.
pub struct Ranking {
    order: Order,
    heap: BinaryHeap<Ranked>,
    most: usize,
    /// The places of the page's rows, last first, once they have been taken from the heap.
    page: Vec<u32>,
    /// What was left in the heap when the listing was closed.
    leftover: Vec<Ranked>,
    /// The bytes of the texts that it is sorted by.
    text_bytes: usize,
    /// The bits of each row's rate, by its id, for a sort by a rate. Only the host has those.
    pub rates: Map<u64, u64>,
}

impl Ranking {
    pub fn new(order: &Order, rows: usize) -> Self {
        let most = order.page.map_or(rows, |page| page.skip.saturating_add(page.size).min(rows));
        // All at once, since growing a large heap would copy it.
        Self {
            order: order.clone(),
            heap: BinaryHeap::with_capacity(most),
            most,
            page: Vec::new(),
            leftover: Vec::new(),
            text_bytes: 0,
            rates: Map::default(),
        }
    }

    pub fn footprint(&self) -> usize {
        self.most * size_of::<Ranked>() + self.text_bytes + self.rates.len() * RATE_BYTES
    }

    pub fn add(&mut self, place: u32, id: u64, listed: &Listed<'_>) {
        let column = match self.order.figure {
            Some(figure) => listed.figure(figure).into(),
            None if !self.rates.is_empty() => {
                Value::Number(Number(self.rates.get(&id).map_or(0.0, |&bits| f64::from_bits(bits))))
            }
            None => listed.column(&self.order.column),
        };
        let key = Key { column, vhost: listed.vhost().cloned(), name: listed.name(), place };
        let ranked = Ranked { key, is_flipped: self.order.is_reversed == self.order.page.is_some() };
        if self.heap.len() < self.most {
            self.text_bytes += ranked.key.column.as_text().map_or(0, |text| text.len());
            self.heap.push(ranked);
        } else if let Some(mut last) = self.heap.peek_mut().filter(|last| ranked < **last) {
            *last = ranked;
        }
    }

    /// Frees up to `count` rows, and returns whether none is left.
    pub fn free(&mut self, count: usize) -> bool {
        if !self.heap.is_empty() {
            self.leftover = mem::take(&mut self.heap).into_vec();
        }
        self.leftover.truncate(self.leftover.len().saturating_sub(count));
        self.leftover.is_empty()
    }

    /// The place of the next row.
    pub fn next(&mut self) -> Option<u32> {
        let Some(page) = self.order.page else { return self.heap.pop().map(|first| first.key.place) };
        while self.heap.len() > page.skip {
            self.page.extend(self.heap.pop().map(|last| last.key.place));
        }
        self.page.pop()
    }
}
