//! Reading, moving and deleting a queue's ready messages one by one, for `pkg/src/http/live/browser.ts`.
//!
//! A `queue` parameter is a handle that `queueToBrowse` has given in the same call from the host.

use wasm_bindgen::prelude::*;

use super::{Core, from_handle, to_handle};
use crate::message::Put;
use crate::refusal::Result;

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(js_name = queueToBrowse)]
    pub fn queue_to_browse(&self, user: &str, vhost: &str, name: &str) -> Result<f64> {
        self.broker().queue_to_browse(user, vhost, name).map(to_handle)
    }

    /// Fills the batch with the offset that the next message will get, how many are ready, and the offsets of `limit`
    /// of those. Returns its length.
    #[wasm_bindgen(js_name = readyOffsets)]
    pub fn ready_offsets(&mut self, queue: f64, skip: usize, limit: usize) -> usize {
        let (queues, id) = (&self.sessions.broker().queues, from_handle(queue));
        self.batch.clear();
        let mut put = |number: u64| self.batch.bytes.put_u64((number as f64).to_bits());
        put(queues[id].next_offset);
        put(queues[id].ready as u64);
        for offset in queues.ready_offsets(id, skip).take(limit) {
            put(offset);
        }
        self.batch.bytes.len()
    }

    /// Puts the message in the batch, if it is still ready, and returns the batch's length.
    #[wasm_bindgen(js_name = showReady)]
    pub fn show_ready(&mut self, queue: f64, offset: f64) -> Result<usize> {
        self.batch.clear();
        let broker = &mut *self.sessions.command();
        if let Some(got) = broker.queues.show_ready(from_handle(queue), offset as u64, &mut broker.cx)? {
            self.batch.put_message(&got.message, got.redelivered, 0);
        }
        Ok(self.batch.bytes.len())
    }

    /// Returns whether the message was there.
    #[wasm_bindgen(js_name = moveReady)]
    pub fn move_ready(&mut self, user: &str, queue: f64, offset: f64, to: Option<String>) -> Result<bool> {
        self.sessions.command().move_message(user, from_handle(queue), offset as u64, to.as_deref())
    }

    /// Returns whether the message was there.
    #[wasm_bindgen(js_name = dropReady)]
    pub fn drop_ready(&mut self, queue: f64, offset: f64) -> Result<bool> {
        let broker = &mut *self.sessions.command();
        broker.queues.drop_ready(from_handle(queue), offset as u64, &mut broker.cx)
    }
}
