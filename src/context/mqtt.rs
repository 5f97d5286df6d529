//! The `mqtt.*` settings of `rabbitmq.conf`.

use crate::message::{Fields, Name};

#[derive(Debug, Clone)]
pub struct MqttConfig {
    pub allow_anonymous: bool,
    /// Otherwise a publish or a subscription that is not permitted only fails.
    pub disconnect_on_unauthorized: bool,
    /// For a client whose user name has none.
    pub vhost: Name,
    pub exchange: Name,
    /// The most QoS 1 messages that a client may have to acknowledge. It leaves a packet id free.
    pub prefetch: u32,
    /// In seconds. `u32::MAX` is no limit.
    pub max_session_expiry: u32,
    pub max_connect_size: usize,
    pub max_packet_size: usize,
    pub topic_alias_maximum: u16,
    /// For the QoS 1 subscriptions of sessions that outlive their connections.
    pub uses_quorum_queues: bool,
}

impl MqttConfig {
    /// From the host's options, whose ranges it has checked. What they leave out is as RabbitMQ has it.
    pub fn new(given: Fields<'_>) -> Self {
        let text = |key, usual| given.read(key).unwrap_or_else(|| String::from(usual));
        Self {
            allow_anonymous: given.read("allowAnonymous").unwrap_or(true),
            disconnect_on_unauthorized: given.read("disconnectOnUnauthorized").unwrap_or(true),
            vhost: text("vhost", "/").as_str().into(),
            exchange: text("exchange", "amq.topic").as_str().into(),
            prefetch: given.read("prefetch").unwrap_or(10).min(0xFFFE),
            max_session_expiry: given.read("maxSessionExpiry").unwrap_or(24 * 60 * 60),
            max_connect_size: given.read("maxConnectSize").unwrap_or(64 << 10),
            max_packet_size: given.read("maxPacketSize").unwrap_or(16 << 20),
            topic_alias_maximum: given.read("topicAliasMaximum").unwrap_or(16),
            uses_quorum_queues: text("durableQueueType", "classic") == "quorum",
        }
    }
}
