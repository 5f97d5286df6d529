//! What a core starts with.

use serde::Deserialize;
use wasm_bindgen::prelude::*;

use super::panic;
use super::time::system_time;
use crate::audit::{Level, Upgrade};
use crate::broker::Options;
use crate::message::{Millis, seed_hashers};
use crate::release::{Feature, Release};

/// Declares the struct, and from the same fields the TypeScript interface that the host's values are checked against.
macro_rules! settings {
    ($($(#[$doc:meta])* $field:ident: $type:ty,)*) => {
        #[derive(Deserialize)]
        pub struct Settings {
            $($(#[$doc])* pub $field: $type,)*
        }

        #[wasm_bindgen(typescript_custom_section)]
        const SETTINGS: &str = concat!(
            "export interface Settings {", $(stringify!($field), ": ", stringify!($type), ";",)* "}",
        );
    };
}

settings! {
    /// Seeds the hash tables, so that a client cannot choose names that collide.
    entropy: u64,
    seed: u64,
    /// Where a manual clock starts. Without it, the clock is the system's.
    manual_time: Option<Millis>,
    memory_limit: u64,
    history: usize,
    ignore_redeclare: bool,
    /// The name of a release of RabbitMQ.
    release: Option<String>,
    /// The names of deprecated features.
    permitted: Vec<String>,
    denied: Vec<String>,
}

impl Settings {
    /// Also prepares the instance, since every way to start a core begins here.
    pub fn read(value: JsValue) -> Result<Self, JsValue> {
        panic::keep_messages();
        let settings: Self = serde_wasm_bindgen::from_value(value)?;
        seed_hashers(settings.entropy);
        Ok(settings)
    }

    pub fn options(&self) -> Options {
        let Self { seed, memory_limit, history, ignore_redeclare, .. } = *self;
        let mut release = self.release.as_deref().and_then(Release::named).unwrap_or_default();
        let mut upgrade = Upgrade::default();
        if self.release.is_some() {
            upgrade.level = Level::Advice;
        }
        for (names, is_permitted) in [(&self.permitted, true), (&self.denied, false)] {
            for feature in names.iter().filter_map(|name| Feature::named(name)) {
                release.permit(feature, is_permitted);
                upgrade.to.permit(feature, is_permitted);
            }
        }
        Options { release, upgrade, seed, memory_limit, history, ignore_redeclare, ..Options::default() }
    }

    pub fn now(&self) -> Millis {
        self.manual_time.unwrap_or_else(system_time)
    }
}
