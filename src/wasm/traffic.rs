//! Publishing, delivering and acking, which cross as integers and as bytes in wasm's own memory.
//!
//! A publish comes in through the inbox. Notices go out in a batch, and the host runs their handlers before it takes
//! them: it reports all that it has handled and acked, in one call, before it asks anything else.

use std::ops::ControlFlow::{Break, Continue};

use wasm_bindgen::prelude::*;

use super::layout::{Packed, Settling};
use super::{Core, from_handle, inbox};
use crate::broker::Outcome;
use crate::connection::{Notice, Verdict};
use crate::ids::{ChannelId, OutboxId};
use crate::message::{Layout, Put};
use crate::queue::Got;
use crate::refusal::Result;

const REFUSED: i32 = -1;

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(js_name = inboxAddress)]
    pub fn inbox_address(&mut self) -> *mut u8 {
        self.inbox.address()
    }

    #[wasm_bindgen(js_name = inboxSize)]
    pub fn inbox_size(&self) -> usize {
        inbox::SIZE
    }

    #[wasm_bindgen(js_name = scratchOffset)]
    pub fn scratch_offset(&self) -> usize {
        inbox::SCRATCH
    }

    #[wasm_bindgen(js_name = batchAddress)]
    pub fn batch_address(&self) -> *const u8 {
        self.batch.bytes.as_ptr()
    }

    /// For a body too large for the inbox, which comes after the first `envelope` bytes there.
    #[wasm_bindgen(js_name = reserveBody)]
    pub fn reserve_body(&mut self, envelope: usize, body: f64) -> *mut u8 {
        self.inbox.reserve_body(envelope, body as u64, self.sessions.broker())
    }

    /// Publishes the message in the inbox, given the length of each of its parts.
    /// Returns the number of queues reached, above the signals, or `REFUSED`.
    #[expect(clippy::too_many_arguments, reason = "each crosses as a plain value")]
    pub fn publish(
        &mut self,
        channel: f64,
        exchange: u8,
        routing_key: u8,
        properties: u32,
        notes: u32,
        length: usize,
        edition: u32,
        mandatory: bool,
    ) -> i32 {
        let channel = from_handle(channel);
        let layout = Layout { exchange, routing_key, properties, notes };
        let outcome = self.inbox.message(layout, length, edition).and_then(|message| {
            self.sessions.publish_now(channel, message, mandatory, || {
                // The message may have a deadline, and wait behind those that handlers are now acking.
                self.is_batch_timed = true;
                self.time.read()
            })
        });
        match outcome {
            Ok(Outcome::Accepted(queues)) => self.with_signals(queues),
            other => self.refuse(channel, other),
        }
    }

    #[inline]
    fn with_signals(&mut self, count: usize) -> i32 {
        ((count as u32) << Packed::SignalBits as u32 | self.signals()) as i32
    }

    #[cold]
    fn refuse(&mut self, channel: ChannelId, outcome: Result<Outcome>) -> i32 {
        self.refusal = match outcome {
            Ok(Outcome::Returned(message)) => Some(self.broker().no_route(channel, &message)),
            Ok(Outcome::Refused(refusal)) => Some(refusal),
            Ok(Outcome::Accepted(_)) => None,
            Err(refusal) => Some(self.sessions.close_for(channel, refusal)),
        };
        REFUSED
    }

    /// Returns the signals, or `REFUSED`.
    pub fn settle(&mut self, channel: f64, tag: f64, multiple: bool, how: Settling, requeue: bool) -> i32 {
        let verdict = match how {
            Settling::Ack => Verdict::Ack,
            Settling::Nack => Verdict::of_nack(requeue),
            Settling::Reject => Verdict::of_reject(requeue),
        };
        let channel = from_handle(channel);
        let tag = tag as i64 as u64;
        if multiple || self.sessions.settling_depends_on_time(channel, tag, verdict) {
            self.tick();
        }
        let result = self.sessions.whole_command().settle(channel, tag, multiple, verdict);
        match result {
            Ok(()) => self.signals() as i32,
            Err(refusal) => self.refuse(channel, Err(refusal)),
        }
    }

    /// Throws what the last `REFUSED` stood for.
    #[wasm_bindgen(js_name = throwRefusal)]
    pub fn throw_refusal(&mut self) -> Result<()> {
        self.refusal.take().map_or(Ok(()), Err)
    }

    /// Fills the batch with the next notices for handlers, and returns its length.
    #[wasm_bindgen(js_name = nextBatch)]
    pub fn next_batch(&mut self) -> usize {
        if self.broker().connections.outboxes.has_notices(self.outbox) {
            self.tick();
        }
        self.fill_batch(self.outbox, usize::MAX)
    }

    /// False once a consumer in the batch has been cancelled. Then `nextBatch` gives what is left.
    #[wasm_bindgen(js_name = isBatchCurrent)]
    pub fn is_batch_current(&self) -> bool {
        self.broker().connections.outboxes.preview_holds(self.outbox)
    }

    /// The tag of the channel's next delivery.
    #[wasm_bindgen(js_name = upcomingTag)]
    pub fn upcoming_tag(&self, channel: f64) -> f64 {
        self.broker().connections[from_handle::<ChannelId>(channel)].unacked.upcoming_tag() as i64 as f64
    }

    /// Takes the first `handled` notices, of which the first `acked` were deliveries that their handlers acked.
    /// Returns the signals.
    #[wasm_bindgen(js_name = takeHandled)]
    pub fn take_handled(&mut self, handled: u32, acked: u32) -> u32 {
        self.sessions.take_notices(self.outbox, handled, acked);
        self.signals()
    }

    /// Puts the next notice of a `for await` consumer in the batch, and returns the batch's length.
    #[wasm_bindgen(js_name = peekIterator)]
    pub fn peek_iterator(&mut self, outbox: f64) -> usize {
        self.tick();
        self.fill_batch(from_handle(outbox), 1)
    }

    /// Takes the notice that `peekIterator` showed. Returns the signals.
    #[wasm_bindgen(js_name = advanceIterator)]
    pub fn advance_iterator(&mut self, outbox: f64) -> u32 {
        self.sessions.take_notices(from_handle(outbox), 1, 0);
        self.signals()
    }

    fn fill_batch(&mut self, outbox: OutboxId, most: usize) -> usize {
        let Self { sessions, batch, .. } = self;
        batch.clear();
        let (mut count, mut last_queue, mut is_timed) = (0, None, sessions.broker().cx.pending.awaits_memory());
        sessions.preview_for_handlers(
            outbox,
            #[inline(always)]
            |notice, broker| {
                if let Notice::Delivery(offer) = &notice
                    && last_queue.replace(offer.consumer.queue) != last_queue
                {
                    is_timed |= broker.queues.get(offer.consumer.queue).is_some_and(|queue| queue.depends_on_time());
                }
                count += 1;
                batch.put_notice(notice);
                if count == most || batch.is_full() { Break(()) } else { Continue(()) }
            },
        );
        if outbox == self.outbox {
            self.is_batch_timed = is_timed;
        }
        if count == 0 {
            // Whatever is there is void, and no `takeHandled` will come to clear it.
            self.sessions.take_notices(outbox, 1, 0);
        }
        self.batch.bytes.len()
    }

    /// Why the first notice for handlers closes its channel or connection, in the form that a refusal is thrown in.
    #[wasm_bindgen(js_name = nextRefusal)]
    pub fn next_refusal(&self) -> JsValue {
        self.broker().connections.outboxes.next_close(self.outbox).cloned().map(JsValue::from).unwrap_or_default()
    }

    /// Puts the delivery tag and the message in the batch. Returns the batch's length above the signals, or `REFUSED`.
    /// It is a float because an integer has no room there for a length of 256 MiB.
    pub fn get(&mut self, channel: f64, queue: usize, no_ack: bool) -> f64 {
        let channel = from_handle(channel);
        self.batch.clear();
        match self.sessions.get_now(channel, self.inbox.queue(queue), no_ack, || self.time.read()) {
            Ok(got) => {
                if let Some(Got { message, redelivered, delivery_tag, .. }) = &got {
                    self.batch.bytes.put_u64((*delivery_tag as i64 as f64).to_bits());
                    self.batch.put_message(message, *redelivered, 0);
                }
                self.batch.bytes.len() as f64 * f64::from(1 << Packed::SignalBits as u32) + f64::from(self.signals())
            }
            Err(refusal) => self.refuse(channel, Err(refusal)).into(),
        }
    }

    /// Puts the messages in the batch, each followed by its id, and returns its length.
    pub fn peek(&mut self, channel: f64, queue: &str, limit: usize) -> Result<usize> {
        self.batch.clear();
        for got in self.sessions.command().peek(from_handle(channel), queue, limit)? {
            self.batch.put_message(&got.message, got.redelivered, 0);
            self.batch.bytes.put_u64((got.message.id() as f64).to_bits());
        }
        Ok(self.batch.bytes.len())
    }
}
