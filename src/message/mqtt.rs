//! What the broker remembers of a message that came by MQTT, which only an MQTT subscriber is shown.

use super::{Field, Message, Millis, Table};

const PROPERTIES: &str = "mqtt";
const RETAIN: &str = "retain";

/// `properties` are those that subscribers get unchanged, in MQTT's encoding.
pub fn notes_for(properties: &[u8], retain: bool) -> Table {
    let notes = Table::default().with(PROPERTIES, Field::Bytes(properties));
    if retain { notes.with(RETAIN, true) } else { notes }
}

/// `None` if it came by another protocol, or had neither properties nor the retain flag.
pub fn properties(message: &Message) -> Option<&[u8]> {
    if let Field::Bytes(bytes) = message.notes().get(PROPERTIES)? { Some(bytes) } else { None }
}

/// Whether it was published with the retain flag.
pub fn is_retained(message: &Message) -> bool {
    message.notes().get(RETAIN).is_some()
}

/// The `timestamp` that RabbitMQ gives an MQTT message that expires.
pub fn timestamp(now: Millis) -> [u8; 8] {
    (now / 1000).to_be_bytes()
}
