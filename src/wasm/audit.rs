//! What tests ask for: the audit's findings, the refusals, and a fresh start.

use wasm_bindgen::prelude::*;

use super::Core;
use super::values::{list, to_js};
use crate::audit::{Detail, Rule};

#[wasm_bindgen(typescript_custom_section)]
const RULE: &str = Rule::TYPESCRIPT;

#[wasm_bindgen(typescript_custom_section)]
const DETAIL: &str = Detail::TYPESCRIPT;

#[wasm_bindgen(typescript_custom_section)]
const PROTOCOL_FAMILY: &str = "export type ProtocolFamily = 'amqp' | 'stomp' | 'mqtt';";

#[wasm_bindgen]
impl Core {
    pub fn audit(&self) -> Result<JsValue, JsValue> {
        list(self.broker().findings().iter())
    }

    #[wasm_bindgen(js_name = auditRules)]
    pub fn audit_rules(&self) -> Result<JsValue, JsValue> {
        to_js(&Rule::ALL)
    }

    pub fn reset(&mut self) {
        self.sessions.whole_command().reset();
    }

    pub fn refusals(&self) -> Result<JsValue, JsValue> {
        list(self.broker().audit.refusals())
    }
}
