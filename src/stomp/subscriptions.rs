//! SUBSCRIBE and UNSUBSCRIBE. All that is known of a subscription is kept in its consumer.

use super::connection::Connection;
use super::destination::{Destination, Kind, TEMP_QUEUE};
use super::error::{Error, Result, mistake, unusable};
use super::head::Head;
use super::output::Frames;
use super::queues::{durable_queue_name, given_queue_name, is_durable, queue_spec};
use super::syntax::integer;
use crate::broker::Broker;
use crate::connection::ConsumeOptions;
use crate::exchange::Likeness;
use crate::ids::QueueId;
use crate::message::{Array, Field, Fields, Name, Table};
use crate::queue::SUBSCRIPTION_QUEUE;
use crate::refusal::{Cause, Refusal};
use crate::release::Release;
use crate::session::Sessions;
use crate::topology::{BindingSpec, Target};

/// A consumer's tag is one of these, and then the subscription's id, or its destination if it has no id.
pub const BY_ID: &str = "T_";
const BY_DESTINATION: &str = "Q_";

// The bits of a consumer's token.
/// An ack covers the earlier deliveries too.
pub const IS_CUMULATIVE: u32 = 1;
const IS_TO_TOPIC: u32 = 2;

impl Connection {
    pub(super) fn subscribe(&mut self, sessions: &mut Sessions, head: &Head) -> Result<()> {
        let tag = consumer_tag(head)?;
        let (channel, destination) = (self.channel, Destination::of(head)?);
        let tag = tag.ok_or_else(|| unusable!("SUBSCRIBE 'id' may not start with {TEMP_QUEUE}"))?;
        let (no_ack, is_cumulative) = match head.get("ack").unwrap_or(b"auto") {
            b"auto" => (true, false),
            b"client" => (false, true),
            b"client-individual" => (false, false),
            _ => return Err(head.wanted("ack", "auto, client or client-individual")),
        };
        let token =
            (u32::from(is_cumulative) * IS_CUMULATIVE) | (u32::from(destination.kind == Kind::Topic) * IS_TO_TOPIC);
        let arguments = consumer_arguments(head, &sessions.broker().cx.release)?;
        let options = ConsumeOptions { tag, no_ack, arguments, token, ..ConsumeOptions::default() };
        // As in RabbitMQ, it holds for the connection's later subscriptions too.
        if let Some(prefetch) = head.count("prefetch-count", u32::MAX.into())? {
            sessions.command().set_prefetch(channel, prefetch as u32, false)?;
        }
        match destination.kind {
            Kind::Topic | Kind::Exchange => return self.subscribe_to_exchange(sessions, head, &destination, options),
            Kind::Queue => self.declared.ensure(sessions, channel, &destination.key, head)?,
            Kind::ExistingQueue | Kind::TempQueue => {}
        }
        sessions.command().consume(channel, &destination.key, options).map(drop).map_err(not_subscribed)
    }

    fn subscribe_to_exchange(
        &self,
        sessions: &mut Sessions,
        head: &Head,
        destination: &Destination<'_>,
        options: ConsumeOptions,
    ) -> Result<()> {
        let (channel, key, broker) = (self.channel, &*destination.key, &mut *sessions.command());
        let name = match (given_queue_name(head)?, head.get("id")) {
            (Some(name), _) => name.into(),
            (None, Some(id)) if is_durable(head) => durable_queue_name(key.as_bytes(), id),
            _ => broker.generate_queue_name(SUBSCRIPTION_QUEUE, broker.connections.channel(channel)?.vhost),
        };
        let declared = broker.declare_queue(channel, &name, queue_spec(broker, channel, destination.kind, head)?)?;
        let (queue, source) =
            (&*declared.queue, destination.exchange(&broker.cx.config.stomp.default_topic_exchange).to_owned());
        let binding = BindingSpec {
            source: &source,
            target: Target::Queue,
            destination: queue,
            key,
            arguments: Fields::default(),
        };
        let outcome = broker.consume(channel, queue, options).and_then(|tag| {
            broker.bind(channel, binding, Likeness::Exact).inspect_err(|_| _ = broker.cancel(channel, &tag))
        });
        // Nothing else would delete a queue that was made for this subscription.
        if outcome.is_err() && declared.message_count == 0 && declared.consumer_count == 0 {
            _ = broker.delete_queue(channel, queue, false, false);
        }
        outcome.map_err(not_subscribed)
    }

    pub(super) fn unsubscribe(&self, sessions: &mut Sessions, head: &Head) -> Result<()> {
        if head.get("id").or(head.get("destination")).is_none() && !is_durable(head) {
            return Err(mistake!(
                "Missing destination or id",
                "UNSUBSCRIBE must include a 'destination' or 'id' header"
            ));
        }
        let tag = consumer_tag(head)?;
        let tag = tag.ok_or_else(|| mistake!("Invalid id", "UNSUBSCRIBE 'id' may not start with {TEMP_QUEUE}\n"))?;
        let (channel, broker) = (self.channel, &mut *sessions.command());
        let Some(&id) = broker.connections.channel(channel)?.consumers.get(&tag) else {
            return Err(mistake!(
                "No subscription found",
                "UNSUBSCRIBE must refer to an existing subscription.\nSubscription to \"{}\" not found.\n",
                describe(&tag)
            ));
        };
        let consumer = &broker.connections[id];
        let doomed = match given_queue_name(head)? {
            _ if consumer.options.token & IS_TO_TOPIC == 0 || !is_durable(head) => None,
            Some(name) => Some(name.into()),
            None => generated_name_of(broker, consumer.queue),
        };
        broker.cancel(channel, &tag)?;
        if let Some(queue) = doomed {
            broker.delete_queue(channel, &queue, false, false)?;
        }
        Ok(())
    }

    /// The broker has ended the consumer with this tag.
    pub(super) fn report_cancel(&mut self, tag: &str) {
        let detail = format!(
            "The server has canceled a subscription.\nNo more messages will be delivered for \"{}\".\n",
            describe(tag)
        );
        self.socket.outgoing.bytes.error("Server cancelled subscription", tag.get(BY_ID.len()..), &detail);
    }
}

fn generated_name_of(broker: &Broker, queue: QueueId) -> Option<Name> {
    broker.queues.get(queue).map(|queue| queue.name.clone()).filter(|name| name.starts_with(SUBSCRIPTION_QUEUE))
}

/// It is `None` for an id that is kept for temporary queues.
fn consumer_tag(head: &Head) -> Result<Option<Name>> {
    let tag = match head.text("id")? {
        Some(id) if id.starts_with(TEMP_QUEUE) => return Ok(None),
        Some(id) => format!("{BY_ID}{id}"),
        None if is_durable(head) => {
            return Err(mistake!("Missing Header", "Header 'id' is required for durable subscriptions"));
        }
        None => format!("{BY_DESTINATION}{}", head.text("destination")?.unwrap_or_default()),
    };
    Ok(Some(tag.as_str().into()))
}

fn describe(tag: &str) -> String {
    let (prefix, rest) = tag.split_at(BY_ID.len());
    format!("{}='{rest}'", if prefix == BY_ID { "id" } else { "destination" })
}

fn consumer_arguments(head: &Head, release: &Release) -> Result<Table> {
    const OFFSET: &str = "x-stream-offset";
    const FILTER: &str = "x-stream-filter";
    const UNFILTERED: &str = "x-stream-match-unfiltered";
    const PRIORITY: &str = "x-priority";
    let number = |digits| integer(digits).ok_or_else(|| head.wanted(OFFSET, "an integer after its '='"));
    let offset = match head.get(OFFSET).unwrap_or_default() {
        word @ (b"first" | b"last" | b"next") => Some(Field::Text(word)),
        given if let Some(digits) = given.strip_prefix(b"offset=") => Some(number(digits)?.into()),
        given if let Some(digits) = given.strip_prefix(b"timestamp=") => {
            Some(Field::Timestamp(number(digits)?.max(0).cast_unsigned()))
        }
        _ => None,
    };
    let mut values = Vec::new();
    let filter = head.get(FILTER).map(|list| Array::of(list.split(|&byte| byte == b',').map(Field::Text), &mut values));
    let priority = if release.stomp_consumer_priorities { head.integer(PRIORITY)? } else { None };
    let mut arguments = Table::default();
    for (name, value) in [
        (OFFSET, offset),
        (FILTER, filter.map(Field::Array)),
        (UNFILTERED, head.flag(UNFILTERED).map(Field::Bool)),
        (PRIORITY, priority.map(Field::from)),
    ] {
        if let Some(value) = value {
            arguments.push(name.as_bytes(), value);
        }
    }
    Ok(arguments)
}

fn not_subscribed(refusal: Refusal) -> Error {
    let Cause::ConsumerTagInUse { tag } = refusal.cause() else { return refusal.into() };
    let detail = format!("A subscription identified by '{tag}' already exists.");
    Error::Fatal("Duplicated subscription identifier", detail, Some(refusal))
}
