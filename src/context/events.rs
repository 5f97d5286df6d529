//! The messages of `amq.rabbitmq.event`, which tell of what is created and deleted.

use super::Context;
use crate::message::{PERSISTENT, Parts, Properties, Property, Table};

pub const EVENT_EXCHANGE: &str = "amq.rabbitmq.event";

impl Context {
    /// `headers` is called only if the exchange is there. As in RabbitMQ, an event may be lost, here for want of memory.
    #[inline]
    pub fn announce(&mut self, key: &str, headers: &dyn Fn() -> Table) {
        if self.pending.has_event_exchange {
            self.add_event(key, headers);
        }
    }

    #[cold]
    fn add_event(&mut self, key: &str, headers: &dyn Fn() -> Table) {
        if self.is_stopping || !self.memory.has_room_to_copy() {
            return;
        }
        let now = self.clock.wall_time();
        let (headers, seconds) = (headers().with("timestamp_in_ms", now.cast_signed()), (now / 1000).to_be_bytes());
        let properties = Properties::default()
            .with_headers(headers.fields())
            .with(Property::DeliveryMode, Some(PERSISTENT))
            .with(Property::Timestamp, Some(&seconds));
        let (exchange, routing_key) = (EVENT_EXCHANGE.as_bytes(), key.as_bytes());
        if let Ok(event) = (Parts { exchange, routing_key, properties, ..Parts::default() }).assemble() {
            self.memory.hold(&event);
            self.pending.events.push_back(event);
        }
    }

    /// For a broker that has just come back, to which nothing that it has is new.
    pub fn forget_events(&mut self) {
        while let Some(event) = self.pending.events.pop_front() {
            self.memory.release(&event);
        }
    }
}
