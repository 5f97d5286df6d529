//! What every part of the broker works with: the release and the settings, the time, timers, memory, storage, the
//! trace, the log and the work still to do.

mod clock;
mod config;
mod events;
mod figures;
mod log;
mod memory;
mod mqtt;
mod pending;
mod timers;
mod trace;

use std::rc::Rc;

pub use clock::{Clock, MAX_TIME};
pub use config::{Config, GUEST, StompConfig};
pub use events::EVENT_EXCHANGE;
pub use figures::{Figure, Meter, QueueCounts, VhostCounts};
pub use log::{Happening, Log, LogEntry, LoginFailure};
pub use memory::{Memory, Use};
pub use mqtt::MqttConfig;
pub use pending::Pending;
pub use timers::{Timer, Timers};
pub use trace::{Dropped, Event, EventKind, Leg, Site, Trace};

use crate::definition::Stored;
use crate::message::Message;
use crate::release::Release;
use crate::store::Store;

pub struct Context {
    pub release: Rc<Release>,
    pub config: Rc<Config>,
    pub clock: Clock,
    pub timers: Timers,
    pub memory: Memory,
    pub store: Option<Store>,
    pub trace: Trace,
    pub log: Log,
    pub pending: Pending,
    /// A broker that is going down delivers nothing and auto-deletes nothing, just as one that crashed would not.
    pub is_stopping: bool,
}

impl Context {
    /// The store, and what it knows a queue or an exchange by, if that has a `store_id`.
    #[inline]
    pub fn store_for(&mut self, store_id: Option<u64>) -> Option<(&mut Store, u64)> {
        self.store.as_mut().zip(store_id)
    }

    /// A `store_id` for something durable, if there is a store.
    pub fn new_store_id(&mut self, is_durable: bool) -> Option<u64> {
        self.store.as_mut().filter(|_| is_durable).map(Store::new_id)
    }

    /// Writes a definition that is new or has changed, if there is a store.
    pub fn save(&mut self, definition: &dyn Fn() -> Stored) {
        if let Some(store) = &mut self.store {
            definition().put_in(store);
        }
    }

    /// Undoes `save`.
    pub fn erase(&mut self, definition: &dyn Fn() -> Stored) {
        if let Some(store) = &mut self.store {
            definition().delete_from(store);
        }
    }

    /// Adds an entry to the log. `entry` is called only if anyone listens.
    pub fn log(&mut self, entry: &dyn Fn() -> LogEntry) {
        if self.log.is_on() {
            self.log.push(LogEntry { time: self.clock.wall_time(), ..entry() });
        }
    }

    /// Adds an event to the trace. `site` is called only if anyone wants the event.
    #[inline]
    pub fn record(&mut self, kind: EventKind, message: &Message, site: &dyn Fn() -> Site) {
        if self.trace.is_on() {
            self.trace.record(kind, self.clock.wall_time(), message, site, &mut self.memory);
        }
    }
}
