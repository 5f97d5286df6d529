//! Keeps a panic's message for the host, which otherwise sees only that wasm has trapped.

use std::sync::OnceLock;

use wasm_bindgen::prelude::*;

use super::Core;

static MESSAGE: OnceLock<String> = OnceLock::new();

pub fn keep_messages() {
    let previous = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        _ = MESSAGE.set(panic.to_string());
        previous(panic);
    }));
}

#[wasm_bindgen]
impl Core {
    /// It takes no `self`, because a core that has trapped is still borrowed by the call that never returned.
    #[wasm_bindgen(js_name = panicMessage)]
    pub fn panic_message() -> Option<String> {
        MESSAGE.get().cloned()
    }
}
