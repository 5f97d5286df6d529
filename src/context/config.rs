//! The settings of `rabbitmq.conf` that are rules for clients. The defaults are RabbitMQ's, where it has one.

use super::MqttConfig;
use crate::message::{Fields, Millis};

/// The name, and the password, of the user that a new broker has.
pub const GUEST: &str = "guest";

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
    pub mqtt: MqttConfig,
    pub stomp: StompConfig,
}

/// The `stomp.*` settings, under the same names.
#[derive(Debug, Clone)]
pub struct StompConfig {
    pub default_user: String,
    pub default_pass: String,
    pub default_vhost: String,
    pub default_topic_exchange: String,
    pub default_nack_requeue: bool,
    /// Whether a client may leave out CONNECT.
    pub implicit_connect: bool,
    pub hide_server_info: bool,
    pub max_frame_size: usize,
}

impl StompConfig {
    /// The defaults, but for those that are `given` under the names that the class has for them.
    pub fn new(given: Fields<'_>) -> Self {
        let text = |key, usual: &str| given.read(key).unwrap_or_else(|| usual.into());
        Self {
            default_user: text("defaultUser", GUEST),
            default_pass: text("defaultPass", GUEST),
            default_vhost: text("defaultVhost", "/"),
            default_topic_exchange: text("defaultTopicExchange", "amq.topic"),
            default_nack_requeue: given.read("defaultNackRequeue").unwrap_or(true),
            implicit_connect: given.read("implicitConnect").unwrap_or(false),
            hide_server_info: given.read("hideServerInfo").unwrap_or(false),
            max_frame_size: given.read("maxFrameSize").unwrap_or(4 << 20),
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            consumer_timeout: 30 * 60 * 1000,
            heartbeat: 60,
            frame_max: 128 << 10,
            channel_max: 2047,
            max_connections: 65_536,
            loopback_users: vec![GUEST.into()],
            anonymous_login: Some((GUEST.into(), GUEST.into())),
            auth_mechanisms: vec!["PLAIN".into(), "AMQPLAIN".into(), "ANONYMOUS".into()],
            stomp: StompConfig::new(Fields::default()),
            mqtt: MqttConfig::new(Fields::default()),
        }
    }
}

impl Config {
    /// Whether the user may log in from where its client is.
    pub fn admits(&self, user: &[u8], is_local: bool) -> bool {
        is_local || !self.loopback_users.iter().any(|each| each.as_bytes() == user)
    }
}
