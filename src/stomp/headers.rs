//! A frame's headers to a message's properties, and back.

use super::destination::{REPLY_QUEUE, is_destination};
use super::error::{Result, check_short};
use super::head::Head;
use super::output::Frames;
use super::syntax::put_escaped;
use crate::message::{Field, Fields, Message, PERSISTENT, Properties, Property, Put, Table, Width};

/// The headers that are properties, in the order that RabbitMQ writes them.
const PROPERTIES: [(&str, Property); 12] = [
    ("app-id", Property::AppId),
    ("user-id", Property::UserId),
    ("type", Property::Type),
    ("timestamp", Property::Timestamp),
    ("amqp-message-id", Property::MessageId),
    ("expiration", Property::Expiration),
    ("reply-to", Property::ReplyTo),
    ("correlation-id", Property::CorrelationId),
    ("priority", Property::Priority),
    ("persistent", Property::DeliveryMode),
    ("content-encoding", Property::ContentEncoding),
    ("content-type", Property::ContentType),
];

/// Holds the properties that are not written in a frame as they are in a message.
#[derive(Default)]
pub struct Converted {
    headers: Table,
    priority: [u8; 1],
    timestamp: [u8; 8],
}

impl Converted {
    /// Those of a SEND. As in RabbitMQ, even its `receipt` and `content-length` become headers of the message.
    #[inline]
    pub fn properties<'a>(&'a mut self, head: &'a Head) -> Result<Properties<'a>> {
        let (mut properties, mut priority, mut timestamp) = (Properties::default(), None, None);
        // A field takes four bytes more than its line.
        self.headers = Table::with_capacity(head.text.len() + 4 * head.spans.len());
        for (name, value) in head.headers().filter(|(name, _)| *name != b"destination") {
            match PROPERTIES.iter().find(|(each, _)| each.as_bytes() == name) {
                None => {
                    check_short(b"name of a header", name)?;
                    self.headers.push(name, Field::Text(value));
                }
                Some(&(name, Property::Priority)) => priority = head.count(name, u8::MAX.into())?,
                Some(&(name, Property::Timestamp)) => timestamp = head.count(name, i64::MAX)?,
                Some(&(name, property @ Property::DeliveryMode)) => {
                    properties = properties.with(property, (head.flag(name) == Some(true)).then_some(PERSISTENT));
                }
                Some(&(_, property)) => {
                    check_short(name, value)?;
                    properties = properties.with(property, Some(value));
                }
            }
        }
        (self.priority, self.timestamp) = ([priority.unwrap_or(0) as u8], timestamp.unwrap_or(0).to_be_bytes());
        Ok(properties
            .with_headers(self.headers.fields())
            .with(Property::Priority, priority.map(|_| &self.priority[..]))
            .with(Property::Timestamp, timestamp.map(|_| &self.timestamp[..])))
    }
}

/// Writes a message's headers and properties.
#[inline]
pub fn put_properties(out: &mut Vec<u8>, message: &Message) {
    let properties = message.properties();
    if message.has_sorted_headers() {
        put_headers(out, properties.headers());
    } else {
        properties.headers().in_order().for_each(|field| put_headers(out, field));
    }
    for &(name, property) in &PROPERTIES {
        match (property, properties.get(property)) {
            (_, None) => {}
            (Property::DeliveryMode, Some(PERSISTENT)) => out.header(name, b"true"),
            (Property::DeliveryMode | Property::Priority | Property::Timestamp, Some(bytes)) => {
                out.number_header(name, bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)));
            }
            (_, Some(text)) => put_text(out, name.as_bytes(), text),
        }
    }
}

/// RabbitMQ passes on only texts and two widths of integer.
fn put_headers(out: &mut Vec<u8>, headers: Fields<'_>) {
    for (name, value) in headers {
        match value {
            _ if name == b"content-length" => {}
            Field::Text(text) => put_text(out, name, text),
            Field::Integer(Width::I32 | Width::I64, number) => put_text(out, name, number.to_string().as_bytes()),
            _ => {}
        }
    }
}

fn put_text(out: &mut Vec<u8>, name: &[u8], text: &[u8]) {
    put_escaped(out, name);
    out.push(b':');
    if name == b"reply-to" && !is_destination(text) {
        out.put(REPLY_QUEUE.as_bytes());
    }
    put_escaped(out, text);
    out.push(b'\n');
}
