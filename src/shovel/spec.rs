//! Reading the value of a shovel's parameter, which has the keys of RabbitMQ's shovel plugin.

use super::route::{DeleteAfter, Extras, Route};
use super::uri::Uri;
use crate::definition::Item;
use crate::message::{Fields, Millis, NEVER, Property, Table, text};
use crate::refusal::{Result, refusal};
use crate::topology::Parameter;

/// Each may have `src-` or `dest-` before it.
const KEYS: &str = "uri protocol queue queue-args exchange exchange-key predeclared consumer-args consumer-name \
                    prefetch-count delete-after add-forward-headers add-timestamp-header publish-properties ack-mode \
                    reconnect-delay";
/// In wire order.
const PROPERTIES: &str = "content_type content_encoding headers delivery_mode priority correlation_id reply_to \
                          expiration message_id timestamp type user_id app_id cluster_id";

#[derive(Debug)]
pub struct Spec {
    pub source: Uri,
    pub target: Uri,
    pub route: Route,
    /// `NEVER` for one that does not start again.
    pub reconnect_delay: Millis,
}

impl Spec {
    /// `cluster` is the name that this broker has in forward headers.
    pub fn read(parameter: &Parameter, cluster: &str) -> Result<Self> {
        let value = Item(parameter.fields());
        check_choice(value, "ack-mode", "on-confirm, on-publish or no-ack", &["on-confirm", "on-publish", "no-ack"])?;
        for key in ["src-protocol", "dest-protocol"] {
            check_choice(value, key, "amqp091 or local", &["amqp091", "local"])?;
        }
        let source = Uri::read(value, "src-uri", parameter.is_trusted)?;
        let target = Uri::read(value, "dest-uri", parameter.is_trusted)?;
        let mut route = read_route(value)?;
        if value.flag(spelling(value, "dest-add-forward-headers"), false)? {
            let mut header = Table::default()
                .with("shovelled-by", cluster)
                .with("shovel-type", "dynamic")
                .with("shovel-name", &parameter.key.name)
                .with("shovel-vhost", &parameter.key.vhost)
                .with("src-uri", &*source.shown)
                .with("dest-uri", &*target.shown);
            for key in "src-queue src-exchange src-exchange-key dest-exchange dest-exchange-key dest-queue".split(' ') {
                if let Some(name) = value.get(key) {
                    header.push(key.as_bytes(), name);
                }
            }
            route.extras.forward_header = Some(header);
        }
        let reconnect_delay = match value.integer("reconnect-delay")?.unwrap_or(5) {
            ..=0 => NEVER,
            seconds => seconds.cast_unsigned().saturating_mul(1000),
        };
        Ok(Self { source, target, route, reconnect_delay })
    }

    /// Refuses a key that `read` would pass over.
    pub fn check_keys(value: Fields<'_>) -> Result<()> {
        for (key, _) in value {
            let key = text(key);
            let bare = key.strip_prefix("src-").or(key.strip_prefix("dest-")).unwrap_or(&key);
            if !KEYS.split(' ').any(|known| known == bare) {
                return Err(refusal!(UnknownField { key }));
            }
        }
        Ok(())
    }

    /// The vhosts of its two ends, if both are on this broker.
    pub fn local_vhosts(&self) -> Option<[&str; 2]> {
        Some([self.source.local_vhost.as_deref()?, self.target.local_vhost.as_deref()?])
    }
}

fn read_route(value: Item<'_>) -> Result<Route> {
    let name = |key| value.optional_name(key).map(|name| name.map(String::from));
    let (queue, binding) = match (name("src-queue")?, name("src-exchange")?) {
        (Some(queue), None) if !queue.is_empty() => (queue, None),
        (None, Some(exchange)) => (String::new(), Some((exchange, name("src-exchange-key")?.unwrap_or_default()))),
        _ => return Err(refusal!(InvalidShovel { detail: "it needs either 'src-queue' or 'src-exchange'" })),
    };
    let (exchange, routing_key, is_to_queue) = match (name("dest-queue")?, name("dest-exchange")?) {
        (None, exchange) => (exchange, name("dest-exchange-key")?, false),
        (Some(queue), None) if !queue.is_empty() => (Some(String::new()), Some(queue), true),
        _ => return Err(refusal!(InvalidShovel { detail: "it takes either 'dest-queue' or 'dest-exchange'" })),
    };
    let arguments = |predeclared, key| -> Result<_> {
        if value.flag(predeclared, false)? { Ok(None) } else { value.table(key).map(Some) }
    };
    let extras = Extras {
        binding,
        source_arguments: arguments("src-predeclared", "src-queue-args")?,
        target_arguments: arguments("dest-predeclared", "dest-queue-args")?,
        consumer_arguments: Some(value.table("src-consumer-args")?),
        delete_after: read_delete_after(value)?,
        properties: read_properties(Item(value.table(spelling(value, "dest-publish-properties"))?.fields()))?,
        forward_header: None,
        adds_timestamp: value.flag(spelling(value, "dest-add-timestamp-header"), false)?,
        drops_unroutable: !is_to_queue,
    };
    // Zero is no limit, which a stream would refuse.
    let prefetch = value.integer(spelling(value, "src-prefetch-count"))?.unwrap_or(1000);
    let prefetch = u16::try_from(prefetch).ok().filter(|&count| count > 0).unwrap_or(u16::MAX);
    Ok(Route { queue, prefetch, exchange, routing_key, is_to_queue, persists: false, extras })
}

/// Before RabbitMQ 3.7, some keys did not start with the end that they are for.
fn spelling<'a>(value: Item<'_>, key: &'a str) -> &'a str {
    key.split_once('-').filter(|_| value.get(key).is_none()).map_or(key, |(_, bare)| bare)
}

fn check_choice(value: Item<'_>, key: &str, wanted: &str, choices: &[&str]) -> Result<()> {
    match value.text(key)? {
        Some(given) if !choices.contains(&given) => Err(refusal!(InvalidField { key, wanted })),
        _ => Ok(()),
    }
}

fn read_delete_after(value: Item<'_>) -> Result<DeleteAfter> {
    let key = spelling(value, "src-delete-after");
    let given = value.get(key).unwrap_or("never".into());
    match (given.as_str(), given.as_count()) {
        (Some("never"), _) => Ok(DeleteAfter::Never),
        (Some("queue-length"), _) => Ok(DeleteAfter::QueueLength),
        (_, Some(count)) => Ok(DeleteAfter::Count(count)),
        _ => Err(refusal!(InvalidField { key, wanted: "never, queue-length or a count" })),
    }
}

fn read_properties(given: Item<'_>) -> Result<Vec<(Property, Vec<u8>)>> {
    let mut properties = Vec::new();
    for (key, value) in given.0 {
        let key = &*text(key);
        let property = PROPERTIES.split(' ').position(|name| name == key).map(|index| Property::ALL[index]);
        let number = |width: usize| {
            let number = value.as_count().filter(|&number| width == 8 || number < 256);
            number.map(|number| number.to_be_bytes()[8 - width..].to_vec())
        };
        let (property, bytes) = match property {
            None | Some(Property::Headers) => return Err(refusal!(UnknownField { key })),
            Some(property @ (Property::DeliveryMode | Property::Priority)) => (property, number(1)),
            Some(property @ Property::Timestamp) => (property, number(8)),
            Some(property) => (property, Some(given.name(key)?.into())),
        };
        properties.push((property, bytes.ok_or_else(|| refusal!(InvalidField { key, wanted: "a number in range" }))?));
    }
    Ok(properties)
}
