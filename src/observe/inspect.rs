//! Plain-data views of the broker's parts.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use crate::broker::Broker;
use crate::connection::{Channel, Connection, Consumer, Party, State};
use crate::context::Figure;
use crate::exchange::Binding;
use crate::ids::ExchangeId;
use crate::message::{Field, Fields, NEVER, Name, Table, text};
use crate::queue::{Counters, Kind, Origin, Queue, Sources};
use crate::refusal::Alarm;
use crate::topology::Vhost;

/// A consumer's oldest unacked message is looked for among this many of its channel's oldest.
const MAX_UNACKED_SEARCHED: usize = 1000;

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

/// The settings in effect, each with its value and where that comes from.
struct InEffect<'a>(Sources<'a>);

impl Serialize for InEffect<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let setting = |value, from| view! { value: Field<'a> = value, from: Origin = from, };
        serializer.collect_map(self.0.in_effect().map(|(key, value, from)| (key, setting(value, from))))
    }
}

/// As a queue's, where a delivery that needs no ack counts as acked.
#[derive(Serialize)]
struct ChannelCounters {
    published: u64,
    delivered: u64,
    acked: u64,
}

impl ChannelCounters {
    fn of(count: &dyn Fn(Figure) -> u64) -> Self {
        Self {
            published: count(Figure::Publish),
            delivered: count(Figure::DeliverGet),
            acked: count(Figure::Ack) + count(Figure::DeliverNoAck) + count(Figure::GetNoAck),
        }
    }
}

/// Has a view of each kind of part, and a list of those that clients can see.
#[derive(Clone, Copy)]
pub struct Inspector<'a>(pub &'a Broker);

impl<'b> Inspector<'b> {
    pub fn totals(self) -> impl Serialize {
        let (ready, unacked) = self
            .0
            .queues
            .iter()
            .fold((0, 0), |(ready, unacked), queue| (ready + queue.ready as u64, unacked + queue.unacked));
        self.totals_with(Some(ready), Some(unacked))
    }

    /// The totals that need no look at every queue.
    pub fn status(self) -> impl Serialize {
        self.totals_with(None, None)
    }

    fn totals_with(self, ready: Option<u64>, unacked: Option<usize>) -> impl Serialize {
        let Broker { totals, cx, .. } = self.0;
        view! {
            now: u64 = self.0.now(),
            published: u64 = totals.published,
            unroutable: u64 = totals.unroutable,
            ready: Option<u64> = ready,
            unacked: Option<usize> = unacked,
            memory_used: u64 = cx.memory.used_by_messages(),
            memory_limit: u64 = cx.memory.limit(),
            alarm: Option<Alarm> = self.0.alarm(),
            blocked_by: Option<&'a str> = self.0.alarm().map(Alarm::reason),
        }
    }

    pub fn vhosts(self) -> impl Iterator<Item = impl Serialize> {
        self.0.topology.vhosts().map(move |vhost| self.vhost(vhost))
    }

    pub fn vhost(self, vhost: &'b Vhost) -> impl Serialize {
        view! {
            name: &'a Name = &vhost.name,
            default_queue_type: Kind = vhost.default_queue_type,
            description: &'a Name = &vhost.spec.description,
            tags: &'a [Name] = &vhost.spec.tags,
        }
    }

    pub fn exchanges(self) -> impl Iterator<Item = impl Serialize> {
        self.0.topology.exchanges().map(move |(id, _)| self.exchange(id))
    }

    pub fn exchange(self, id: ExchangeId) -> impl Serialize {
        let (topology, exchange) = (&self.0.topology, &self.0.topology[id]);
        view! {
            vhost: &'a Name = &topology[exchange.vhost].name,
            name: &'a Name = &exchange.name,
            r#type: &'a Name = &exchange.spec.kind,
            durable: bool = exchange.spec.durable,
            auto_delete: bool = exchange.spec.auto_delete,
            internal: bool = exchange.spec.internal,
            arguments: &'a Table = &exchange.spec.arguments,
            policy: &'a Option<Name> = &exchange.policy,
            alternate_exchange: &'a Option<Name> = &exchange.alternate,
            published: u64 = exchange.published,
            delayed: usize = topology.delayed(id).map_or(0, |delayed| delayed.entries().len()),
        }
    }

    pub fn queues(self) -> impl Iterator<Item = impl Serialize> {
        self.0.queues.iter().filter(|queue| queue.is_visible()).map(move |queue| self.queue(queue))
    }

    pub fn queue(self, queue: &'b Queue) -> impl Serialize {
        let (policies, dead_letter) = (&queue.policies, queue.settings.dead_letter.as_ref());
        view! {
            vhost: &'a Name = &queue.vhost_name,
            name: &'a Name = &queue.name,
            r#type: Kind = queue.kind,
            durable: bool = queue.spec.durable,
            exclusive: bool = queue.spec.exclusive,
            auto_delete: bool = queue.spec.auto_delete,
            arguments: &'a Table = &queue.spec.arguments,
            policy: Option<&'a Name> = policies.policy.as_ref().map(|policy| &policy.name),
            operator_policy: Option<&'a Name> = policies.operator.as_ref().map(|policy| &policy.name),
            policy_definition: Table = policies.definition(),
            settings: InEffect<'a> = InEffect(queue.sources()),
            dead_letter_exchange: Option<Cow<'a, str>> = dead_letter.map(|route| text(&route.exchange)),
            dead_letter_routing_key: Option<Cow<'a, str>> = dead_letter.and_then(|route| route.routing_key.as_deref()).map(text),
            ready: usize = queue.ready,
            ready_bytes: u64 = queue.ready_bytes,
            unacked: usize = queue.unacked,
            delayed: usize = queue.retries.len(),
            consumers: usize = queue.consumers.len(),
            counters: Counters = queue.counters,
        }
    }

    pub fn bindings(self) -> impl Iterator<Item = impl Serialize> {
        let bindings = self.0.topology.exchanges().flat_map(|(_, exchange)| exchange.bindings());
        bindings.map(move |binding| self.binding(binding))
    }

    pub fn binding(self, binding: &'b Binding) -> impl Serialize {
        let (topology, source) = (&self.0.topology, &self.0.topology[binding.source]);
        let ends = (&*source.name, topology.name_of(binding.destination), binding.destination.kind());
        binding_view(&topology[source.vhost].name, ends, &binding.key, binding.arguments.fields())
    }

    /// The one that the default exchange has to every queue.
    pub fn default_binding(self, queue: &'b Queue) -> impl Serialize {
        binding_view(&queue.vhost_name, ("", &queue.name, "queue"), &queue.name, Fields::default())
    }

    pub fn connections(self) -> impl Iterator<Item = impl Serialize> {
        let listed = self.0.connections.connections().filter(|(_, connection)| connection.party == Party::Client);
        listed.map(move |(_, connection)| self.connection(connection))
    }

    pub fn connection(self, connection: &'b Connection) -> impl Serialize {
        let open = |figure| connection.channels.iter().map(move |&id| self.0.connections[id].meter.own.get(figure));
        let counters = ChannelCounters::of(&|figure| connection.meter.own.get(figure) + open(figure).sum::<u64>());
        view! {
            id: u64 = connection.serial,
            name: &'a Name = &connection.peer.name,
            protocol: &'a str = connection.peer.protocol(),
            vhost: &'a Name = &connection.vhost_name,
            user: &'a Name = &connection.identity.user,
            opened_at: u64 = connection.opened_at,
            channels: usize = connection.channels.len(),
            client_properties: &'a Table = &connection.peer.client_properties,
            counters: ChannelCounters = counters,
        }
    }

    pub fn channels(self) -> impl Iterator<Item = impl Serialize> {
        let listed = self.0.connections.channels().filter(|(_, channel)| channel.party == Party::Client);
        listed.map(move |(_, channel)| self.channel(channel))
    }

    pub fn channel(self, channel: &'b Channel) -> impl Serialize {
        view! {
            connection: u64 = channel.site.connection,
            number: u16 = channel.number,
            vhost: &'a Name = &channel.site.vhost,
            prefetch: u32 = channel.prefetch,
            global_prefetch: u32 = channel.global_prefetch,
            consumers: usize = channel.consumers.len(),
            unacked: usize = channel.unacked.len(),
            unconfirmed: u64 = channel.unconfirmed(),
            confirm: bool = channel.confirms,
            transactional: bool = channel.transaction.is_some(),
            counters: ChannelCounters = ChannelCounters::of(&|figure| channel.meter.own.get(figure)),
        }
    }

    pub fn consumers(self) -> impl Iterator<Item = impl Serialize> {
        self.0.connections.consumers().filter_map(move |(_, consumer)| self.consumer(consumer))
    }

    /// `None` for one that has been cancelled, or that waits for direct replies.
    pub fn consumer(self, consumer: &'b Consumer) -> Option<impl Serialize> {
        let queue = self
            .0
            .queues
            .get(consumer.queue)
            .filter(|queue| queue.is_visible() && consumer.state != State::Cancelled)?;
        let channel = &self.0.connections[consumer.channel];
        let ack_timeout = channel.ack_timeout(consumer.ack_timeout.or(queue.settings.consumer_timeout));
        let id = Some(consumer.seniority.consumer);
        let searched = if consumer.unacked > 0 { MAX_UNACKED_SEARCHED } else { 0 };
        let oldest = channel.unacked.iter().take(searched).find(|held| held.consumer == id);
        Some(view! {
            consumer_tag: &'a Name = &consumer.options.tag,
            vhost: &'a Name = &queue.vhost_name,
            queue: &'a Name = &queue.name,
            connection: u64 = channel.site.connection,
            channel: u16 = channel.number,
            prefetch: u32 = consumer.prefetch,
            unacked: u32 = consumer.unacked,
            ack_timeout: Option<u64> = Some(ack_timeout).filter(|&timeout| timeout != NEVER),
            unacked_since: Option<u64> = oldest.map(|held| self.0.cx.clock.to_wall(held.since)),
            no_ack: bool = consumer.options.no_ack,
            exclusive: bool = consumer.options.exclusive,
            active: bool = consumer.state != State::Standby,
            arguments: &'a Table = &consumer.options.arguments,
        })
    }
}

fn binding_view<'b>(
    vhost: &'b Name,
    (source, destination, destination_type): (&'b str, &'b Name, &'b str),
    key: &'b Name,
    arguments: Fields<'b>,
) -> impl Serialize {
    view! {
        vhost: &'a Name = vhost,
        source: &'a str = source,
        destination: &'a Name = destination,
        destination_type: &'a str = destination_type,
        routing_key: &'a Name = key,
        arguments: Field<'a> = Field::Table(arguments),
    }
}
