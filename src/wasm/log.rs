//! The log's entries, which `pkg/src/log` words.

use wasm_bindgen::prelude::*;

use super::Core;
use super::values::to_js;
use crate::refusal::refusal;

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(js_name = keepLog)]
    pub fn keep_log(&mut self, is_on: bool) {
        self.sessions.command().cx.log.set_on(is_on);
    }

    /// The next entry, or `null`.
    #[wasm_bindgen(js_name = nextLogEntry)]
    pub fn next_log_entry(&mut self) -> Result<JsValue, JsValue> {
        let mut broker = self.sessions.command();
        let (alarm, time) = (broker.alarm(), broker.cx.clock.wall_time());
        to_js(&broker.cx.log.next(alarm, time))
    }

    /// For a login that `logIn` has refused.
    #[wasm_bindgen(js_name = logRefusedLogin)]
    pub fn log_refused_login(&mut self, user: &str, peer: &str, is_local: bool) {
        self.sessions.command().log_turned_away(&refusal!(LoginRefused { user }), &peer.into(), is_local);
    }
}
