//! Publishing, delivering and acking, which cross as integers and as bytes in wasm's own memory.
//!
//! A publish comes in through the inbox. Notices go out in a batch, and the host runs their handlers before it takes
//! them: it reports all that it has handled and acked, in one call, before it asks anything else.

use std::ops::ControlFlow::{Break, Continue};

use wasm_bindgen::prelude::*;

use super::layout::Packed;
use super::{Core, from_handle, inbox};
use crate::broker::{Got, Notice, Outcome, Verdict};
use crate::ids::{ChannelId, OutboxId};
use crate::message::{Layout, Put, Refusal, Result, refusal};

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
        self.inbox.reserve_body(envelope, body as u64)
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
            if self.broker.depends_on_time() || message.may_expire() {
                self.tick();
            }
            match self.broker.blocked_by() {
                None => self.broker.publish(channel, message, mandatory),
                Some(reason) => Ok(Outcome::Refused(self.blocked(reason))),
            }
        });
        match outcome {
            Ok(Outcome::Accepted(queues)) => self.with_signals(queues),
            other => self.refuse(channel, other),
        }
    }

    #[inline(always)]
    fn with_signals(&mut self, count: usize) -> i32 {
        ((count as u32) << Packed::SignalBits as u32 | self.signals()) as i32
    }

    #[cold]
    fn blocked(&self, reason: &str) -> Refusal {
        let failure = self.broker.store().and_then(|store| store.failure());
        refusal!(ResourceError, "publishers are blocked: {}", failure.unwrap_or(reason))
    }

    #[cold]
    fn refuse(&mut self, channel: ChannelId, outcome: Result<Outcome>) -> i32 {
        self.refusal = match outcome {
            Ok(Outcome::Returned(message)) => Some(self.broker.no_route(channel, &message)),
            Ok(Outcome::Refused(refusal)) => Some(refusal),
            Ok(Outcome::Accepted(_)) => None,
            Err(refusal) => Some(self.close_for(channel, refusal)),
        };
        REFUSED
    }

    /// Returns the signals, or `REFUSED`.
    pub fn settle(&mut self, channel: f64, tag: f64, multiple: bool, is_ack: bool, requeue: bool) -> i32 {
        let (channel, verdict) = (from_handle(channel), if is_ack { Verdict::Ack } else { Verdict::negative(requeue) });
        if self.broker.depends_on_time() {
            self.tick();
        }
        match self.broker.settle(channel, tag as i64 as u64, multiple, verdict) {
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
        if self.broker.has_notices(self.outbox) {
            self.tick();
        }
        self.fill_batch(self.outbox, usize::MAX)
    }

    /// False once a consumer in the batch has been cancelled. Then `nextBatch` gives what is left.
    #[wasm_bindgen(js_name = isBatchCurrent)]
    pub fn is_batch_current(&self) -> bool {
        self.broker.preview_holds(self.outbox)
    }

    /// The tag of the channel's next delivery.
    #[wasm_bindgen(js_name = upcomingTag)]
    pub fn upcoming_tag(&self, channel: f64) -> f64 {
        self.broker.upcoming_delivery(from_handle(channel)).1 as i64 as f64
    }

    /// Takes the first `handled` notices, of which the first `acked` were deliveries that their handlers acked.
    /// Returns the signals.
    #[wasm_bindgen(js_name = takeHandled)]
    pub fn take_handled(&mut self, handled: u32, acked: u32) -> u32 {
        self.take(self.outbox, handled, acked);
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
        self.take(from_handle(outbox), 1, 0);
        self.signals()
    }

    /// Passes over void notices, as the batch did.
    #[inline(never)]
    fn take(&mut self, outbox: OutboxId, count: u32, acked: u32) {
        let mut taken = 0;
        while taken < count {
            match self.broker.take_notice(outbox, taken < acked) {
                Some(_) => taken += 1,
                None if self.broker.has_notices(outbox) => {}
                None => break,
            }
        }
    }

    fn fill_batch(&mut self, outbox: OutboxId, most: usize) -> usize {
        let Self { broker, batch, .. } = self;
        batch.clear();
        let mut count = 0;
        broker.preview(outbox, |notice| {
            count += usize::from(!matches!(notice, Notice::Void));
            batch.put_notice(notice);
            if count == most || batch.is_full() { Break(()) } else { Continue(()) }
        });
        if count == 0 {
            // All that is there is void, and no `takeHandled` will come to clear it.
            self.take(outbox, 1, 0);
        }
        self.batch.bytes.len()
    }

    /// Puts the delivery tag and the message in the batch. Returns the batch's length above the signals, or `REFUSED`.
    pub fn get(&mut self, channel: f64, queue: usize, no_ack: bool) -> i32 {
        let channel = from_handle(channel);
        if self.broker.depends_on_time() || !(no_ack || self.broker.is_own(channel)) {
            self.tick();
        }
        self.batch.clear();
        match self.broker.get(channel, self.inbox.queue(queue), no_ack) {
            Ok(got) => {
                if let Some(Got { message, redelivered, delivery_tag, .. }) = &got {
                    self.batch.bytes.put_u64((*delivery_tag as i64 as f64).to_bits());
                    self.batch.put_message(message, *redelivered, 0);
                }
                self.with_signals(self.batch.bytes.len())
            }
            Err(refusal) => self.refuse(channel, Err(refusal)),
        }
    }

    /// Puts the messages in the batch, and returns its length.
    pub fn peek(&mut self, channel: f64, queue: &str, limit: usize) -> Result<usize> {
        self.batch.clear();
        for got in self.broker.peek(from_handle(channel), queue, limit)? {
            self.batch.put_message(&got.message, got.redelivered, 0);
        }
        Ok(self.batch.bytes.len())
    }
}
