//! The door for JavaScript, run as wasm: what only a JavaScript engine can show.
#![cfg(target_arch = "wasm32")]

use js_sys::{Array, JSON, Reflect};
use leveret::wasm::{Core, Signal};
use wasm_bindgen::JsValue;
use wasm_bindgen_test::wasm_bindgen_test;

const SETTINGS: &str = r#"{
    "entropy": 1, "seed": 1, "manual_time": 0, "memory_limit": 1000000, "history": 0, "ignore_redeclare": false,
    "permitted": [], "denied": [], "stomp": {}, "mqtt": {}
}"#;

fn json(text: &str) -> JsValue {
    JSON::parse(text).unwrap()
}

fn core() -> Core {
    Core::new(json(SETTINGS)).unwrap()
}

#[wasm_bindgen_test]
fn a_refusal_crosses_as_its_code_text_and_cause() {
    let mut core = core();
    let channel = core.open_own_channel("/").unwrap();
    let thrown = Array::from(&core.check_queue(channel, "q").unwrap_err());
    assert_eq!(thrown.to_vec()[..2], [JsValue::from(404), "NOT_FOUND - no queue 'q' in vhost '/'".into()]);
    let cause = r#"{"kind":"NotFound","resource":{"type":"queue","name":"q","vhost":"/"}}"#;
    assert_eq!(JSON::stringify(&thrown.get(2)).unwrap(), cause);
}

#[wasm_bindgen_test]
fn a_closed_channels_handle_never_means_the_next_channel() {
    let mut core = core();
    let connection = core.connect("/", "guest", "guest", false).unwrap();
    let first = core.open_channel(connection).unwrap();
    core.close_channel(first);
    let second = core.open_channel(connection).unwrap();
    assert_eq!((core.is_open(first), core.is_open(second)), (false, true));
}

#[wasm_bindgen_test]
fn a_moved_deadline_is_signalled_once() {
    let mut core = core();
    core.import_definitions(json(r#"{ "queues": [{ "name": "q", "arguments": { "x-expires": 500 } }] }"#), "/")
        .unwrap();
    assert_eq!([core.signals(), core.signals()], [Signal::Deadline as u32, 0]);
    assert_eq!(core.next_deadline(), 500.0);

    let name = |core: &Core| Reflect::get(&core.inspect_one("queues", "/", "q").unwrap(), &"name".into()).ok();
    assert_eq!(name(&core), Some("q".into()));
    core.advance_to(500.0);
    assert_eq!(name(&core), None);
}
