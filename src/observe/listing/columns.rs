//! The values that rows are sorted and selected by, under the names that the management API's JSON gives them.

use std::cmp::Ordering;

use super::listed::{Listed, Part};
use crate::connection::{Channel, Connection, Consumer, State};
use crate::exchange::{Binding, Exchange};
use crate::message::{Field, Name, Table, text};
use crate::queue::Queue;
use crate::topology::Vhost;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// The row has no such column, or it is the same in every row.
    Missing,
    Number(Number),
    Text(Name),
}

/// A float with a total order.
#[derive(Debug, Clone, Copy)]
pub struct Number(pub f64);

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl Value {
    pub fn as_text(&self) -> Option<&Name> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

macro_rules! from_numbers {
    ($($type:ty),*) => {$(
        impl From<$type> for Value {
            fn from(number: $type) -> Self {
                Self::Number(Number(number as u64 as f64))
            }
        }
    )*};
}

from_numbers!(bool, u16, u32, u64, usize);

impl From<&Name> for Value {
    fn from(name: &Name) -> Self {
        Self::Text(name.clone())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

impl From<Field<'_>> for Value {
    fn from(field: Field<'_>) -> Self {
        /// Longer than any name. A sort keeps a copy of each row's text, so it goes by no more than this.
        const MAX_TEXT: usize = 512;
        match field {
            Field::Bool(flag) => flag.into(),
            Field::Integer(_, number) => Self::Number(Number(number as f64)),
            Field::Timestamp(seconds) => seconds.into(),
            Field::Float(number) => Self::Number(Number(number.into())),
            Field::Double(number) => Self::Number(Number(number)),
            Field::Text(bytes) | Field::Bytes(bytes) => (&*text(&bytes[..bytes.len().min(MAX_TEXT)])).into(),
            // Such as tags.
            Field::Array(mut items) => items.next().into(),
            Field::Decimal { .. } | Field::Table(_) | Field::Void => Self::Missing,
        }
    }
}

/// `path` has a dot between the keys of nested tables.
fn within(table: &Table, path: &str) -> Value {
    path.split('.').try_fold(Field::from(table), |field, key| field.as_table()?.get(key)).into()
}

impl Listed<'_> {
    /// Any that is not a figure.
    pub fn column(&self, column: &str) -> Value {
        let (first, rest) = column.split_once('.').unwrap_or((column, ""));
        match (&self.part, first) {
            (_, "") => Value::Missing,
            (_, "name") => self.name().as_ref().into(),
            (_, "vhost") => self.vhost().into(),
            (Part::Vhost(vhost, _), "metadata") => of_vhost(vhost, rest),
            (Part::Vhost(vhost, _), _) => of_vhost(vhost, first),
            (Part::Exchange(_, exchange), _) => of_exchange(exchange, first, rest),
            (Part::Queue(queue), _) => of_queue(queue, first, rest),
            (Part::Binding(binding), _) => self.of_binding(binding, first, rest),
            (Part::DefaultBinding(_), "source") => "".into(),
            (Part::DefaultBinding(_), "destination_type") => "queue".into(),
            (Part::DefaultBinding(queue), "destination" | "routing_key" | "properties_key") => (&queue.name).into(),
            (Part::DefaultBinding(_), _) => Value::Missing,
            (Part::Connection(connection), _) => self.of_connection(connection, first, rest),
            (Part::Channel(channel), _) => self.of_channel(channel, first, rest),
            (Part::Consumer(consumer, queue), _) => self.of_consumer(consumer, queue, first, rest),
            (Part::User(user), "has_permissions") => self.broker.access.vhosts_of(&user.name).next().is_some().into(),
            (Part::Permissions(permissions), "user") => (&permissions.user).into(),
            // A definitions file has an operator policy as the value of a parameter.
            (Part::Policy(_, policy), _) if policy.operator && column != "component" => {
                self.of_definition(&format!("value.{column}"))
            }
            (Part::User(_) | Part::Permissions(_) | Part::Policy(..) | Part::Defined(_), _) => {
                self.of_definition(column)
            }
        }
    }

    fn of_definition(&self, path: &str) -> Value {
        self.definition().map(|stored| within(&stored.definition, path)).into()
    }

    fn of_binding(&self, binding: &Binding, column: &str, rest: &str) -> Value {
        let topology = &self.broker.topology;
        match column {
            "source" => (&topology[binding.source].name).into(),
            "destination" => topology.name_of(binding.destination).into(),
            "destination_type" => binding.destination.kind().into(),
            // That starts with the routing key.
            "routing_key" | "properties_key" => (&binding.key).into(),
            "arguments" => within(&binding.arguments, rest),
            _ => Value::Missing,
        }
    }

    fn of_owner(&self, column: &str) -> Value {
        let Some(owner) = self.owner() else { return Value::Missing };
        match column {
            "name" | "connection_name" => Value::Text(owner.name),
            "user" => owner.user.into(),
            "type" => if owner.client.is_some() { "network" } else { "direct" }.into(),
            "peer_host" => owner.client.map_or("unknown", |client| &client.host).into(),
            "peer_port" => owner.client.map(|client| client.port).into(),
            "host" => owner.server.map(|server| &server.host).into(),
            "port" => owner.server.map(|server| server.port).into(),
            _ => Value::Missing,
        }
    }

    fn of_connection(&self, connection: &Connection, column: &str, rest: &str) -> Value {
        match column {
            "channels" => connection.channels.len().into(),
            "protocol" => Value::Text(connection.peer.protocol().into()),
            "connected_at" => connection.opened_at.into(),
            "client_properties" => within(&connection.peer.client_properties, rest),
            "user_provided_name" => within(&connection.peer.client_properties, "connection_name"),
            _ => self.of_owner(column),
        }
    }

    fn of_channel(&self, channel: &Channel, column: &str, rest: &str) -> Value {
        match column {
            "number" => channel.number.into(),
            "confirm" => channel.confirms.into(),
            "transactional" => channel.transaction.is_some().into(),
            "consumer_count" => channel.consumers.len().into(),
            "prefetch_count" => channel.prefetch.into(),
            "messages_unconfirmed" => channel.unconfirmed().into(),
            "connection_details" => self.of_owner(rest),
            _ => self.of_owner(column),
        }
    }

    fn of_consumer(&self, consumer: &Consumer, queue: &Queue, column: &str, rest: &str) -> Value {
        let is_active = consumer.state != State::Standby;
        match (column, rest) {
            ("consumer_tag", _) => (&consumer.options.tag).into(),
            ("queue", "name") => (&queue.name).into(),
            ("queue", "vhost") => (&queue.vhost_name).into(),
            ("channel_details", _) => {
                let part = Part::Channel(&self.broker.connections[consumer.channel]);
                Listed { broker: self.broker, part }.column(rest)
            }
            ("ack_required", _) => (!consumer.options.no_ack).into(),
            ("exclusive", _) => consumer.options.exclusive.into(),
            ("prefetch_count", _) => consumer.prefetch.into(),
            ("active", _) => is_active.into(),
            ("activity_status", _) => if is_active { "up" } else { "waiting" }.into(),
            ("arguments", _) => within(&consumer.options.arguments, rest),
            _ => Value::Missing,
        }
    }
}

fn of_vhost(vhost: &Vhost, column: &str) -> Value {
    match column {
        "description" => (&vhost.spec.description).into(),
        "tags" => vhost.spec.tags.first().into(),
        "default_queue_type" => vhost.default_queue_type.name().into(),
        _ => Value::Missing,
    }
}

fn of_exchange(exchange: &Exchange, column: &str, rest: &str) -> Value {
    match (column, rest) {
        ("type", _) => (&exchange.spec.kind).into(),
        ("durable", _) => exchange.spec.durable.into(),
        ("auto_delete", _) => exchange.spec.auto_delete.into(),
        ("internal", _) => exchange.spec.internal.into(),
        ("arguments", _) => within(&exchange.spec.arguments, rest),
        ("policy", _) => exchange.policy.as_ref().into(),
        _ => Value::Missing,
    }
}

fn of_queue(queue: &Queue, column: &str, rest: &str) -> Value {
    let Queue { spec, policies, .. } = queue;
    match (column, rest) {
        ("type", _) => queue.kind.name().into(),
        ("durable", _) => spec.durable.into(),
        ("auto_delete", _) => spec.auto_delete.into(),
        ("exclusive", _) => spec.exclusive.into(),
        ("arguments", _) => within(&spec.arguments, rest),
        ("policy", _) => policies.policy.as_ref().map(|policy| &policy.name).into(),
        ("operator_policy", _) => policies.operator.as_ref().map(|policy| &policy.name).into(),
        ("effective_policy_definition", _) => within(&policies.definition(), rest),
        ("delivery_limit", _) if queue.rules().counts_deliveries => queue.settings.delivery_limit.into(),
        ("messages_delayed", _) if queue.rules().counts_deliveries => queue.retries.len().into(),
        _ => Value::Missing,
    }
}
