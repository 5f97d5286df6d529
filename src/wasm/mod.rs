//! The door for JavaScript, and the only module that knows wasm-bindgen.
//!
//! Rare calls take and return ordinary values. Publishing, delivering and acking pass integers, and bytes in two
//! shared buffers: see `traffic`.

mod admin;
mod channel;
mod events;
mod heap;
mod host;
mod storage;
mod traffic;
mod wire;

use std::mem;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use slotmap::{Key, KeyData};
use wasm_bindgen::prelude::*;

use self::heap::Heap;
use self::host::JsRegex;
use crate::amqp::Server;
use crate::broker::{Broker, MAX_TIME, Options};
use crate::ids::OutboxId;
use crate::message::{Map, Millis, NEVER, Refusal, seed_hashers};
use crate::store::Store;

/// What the host must see to after a call, as bits.
#[wasm_bindgen]
pub enum Signal {
    /// There are notices, trace events or bytes to hand out.
    Work = 1,
    /// `nextDeadline` or `awaitsExpiry` has changed.
    Deadline = 2,
    Sync = 4,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    entropy: u64,
    seed: u64,
    /// Where a manual clock starts. Without it, the clock is the system's.
    manual_time: Option<Millis>,
    memory_limit: usize,
    history: usize,
    ignore_redeclare: bool,
}

impl Settings {
    fn read(value: JsValue) -> Result<Self, JsValue> {
        console_error_panic_hook::set_once();
        let settings: Self = serde_wasm_bindgen::from_value(value)?;
        seed_hashers(settings.entropy);
        Ok(settings)
    }

    fn options(&self) -> Options {
        let Self { seed, memory_limit, history, ignore_redeclare, .. } = *self;
        Options { seed, memory_limit, history, ignore_redeclare, ..Options::new(Rc::new(JsRegex)) }
    }

    fn now(&self) -> Millis {
        self.manual_time.unwrap_or_else(system_time)
    }
}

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
    /// The tokens of consumers that are read on demand, by the outbox that each has to itself.
    pulled: Map<OutboxId, u32>,
    inbox: Vec<u8>,
    batch: Vec<u8>,
    /// For a message that the inbox has no room for. It keeps its size, since zeroing it costs as much as a copy.
    large: Vec<u8>,
    /// Whether the next message is there and not in the inbox.
    is_large: bool,
    /// Why the last call that returns a bare integer failed.
    refusal: Option<Refusal>,
    signalled_timer: (Millis, bool),
    /// What the last call returned besides its result.
    extra: u32,
    heap: Heap,
}

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(constructor)]
    pub fn new(settings: JsValue) -> Result<Core, JsValue> {
        let settings = Settings::read(settings)?;
        Ok(Self::around(Broker::new(settings.options(), settings.now()), &settings))
    }

    fn around(mut broker: Broker, settings: &Settings) -> Self {
        // A backlog on disk must not follow a consumer with no prefetch limit into memory.
        let outbox_limit = if broker.store().is_some() { 8 << 20 } else { usize::MAX };
        Self {
            outbox: broker.open_outbox(outbox_limit),
            outbox_limit,
            broker,
            server: Server::default(),
            is_manual: settings.manual_time.is_some(),
            pulled: Map::default(),
            inbox: vec![0; traffic::INBOX_SIZE + traffic::NAME_SIZE],
            batch: Vec::new(),
            large: Vec::new(),
            is_large: false,
            refusal: None,
            signalled_timer: (NEVER, false),
            extra: 0,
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
    }

    pub fn extra(&self) -> u32 {
        self.extra
    }
}

/// Thrown as `[code, text]`, which the TypeScript side makes a `BrokerError` of.
impl From<Refusal> for JsValue {
    fn from(refusal: Refusal) -> Self {
        js_sys::Array::of2(&(refusal.code as u16).into(), &refusal.to_string().into()).into()
    }
}

fn to_js(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}

/// A handle as one JavaScript number: its version, then 24 bits of its slot.
fn to_handle(id: impl Key) -> f64 {
    let bits = id.data().as_ffi();
    ((bits >> 32) << 24 | bits & 0xFF_FFFF) as f64
}

#[inline]
fn from_handle<K: Key>(handle: f64) -> K {
    let bits = handle as i64 as u64;
    KeyData::from_ffi((bits >> 24) << 32 | bits & 0xFF_FFFF).into()
}
