//! Streams: every consumer reads the whole log from a place of its choosing, and only retention removes anything.

use std::task::Poll;

use super::arguments::{MAX_SEGMENT_SIZE, check_consumer_arguments, invalid_argument, parse_age};
use super::kind::{Contents, Rules};
use super::log::StreamLog;
use super::settings::Precedence;
use super::{Arrival, Queue, Ready, Waiting};
use crate::connection::{Channel, Connections, ConsumeOptions, Cursor, Verdict};
use crate::context::{Context, Dropped, EventKind, Memory, Site, Timer};
use crate::ids::ConsumerId;
use crate::message::{
    Boxed, Entry, Field, Fields, Message, Millis, NEVER, Parts, Property, Table, boxed, death, phrase,
};
use crate::refusal::{Complaint, Result, refusal};
use crate::release::Release;
use crate::store::Stub;

pub const RULES: Rules = Rules {
    name: "stream",
    plural: "streams",
    arguments: "x-max-length-bytes x-queue-type x-max-age x-stream-max-segment-size-bytes x-stream-filter-size-bytes \
                x-initial-cluster-size x-queue-leader-locator",
    consumer_arguments: "x-stream-offset x-stream-filter x-stream-match-unfiltered",
    unsupported_policy_keys: "expires message-ttl dead-letter-exchange dead-letter-routing-key dead-letter-strategy \
                              max-length max-in-memory-length max-in-memory-bytes overflow queue-mode delivery-limit \
                              queue-master-locator target-group-size",
    check_arguments,
    limits_precedence: Precedence::Policy,
    overflow_precedence: Precedence::Argument,
    counts_deliveries: false,
    is_always_durable: true,
    can_dead_letter_refused: false,
    is_timed: true,
    declare_renews_lease: false,
    allows_exclusive_consumer: false,
    obeys_global_prefetch: false,
    tracks_holders: false,

    presenter: |_| Some(|entry| (Some(entry.message.with_header(OFFSET, entry.offset.cast_signed().into())), false)),
    new_contents: |_| Box::new(Stream::default()),
};

const OFFSET: &str = "x-stream-offset";
const FILTER: &str = "x-stream-filter";
const MATCH_UNFILTERED: &str = "x-stream-match-unfiltered";

fn check_arguments(arguments: Fields<'_>) -> Result<()> {
    let integer = |key| arguments.get(key).and_then(Field::as_integer);
    if integer("x-stream-max-segment-size-bytes").is_some_and(|size| size > MAX_SEGMENT_SIZE) {
        Err(refusal!(SegmentSizeTooLarge))
    } else if integer("x-stream-filter-size-bytes").is_some_and(|size| !(16..=255).contains(&size)) {
        Err(refusal!(InvalidFilterSize))
    } else {
        Ok(())
    }
}

fn passes_filter(arguments: &Table, message: &Message) -> bool {
    match (message.headers().get("x-stream-filter-value"), arguments.get(FILTER)) {
        (Some(value), Some(Field::Array(mut wanted))) => wanted.any(|wanted| wanted == value),
        (Some(value), wanted) => wanted == Some(value),
        (None, _) => arguments.get(MATCH_UNFILTERED) == Some(true.into()),
    }
}

/// What is left of a message in a RabbitMQ stream, which stores it in AMQP 1.0's form and has no place for the rest.
fn as_logged(message: &Message, release: &Release) -> Message {
    const TRANSIENT: &[u8] = &[1];
    let parts = message.parts();
    let fits = |&(key, value): &(&[u8], Field<'_>)| match key {
        b"x-death" => death::has_died(message) || release.published_deaths_count,
        b"x-exchange" | b"x-routing-key" => false,
        _ if key.starts_with(b"x-") || key == b"CC" => !key.starts_with(b"x-basic-"),
        _ => !matches!(value, Field::Array(_) | Field::Table(_)),
    };
    let as_text = |(key, value)| (key, if let Field::Bytes(bytes) = value { Field::Text(bytes) } else { value });
    let mut headers = Table::with_capacity(parts.properties.headers().as_bytes().len());
    headers.extend(parts.properties.headers().filter(fits).map(as_text));
    let properties = parts
        .properties
        .with_headers(headers.fields())
        .with(Property::DeliveryMode, parts.properties.get(Property::DeliveryMode).or(Some(TRANSIENT)))
        .with(Property::ClusterId, None);
    message.rewritten(&Parts { properties, ..parts })
}

#[derive(Debug, Default)]
struct Stream(StreamLog);

impl Stream {
    /// The offset that a consumer with these arguments starts at.
    fn seek(&self, queue: &Queue, arguments: &Table, cx: &Context) -> Result<u64> {
        let end = queue.next_offset;
        let since = |wall_time| self.first_since(queue, cx.clock.without_skew(wall_time), cx);
        Ok(match arguments.get(OFFSET) {
            Some(Field::Timestamp(seconds)) => since(seconds.saturating_mul(1000)),
            // No RabbitMQ client sends this: it is how a `Date` keeps its milliseconds.
            Some(Field::Table(moment)) if let Some(time) = moment.get("ms").and_then(Field::as_count) => since(time),
            Some(Field::Integer(_, offset)) => offset.try_into().unwrap_or(0),
            None => end,
            Some(other) => match (other.untyped().as_str(), other.as_str().and_then(parse_age)) {
                (Some("first"), _) => end - queue.ready as u64,
                (Some("last"), _) => end.saturating_sub(1),
                (Some("next"), _) => end,
                (_, Some(age)) => self.first_since(queue, cx.clock.now.saturating_sub(age), cx),
                _ => {
                    let complaint =
                        phrase!(Complaint::NotAStreamOffset { given: other.type_name(), value: other.term() });
                    return Err(invalid_argument(OFFSET, queue.resource(), complaint));
                }
            },
        })
    }

    /// The offset of the first message that arrived at `time` or later.
    fn first_since(&self, queue: &Queue, time: Millis, cx: &Context) -> u64 {
        let mut offsets = self.0.offsets();
        while !offsets.is_empty() {
            let middle = offsets.start.midpoint(offsets.end);
            match self.0.get(middle).and_then(|ready| queue.time_and_size(ready, cx)) {
                Some((arrival, _)) if arrival < time => offsets.start = middle + 1,
                _ => offsets.end = middle,
            }
        }
        offsets.start
    }

    /// Has a consumer read on until it must wait. Returns false if that is for want of room of its own.
    fn read_on(&mut self, id: ConsumerId, queue: &mut Queue, connections: &mut Connections, cx: &mut Context) -> bool {
        let synced_end = self.0.synced_end(cx.store.as_ref());
        while let Some(taker) = connections.taker(id, queue.delivers_one_at_a_time(cx)) {
            let offset = taker.consumer.cursor.next.max(self.0.offsets().start);
            let Some(ready) = self.0.get(offset) else { return true };
            if offset >= synced_end {
                cx.pending.awaiting_sync.insert(queue.id);
                return true;
            }
            let may_read = match ready {
                Ready::InMemory(_) => !queue.defer_if_slice_is_over(cx),
                Ready::OnDisk { .. } => queue.may_page_in(cx),
            };
            let Some(entry) = may_read.then(|| queue.read(ready, cx)).flatten() else { return true };
            cx.pending.spend(1);
            taker.consumer.cursor.next = offset + 1;
            if !taker.consumer.cursor.filters || passes_filter(&taker.consumer.options.arguments, &entry.message) {
                cx.memory.hold(&entry.message);
                queue.unacked += 1;
                // A copy that storage does not answer for, since an ack must not remove the original.
                taker.assign(Entry { stored: false, ..entry });
            }
        }
        false
    }

    /// Trims message by message, where RabbitMQ waits for a whole segment. Size alone never takes the newest.
    fn apply_retention(&mut self, queue: &mut Queue, cx: &mut Context) {
        let mut deadline = NEVER;
        loop {
            let is_too_big = queue.ready_bytes > queue.settings.max_bytes && queue.ready > 1;
            let oldest = self.0.get(self.0.offsets().start).filter(|_| is_too_big || queue.settings.max_age != NEVER);
            let Some((arrival, body_size)) = oldest.and_then(|oldest| queue.time_and_size(oldest, cx)) else { break };
            let expiry = arrival.saturating_add(queue.settings.max_age);
            if expiry > cx.clock.now && !is_too_big {
                deadline = expiry;
                break;
            }
            if queue.defer_if_slice_is_over(cx) {
                return;
            }
            let Some(oldest) = self.0.pop_oldest() else { break };
            cx.pending.spend(1);
            queue.count_out(body_size);
            queue.counters.dropped += 1;
            queue.forget(oldest.as_ready(), cx);
            if queue.ready == 0 {
                // No message is left to tell a restart where the offsets had got to.
                queue.save(cx);
            }
        }
        cx.timers.set_lazily(Timer::Retention(queue.id), &mut queue.expiry_due, deadline);
    }
}

impl Contents for Stream {
    fn ready(&self, skip: usize) -> Boxed<'_, Ready<'_>> {
        boxed(self.0.offsets().skip(skip).filter_map(|offset| self.0.get(offset)))
    }

    fn find_ready(&self, offset: u64) -> Option<Ready<'_>> {
        self.0.get(offset)
    }

    fn remove_ready(&mut self, _: u64, _: &mut Memory) -> Option<Waiting> {
        None
    }

    fn consumer_count(&self, _: &Queue) -> usize {
        0
    }

    fn admit_consumer(
        &self,
        queue: &Queue,
        channel: &Channel,
        options: &ConsumeOptions,
        cx: &Context,
    ) -> Result<Cursor> {
        check_consumer_arguments(queue, options)?;
        let older_text = queue.release.older_refusal_texts;
        if options.prefetch.unwrap_or(channel.prefetch) == 0 {
            return Err(refusal!(StreamNeedsPrefetch { queue: queue.resource(), older_text }));
        } else if options.no_ack {
            return Err(refusal!(StreamNeedsAcks { queue: queue.resource(), older_text }));
        }
        queue.check_no_global_prefetch(channel)?;
        Ok(Cursor { next: self.seek(queue, &options.arguments, cx)?, filters: options.arguments.get(FILTER).is_some() })
    }

    fn check_delete(&self, _: &Queue, _: bool, _: bool) -> Result<usize> {
        Ok(0)
    }

    fn check_purge(&self, queue: &Queue) -> Result<()> {
        Err(refusal!(PurgeOfStream { queue: queue.resource() }))
    }

    fn accept(
        &mut self,
        queue: &mut Queue,
        arrival: &mut Arrival<'_>,
        connections: &mut Connections,
        cx: &mut Context,
    ) -> bool {
        let (message, shared) =
            arrival.logged.get_or_insert_with(|| (as_logged(arrival.message, &queue.release), None));
        let time = self.0.stamp(cx.clock.now);
        let entry = queue.enter(message.clone(), time, 0, arrival.is_for_several.then_some(shared), cx);
        queue.count_in(message.body_size(), NEVER);
        if let Some((store, _)) = cx.store_for(queue.store_id) {
            self.0.note_written(entry.offset, store);
        }
        self.0.push(if entry.stored {
            Waiting::OnDisk { offset: entry.offset }
        } else {
            cx.memory.hold(message);
            Waiting::InMemory(entry)
        });
        self.dispatch(queue, connections, cx);
        true
    }

    fn dispatch(&mut self, queue: &mut Queue, connections: &mut Connections, cx: &mut Context) {
        if !queue.may_dispatch(cx) {
            return;
        }
        // Forgets the syncs that have finished, even with no consumer to ask.
        self.0.synced_end(cx.store.as_ref());
        // The rotation holds the consumers that have room. One that uses up the slice is the last in the next.
        for _ in 0..queue.consumers.rotation.len() {
            let Some(consumer) = queue.consumers.rotation.current().filter(|_| queue.may_dispatch(cx)) else { break };
            match self.read_on(consumer, queue, connections, cx) {
                true => queue.consumers.rotation.pass(),
                false => queue.consumers.rotation.leave(),
            }
        }
        if queue.may_dispatch(cx) {
            self.apply_retention(queue, cx);
        }
    }

    fn get(&mut self, queue: &mut Queue, _: &mut Connections, _: &mut Context) -> Result<Poll<Option<Entry>>> {
        Err(refusal!(GetFromStream { queue: queue.resource() }))
    }

    /// A stream keeps its messages, so any verdict only makes room for the next.
    fn take_back(&mut self, _: &mut Queue, entry: Entry, verdict: Verdict, site: &dyn Fn() -> Site, cx: &mut Context) {
        if verdict != Verdict::Abandon {
            cx.record(EventKind::Rejected, &entry.message, site);
        }
        cx.memory.release(&entry.message);
    }

    fn take_back_unseen(&mut self, _: &mut Queue, entry: Entry, cx: &mut Context) {
        cx.memory.release(&entry.message);
    }

    fn restore(&mut self, queue: &mut Queue, stub: Stub, waiting: Waiting, _: &mut Context) -> Result<(), String> {
        if queue.ready > 0 && stub.offset != self.0.offsets().end {
            return Err(format!("queue '{}' has a gap before offset {}", queue.name, stub.offset));
        }
        queue.next_offset = stub.offset + 1;
        queue.count_in(stub.body_size, NEVER);
        self.0.stamp(stub.time);
        self.0.push(waiting);
        Ok(())
    }

    fn clear(&mut self, queue: &mut Queue, why: Dropped, cx: &mut Context) {
        while let Some(oldest) = self.0.pop_oldest() {
            queue.drop_unread(oldest.as_ready(), why, cx);
        }
        (queue.ready, queue.ready_bytes) = (0, 0);
    }

    fn drop_transient(&mut self, _: &mut Queue, _: &dyn Fn(&Message) -> bool, _: &mut Context) {}
}
