//! An MQTT client's will: a message that is published for it when its connection ends without a goodbye.

use crate::ids::ChannelId;
use crate::message::{Field, Message, Millis, NEVER, PERSISTENT, Parts, Property, Table, death, mqtt};

/// The start of the name of the queue in which a will waits out its delay. The client's id is the rest.
pub const WILL_QUEUE: &str = "mqtt-will-";
/// How long that queue outlives the session, so that it cannot go before the will does.
const QUEUE_MARGIN: Millis = 1000;

#[derive(Debug)]
pub struct Will {
    /// It is published on this channel, with the client's permissions.
    pub channel: ChannelId,
    pub message: Message,
    pub delay: Millis,
    /// The end of the session cuts the delay short.
    pub session_expiry: Millis,
}

impl Will {
    pub fn is_delayed(&self) -> bool {
        self.delay.min(self.session_expiry) > 0
    }

    /// The message, as published at `now`.
    pub fn at(&self, now: Millis) -> Message {
        let (parts, timestamp) = (self.message.parts(), mqtt::timestamp(now));
        let timestamp = parts.properties.get(Property::Timestamp).and(Some(&timestamp[..]));
        self.message.rewritten(&Parts { properties: parts.properties.with(Property::Timestamp, timestamp), ..parts })
    }

    /// Those of the queue that it waits in, which dead-letters it to its topic.
    pub fn queue_arguments(&self) -> Table {
        let arguments = Table::default()
            .with("x-queue-type", "classic")
            .with("x-dead-letter-exchange", Field::Text(self.message.exchange()))
            .with("x-dead-letter-routing-key", Field::Text(self.message.routing_key()));
        match self.session_expiry {
            NEVER => arguments,
            expiry => arguments.with("x-expires", (expiry + QUEUE_MARGIN).cast_signed()),
        }
    }

    /// That message as it waits in `queue`. It is persistent whatever its QoS, so that a restart does not lose it.
    pub fn waiting_in(&self, queue: &str, message: &Message) -> Message {
        let (parts, wait) = (message.parts(), self.delay.min(self.session_expiry).to_string());
        let notes = death::with_next_expiration(parts.notes, parts.properties.get(Property::Expiration));
        let properties = parts
            .properties
            .with(Property::DeliveryMode, Some(PERSISTENT))
            .with(Property::Expiration, Some(wait.as_bytes()));
        let (routing_key, notes) = (queue.as_bytes(), notes.fields());
        message.rewritten(&Parts { exchange: b"", routing_key, properties, notes, body: parts.body })
    }
}
