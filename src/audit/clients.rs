//! The rules about how clients publish and consume. The broker's own methods and its shovels are not judged by these.

use super::findings::Findings;
use super::{Audit, Detail, Finding, Rule};
use crate::connection::{Channel, Connection, Connections, ConsumeOptions, Habits, Party};
use crate::ids::QueueId;
use crate::message::{Field, Message, Property, phrase, text};
use crate::queue::{Queue, Queues};

/// How many channels or connections must each carry one message before that is churn.
const CHURN: u64 = 10;

/// Whoever waits for a reply finds out by a time-out if the request is lost.
#[inline]
fn is_request(message: &Message) -> bool {
    !message.is_plain() && message.properties().get(Property::ReplyTo).is_some()
}

impl Audit {
    /// For a client's publish, which goes to `targets`.
    #[inline]
    pub fn on_publish(&mut self, channel: &mut Channel, message: &Message, targets: &[QueueId], queues: &mut Queues) {
        channel.habits.published += 1;
        if message.body_size() > self.upgrade.to.max_body_size {
            self.on_large_body(message, &channel.site);
        }
        let is_unconfirmed = !channel.is_told_of_outcomes();
        if (is_unconfirmed || !message.is_persistent()) && !is_request(message) {
            let mut is_at_risk = false;
            for &id in targets {
                let queue = &mut queues[id];
                is_at_risk |= queue.is_lasting();
                if queue.is_lasting() && !queue.keeps(message) {
                    queue.tally().transient.add(channel);
                }
            }
            if is_at_risk && is_unconfirmed {
                channel.habits.unconfirmed.get_or_insert_with(|| (0, (*text(message.exchange())).into())).0 += 1;
            }
        }
    }

    /// For a consumer that is about to start.
    pub fn on_consume(&mut self, queue: &Queue, channel: &mut Channel, options: &ConsumeOptions) {
        if channel.party != Party::Client || queue.is_temporary() {
            return;
        }
        channel.habits.is_meant_to_last = true;
        let (name, protocol) = (&queue.name, channel.family);
        let (rule, detail): (_, &dyn Fn() -> Detail) = if options.no_ack {
            (Rule::AutoAck, &|| phrase!(Detail::AutoAck { queue: name, protocol }))
        } else if options.prefetch.unwrap_or(channel.prefetch) == 0 && channel.global_prefetch == 0 {
            (Rule::NoPrefetch, &|| phrase!(Detail::NoPrefetch { queue: name, protocol }))
        } else {
            return;
        };
        self.past.add(rule, &[queue.vhost_name.as_bytes(), name.as_bytes(), &[protocol as u8]], 1, &|| {
            Finding::new(rule, detail()).in_vhost(&queue.vhost_name).at_queue(name).by(channel.site.connection)
        });
    }

    /// For an MQTT client that relies on something that RabbitMQ lacks.
    pub fn on_unsupported(&mut self, connection: &Connection, detail: &dyn Fn() -> Detail) {
        let found = detail();
        let subject: [&str; 2] = match &found {
            Detail::SharedSubscription { filter } | Detail::DotInFilter { filter } => ["filter", filter],
            Detail::RetainedOnWildcard { filter, .. } => ["retained", filter],
            Detail::QosTwo => ["qos", ""],
            _ => ["will", ""],
        };
        let vhost = &connection.vhost_name;
        self.past.add(Rule::Unsupported, &[vhost, subject[0], subject[1]].map(str::as_bytes), 1, &|| {
            Finding::new(Rule::Unsupported, detail()).in_vhost(vhost).by(connection.public_id())
        });
    }

    /// Keeps what is known of a channel that is about to go.
    pub fn on_channel_closed(&mut self, habits: &Habits, connection: &mut Connection) {
        judge_channel(habits, connection, &mut self.past);
        connection.habits.published += habits.published;
        connection.habits.is_meant_to_last |= habits.is_meant_to_last;
        connection.single_use_channels += u64::from(habits.is_single_use());
    }

    /// Keeps what is known of a connection whose channels have gone.
    pub fn on_connection_closed(&mut self, connection: &Connection) {
        judge_channel_churn(connection, connection.single_use_channels, &mut self.past);
        if connection.habits.is_single_use() {
            let detail = |client| Detail::ConnectionChurn { client };
            add(Rule::Churn, "connections", connection, 1, &detail, &mut self.past);
        }
    }
}

pub(super) fn judge_open(connections: &Connections, findings: &mut Findings) {
    for (_, connection) in connections.connections() {
        let mut single_use = connection.single_use_channels;
        for habits in connection.channels.iter().map(|&id| &connections[id].habits) {
            judge_channel(habits, connection, findings);
            single_use += u64::from(habits.is_single_use());
        }
        judge_channel_churn(connection, single_use, findings);
    }
}

/// Connections that carry one message are counted from the first, but are a finding only once there are many.
pub(super) fn is_habit(finding: &Finding) -> bool {
    finding.rule != Rule::Churn || finding.count >= CHURN
}

fn judge_channel(habits: &Habits, connection: &Connection, findings: &mut Findings) {
    if let Some((count, exchange)) = &habits.unconfirmed {
        let detail =
            |client: String| phrase!(Detail::NoConfirms { client, exchange, protocol: connection.peer.family });
        let finding = add(Rule::NoConfirms, exchange, connection, *count, &detail, findings);
        if !matches!(finding.detail, Detail::Unlisted) {
            finding.exchange = Some(exchange.clone());
        }
    }
}

fn judge_channel_churn(connection: &Connection, single_use: u64, findings: &mut Findings) {
    if single_use >= CHURN {
        add(Rule::Churn, "channels", connection, single_use, &|client| Detail::ChannelChurn { client }, findings);
    }
}

/// One finding covers all of a client's connections in one protocol.
fn add<'a>(
    rule: Rule,
    aspect: &str,
    connection: &Connection,
    count: u64,
    detail: &dyn Fn(String) -> Detail,
    findings: &'a mut Findings,
) -> &'a mut Finding {
    let (client, vhost) = (client_of(connection), &connection.vhost_name);
    let subject = [vhost.as_bytes(), client.as_bytes(), aspect.as_bytes(), &[connection.peer.family as u8]];
    findings.add(rule, &subject, count, &|| {
        Finding::new(rule, detail(client.clone())).in_vhost(vhost).by(connection.public_id())
    })
}

/// The name that a client gave its connection, or else its user's.
pub(super) fn client_of(connection: &Connection) -> String {
    const MAX_LENGTH: usize = 100;
    let given = connection.peer.client_properties.get("connection_name").and_then(Field::as_str);
    let name = if connection.party == Party::Shovel { "shovel" } else { given.unwrap_or(&connection.identity.user) };
    name[..name.floor_char_boundary(MAX_LENGTH)].into()
}
