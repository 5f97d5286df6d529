//! What dead-lettering does to a message: its new address, and the history in its `x-death` header.

use super::{Array, Field, Fields, Message, Millis, Parts, Property, Table};

/// The note that marks `x-death` as the broker's own. RabbitMQ 4 starts afresh on one that a client published.
const DIED: &str = "died";
const FAILURES: &str = "failures";
const COPIES: &str = "copies";
const NEXT_EXPIRATION: &str = "expiration";
const FIRST: [&str; 3] = ["x-first-death-exchange", "x-first-death-queue", "x-first-death-reason"];
const LAST: [&str; 3] = ["x-last-death-exchange", "x-last-death-queue", "x-last-death-reason"];
/// About what a death adds to the headers, so that they need not grow by steps.
const HISTORY_SIZE: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    // Storage keeps these numbers.
    Rejected = 1,
    Expired,
    MaxLength,
    DeliveryLimit,
}

impl Reason {
    pub const ALL: [Self; 4] = [Self::Rejected, Self::Expired, Self::MaxLength, Self::DeliveryLimit];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rejected => "rejected",
            Self::Expired => "expired",
            Self::MaxLength => "maxlen",
            Self::DeliveryLimit => "delivery_limit",
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Death<'a> {
    pub queue: &'a str,
    pub reason: Reason,
    pub time: Millis,
    /// How often it failed there, if that is to go with it.
    pub failures: u32,
    /// An `x-death` that a client published counts as history.
    pub adds_to_published: bool,
}

impl Death<'_> {
    /// The message as it goes to `exchange`, under `routing_key` if the queue sets one.
    pub fn apply(self, message: &Message, exchange: &[u8], routing_key: Option<&[u8]>) -> Message {
        let parts = message.parts();
        let mut headers = parts.properties.headers().to_table_with_room(HISTORY_SIZE);
        let has_history = has_died(message) || (self.adds_to_published && deaths_in(message).is_some());
        let history = || history(message, has_history);
        let facts = [parts.exchange, self.queue.as_bytes(), self.reason.name().as_bytes()];
        for keys in [(!has_history).then_some(FIRST), Some(LAST)].into_iter().flatten() {
            for (key, fact) in keys.into_iter().zip(facts) {
                headers.set(key, Field::Text(fact));
            }
        }

        let is_repeat = |death: &Fields<'_>| {
            death.get("queue") == Some(self.queue.into()) && death.get("reason") == Some(self.reason.name().into())
        };
        let latest = history().find(is_repeat).map_or_else(|| self.record(message), counted_again);
        let others = history().filter(|death| !is_repeat(death));
        let deaths = [latest.fields()].into_iter().chain(others).map(Field::Table);
        headers.set("x-death", Field::Array(Array::of(deaths, &mut Vec::with_capacity(HISTORY_SIZE))));

        let mut notes = parts.notes.to_table();
        if routing_key.is_some() {
            notes = notes.fields().without("CC").fields().without("BCC");
        }
        if self.reason == Reason::Rejected && copies(message) > 1 {
            notes = notes.fields().without(COPIES);
        }
        let expiration = parts.notes.get(NEXT_EXPIRATION).and_then(Field::as_text).filter(|_| !has_died(message));
        notes.set(DIED, true.into());
        if self.failures > 0 {
            notes.set(FAILURES, failures(message).saturating_add(self.failures.into()).into());
        }
        message.rewritten(&Parts {
            exchange,
            routing_key: routing_key.unwrap_or(parts.routing_key),
            properties: parts.properties.with_headers(headers.fields()).with(Property::Expiration, expiration),
            notes: notes.fields(),
            body: parts.body,
        })
    }

    fn record(self, message: &Message) -> Table {
        let mut record = Fields::default().to_table_with_room(HISTORY_SIZE);
        if let Some(expiration) = message.properties().get(Property::Expiration) {
            record.push(b"original-expiration", Field::Text(expiration));
        }
        let keys = [message.routing_key()].into_iter().chain(message.noted_keys("CC")).map(Field::Text);
        record
            .with("count", 1)
            .with("reason", self.reason.name())
            .with("queue", self.queue)
            .with("time", Field::Timestamp(self.time / 1000))
            .with("exchange", Field::Text(message.exchange()))
            .with("routing-keys", Field::Array(Array::of(keys, &mut Vec::new())))
    }
}

fn counted_again(death: Fields<'_>) -> Table {
    let again = |key: &[u8], value: Field<'_>| {
        value.as_integer().filter(|_| key == b"count").map(|count| count.saturating_add(1))
    };
    death.map(|(key, value)| (key, again(key, value).map_or(value, Field::from))).collect()
}

/// How often it has failed in the queues that it has left.
pub fn failures(message: &Message) -> i64 {
    message.notes().get(FAILURES).and_then(Field::as_integer).unwrap_or(0)
}

/// How many copies dead-lettering has made of it since a consumer last rejected it.
pub fn copies(message: &Message) -> u64 {
    message.notes().get(COPIES).and_then(Field::as_count).unwrap_or(1)
}

#[must_use]
pub fn with_copies(message: &Message, copies: u64) -> Message {
    let mut notes = message.notes().to_table();
    notes.set(COPIES, copies.cast_signed().into());
    message.rewritten(&Parts { notes: notes.fields(), ..message.parts() })
}

/// Notes that give a message this `expiration` when it first dies, where it would otherwise have none.
pub fn with_next_expiration(notes: Fields<'_>, expiration: Option<&[u8]>) -> Table {
    notes.to_table().with(NEXT_EXPIRATION, expiration.map_or(Field::Void, Field::Text))
}

/// The queue that it last died in.
pub fn last_queue(message: &Message) -> Option<&str> {
    history(message, true).next()?.get("queue")?.as_str()
}

/// The message at the address that it had before it last died. Its headers still tell of its deaths, but the broker
/// counts afresh, or it could take the next death for a cycle and drop the message.
#[cold]
pub fn revived(message: &Message) -> Message {
    let mut parts = message.parts();
    if let Some(death) = history(message, true).next()
        && let Some(Field::Text(exchange)) = death.get("exchange")
        && let Some(Field::Text(key)) = death.get("routing-keys").and_then(|keys| keys.as_array()?.next())
        && exchange.len().max(key.len()) <= u8::MAX.into()
    {
        (parts.exchange, parts.routing_key) = (exchange, key);
    }
    let notes = parts.notes.without(DIED).fields().without(FAILURES).fields().without(COPIES);
    message.rewritten(&Parts { notes: notes.fields(), ..parts })
}

pub fn has_died(message: &Message) -> bool {
    message.notes().get(DIED).is_some()
}

fn deaths_in(message: &Message) -> Option<Array<'_>> {
    message.headers().get("x-death")?.as_array()
}

/// The deaths in its header that have every field, latest first. None count unless `is_trusted`.
fn history(message: &Message, is_trusted: bool) -> impl Iterator<Item = Fields<'_>> {
    const FIELDS: [&str; 6] = ["count", "reason", "queue", "time", "exchange", "routing-keys"];
    let is_whole = move |death: &Fields<'_>| FIELDS.iter().all(|field| death.get(field).is_some());
    let is_own = has_died(message);
    let deaths = deaths_in(message).filter(|_| is_trusted).unwrap_or_default();
    deaths.filter_map(Field::as_table).filter(move |death| is_own || is_whole(death))
}

/// Whether its `x-death` is one that a client published.
pub fn is_republished(message: &Message) -> bool {
    !has_died(message) && deaths_in(message).is_some()
}

/// How often consumers of `queue` have rejected the message.
pub fn rejections(message: &Message, queue: &str) -> u64 {
    let is_rejection = |death: &Fields<'_>| {
        death.get("queue") == Some(queue.into()) && death.get("reason") == Some(Reason::Rejected.name().into())
    };
    history(message, has_died(message)).find(is_rejection).and_then(|death| death.get("count")?.as_count()).unwrap_or(0)
}

/// Whether the message has died in `queue` with no consumer rejecting it since, and so would go round for ever.
pub fn would_cycle(message: &Message, queue: &str) -> bool {
    history(message, has_died(message))
        .take_while(|death| death.get("reason") != Some(Reason::Rejected.name().into()))
        .any(|death| death.get("queue") == Some(queue.into()))
}
