//! What a core starts with.

use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::panic;
use super::time::system_time;
use super::values::table;
use crate::audit::{Level, Upgrade};
use crate::broker::Options;
use crate::context::{Config, MqttConfig, StompConfig};
use crate::message::{Millis, Table, seed_hashers};
use crate::queue::Kind;
use crate::release::{Feature, Release};

/// Declares the struct, and from the same fields the TypeScript interface that the host's values are checked against.
macro_rules! settings {
    ($($(#[$doc:meta])* $field:ident: $type:ty,)*) => {
        pub struct Settings {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl From<&Table> for Settings {
            fn from(given: &Table) -> Self {
                Self { $($field: given.fields().read(stringify!($field)).unwrap_or_default(),)* }
            }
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
    // From here on, what is left out is as RabbitMQ has it.
    max_message_size: Option<usize>,
    consumer_timeout: Option<u64>,
    heartbeat: Option<u16>,
    frame_max: Option<u32>,
    channel_max: Option<u16>,
    max_connections: Option<usize>,
    default_queue_type: Option<String>,
    loopback_users: Option<Vec<String>>,
    /// A user name and a password, or nothing to keep anonymous clients out.
    anonymous_login: Option<Vec<String>>,
    auth_mechanisms: Option<Vec<String>>,
    stomp: Table,
    mqtt: Table,
}

impl Settings {
    /// Also prepares the instance, since every way to start a core begins here.
    pub fn read(value: JsValue) -> Result<Self, JsValue> {
        panic::keep_messages();
        let settings = Self::from(&table(value)?);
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
        if let Some(size) = self.max_message_size {
            (release.max_body_size, upgrade.to.max_body_size) = (size, size);
        }
        let default_queue_type =
            self.default_queue_type.as_deref().and_then(|name| Kind::named(name).ok()).unwrap_or_default();
        let config = Rc::new(self.config());
        Options {
            release,
            config,
            default_queue_type,
            upgrade,
            seed,
            memory_limit,
            history,
            ignore_redeclare,
            ..Options::default()
        }
    }

    fn config(&self) -> Config {
        let usual = Config::default();
        Config {
            consumer_timeout: self.consumer_timeout.unwrap_or(usual.consumer_timeout),
            heartbeat: self.heartbeat.unwrap_or(usual.heartbeat),
            frame_max: self.frame_max.unwrap_or(usual.frame_max),
            channel_max: self.channel_max.unwrap_or(usual.channel_max),
            max_connections: self.max_connections.unwrap_or(usual.max_connections),
            loopback_users: self.loopback_users.clone().unwrap_or(usual.loopback_users),
            anonymous_login: match self.anonymous_login.as_deref() {
                None => usual.anonymous_login,
                Some([user, password]) => Some((user.clone(), password.clone())),
                Some(_) => None,
            },
            stomp: StompConfig::new(self.stomp.fields()),
            auth_mechanisms: self.auth_mechanisms.clone().unwrap_or(usual.auth_mechanisms),
            mqtt: MqttConfig::new(self.mqtt.fields()),
        }
    }

    pub fn now(&self) -> Millis {
        self.manual_time.unwrap_or_else(system_time)
    }
}
