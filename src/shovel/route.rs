//! Where a shovel takes messages from, and how it publishes them.

use crate::message::{Array, Field, Fields, Millis, PERSISTENT, Properties, Property, Put, Table};

pub const STREAM_OFFSET: &str = "x-stream-offset";
const SHOVELLED: &str = "x-shovelled";

#[derive(Debug, Default)]
pub struct Route {
    /// Empty where the source is an exchange.
    pub queue: String,
    pub prefetch: u16,
    /// `None` keeps each message's own, as it does for the key.
    pub exchange: Option<String>,
    pub routing_key: Option<String>,
    /// Whether the routing key names a queue, which must be there before anything is taken from the source.
    pub is_to_queue: bool,
    /// Whether a message with no delivery mode is made persistent.
    pub persists: bool,
    pub extras: Extras,
}

/// What only a shovel that is defined by a parameter can ask for.
#[derive(Debug, Default)]
pub struct Extras {
    /// The exchange and the key to bind a queue of its own to.
    pub binding: Option<(String, String)>,
    /// To declare the source queue and the target queue with, if they are missing. With `None`, one must be there.
    pub source_arguments: Option<Table>,
    pub target_arguments: Option<Table>,
    pub consumer_arguments: Option<Table>,
    pub delete_after: DeleteAfter,
    /// These replace each message's own.
    pub properties: Vec<(Property, Vec<u8>)>,
    /// Goes first in each message's `x-shovelled`.
    pub forward_header: Option<Table>,
    pub adds_timestamp: bool,
    /// Whether a message that no queue is bound for counts as moved.
    pub drops_unroutable: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub enum DeleteAfter {
    #[default]
    Never,
    QueueLength,
    Count(u64),
}

impl DeleteAfter {
    /// How many to move, for a shovel that starts on a queue of that length.
    pub fn count(self, queue_length: u64) -> Option<u64> {
        match self {
            Self::Never => None,
            Self::QueueLength => Some(queue_length),
            Self::Count(count) => Some(count),
        }
    }
}

impl Route {
    /// From what `routeOf` in `pkg/src/shovel/shovel.ts` makes.
    pub fn new(given: Fields<'_>) -> Self {
        Self {
            queue: given.read("queue").unwrap_or_default(),
            prefetch: given.read("prefetch").unwrap_or_default(),
            exchange: given.read("exchange"),
            routing_key: given.read("routingKey"),
            is_to_queue: given.read("isToQueue").unwrap_or_default(),
            persists: given.read("persists").unwrap_or_default(),
            extras: Extras::default(),
        }
    }

    pub fn exchange_for<'a>(&'a self, own: &'a [u8]) -> &'a [u8] {
        self.exchange.as_ref().map_or(own, String::as_bytes)
    }

    pub fn key_for<'a>(&'a self, own: &'a [u8]) -> &'a [u8] {
        self.routing_key.as_ref().map_or(own, String::as_bytes)
    }

    pub fn target_queue(&self) -> Option<&str> {
        self.routing_key.as_deref().filter(|_| self.is_to_queue)
    }

    /// `next_offset` is where it had got to, if its source is a stream.
    pub fn consumer_arguments(&self, next_offset: Option<u64>) -> Table {
        // The default priority, which only a stream refuses. Reading one with no place kept would skip all that it holds.
        let no_streams = || Table::default().with("x-priority", 0i64);
        let mut arguments = self.extras.consumer_arguments.clone().unwrap_or_else(no_streams);
        if let Some(offset) = next_offset {
            arguments.set(STREAM_OFFSET, offset.cast_signed().into());
        }
        arguments
    }

    /// Writes a message's properties as the target is to get them.
    pub fn write_properties(&self, bytes: &[u8], now: Millis, out: &mut Vec<u8>) {
        // Whether properties that cannot be read are acceptable is for the target to say.
        let Ok(given) = Properties::split(bytes) else { return out.put(bytes) };
        let (mut properties, headers) = (given, self.headers_for(&given, now));
        if let Some(headers) = &headers {
            properties = properties.with_headers(headers.fields());
        }
        if self.persists && properties.get(Property::DeliveryMode).is_none() {
            properties = properties.with(Property::DeliveryMode, Some(PERSISTENT));
        }
        for (property, value) in &self.extras.properties {
            properties = properties.with(*property, Some(value));
        }
        if properties == given { out.put(bytes) } else { properties.write(out) }
    }

    /// `None` if they stay as they are.
    fn headers_for(&self, properties: &Properties<'_>, now: Millis) -> Option<Table> {
        let Extras { forward_header, adds_timestamp, .. } = &self.extras;
        // A key of the route's replaces all of the message's, so that `CC` cannot send copies elsewhere.
        let loses_cc = self.routing_key.is_some() && properties.header("CC").is_some();
        if !loses_cc && forward_header.is_none() && !adds_timestamp {
            return None;
        }
        let mut headers = if loses_cc { properties.headers().without("CC") } else { properties.headers().to_table() };
        if let Some(hop) = forward_header {
            let earlier = properties.header(SHOVELLED).and_then(Field::as_array).unwrap_or_default();
            headers.set(SHOVELLED, Field::Array(Array::of([hop.into()].into_iter().chain(earlier), &mut Vec::new())));
        }
        if *adds_timestamp {
            headers.set("x-shovelled-timestamp", (now / 1000).cast_signed().into());
        }
        Some(headers)
    }
}
