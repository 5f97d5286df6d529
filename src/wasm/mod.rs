//! What JavaScript calls, and the only module that knows wasm-bindgen.
//!
//! Rare calls take and return ordinary values. Publishing, delivering and acking pass integers, and bytes in two
//! shared buffers: see `traffic`, and `layout` for the numbers that both sides use.

mod admin;
mod audit;
mod batch;
mod browsing;
mod channel;
mod client;
mod events;
mod faults;
mod heap;
mod host;
mod inbox;
mod layout;
mod listing;
mod log;
mod panic;
mod settings;
mod shovels;
mod storage;
mod time;
mod traffic;
mod types;
mod values;
mod wire;

use std::mem;

use slotmap::Key;
use wasm_bindgen::prelude::*;

use self::batch::Batch;
use self::heap::Heap;
use self::inbox::Inbox;
pub use self::layout::Signal;
use self::layout::SocketStatus;
use self::listing::Listings;
use self::settings::Settings;
use self::time::TimeSource;
use self::values::to_js;
use crate::broker::Broker;
use crate::context::MAX_TIME;
use crate::ids::{self, OutboxId};
use crate::message::{Map, Millis, NEVER, Table};
use crate::refusal::Refusal;
use crate::release::Release;
use crate::session::{SLICE, Sessions, Sockets};
use crate::store::Store;

#[wasm_bindgen]
pub struct Core {
    sessions: Sessions,
    sockets: Sockets,
    time: TimeSource,
    /// Whether it matters when the deliveries in the batch are acked.
    is_batch_timed: bool,
    /// For every channel of the `Broker` class, so that handlers run in the order of their deliveries.
    outbox: OutboxId,
    outbox_limit: usize,
    /// The tokens of the consumers that `for await` reads. Each has an outbox to itself.
    iterators: Map<OutboxId, u32>,
    listings: Listings,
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
        // Under a manual clock no time passes while work is done, so each step of it must be finished at once.
        let (time, slice) =
            if settings.manual_time.is_some() { (TimeSource::Manual, None) } else { (TimeSource::System, Some(SLICE)) };
        Self {
            outbox: broker.connections.outboxes.open(outbox_limit),
            outbox_limit,
            sessions: Sessions::new(broker, slice),
            sockets: Sockets::default(),
            time,
            is_batch_timed: false,
            iterators: Map::default(),
            listings: Listings::default(),
            inbox: Inbox::new(),
            batch: Batch::default(),
            refusal: None,
            signalled_timer: (NEVER, false),
            socket_status: SocketStatus::Read,
            heap: Heap::new(),
        }
    }

    fn broker(&self) -> &Broker {
        self.sessions.broker()
    }

    /// Brings the broker up to the system's time, if that is its clock.
    pub fn tick(&mut self) {
        if let Some(reading) = self.time.read() {
            self.sessions.command().follow_clock(reading);
        }
    }

    /// From now on, setting the system's clock does not count as time passing.
    #[wasm_bindgen(js_name = useSteadyTime)]
    pub fn use_steady_time(&mut self) {
        self.time = TimeSource::steady();
    }

    #[wasm_bindgen(js_name = advanceTo)]
    pub fn advance_to(&mut self, time: f64) {
        self.sessions.command().advance_to((time as Millis).min(MAX_TIME));
    }

    /// Does a slice of the work that was too long to finish at once. Returns whether there was any.
    pub fn work(&mut self) -> bool {
        let has_work = self.broker().has_deferred_work() || self.sockets.await_slice();
        if has_work {
            self.tick();
            self.sessions.work();
            self.sockets.on_slice(&self.sessions);
        }
        has_work
    }

    /// Ends every connection at once, and leaves storage as a crash would.
    #[wasm_bindgen(js_name = shutDown)]
    pub fn shut_down(&mut self) {
        self.sessions.command().shut_down();
    }

    /// What the management API tells of the release.
    pub fn release(&self) -> Result<JsValue, JsValue> {
        #[derive(serde::Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Facts {
            name: &'static str,
            version: &'static str,
            exchange_types: Vec<&'static str>,
            readiness_endpoints: bool,
            shows_delivery_limit: bool,
            switches: Table,
            default_switches: Table,
        }
        let release = &self.broker().cx.release;
        let exchange_types = crate::exchange::ExchangeSpec::kinds(release).collect();
        to_js(&Facts {
            name: release.name,
            version: release.version,
            exchange_types,
            readiness_endpoints: release.readiness_endpoints,
            shows_delivery_limit: release.shows_delivery_limit,
            switches: release.switches(),
            default_switches: Release::named(release.name).unwrap_or_default().switches(),
        })
    }

    pub fn now(&self) -> f64 {
        self.broker().now() as f64
    }

    #[wasm_bindgen(js_name = nextDeadline)]
    pub fn next_deadline(&self) -> f64 {
        match self.broker().next_deadline() {
            NEVER => f64::INFINITY,
            deadline => deadline as f64,
        }
    }

    #[wasm_bindgen(js_name = nextExpiry)]
    pub fn next_expiry(&self) -> Option<f64> {
        self.broker().next_expiry().map(|time| time as f64)
    }

    /// Whether some consumer may yet get a message by time alone.
    #[wasm_bindgen(js_name = awaitsExpiry)]
    pub fn awaits_expiry(&self) -> bool {
        self.broker().awaits_expiry()
    }

    /// `Signal` bits. A moved deadline is signalled once.
    pub fn signals(&mut self) -> u32 {
        self.heap.keep_ahead();
        let broker = self.sessions.broker();
        let work = broker.connections.outboxes.has_filled()
            || broker.cx.trace.has_events()
            || (broker.cx.log.is_on() && broker.cx.log.has_news(broker.alarm()))
            || broker.has_deferred_work()
            || broker.faults.plan.as_ref().is_some_and(|plan| plan.has_strikes())
            || self.sockets.has_work(&self.sessions);
        let timer = (broker.next_deadline(), broker.awaits_expiry());
        let moved = mem::replace(&mut self.signalled_timer, timer) != timer;
        let is_timed = (self.is_batch_timed || broker.cx.trace.is_on()) && !matches!(self.time, TimeSource::Manual);
        let bit = |signal: Signal, is_set: bool| if is_set { signal as u32 } else { 0 };
        bit(Signal::Work, work)
            | bit(Signal::Deadline, moved)
            | bit(Signal::Sync, broker.store().is_some_and(Store::wants_sync))
            | bit(Signal::Timed, is_timed || broker.faults.plan.is_some())
    }
}

/// Thrown as `[code, text, cause]`, which the TypeScript side makes a `BrokerError` of.
impl From<Refusal> for JsValue {
    fn from(refusal: Refusal) -> Self {
        let cause = to_js(&refusal).unwrap_or_default();
        js_sys::Array::of3(&(refusal.code() as u16).into(), &refusal.to_string().into(), &cause).into()
    }
}

/// From here up, the low 52 bits of a float are a whole number, which saves a slow conversion in each call.
const HANDLE_BASE: u64 = ((1u64 << 52) as f64).to_bits();

/// A handle as one JavaScript number.
fn to_handle(id: impl Key) -> f64 {
    f64::from_bits(HANDLE_BASE | ids::pack(id.data()))
}

#[inline]
fn from_handle<K: Key>(handle: f64) -> K {
    ids::unpack(handle.to_bits()).into()
}
