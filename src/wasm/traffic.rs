//! Publishing, delivering and acking, which cross as integers and as bytes in wasm's own memory.
//!
//! The host writes a publish into the inbox, laid out as a message is. Notices come back in the batch, many at a time,
//! and the host takes each one just before it acts on it.

use std::borrow::Cow;
use std::{mem, ptr};

use wasm_bindgen::prelude::*;

use super::{Core, from_handle, to_handle};
use crate::broker::{Got, Notice, Outcome, Verdict, too_large};
use crate::ids::{ChannelId, OutboxId};
use crate::message::{Fields, Layout, Malformed, Message, Put, Refusal, Result, refusal};

/// Room for two names, a header frame's worth of properties, and a small body.
pub const INBOX_SIZE: usize = 144 << 10;
/// After the inbox comes the name of the last queue that `get` was called on.
pub const NAME_SIZE: usize = 256;
/// Where in the inbox tables go: past the last publish's two names, which the host writes only when they change.
const SCRATCH: usize = 512;
/// A batch ends once it has this much. It is one allocation to the host, and lives as long as any of its messages.
pub const BATCH_SIZE: usize = 32 << 10;
/// The host copies a larger message straight from where it lies.
const LARGE: usize = 4 << 10;
/// The low bits of a result are signals.
const SIGNAL_BITS: u32 = 3;
const REFUSED: i32 = -1;

/// What an item of a batch is. Each starts with this and a consumer's token.
#[wasm_bindgen]
pub enum Item {
    Void,
    Message,
    Redelivered,
    Cancelled,
    ChannelClosed,
    ConnectionClosed,
}

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(js_name = inboxAddress)]
    pub fn inbox_address(&mut self) -> *mut u8 {
        self.inbox.as_mut_ptr()
    }

    #[wasm_bindgen(js_name = inboxSize)]
    pub fn inbox_size(&self) -> usize {
        INBOX_SIZE
    }

    #[wasm_bindgen(js_name = scratchOffset)]
    pub fn scratch_offset(&self) -> usize {
        SCRATCH
    }

    #[wasm_bindgen(js_name = batchAddress)]
    pub fn batch_address(&self) -> *const u8 {
        self.batch.as_ptr()
    }

    /// For a body too large for the inbox: copies the first `envelope` bytes, and returns where the body goes. The
    /// result is null, with nothing to write, if it is too large to publish at all.
    #[wasm_bindgen(js_name = reserveBody)]
    pub fn reserve_body(&mut self, envelope: usize, body: f64) -> *mut u8 {
        self.is_large = true;
        if body > Message::MAX_BODY as f64 {
            return ptr::null_mut();
        }
        if self.large.len() < envelope + body as usize {
            self.large = vec![0; (envelope + body as usize).next_multiple_of(64 << 10)];
        }
        self.large[..envelope].copy_from_slice(&self.inbox[..envelope]);
        self.large[envelope..].as_mut_ptr()
    }

    /// Returns the number of queues reached, above the signals, or `REFUSED`. `names` has the exchange's length in its
    /// low byte and the key's in the next.
    pub fn publish(
        &mut self,
        channel: f64,
        names: u16,
        properties: u32,
        notes: u32,
        length: f64,
        mandatory: bool,
    ) -> i32 {
        let channel = from_handle(channel);
        let outcome = self.read_message(names, properties, notes, length).and_then(|message| {
            if self.broker.depends_on_time() || message.may_expire() {
                self.tick();
            }
            match self.broker.blocked_by() {
                None => self.broker.publish(channel, message, mandatory),
                Some(reason) => Ok(Outcome::Refused(self.blocked(reason).into())),
            }
        });
        match outcome {
            Ok(Outcome::Accepted(queues)) => ((queues as u32) << SIGNAL_BITS | self.signals()) as i32,
            other => self.refuse(channel, other),
        }
    }

    #[inline(always)]
    pub(super) fn read_message(&mut self, names: u16, properties: u32, notes: u32, length: f64) -> Result<Message> {
        let [exchange, routing_key] = names.to_le_bytes();
        let layout = Layout { exchange, routing_key, properties, notes };
        let source = if mem::take(&mut self.is_large) { &self.large } else { &self.inbox };
        let body_size = (length as u64).saturating_sub(layout.body_start() as u64);
        match source.get(..length as usize).filter(|_| body_size <= Message::MAX_BODY as u64) {
            Some(bytes) => Message::new(layout, bytes).map_err(malformed),
            None => Err(too_large(body_size)),
        }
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
            Ok(Outcome::Refused(refusal)) => Some(*refusal),
            Ok(Outcome::Accepted(_)) => None,
            Err(refusal) => Some(self.closing(channel, refusal)),
        };
        REFUSED
    }

    /// Returns the signals, or `REFUSED`.
    pub fn settle(&mut self, channel: f64, tag: f64, multiple: bool, is_ack: bool, requeue: bool) -> i32 {
        let (channel, verdict) = (from_handle(channel), if is_ack { Verdict::Ack } else { Verdict::negative(requeue) });
        if self.broker.depends_on_time() {
            self.tick();
        }
        match self.broker.settle(channel, tag as u64, multiple, verdict) {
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

    /// Has `nextBatch` give again what has not been taken.
    #[wasm_bindgen(js_name = forgetBatch)]
    pub fn forget_batch(&self) {
        self.broker.forget_previews(self.outbox);
    }

    /// Takes the notice that comes next in the batch. Returns its delivery tag, zero for other news, or -1 if a handler
    /// has made it void since.
    pub fn take(&mut self) -> f64 {
        self.take_from(self.outbox)
    }

    /// Puts the next notice of a consumer that is read on demand in the batch, and returns the batch's length.
    #[wasm_bindgen(js_name = nextPulled)]
    pub fn next_pulled(&mut self, outbox: f64) -> usize {
        self.tick();
        self.fill_batch(from_handle(outbox), 1)
    }

    #[wasm_bindgen(js_name = takePulled)]
    pub fn take_pulled(&mut self, outbox: f64) -> f64 {
        self.take_from(from_handle(outbox))
    }

    #[inline]
    fn take_from(&mut self, outbox: OutboxId) -> f64 {
        self.broker.take_notice(outbox).map_or(-1.0, |tag| tag as i64 as f64)
    }

    fn fill_batch(&mut self, outbox: OutboxId, most: usize) -> usize {
        let Self { broker, batch, .. } = self;
        reset(batch);
        let mut size = 0;
        for notice in (0..most).map_while(|index| broker.preview_notice(outbox, index)) {
            size += write_notice(notice, batch);
            if batch.len() + size >= BATCH_SIZE {
                break;
            }
        }
        batch.len()
    }

    /// Puts the message in the batch and returns its delivery tag, or zero if there is none. `extra` is the batch's
    /// length. The result is `REFUSED` for a refusal.
    pub fn get(&mut self, channel: f64, queue: usize, no_ack: bool) -> f64 {
        let channel = from_handle(channel);
        if self.broker.depends_on_time() || !(no_ack || self.broker.is_own(channel)) {
            self.tick();
        }
        let queue = str::from_utf8(&self.inbox[INBOX_SIZE..][..queue]).unwrap_or_default();
        match self.broker.get(channel, queue, no_ack) {
            Ok(got) => {
                self.write_got(got.as_slice());
                got.map_or(0.0, |got| got.delivery_tag as i64 as f64)
            }
            Err(refusal) => self.refuse(channel, Err(refusal)).into(),
        }
    }

    /// Puts the messages in the batch, and returns its length.
    pub fn peek(&mut self, channel: f64, queue: &str, limit: usize) -> Result<usize> {
        let messages = self.broker.peek(from_handle(channel), queue, limit)?;
        self.write_got(&messages);
        Ok(self.batch.len())
    }

    fn write_got(&mut self, messages: &[Got]) {
        reset(&mut self.batch);
        for got in messages {
            write_item(Item::of(got.redelivered), 0, &mut self.batch);
            write_inline(&got.message, &mut self.batch);
        }
        self.extra = self.batch.len() as u32;
    }

    /// A table that the host has written to the inbox's scratch space.
    pub(super) fn table(inbox: &[u8], length: usize) -> Result<Fields<'_>> {
        Fields::parse(&inbox[SCRATCH..][..length]).map_err(malformed)
    }
}

impl Item {
    fn of(redelivered: bool) -> Self {
        if redelivered { Self::Redelivered } else { Self::Message }
    }
}

pub fn reset(batch: &mut Vec<u8>) {
    batch.clear();
    batch.shrink_to(4 * BATCH_SIZE);
}

#[inline(always)]
fn write_item(item: Item, token: u32, batch: &mut Vec<u8>) {
    batch.put_u8(item as u8);
    batch.put_u32(token);
}

/// A message in a batch comes after its address, which is zero if its bytes follow.
#[inline(always)]
pub fn write_inline(message: &Message, batch: &mut Vec<u8>) {
    batch.put_u32(0);
    message.write(batch);
}

/// Returns how many bytes it left for the host to copy.
#[inline(always)]
fn write_notice(notice: Notice<'_>, batch: &mut Vec<u8>) -> usize {
    let mut write_close = |item, handle: f64, refusal: &Refusal| {
        write_item(item, 0, batch);
        batch.put_u64(handle.to_bits());
        batch.put_u16(refusal.code as u16);
        batch.put_long(refusal.to_string().as_bytes());
    };
    match notice {
        Notice::Delivery(offer) => {
            write_item(Item::of(offer.redelivered), offer.token, batch);
            match offer.message {
                Cow::Borrowed(message) if message.as_bytes().len() > LARGE => {
                    batch.put_u32(message.as_bytes().as_ptr() as u32);
                    message.write_head(batch);
                    return message.as_bytes().len();
                }
                message => write_inline(&message, batch),
            }
        }
        Notice::Cancelled { token, .. } => write_item(Item::Cancelled, token, batch),
        Notice::ChannelClosed { channel, refusal, .. } => write_close(Item::ChannelClosed, to_handle(channel), refusal),
        Notice::ConnectionClosed { connection, refusal } => {
            write_close(Item::ConnectionClosed, to_handle(connection), refusal)
        }
        Notice::Void => write_item(Item::Void, 0, batch),
    }
    0
}

fn malformed(why: Malformed) -> Refusal {
    refusal!(PreconditionFailed, "invalid message: {why}")
}
