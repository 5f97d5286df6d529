//! Connections, channels and consumers, as `amq.rabbitmq.event` tells of them. Where RabbitMQ has an Erlang process to
//! tell one from another, these have the name.

use super::{Channel, Connection, Connections, Consumer};
use crate::context::Context;
use crate::message::Table;

impl Connection {
    pub(super) fn announce(&self, key: &str, cx: &mut Context) {
        if !self.is_counted() {
            return;
        }
        cx.announce(key, &|| {
            let headers = self.headers(&self.name()).with("client_properties", &self.peer.client_properties);
            match &self.peer.client {
                Some(client) => headers.with("peer_host", &client.host).with("peer_port", i64::from(client.port)),
                None => headers,
            }
        });
    }

    fn headers(&self, name: &str) -> Table {
        Table::default()
            .with("name", name)
            .with("pid", name)
            .with("user", &self.identity.user)
            .with("vhost", &self.vhost_name)
    }
}

impl Connections {
    pub(super) fn announce_channel(&self, key: &str, channel: &Channel, cx: &mut Context) {
        let owner = &self[channel.connection];
        if owner.is_counted() {
            let number = i64::from(channel.number);
            cx.announce(key, &|| {
                owner.headers(&owner.name_of(channel)).with("connection", &owner.name()).with("number", number)
            });
        }
    }

    pub(super) fn announce_consumer(&self, key: &str, consumer: &Consumer, cx: &mut Context) {
        cx.announce(key, &|| {
            let Consumer { options, queue_name, prefetch, .. } = consumer;
            let channel = &self[consumer.channel];
            Table::default()
                .with("consumer_tag", &options.tag)
                .with("queue", queue_name)
                .with("vhost", &channel.site.vhost)
                .with("channel", &*self[channel.connection].name_of(channel))
                .with("exclusive", options.exclusive)
                .with("ack_required", !options.no_ack)
                .with("prefetch_count", i64::from(*prefetch))
                .with("arguments", &options.arguments)
        });
    }
}
