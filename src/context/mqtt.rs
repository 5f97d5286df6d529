//! The `mqtt.*` settings of `rabbitmq.conf`.

use crate::message::{Field, Fields, Name};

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
    pub fn new(options: Fields<'_>) -> Self {
        let is_on = |key| options.get(key).and_then(Field::as_bool).unwrap_or(true);
        let text = |key, usual| options.get(key).and_then(Field::as_str).unwrap_or(usual);
        let count = |key, usual| options.get(key).and_then(Field::as_count).unwrap_or(usual);
        Self {
            allow_anonymous: is_on("allowAnonymous"),
            disconnect_on_unauthorized: is_on("disconnectOnUnauthorized"),
            vhost: text("vhost", "/").into(),
            exchange: text("exchange", "amq.topic").into(),
            prefetch: count("prefetch", 10).min(0xFFFE) as u32,
            max_session_expiry: count("maxSessionExpiry", 24 * 60 * 60) as u32,
            max_connect_size: count("maxConnectSize", 64 << 10) as usize,
            max_packet_size: count("maxPacketSize", 16 << 20) as usize,
            topic_alias_maximum: count("topicAliasMaximum", 16) as u16,
            uses_quorum_queues: text("durableQueueType", "classic") == "quorum",
        }
    }
}
