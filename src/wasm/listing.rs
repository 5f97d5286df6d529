//! The management API's lists. The host opens one, has it prepared and read a step at a time, and closes it.

use slotmap::{DefaultKey, SlotMap};
use wasm_bindgen::prelude::*;

use super::{Core, from_handle, to_handle, to_js};
use crate::message::Table;
use crate::observe::{Listing, Next, Query};
use crate::refusal::refusal;

/// The most bytes of all that are open. They are outside the memory limit, so that a full broker can be looked into.
const MAX_MEMORY: usize = 256 << 20;

pub type Listings = SlotMap<DefaultKey, Listing>;

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(js_name = openListing)]
    pub fn open_listing(&mut self, query: JsValue) -> Result<f64, JsValue> {
        let query: Table = serde_wasm_bindgen::from_value(query)?;
        let listing = Listing::new(Query::read(&query)?, self.broker());
        if self.listings.values().chain([&listing]).map(Listing::footprint).sum::<usize>() > MAX_MEMORY {
            return Err(refusal!(TooManyListings).into());
        }
        Ok(to_handle(self.listings.insert(listing)))
    }

    /// Does a step. Returns the counts once there are no more.
    #[wasm_bindgen(js_name = prepareListing)]
    pub fn prepare_listing(&mut self, listing: f64) -> Result<JsValue, JsValue> {
        let counts = self.listings[from_handle(listing)].prepare(self.sessions.broker());
        counts.map_or(Ok(JsValue::UNDEFINED), |counts| to_js(&counts))
    }

    /// `null` for a row that has gone, and `undefined` at the end.
    #[wasm_bindgen(js_name = nextRow)]
    pub fn next_row(&mut self, listing: f64) -> Result<JsValue, JsValue> {
        match self.listings[from_handle(listing)].next_row(self.sessions.broker()) {
            Next::Row(view) => to_js(&view),
            Next::Gone => Ok(JsValue::NULL),
            Next::End => Ok(JsValue::UNDEFINED),
        }
    }

    #[wasm_bindgen(js_name = nextSamples)]
    pub fn next_samples(&mut self, listing: f64, metric: &str, column: &str) -> Option<String> {
        self.listings[from_handle(listing)].next_samples(self.sessions.broker(), metric, column)
    }

    /// Does a step of closing it. Returns whether it is closed.
    #[wasm_bindgen(js_name = closeListing)]
    pub fn close_listing(&mut self, listing: f64) -> bool {
        let id = from_handle(listing);
        self.listings[id].free_some() && self.listings.remove(id).is_some()
    }
}
