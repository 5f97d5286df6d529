//! The messages that `x-delayed-message` exchanges hold.

use std::collections::BTreeMap;

use crate::broker::Broker;
use crate::broker::observe::EventKind;
use crate::broker::timers::Timer;
use crate::ids::ExchangeId;
use crate::message::{Message, Millis, NEVER};
use crate::queue::Entry;

pub struct Delayed {
    /// By when they are due, and then by arrival.
    pub waiting: BTreeMap<(Millis, u64), Entry>,
    pub store_id: Option<u64>,
    next_offset: u64,
    due: Millis,
}

impl Broker {
    pub(in crate::broker) fn start_delaying(&mut self, id: ExchangeId) {
        let store_id = self.store.as_mut().filter(|_| self.exchanges[id].spec.durable).map(|store| store.new_id());
        self.delayed.insert(id, Delayed { waiting: BTreeMap::new(), store_id, next_offset: 0, due: NEVER });
        self.timed = true;
    }

    pub(in crate::broker) fn stop_delaying(&mut self, id: ExchangeId) {
        let Some(mut delayed) = self.delayed.swap_remove(&id) else { return };
        self.timers.set(Timer::Delay(id), &mut delayed.due, NEVER);
        delayed.waiting.values().for_each(|entry| self.memory.release(&entry.message));
        if let (Some(store), Some(store_id)) = (&mut self.store, delayed.store_id) {
            store.forget_all(store_id);
        }
    }

    pub(super) fn delay(&mut self, id: ExchangeId, message: Message, delay: Millis) {
        self.trace_at(id, &message, EventKind::Delayed);
        let Delayed { store_id, next_offset: offset, .. } = self.delayed[&id];
        let entry = Entry {
            message,
            offset,
            time: self.now + delay,
            returns: 0,
            failures: 0,
            lane: 0,
            stored: store_id.is_some(),
        };
        if let (Some(store), Some(store_id)) = (&mut self.store, store_id) {
            store.add(store_id, &entry);
        }
        self.hold_delayed(id, entry);
    }

    pub(in crate::broker) fn hold_delayed(&mut self, id: ExchangeId, entry: Entry) {
        let delayed = &mut self.delayed[&id];
        delayed.next_offset = entry.offset + 1;
        self.memory.hold(&entry.message);
        self.timers.set_lazily(Timer::Delay(id), &mut delayed.due, entry.time);
        delayed.waiting.insert((entry.time, entry.offset), entry);
    }

    pub(in crate::broker) fn release_delayed(&mut self, id: ExchangeId) {
        while let Some(first) = self.delayed[&id].waiting.first_entry().filter(|first| first.key().0 <= self.now) {
            let entry = first.remove();
            self.memory.release(&entry.message);
            if let (Some(store), Some(store_id)) = (&mut self.store, self.delayed[&id].store_id) {
                store.remove(store_id, entry.offset);
            }
            // The plugin marks a delay as served by negating it.
            let served = self.exchanges[id].delay(&entry.message).unwrap_or(0).cast_signed();
            let message = entry.message.with_header("x-delay", (-served).into());
            self.route_and_trace(id, &message);
            self.distribute(&message, None);
        }
        let delayed = &mut self.delayed[&id];
        let next = delayed.waiting.first_key_value().map_or(NEVER, |(&(due, _), _)| due);
        self.timers.set(Timer::Delay(id), &mut delayed.due, next);
    }
}
