//! Plain-data views of the broker's parts.

use std::borrow::Cow;

use serde::Serialize;
use slotmap::{Key, SlotMap};

use crate::broker::Broker;
use crate::broker::delivery::State;
use crate::broker::topology::Vhost;
use crate::message::{Map, Name, Table, text};
use crate::queue::{Counters, Kind};

/// Each line gives a view's field once: its name, its type and its value.
macro_rules! view {
    ($($(#[$attribute:meta])* $field:ident: $type:ty = $value:expr,)*) => {{
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct View<'a> {
            $($(#[$attribute])* $field: $type,)*
        }
        View { $($field: $value,)* }
    }};
}

impl Broker {
    pub fn inspect_totals(&self) -> impl Serialize {
        view! {
            now: u64 = self.now,
            published: u64 = self.published,
            unroutable: u64 = self.unroutable,
            ready: usize = self.queues.values().map(|queue| queue.message_count()).sum(),
            unacked: usize = self.queues.values().map(|queue| queue.unacked).sum(),
            memory_used: usize = self.memory.used,
            memory_limit: usize = self.options.memory_limit,
            blocked_by: Option<&'a str> = self.blocked_by(),
        }
    }

    pub fn inspect_vhosts(&self) -> impl Iterator<Item = impl Serialize> {
        self.vhosts.values().map(|vhost| {
            view! {
                name: &'a Name = &vhost.name,
                default_queue_type: Kind = vhost.spec.default_queue_type,
                description: &'a Name = &vhost.spec.description,
                tags: &'a [Name] = &vhost.spec.tags,
            }
        })
    }

    /// All of them, or `only` the one of that vhost and name.
    pub fn inspect_exchanges(&self, only: Option<(&str, &str)>) -> impl Iterator<Item = impl Serialize> {
        self.select(&self.exchanges, only, |vhost| &vhost.exchanges).map(|(id, exchange)| {
            view! {
                vhost: &'a Name = &self.vhosts[exchange.vhost].name,
                name: &'a Name = &exchange.name,
                r#type: &'a Name = &exchange.spec.kind,
                durable: bool = exchange.spec.durable,
                auto_delete: bool = exchange.spec.auto_delete,
                internal: bool = exchange.spec.internal,
                arguments: &'a Table = &exchange.spec.arguments,
                policy: &'a Option<Name> = &exchange.policy,
                alternate_exchange: &'a Option<Name> = &exchange.alternate,
                published: u64 = exchange.published,
                delayed: usize = self.delayed.get(&id).map_or(0, |delayed| delayed.waiting.len()),
            }
        })
    }

    /// All of them, or `only` the one of that vhost and name.
    pub fn inspect_queues(&self, only: Option<(&str, &str)>) -> impl Iterator<Item = impl Serialize> {
        let queues = self.select(&self.queues, only, |vhost| &vhost.queues).map(|(_, queue)| queue);
        queues.filter(|queue| !queue.is_reply_to).map(|queue| {
            let dead_letter = queue.settings.dead_letter.as_ref();
            view! {
                vhost: &'a Name = &self.vhosts[queue.vhost].name,
                name: &'a Name = &queue.name,
                r#type: Kind = queue.kind,
                durable: bool = queue.spec.durable,
                exclusive: bool = queue.spec.exclusive,
                auto_delete: bool = queue.spec.auto_delete,
                arguments: &'a Table = &queue.spec.arguments,
                policy: &'a Option<Name> = &queue.policies[0],
                operator_policy: &'a Option<Name> = &queue.policies[1],
                policy_definition: &'a Table = &queue.policy_definition,
                dead_letter_exchange: Option<Cow<'a, str>> = dead_letter.map(|route| text(&route.exchange)),
                dead_letter_routing_key: Option<Cow<'a, str>> = dead_letter.and_then(|route| route.routing_key.as_deref()).map(text),
                ready: usize = queue.message_count(),
                ready_bytes: u64 = queue.backlog.bytes() + queue.log.bytes(),
                unacked: usize = queue.unacked,
                consumers: usize = queue.consumers.len(),
                counters: Counters = queue.counters,
            }
        })
    }

    fn select<'a, K: Key, V>(
        &self,
        all: &'a SlotMap<K, V>,
        only: Option<(&str, &str)>,
        by_name: fn(&Vhost) -> &Map<Name, K>,
    ) -> impl Iterator<Item = (K, &'a V)> + use<'a, K, V> {
        let one = only.and_then(|(vhost, name)| by_name(&self.vhosts[self.vhost_id(vhost).ok()?]).get(name.as_bytes()));
        let one = one.map(|&id| (id, &all[id]));
        all.iter().take(if only.is_some() { 0 } else { usize::MAX }).chain(one)
    }

    pub fn inspect_bindings(&self) -> impl Iterator<Item = impl Serialize> {
        self.exchanges.values().flat_map(|exchange| exchange.bindings()).map(|binding| {
            let source = &self.exchanges[binding.source];
            view! {
                vhost: &'a Name = &self.vhosts[source.vhost].name,
                source: &'a Name = &source.name,
                destination: &'a Name = self.destination_name(binding.destination),
                destination_type: &'a str = binding.destination.kind(),
                routing_key: &'a Name = &binding.key,
                arguments: &'a Table = &binding.arguments,
            }
        })
    }

    pub fn inspect_connections(&self) -> impl Iterator<Item = impl Serialize> {
        self.connections.values().filter(|connection| !connection.is_own && !connection.is_shovel).map(|connection| {
            view! {
                id: u64 = connection.serial,
                name: &'a Name = &connection.peer.name,
                vhost: &'a Name = &self.vhosts[connection.vhost].name,
                user: &'a Name = &connection.user,
                opened_at: u64 = connection.opened_at,
                channels: usize = connection.channels.len(),
                client_properties: &'a Table = &connection.peer.client_properties,
            }
        })
    }

    pub fn inspect_channels(&self) -> impl Iterator<Item = impl Serialize> {
        self.channels.values().filter(|channel| !channel.is_own && !self.connections[channel.connection].is_shovel).map(
            |channel| {
                view! {
                    connection: u64 = self.connections[channel.connection].serial,
                    number: u16 = channel.number,
                    vhost: &'a Name = &self.vhosts[channel.vhost].name,
                    prefetch: u32 = channel.prefetch,
                    global_prefetch: u32 = channel.global_prefetch,
                    consumers: usize = channel.consumers.len(),
                    unacked: usize = channel.unacked.len(),
                    confirm: bool = channel.confirms,
                    transactional: bool = channel.transaction.is_some(),
                }
            },
        )
    }

    pub fn inspect_consumers(&self) -> impl Iterator<Item = impl Serialize> {
        let queued = self.consumers.values().filter_map(|consumer| Some((consumer, self.queues.get(consumer.queue)?)));
        queued.filter(|(consumer, queue)| consumer.state != State::Dismissed && !queue.is_reply_to).map(
            |(consumer, queue)| {
                let channel = &self.channels[consumer.channel];
                view! {
                    consumer_tag: &'a Name = &consumer.options.tag,
                    vhost: &'a Name = &self.vhosts[queue.vhost].name,
                    queue: &'a Name = &queue.name,
                    connection: u64 = self.connections[channel.connection].public_id(),
                    channel: u16 = channel.number,
                    prefetch: u32 = consumer.prefetch,
                    unacked: u32 = consumer.unacked,
                    no_ack: bool = consumer.options.no_ack,
                    exclusive: bool = consumer.options.exclusive,
                    active: bool = consumer.state != State::Standby,
                    arguments: &'a Table = &consumer.options.arguments,
                }
            },
        )
    }
}
