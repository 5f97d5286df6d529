//! The settings of `rabbitmq.conf` that are rules for clients. The defaults are RabbitMQ's.

use crate::message::Millis;

const GUEST: &str = "guest";

#[derive(Debug, Clone)]
pub struct Config {
    /// How long a client may hold a delivery, unless its queue or its consumer says.
    pub consumer_timeout: Millis,
    /// The interval that AMQP clients are offered, in seconds. Zero offers none.
    pub heartbeat: u16,
    pub frame_max: u32,
    /// The most channels that one connection may have.
    pub channel_max: u16,
    /// The most connections that clients may have.
    pub max_connections: usize,
    /// The users that log in from this machine only. `guest` is one, since everyone knows its password.
    pub loopback_users: Vec<String>,
    /// The user name and the password of a client that gives none, if such clients are let in.
    pub anonymous_login: Option<(String, String)>,
    /// The SASL mechanisms that AMQP clients may log in by.
    pub auth_mechanisms: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            consumer_timeout: 30 * 60 * 1000,
            heartbeat: 60,
            frame_max: 128 << 10,
            channel_max: 2047,
            max_connections: usize::MAX,
            loopback_users: vec![GUEST.into()],
            anonymous_login: Some((GUEST.into(), GUEST.into())),
            auth_mechanisms: vec!["PLAIN".into(), "AMQPLAIN".into(), "ANONYMOUS".into()],
        }
    }
}

impl Config {
    /// Whether the user may log in from where its client is.
    pub fn admits(&self, user: &[u8], is_local: bool) -> bool {
        is_local || !self.loopback_users.iter().any(|each| each.as_bytes() == user)
    }
}
