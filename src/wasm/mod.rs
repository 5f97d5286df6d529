//! The door for JavaScript, and the only module that knows wasm-bindgen.
//!
//! Rare calls take and return ordinary values. Publishing, delivering and acking pass integers, and bytes in two
//! shared buffers: see `traffic`, and `layout` for the numbers that both sides use.

mod admin;
mod batch;
mod channel;
mod client;
mod events;
mod heap;
mod host;
mod inbox;
mod layout;
mod panic;
mod settings;
mod storage;
mod traffic;
mod wire;

use std::mem;

use serde::Serialize;
use slotmap::{Key, KeyData};
use wasm_bindgen::prelude::*;

use self::batch::Batch;
use self::heap::Heap;
use self::inbox::Inbox;
pub use self::layout::Signal;
use self::layout::SocketStatus;
use self::settings::Settings;
use crate::amqp::Server;
use crate::broker::{Broker, MAX_TIME};
use crate::ids::OutboxId;
use crate::message::{Map, Millis, NEVER, Refusal};
use crate::store::Store;

fn system_time() -> Millis {
    js_sys::Date::now() as Millis
}

#[wasm_bindgen]
pub struct Core {
    broker: Broker,
    server: Server,
    is_manual: bool,
    /// For every channel of the `Broker` class, so that handlers run in the order of their deliveries.
    outbox: OutboxId,
    outbox_limit: usize,
    /// The tokens of the consumers that `for await` reads. Each has an outbox to itself.
    iterators: Map<OutboxId, u32>,
    inbox: Inbox,
    batch: Batch,
    /// Why the last call that returns a bare integer failed.
    refusal: Option<Refusal>,
    signalled_timer: (Millis, bool),
    /// Of the socket that was polled last.
    socket_status: SocketStatus,
    heap: Heap,
}

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(constructor)]
    pub fn new(settings: JsValue) -> Result<Core, JsValue> {
        let settings = Settings::read(settings)?;
        Ok(Self::with_broker(Broker::new(settings.options(), settings.now()), &settings))
    }

    fn with_broker(mut broker: Broker, settings: &Settings) -> Self {
        // A backlog on disk must not follow a consumer with no prefetch limit into memory.
        let outbox_limit = if broker.store().is_some() { 8 << 20 } else { usize::MAX };
        Self {
            outbox: broker.open_outbox(outbox_limit),
            outbox_limit,
            broker,
            server: Server::default(),
            is_manual: settings.manual_time.is_some(),
            iterators: Map::default(),
            inbox: Inbox::new(),
            batch: Batch::default(),
            refusal: None,
            signalled_timer: (NEVER, false),
            socket_status: SocketStatus::Read,
            heap: Heap::new(),
        }
    }

    /// Brings the broker up to the system's time, if that is its clock.
    pub fn tick(&mut self) {
        if !self.is_manual {
            self.broker.advance_to(system_time());
        }
    }

    #[wasm_bindgen(js_name = advanceTo)]
    pub fn advance_to(&mut self, time: f64) {
        self.broker.advance_to((time as Millis).min(MAX_TIME));
    }

    pub fn now(&self) -> f64 {
        self.broker.now() as f64
    }

    #[wasm_bindgen(js_name = nextDeadline)]
    pub fn next_deadline(&self) -> f64 {
        if self.broker.next_deadline() == NEVER { f64::INFINITY } else { self.broker.next_deadline() as f64 }
    }

    #[wasm_bindgen(js_name = nextExpiry)]
    pub fn next_expiry(&self) -> Option<f64> {
        self.broker.next_expiry().map(|time| time as f64)
    }

    /// Whether some consumer may yet get a message by time alone.
    #[wasm_bindgen(js_name = awaitsExpiry)]
    pub fn awaits_expiry(&self) -> bool {
        self.broker.awaits_expiry()
    }

    /// `Signal` bits. A moved deadline is signalled once.
    pub fn signals(&mut self) -> u32 {
        self.heap.keep_ahead();
        let Self { broker, server, .. } = self;
        let work = broker.has_filled_outboxes() || broker.has_events() || server.has_work(broker);
        let timer = (broker.next_deadline(), broker.awaits_expiry());
        let moved = mem::replace(&mut self.signalled_timer, timer) != timer;
        let bit = |signal: Signal, is_set: bool| if is_set { signal as u32 } else { 0 };
        bit(Signal::Work, work)
            | bit(Signal::Deadline, moved)
            | bit(Signal::Sync, broker.store().is_some_and(Store::wants_sync))
            | bit(Signal::Timed, !self.is_manual && broker.depends_on_time())
    }
}

/// Thrown as `[code, text]`, which the TypeScript side makes a `BrokerError` of.
impl From<Refusal> for JsValue {
    fn from(refusal: Refusal) -> Self {
        js_sys::Array::of2(&(refusal.code() as u16).into(), &refusal.to_string().into()).into()
    }
}

fn to_js(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}

/// Enough for more slots than the caps allow. The 31 bits left are for the slot's version.
const SLOT_BITS: u32 = 21;
const SLOT: u64 = (1 << SLOT_BITS) - 1;
/// From here up, the low 52 bits of a float are a whole number, which saves a slow conversion in each call.
const HANDLE_BASE: u64 = ((1u64 << 52) as f64).to_bits();

/// A handle as one JavaScript number.
fn to_handle(id: impl Key) -> f64 {
    let bits = id.data().as_ffi();
    // A version in use is odd.
    f64::from_bits(HANDLE_BASE | (bits >> 33) << SLOT_BITS | bits & SLOT)
}

#[inline(always)]
fn from_handle<K: Key>(handle: f64) -> K {
    let bits = handle.to_bits();
    KeyData::from_ffi((bits >> SLOT_BITS) << 33 | 1 << 32 | bits & SLOT).into()
}
