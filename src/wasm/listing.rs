//! The management API's lists. The host opens one, has it prepared and read a step at a time, and closes it.

use slotmap::{DefaultKey, SlotMap};
use wasm_bindgen::prelude::*;

use super::values::{table, to_js};
use super::{Core, from_handle, to_handle};
use crate::context::VhostCounts;
use crate::observe::{Listing, Next, Query, read_figures};
use crate::refusal::refusal;

/// The most bytes of all that are open. They are outside the memory limit, so that a full broker can be looked into.
const MAX_MEMORY: usize = 256 << 20;

pub type Listings = SlotMap<DefaultKey, Listing>;

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(js_name = openListing)]
    pub fn open_listing(&mut self, query: JsValue) -> Result<f64, JsValue> {
        let listing = Listing::new(Query::read(&table(query)?)?, self.broker());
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

    #[wasm_bindgen(js_name = setRate)]
    pub fn set_rate(&mut self, listing: f64, id: f64, rate: f64) {
        self.listings[from_handle(listing)].set_rate(id as u64, rate);
    }

    #[wasm_bindgen(js_name = rowFigures)]
    pub fn row_figures(&self, listing: f64) -> Vec<f64> {
        self.listings[from_handle(listing)].figures(self.broker())
    }

    #[wasm_bindgen(js_name = nextFigures)]
    pub fn next_figures(&mut self, listing: f64) -> Option<Vec<f64>> {
        self.listings[from_handle(listing)].next_figures(self.sessions.broker())
    }

    /// Sums over every vhost that there has been, so that none ever falls.
    #[wasm_bindgen(js_name = brokerFigures)]
    pub fn broker_figures(&self, names: &str) -> Result<Vec<f64>, JsValue> {
        let (sums, mut numbers) = (VhostCounts::default(), Vec::new());
        sums.add_all(&self.broker().totals.of_deleted_vhosts);
        for vhost in self.broker().topology.vhosts() {
            sums.add_all(&vhost.counts);
        }
        for figure in read_figures(names)? {
            numbers.push(sums.get(figure) as f64);
        }
        Ok(numbers)
    }

    #[wasm_bindgen(js_name = nextSamples)]
    pub fn next_samples(&mut self, listing: f64, metric: &str) -> Option<String> {
        self.listings[from_handle(listing)].next_samples(self.sessions.broker(), metric)
    }

    /// Does a step of closing it. Returns whether it is closed.
    #[wasm_bindgen(js_name = closeListing)]
    pub fn close_listing(&mut self, listing: f64) -> bool {
        let id = from_handle(listing);
        self.listings[id].free_some() && self.listings.remove(id).is_some()
    }
}
