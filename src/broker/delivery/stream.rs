//! Streams: every consumer reads the whole log from a place of its choosing, and only retention removes anything.

use crate::broker::Broker;
use crate::broker::definitions::Definition;
use crate::broker::persistence::resident;
use crate::broker::timers::Timer;
use crate::ids::{ConsumerId, QueueId};
use crate::message::{Field, Message, Millis, NEVER, Parts, Property, Result, Table, death};
use crate::queue::Entry;
use crate::queue::arguments::{invalid_argument, parse_age};

pub const OFFSET: &str = "x-stream-offset";
const FILTER: &str = "x-stream-filter";
const MATCH_UNFILTERED: &str = "x-stream-match-unfiltered";
pub const ARGUMENTS: [&str; 3] = [OFFSET, FILTER, MATCH_UNFILTERED];

/// Where a consumer is in a stream.
#[derive(Debug, Default)]
pub struct Cursor {
    next: u64,
    filters: bool,
}

fn passes_filter(arguments: &Table, message: &Message) -> bool {
    match (message.headers().get("x-stream-filter-value"), arguments.get(FILTER)) {
        (Some(value), Some(Field::Array(mut wanted))) => wanted.any(|wanted| wanted == value),
        (Some(value), wanted) => wanted == Some(value),
        (None, _) => arguments.get(MATCH_UNFILTERED) == Some(true.into()),
    }
}

/// What is left of a message in a RabbitMQ stream, which stores it in AMQP 1.0's form and has no place for the rest.
#[inline(never)]
pub fn as_logged(message: Message) -> Message {
    const TRANSIENT: &[u8] = &[1];
    let parts = message.parts();
    let fits = |&(key, value): &(&[u8], Field<'_>)| match key {
        b"x-death" => death::has_died(&message),
        b"x-exchange" | b"x-routing-key" => false,
        _ if key.starts_with(b"x-") || key == b"CC" => !key.starts_with(b"x-basic-"),
        _ => !matches!(value, Field::Array(_) | Field::Table(_)),
    };
    let as_text = |(key, value)| (key, if let Field::Bytes(bytes) = value { Field::Text(bytes) } else { value });
    let headers: Table = parts.properties.headers().filter(fits).map(as_text).collect();
    let properties = parts
        .properties
        .with_headers(headers.fields())
        .with(Property::DeliveryMode, parts.properties.get(Property::DeliveryMode).or(Some(TRANSIENT)))
        .with(Property::ClusterId, None);
    message.rewritten(&Parts { properties, ..parts })
}

impl Broker {
    /// Where a consumer with these arguments starts.
    pub(super) fn seek(&mut self, id: QueueId, arguments: &Table) -> Result<Cursor> {
        let end = self.queues[id].next_offset;
        let first = end - self.queues[id].log.len() as u64;
        let next = match arguments.get(OFFSET) {
            Some(Field::Timestamp(seconds)) => self.first_since(id, seconds.saturating_mul(1000)),
            // No RabbitMQ client sends this: it is how a `Date` keeps its milliseconds.
            Some(Field::Table(moment)) if let Some(time) = moment.get("ms").and_then(Field::as_count) => {
                self.first_since(id, time)
            }
            Some(Field::Integer(_, offset)) => offset.try_into().unwrap_or(0),
            None => end,
            Some(other) => match (other.untyped().as_str(), other.as_str().and_then(parse_age)) {
                (Some("first"), _) => first,
                (Some("last"), _) => end.saturating_sub(1),
                (Some("next"), _) => end,
                (_, Some(age)) => self.first_since(id, self.now.saturating_sub(age)),
                _ => {
                    let complaint = format!("{{invalid_stream_offset_arg,{{{},{}}}}}", other.type_name(), other.term());
                    return Err(invalid_argument(OFFSET, self.resource(id), &complaint));
                }
            },
        };
        Ok(Cursor { next, filters: arguments.get(FILTER).is_some() })
    }

    /// The offset of the first message that arrived at `time` or later.
    fn first_since(&mut self, id: QueueId, time: Millis) -> u64 {
        let mut offsets = self.queues[id].log.offsets();
        while !offsets.is_empty() {
            let middle = offsets.start.midpoint(offsets.end);
            match self.read_log(id, middle) {
                Some(entry) if entry.time < time => offsets.start = middle + 1,
                _ => offsets.end = middle,
            }
        }
        offsets.start
    }

    /// A copy that storage does not answer for, since an ack must not remove the original.
    fn read_log(&mut self, id: QueueId, offset: u64) -> Option<Entry> {
        let queue = &self.queues[id];
        let entry = resident(queue.log.get(offset)?, queue, &mut self.store)?;
        Some(Entry { stored: false, ..entry })
    }

    #[inline(never)]
    pub(super) fn tend_stream(&mut self, id: QueueId) {
        // The rotation holds the consumers that have room: each reads on until it has caught up or has none.
        for _ in 0..self.queues[id].rotation.len() {
            let Some(consumer) = self.queues[id].rotation.current() else { break };
            if self.catch_up(id, consumer) { self.queues[id].rotation.pass() } else { self.queues[id].rotation.leave() }
        }
        self.apply_retention(id);
    }

    fn catch_up(&mut self, id: QueueId, consumer_id: ConsumerId) -> bool {
        while self.can_take(consumer_id, id) {
            let offset = self.consumers[consumer_id].cursor.next.max(self.queues[id].log.offsets().start);
            let Some(entry) = self.read_log(id, offset) else { return true };
            let consumer = &mut self.consumers[consumer_id];
            consumer.cursor.next = offset + 1;
            if !consumer.cursor.filters || passes_filter(&consumer.options.arguments, &entry.message) {
                self.memory.hold(&entry.message);
                self.assign(consumer_id, entry);
            }
        }
        false
    }

    /// Trims message by message, where RabbitMQ waits for a whole segment. Size alone never takes the newest.
    fn apply_retention(&mut self, id: QueueId) {
        let deadline = loop {
            let queue = &self.queues[id];
            let (first, max_age) = (queue.log.offsets().start, queue.settings.max_age);
            let too_big = queue.log.bytes() > queue.settings.max_bytes && queue.log.len() > 1;
            let is_limited = too_big || max_age != NEVER;
            let Some(oldest) = is_limited.then(|| self.read_log(id, first)).flatten() else { break NEVER };
            match oldest.time.saturating_add(max_age) {
                expiry if expiry > self.now && !too_big => break expiry,
                _ => self.trim(id, &oldest),
            }
        };
        self.timers.set_lazily(Timer::Retention(id), &mut self.queues[id].expiry_due, deadline);
    }

    fn trim(&mut self, id: QueueId, oldest: &Entry) {
        let queue = &mut self.queues[id];
        queue.counters.dropped += 1;
        match (queue.log.trim(oldest.message.body_size()), &mut self.store, queue.store_id) {
            (Some(entry), ..) => self.forget(id, entry),
            (None, Some(store), Some(store_id)) => store.remove(store_id, oldest.offset),
            (None, ..) => {}
        }
        if self.queues[id].log.is_empty() {
            // No message is left to tell a restart where the offsets had got to.
            self.keep(Definition::Queue(id));
        }
    }
}
