//! The ready messages of a classic or quorum queue, in the order that they leave.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, VecDeque};
use std::iter;
use std::ops::Range;

use super::{Entry, Kind};

/// A ready message, which a broker with storage may hold on disk alone.
#[derive(Debug, Clone, Copy)]
pub enum Ready<'a> {
    InMemory(&'a Entry),
    OnDisk { offset: u64 },
}

impl Ready<'_> {
    fn offset(self) -> u64 {
        match self {
            Self::InMemory(entry) => entry.offset,
            Self::OnDisk { offset } => offset,
        }
    }
}

#[derive(Debug)]
enum Slot {
    InMemory(Entry),
    /// A run of consecutive offsets, so that a backlog on disk costs next to no memory here.
    OnDisk(Range<u64>),
}

/// Makes a heap give up its oldest entry first.
#[derive(Debug)]
struct Oldest(Entry);

impl Ord for Oldest {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.offset.cmp(&self.0.offset)
    }
}

impl PartialOrd for Oldest {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Oldest {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Oldest {}

/// One priority level. What came back once left from the front, so it is older than all that is fresh.
#[derive(Debug, Default)]
struct Lane {
    returned: BinaryHeap<Oldest>,
    fresh: VecDeque<Slot>,
}

impl Lane {
    #[inline(always)]
    fn head(&self) -> Option<Ready<'_>> {
        match self.returned.peek() {
            Some(Oldest(entry)) => Some(Ready::InMemory(entry)),
            None => self.fresh.front().map(|slot| match slot {
                Slot::InMemory(entry) => Ready::InMemory(entry),
                Slot::OnDisk(run) => Ready::OnDisk { offset: run.start },
            }),
        }
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<Entry> {
        if let Some(Oldest(entry)) = self.returned.pop() {
            return Some(entry);
        }
        match self.fresh.pop_front_if(|slot| matches!(slot, Slot::InMemory(_)))? {
            Slot::InMemory(entry) => Some(entry),
            Slot::OnDisk(_) => None,
        }
    }

    /// In the order that they would leave.
    fn iter(&self) -> impl Iterator<Item = Ready<'_>> {
        let mut returned: BinaryHeap<_> = self.returned.iter().collect();
        let fresh = self.fresh.iter().flat_map(|slot| {
            let (entry, run) = match slot {
                Slot::InMemory(entry) => (Some(Ready::InMemory(entry)), 0..0),
                Slot::OnDisk(run) => (None, run.clone()),
            };
            entry.into_iter().chain(run.map(|offset| Ready::OnDisk { offset }))
        });
        iter::from_fn(move || returned.pop()).map(|Oldest(entry)| Ready::InMemory(entry)).chain(fresh)
    }
}

#[derive(Debug)]
pub struct Backlog {
    kind: Kind,
    /// Lowest priority first; made when first needed.
    lanes: Vec<Lane>,
    /// No lane above this one holds anything.
    top: usize,
    /// A quorum queue serves what was requeued first, in the order that it came back.
    requeued: VecDeque<Entry>,
    /// Counts what has left the lanes, for a quorum queue's ratio of priorities.
    turn: u64,
    len: usize,
    bytes: u64,
}

/// Of two lanes with the given heads, a quorum queue takes twice from the high one, then once from the older.
fn quorum_lane(turn: u64, normal: Option<Ready<'_>>, high: Option<Ready<'_>>) -> usize {
    match (normal, high) {
        (Some(normal), Some(high)) => (turn % 3 != 2 || high.offset() < normal.offset()).into(),
        (_, high) => high.is_some().into(),
    }
}

impl Backlog {
    pub fn new(kind: Kind) -> Self {
        Self { kind, lanes: Vec::new(), top: 0, requeued: VecDeque::new(), turn: 0, len: 0, bytes: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Of bodies alone, which is what RabbitMQ's byte limits count.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Counts a message in, and gives the lane to put it in.
    #[inline(always)]
    fn admit(&mut self, lane: u8, body_size: usize) -> &mut Lane {
        let lane = usize::from(lane);
        if lane >= self.lanes.len() {
            self.lanes.reserve_exact(lane + 1 - self.lanes.len());
            self.lanes.resize_with(lane + 1, Lane::default);
        }
        self.top = self.top.max(lane);
        self.len += 1;
        self.bytes += body_size as u64;
        &mut self.lanes[lane]
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        self.admit(entry.lane, entry.message.body_size()).fresh.push_back(Slot::InMemory(entry));
    }

    pub fn push_on_disk(&mut self, lane: u8, offset: u64, body_size: usize) {
        let fresh = &mut self.admit(lane, body_size).fresh;
        match fresh.back_mut() {
            Some(Slot::OnDisk(run)) if run.end == offset => run.end += 1,
            _ => fresh.push_back(Slot::OnDisk(offset..offset + 1)),
        }
    }

    /// Notes a message that went straight to a consumer, as if it had passed through.
    #[inline]
    pub fn bypass(&mut self) {
        self.turn += 1;
    }

    /// Returns an entry to its old place.
    fn restore(&mut self, entry: Entry) {
        self.admit(entry.lane, entry.message.body_size()).returned.push(Oldest(entry));
    }

    /// Undoes `pop`, for an entry that no consumer has seen since. The last taken goes back first.
    pub fn unpop(&mut self, entry: Entry) {
        if self.kind == Kind::Quorum && entry.returns > 0 {
            self.admit(entry.lane, entry.message.body_size());
            self.requeued.push_front(entry);
        } else {
            self.turn = self.turn.saturating_sub(1);
            self.restore(entry);
        }
    }

    /// Takes back an entry that a consumer gave up.
    pub fn requeue(&mut self, entry: Entry) {
        if self.kind == Kind::Quorum {
            self.admit(entry.lane, entry.message.body_size());
            self.requeued.push_back(entry);
        } else {
            self.restore(entry);
        }
    }

    #[inline(always)]
    fn next_lane(&mut self) -> Option<&mut Lane> {
        while self.top > 0 && self.lanes[self.top].head().is_none() {
            self.top -= 1;
        }
        let lane = match &self.lanes[..] {
            [normal, high] if self.kind == Kind::Quorum => quorum_lane(self.turn, normal.head(), high.head()),
            _ => self.top,
        };
        self.lanes.get_mut(lane)
    }

    #[inline(always)]
    pub fn head(&mut self) -> Option<Ready<'_>> {
        if self.requeued.is_empty() { self.next_lane()?.head() } else { self.requeued.front().map(Ready::InMemory) }
    }

    /// Puts the head, read from disk, into memory.
    pub fn page_in(&mut self, entry: Entry) {
        let fresh = &mut self.lanes[usize::from(entry.lane)].fresh;
        if let Some(Slot::OnDisk(run)) = fresh.front_mut() {
            run.start += 1;
            if run.is_empty() {
                fresh.pop_front();
            }
        }
        fresh.push_front(Slot::InMemory(entry));
    }

    /// Takes the head, if it is in memory.
    #[inline(never)]
    pub fn pop(&mut self) -> Option<Entry> {
        let entry = match self.requeued.pop_front() {
            Some(entry) => entry,
            None => self.next_lane()?.pop().inspect(|_| self.turn += 1)?,
        };
        self.len -= 1;
        self.bytes -= entry.message.body_size() as u64;
        if self.len == 0 {
            self.give_back_room();
        }
        Some(entry)
    }

    /// Takes out the entries in memory that `chosen` picks.
    pub fn extract(&mut self, chosen: impl Fn(&Entry) -> bool) -> Vec<Entry> {
        let mut taken = Vec::new();
        let mut keep = |entry: &Entry| {
            taken.extend(chosen(entry).then(|| entry.clone()));
            !chosen(entry)
        };
        self.requeued.retain(&mut keep);
        for lane in &mut self.lanes {
            lane.returned.retain(|Oldest(entry)| keep(entry));
            lane.fresh.retain(|slot| if let Slot::InMemory(entry) = slot { keep(entry) } else { true });
        }
        self.len -= taken.len();
        self.bytes -= taken.iter().map(|entry| entry.message.body_size() as u64).sum::<u64>();
        taken
    }

    fn give_back_room(&mut self) {
        const KEPT: usize = 4096;
        self.lanes.iter_mut().for_each(|lane| lane.fresh.shrink_to(KEPT));
    }

    /// In the order that they would leave.
    pub fn iter(&self) -> impl Iterator<Item = Ready<'_>> {
        let mut lanes: Vec<_> = self.lanes.iter().map(|lane| lane.iter().peekable()).collect();
        let rest = (self.turn..).map_while(move |turn| match &mut lanes[..] {
            [normal, high] if self.kind == Kind::Quorum => {
                let lane = quorum_lane(turn, normal.peek().copied(), high.peek().copied());
                lanes[lane].next()
            }
            lanes => lanes.iter_mut().rev().find_map(Iterator::next),
        });
        self.requeued.iter().map(Ready::InMemory).chain(rest)
    }
}
