//! Opening a store, syncing it, and snapshots.

use wasm_bindgen::prelude::*;

use super::host::JsDisk;
use super::{Core, Settings};
use crate::broker::Broker;
use crate::store::{Limits, OpenError, Receipt};

/// An `Error` whose `code` says whether a repair could help.
impl From<OpenError> for JsValue {
    fn from(error: OpenError) -> Self {
        let code = if let OpenError::Damaged(_) = error { "STORE_DAMAGED" } else { "STORE_UNUSABLE" };
        let thrown = Self::from(JsError::from(error));
        _ = js_sys::Reflect::set(&thrown, &"code".into(), &code.into());
        thrown
    }
}

#[wasm_bindgen]
impl Core {
    pub fn open(settings: JsValue, disk: JsDisk, segment_size: u32, capacity: f64) -> Result<Core, JsValue> {
        let (settings, limits) = (Settings::read(settings)?, Limits { segment_size, capacity: capacity as u64 });
        Ok(Self::with_broker(Broker::open(settings.options(), settings.now(), Box::new(disk), limits)?, &settings))
    }

    /// Returns an account of what was lost.
    pub fn repair(settings: JsValue, from: JsDisk, to: JsDisk, segment_size: u32) -> Result<Vec<String>, JsValue> {
        let limits = Limits { segment_size, ..Limits::NONE };
        Ok(Broker::repair(Settings::read(settings)?.options(), Box::new(from), Box::new(to), limits)?)
    }

    pub fn restore(settings: JsValue, snapshot: Vec<u8>) -> Result<Core, JsValue> {
        let settings = Settings::read(settings)?;
        let now = settings.manual_time.is_none().then(|| settings.now());
        Ok(Self::with_broker(Broker::restore(settings.options(), now, snapshot)?, &settings))
    }

    pub fn snapshot(&mut self) -> Result<Vec<u8>, OpenError> {
        self.sessions.command().snapshot()
    }

    /// Asks for all changes so far to be synced, and returns a receipt for `hasSynced`.
    #[wasm_bindgen(js_name = requestSync)]
    pub fn request_sync(&mut self) -> f64 {
        self.sessions.receipt_for_all().0 as f64
    }

    #[wasm_bindgen(js_name = hasSynced)]
    pub fn has_synced(&self, receipt: f64) -> bool {
        self.sessions.has_synced(Receipt(receipt as u64))
    }

    /// Before closing: rewrites a store that is mostly garbage.
    #[wasm_bindgen(js_name = compactStore)]
    pub fn compact_store(&mut self) {
        if let Some(store) = &mut self.sessions.command().cx.store {
            store.tidy();
        }
    }

    #[wasm_bindgen(js_name = beginSync)]
    pub fn begin_sync(&mut self) {
        self.sessions.begin_sync();
    }

    /// With the host's error, if the sync failed. Returns why the store has failed, if it has.
    #[wasm_bindgen(js_name = finishSync)]
    pub fn finish_sync(&mut self, failure: Option<String>) -> Option<String> {
        self.sockets.on_synced();
        self.sessions.finish_sync(failure.map_or(Ok(()), Err));
        self.sessions.storage_failure().map(str::to_owned)
    }

    /// The most bytes that may be in use before publishers are blocked.
    #[wasm_bindgen(js_name = setCapacity)]
    pub fn set_capacity(&mut self, capacity: f64) {
        if let Some(store) = &mut self.sessions.command().cx.store {
            store.set_capacity(capacity as u64);
        }
    }
}
