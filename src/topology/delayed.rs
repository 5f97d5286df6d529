//! The messages that `x-delayed-message` exchanges hold.

use std::collections::BTreeMap;

use super::Topology;
use crate::context::{Context, Timer};
use crate::ids::ExchangeId;
use crate::message::{Entry, Message, Millis, NEVER};

pub struct Delayed {
    /// By when they are due, and then by arrival.
    waiting: BTreeMap<(Millis, u64), Entry>,
    pub store_id: Option<u64>,
    next_offset: u64,
    due: Millis,
}

impl Delayed {
    pub(super) fn new(store_id: Option<u64>) -> Self {
        Self { waiting: BTreeMap::new(), store_id, next_offset: 0, due: NEVER }
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = &Entry> {
        self.waiting.values()
    }

    pub fn add(&mut self, id: ExchangeId, message: Message, delay: Millis, cx: &mut Context) {
        let mut entry = Entry::new(message, self.next_offset, cx.clock.now + delay, 0);
        entry.stored = cx.store_for(self.store_id).is_some_and(|(store, store_id)| store.add(store_id, &entry));
        self.restore(id, entry, cx);
    }

    /// Like `add`, for an entry from a store or a snapshot.
    pub fn restore(&mut self, id: ExchangeId, entry: Entry, cx: &mut Context) {
        self.next_offset = entry.offset + 1;
        cx.memory.hold(&entry.message);
        cx.timers.set_lazily(Timer::Delay(id), &mut self.due, entry.time);
        self.waiting.insert((entry.time, entry.offset), entry);
    }

    /// The first message that is due, if one is.
    pub fn next_due(&self, cx: &Context) -> Option<&Message> {
        self.waiting.values().next().filter(|entry| entry.time <= cx.clock.now).map(|entry| &entry.message)
    }

    /// Removes what `next_due` showed.
    pub fn remove_next(&mut self, cx: &mut Context) {
        let Some((_, entry)) = self.waiting.pop_first() else { return };
        cx.memory.release(&entry.message);
        if let Some((store, store_id)) = cx.store_for(self.store_id) {
            store.remove(store_id, entry.offset);
        }
    }

    /// Sets the timer for the first message, but no sooner than `earliest`.
    pub fn set_timer(&mut self, id: ExchangeId, earliest: Millis, cx: &mut Context) {
        let next = self.waiting.values().next().map_or(NEVER, |entry| entry.time.max(earliest));
        cx.timers.set(Timer::Delay(id), &mut self.due, next);
    }

    /// Drops its messages, for an exchange that stays.
    pub(super) fn clear(&mut self, id: ExchangeId, cx: &mut Context) {
        while !self.waiting.is_empty() {
            self.remove_next(cx);
        }
        self.set_timer(id, 0, cx);
    }

    /// The same, for one that is deleted.
    pub(super) fn drop_all(mut self, id: ExchangeId, cx: &mut Context) {
        cx.timers.set(Timer::Delay(id), &mut self.due, NEVER);
        for entry in self.waiting.values() {
            cx.memory.release(&entry.message);
        }
        if let Some((store, store_id)) = cx.store_for(self.store_id) {
            store.forget_all(store_id);
        }
    }
}

impl Topology {
    /// What an exchange holds, if it is one that delays.
    pub fn delayed(&self, id: ExchangeId) -> Option<&Delayed> {
        self.delayed.get(&id)
    }

    pub fn delayed_mut(&mut self, id: ExchangeId) -> Option<&mut Delayed> {
        self.delayed.get_mut(&id)
    }
}
