//! Between MQTT's messages and the broker's, by RabbitMQ's rules.
//!
//! A PUBLISH becomes the message that an AMQP consumer is to get. Its own properties go with it in a note, since AMQP
//! cannot hold their order, their repeats or their lengths.

use std::borrow::Cow;

use super::packet::Publish;
use super::properties::{
    CONTENT_TYPE, CORRELATION_DATA, Item, MESSAGE_EXPIRY, PAYLOAD_FORMAT, RESPONSE_TOPIC, USER_PROPERTY,
    put_long_number, put_strings,
};
use super::reason::{Fault, Reason};
use crate::message::mqtt::{self, notes_for};
use crate::message::{Field, Layout, Malformed, Message, Millis, Parts, Properties, Property, Put, Table, death, text};
use crate::refusal::refusal;

const REPLY_TO_TOPIC: &[u8] = b"x-reply-to-topic";
const CORRELATION_ID: &[u8] = b"x-correlation-id";
const MAX_SHORT: usize = u8::MAX as usize;

/// Appends a topic or a filter as a routing key. Nothing is escaped, so a dot comes back as a slash.
#[inline]
pub fn put_key(out: &mut Vec<u8>, topic: &[u8]) {
    put_replacing(out, topic, *b"/+", *b".*");
}

#[inline]
pub fn put_topic(out: &mut Vec<u8>, key: &[u8]) {
    put_replacing(out, key, *b".*", *b"/+");
}

#[inline(never)]
fn put_replacing(out: &mut Vec<u8>, bytes: &[u8], from: [u8; 2], to: [u8; 2]) {
    let start = out.len();
    out.put(bytes);
    for byte in &mut out[start..] {
        *byte = match *byte {
            byte if byte == from[0] => to[0],
            byte if byte == from[1] => to[1],
            byte => byte,
        };
    }
}

pub fn key_of(topic: &[u8]) -> String {
    let mut key = Vec::new();
    put_key(&mut key, topic);
    text(&key).into()
}

/// A topic or a filter must fit a routing key.
#[inline]
pub fn check_length(topic: &[u8], reason: Reason) -> Result<(), Fault> {
    if topic.len() <= MAX_SHORT { Ok(()) } else { Err(too_long(topic, reason)) }
}

#[cold]
fn too_long(topic: &[u8], reason: Reason) -> Fault {
    reason.because(refusal!(TopicTooLong { start: text(&topic[..40]), length: topic.len(), most: MAX_SHORT }))
}

impl Publish<'_> {
    /// `now` is the wall clock's time, and `scratch` a buffer to put the message together in.
    #[inline]
    pub fn to_message(self, exchange: &str, now: Millis, scratch: &mut Vec<u8>) -> Result<Message, Fault> {
        check_length(self.topic, Reason::TopicNameInvalid)?;
        if !self.topic.is_ascii() && str::from_utf8(self.topic).is_err() {
            return Err(Malformed::NotUtf8.into());
        }
        scratch.clear();
        let delivery_mode = 1 + self.qos.min(1);
        if self.retain || !self.properties.is_empty() {
            put_key(scratch, self.topic);
            return Ok(self.with_properties(exchange, scratch, delivery_mode, now)?);
        }
        let properties = [0x10, 0, delivery_mode];
        scratch.put(exchange.as_bytes());
        put_key(scratch, self.topic);
        scratch.put_array(properties);
        scratch.put(self.payload);
        let (exchange, routing_key) = (exchange.len() as u8, self.topic.len() as u8);
        Ok(Message::new(Layout { exchange, routing_key, properties: properties.len() as u32, notes: 0 }, scratch)?)
    }

    #[inline(never)]
    fn with_properties(&self, exchange: &str, key: &[u8], mode: u8, now: Millis) -> Result<Message, Malformed> {
        let (mut properties, mut forwarded, mut expiration) = (Properties::default(), Vec::new(), None);
        // Of two headers with one name the first counts, and the broker's own come before the user's.
        let (mut own_headers, mut user_headers) = (Table::default(), Table::default());
        for Item { id, number, name, bytes, encoded } in self.properties {
            let is_short = bytes.len() <= MAX_SHORT;
            match id {
                CONTENT_TYPE if is_short && bytes.is_ascii() => {
                    properties = properties.with(Property::ContentType, Some(bytes))
                }
                CORRELATION_DATA if is_short && is_string(bytes) => {
                    properties = properties.with(Property::CorrelationId, Some(bytes))
                }
                CORRELATION_DATA => own_headers.push(CORRELATION_ID, Field::Text(bytes)),
                RESPONSE_TOPIC => own_headers.push(REPLY_TO_TOPIC, key_of(bytes).as_str().into()),
                USER_PROPERTY if name.len() <= MAX_SHORT => user_headers.push(name, Field::Text(bytes)),
                PAYLOAD_FORMAT | CONTENT_TYPE | USER_PROPERTY => {}
                MESSAGE_EXPIRY => {
                    expiration = Some((Millis::from(number) * 1000).to_string());
                    continue;
                }
                _ => continue,
            }
            forwarded.put(encoded);
        }
        own_headers.extend(user_headers.fields());
        let (headers, mode, timestamp) = (own_headers.fields().sorted(), [mode], mqtt::timestamp(now));
        let properties = properties
            .with(Property::Headers, Some(headers.fields().as_bytes()).filter(|bytes| !bytes.is_empty()))
            .with(Property::DeliveryMode, Some(&mode))
            .with(Property::Expiration, expiration.as_ref().map(String::as_bytes))
            .with(Property::Timestamp, expiration.is_some().then_some(&timestamp));
        let (exchange, notes) = (exchange.as_bytes(), notes_for(&forwarded, self.retain));
        Parts { exchange, routing_key: key, properties, notes: notes.fields(), body: self.payload }.assemble()
    }
}

/// Whether MQTT could send it as a string.
fn is_string(bytes: &[u8]) -> bool {
    !bytes.contains(&0) && str::from_utf8(bytes).is_ok()
}

/// Appends a message's properties as MQTT 5 has them. It expires in `time_left`, if it expires at all.
pub fn put_properties(out: &mut Vec<u8>, message: &Message, time_left: Millis) {
    if let Some(own) = mqtt::properties(message) {
        if let Some(expiration) = message.expiration() {
            put_long_number(out, MESSAGE_EXPIRY, (expiration.min(time_left) / 1000) as u32);
        }
        out.put(own);
    } else if !matches!(message.property_bytes(), [0, 0] | [0x10, 0, _]) {
        put_converted(out, message);
    }
}

/// For a message from another protocol that has more than a delivery mode. RabbitMQ leaves out its expiry.
fn put_converted(out: &mut Vec<u8>, message: &Message) {
    let (properties, has_died) = (message.properties(), death::has_died(message));
    let correlation_id = properties.get(Property::CorrelationId);
    for (id, value) in [(CONTENT_TYPE, properties.get(Property::ContentType)), (CORRELATION_DATA, correlation_id)] {
        if let Some(value) = value {
            put_strings(out, id, &[value]);
        }
    }
    let (mut has_response_topic, mut has_correlation_data) = (false, correlation_id.is_some());
    for (name, value) in properties.headers() {
        match value {
            Field::Text(key) if name == REPLY_TO_TOPIC && !has_response_topic => {
                let mut topic = Vec::new();
                put_topic(&mut topic, key);
                put_strings(out, RESPONSE_TOPIC, &[&topic]);
                has_response_topic = true;
            }
            Field::Text(data) if name == CORRELATION_ID && !has_correlation_data => {
                put_strings(out, CORRELATION_DATA, &[data]);
                has_correlation_data = true;
            }
            _ if has_died && (name.starts_with(b"x-first-death-") || name.starts_with(b"x-last-death-")) => {}
            _ if let Some(value) = as_string(value).filter(|_| is_string(name)) => {
                put_strings(out, USER_PROPERTY, &[name, &value])
            }
            _ => {}
        }
    }
}

/// A header's value as a user property has it, unless it is one of those that are dropped.
fn as_string(value: Field<'_>) -> Option<Cow<'_, [u8]>> {
    let string = match value {
        Field::Text(bytes) => return is_string(bytes).then_some(bytes.into()),
        Field::Bytes(_) | Field::Array(_) | Field::Table(_) | Field::Decimal { .. } => return None,
        Field::Void => String::new(),
        Field::Bool(_) | Field::Integer(..) | Field::Timestamp(_) => value.to_string(),
        Field::Float(number) => as_erlang_prints(number.into())?,
        Field::Double(number) => as_erlang_prints(number)?,
    };
    Some(string.into_bytes().into())
}

/// 1.5 is `1.50000000000000000000e+00`.
fn as_erlang_prints(number: f64) -> Option<String> {
    let plain = format!("{number:.20e}");
    let (digits, exponent) = plain.split_once('e')?;
    Some(format!("{digits}e{:+03}", exponent.parse::<i64>().ok()?))
}
