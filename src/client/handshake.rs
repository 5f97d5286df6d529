//! Who a client says that it is, and the limits that it agrees to.

use crate::message::{Fields, Table};

/// The least that AMQP lets either side ask for.
const FRAME_MIN: u32 = 4096;
const FRAME_MAX: u32 = 131_072;
const CAPABILITIES: [&str; 5] = [
    "authentication_failure_close",
    "basic.nack",
    "connection.blocked",
    "consumer_cancel_notify",
    "publisher_confirms",
];

/// What an AMQP URL says, apart from where the broker is.
#[derive(Clone, Default)]
pub struct Login {
    pub user: String,
    pub password: String,
    pub vhost: String,
    pub locale: String,
    pub channel_max: Option<u16>,
    pub frame_max: Option<u32>,
    /// In seconds. Zero turns heartbeats off, and `None` leaves them to the broker.
    pub heartbeat: Option<u16>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Tuning {
    pub channel_max: u16,
    pub frame_max: u32,
    pub heartbeat: u16,
}

impl Login {
    /// From the `Login` of `pkg/src/shovel/endpoint.ts`.
    pub fn new(given: Fields<'_>) -> Self {
        Self {
            user: given.read("user").unwrap_or_default(),
            password: given.read("password").unwrap_or_default(),
            vhost: given.read("vhost").unwrap_or_default(),
            locale: given.read("locale").unwrap_or_default(),
            channel_max: given.read("channelMax"),
            frame_max: given.read("frameMax"),
            heartbeat: given.read("heartbeat"),
        }
    }

    /// The response for the mechanism PLAIN.
    pub(super) fn plain(&self) -> String {
        ["", &self.user, &self.password].join("\0")
    }

    pub(super) fn tune(&self, offer: Tuning) -> Tuning {
        Tuning {
            channel_max: lower_limit(offer.channel_max, self.channel_max.unwrap_or(0)),
            frame_max: match lower_limit(offer.frame_max, self.frame_max.unwrap_or(FRAME_MAX)) {
                0 => FRAME_MAX,
                agreed => agreed.max(FRAME_MIN),
            },
            heartbeat: match self.heartbeat {
                Some(0) => 0,
                wish => lower_limit(offer.heartbeat, wish.unwrap_or(0)),
            },
        }
    }
}

/// Zero is no limit.
fn lower_limit<T: Ord + From<u8>>(one: T, other: T) -> T {
    if one == 0.into() || other == 0.into() { one.max(other) } else { one.min(other) }
}

pub fn client_properties() -> Table {
    let capabilities = CAPABILITIES.iter().fold(Table::default(), |table, name| table.with(name, true));
    Table::default()
        .with("capabilities", &capabilities)
        .with("connection_name", "Leveret shovel")
        .with("platform", "WebAssembly")
        .with("product", "Leveret")
        .with("version", env!("CARGO_PKG_VERSION"))
}
