//! What a listing holds between its steps: enough to find each part again.

use std::rc::Rc;

use slotmap::Key;

use super::listed::{Listed, Part};
use super::query::{List, Query};
use super::totals::Tally;
use crate::access::Permissions;
use crate::broker::Broker;
use crate::connection::{Party, State};
use crate::definition::{Defined, Section};
use crate::exchange::{Binding, Destination};
use crate::ids::{self, ChannelId, ConnectionId, ConsumerId, ExchangeId, QueueId, VhostId};
use crate::message::{Boxed, Name, boxed};
use crate::topology::Vhost;

/// There may be a million, so none is larger than an id.
pub enum Row {
    Vhost(VhostId),
    Exchange(ExchangeId),
    Queue(QueueId),
    Binding(Rc<Binding>),
    /// The default exchange's binding to a queue.
    DefaultBinding(QueueId),
    Connection(ConnectionId),
    Channel(ChannelId),
    Consumer(ConsumerId),
    User(Name),
    Permissions(Rc<Permissions>),
    /// With its name, and whether it is an operator policy.
    Policy(Box<(VhostId, Name, bool)>),
    /// It is shown as it was when the listing was opened.
    Defined(Rc<dyn Defined>),
}

impl Row {
    /// Tells it from every other part of its kind, past or to come. Zero for a kind that has no figures.
    pub fn id(&self) -> u64 {
        ids::pack(match self {
            Self::Vhost(id) => id.data(),
            Self::Exchange(id) => id.data(),
            Self::Queue(id) => id.data(),
            Self::Connection(id) => id.data(),
            Self::Channel(id) => id.data(),
            _ => return 0,
        })
    }

    /// `None` if it has gone, or is not for clients to see.
    pub fn look_up<'a>(&'a self, broker: &'a Broker, tally: &Tally) -> Option<Listed<'a>> {
        let Broker { access, topology, queues, connections, .. } = broker;
        let queue = |id| queues.get(id).filter(|queue| queue.is_visible());
        let part = match self {
            &Self::Vhost(id) => Part::Vhost(topology.vhost(id)?, tally.of(id)),
            &Self::Exchange(id) => Part::Exchange(id, topology.exchange(id)?),
            &Self::Queue(id) => Part::Queue(queue(id)?),
            Self::Binding(binding) => Part::Binding(topology.exchange(binding.source)?.bindings().get(binding)?),
            &Self::DefaultBinding(id) => Part::DefaultBinding(queue(id)?),
            &Self::Connection(id) => {
                Part::Connection(connections.connection(id).ok().filter(|each| each.party == Party::Client)?)
            }
            &Self::Channel(id) => {
                Part::Channel(connections.channel(id).ok().filter(|each| each.party == Party::Client)?)
            }
            &Self::Consumer(id) => {
                let consumer = connections.consumer(id).filter(|each| each.state != State::Cancelled)?;
                Part::Consumer(consumer, queue(consumer.queue)?)
            }
            Self::User(name) => Part::User(access.user(name).ok()?),
            Self::Permissions(was) => Part::Permissions(access.permissions(&was.user, &was.vhost)?),
            Self::Defined(defined) => Part::Defined(&**defined),
            Self::Policy(policy) => {
                let (vhost, name, is_operator) = &**policy;
                let vhost = topology.vhost(*vhost)?;
                Part::Policy(vhost, vhost.policy(name, *is_operator)?)
            }
        };
        Some(Listed { broker, part })
    }
}

/// All that the query could select. It copies ids and looks at little else, as it is the one step that is not bounded.
pub fn candidates(query: &Query, broker: &Broker) -> Vec<Row> {
    let Broker { access, topology, connections, .. } = broker;
    let mut rows = Vec::new();
    match query.list {
        List::Vhosts | List::Definitions(Some(Section::Vhosts)) => {
            rows.extend(vhost_ids(query, broker).map(Row::Vhost))
        }
        List::Exchanges | List::Definitions(Some(Section::Exchanges)) => add_exchanges(&mut rows, query, broker),
        List::Queues | List::Definitions(Some(Section::Queues)) => add_queues(&mut rows, query, broker, Row::Queue),
        List::Bindings | List::Definitions(Some(Section::Bindings)) => add_bindings(&mut rows, query, broker),
        List::AllBindings => add_all_bindings(&mut rows, query, broker),
        List::Connections => rows.extend(connections.connections().map(|(id, _)| Row::Connection(id))),
        List::Channels => rows.extend(connections.channels().map(|(id, _)| Row::Channel(id))),
        List::Consumers => rows.extend(connections.consumers().map(|(id, _)| Row::Consumer(id))),
        List::Definitions(Some(Section::Users)) => rows.extend(access.users().map(|user| Row::User(user.name.clone()))),
        List::Definitions(Some(Section::Permissions)) => {
            rows.extend(access.all_permissions().cloned().map(Row::Permissions))
        }
        List::Definitions(Some(Section::TopicPermissions)) => {
            rows.extend(access.all_topics().map(|topic| Row::Defined(topic.clone())))
        }
        List::Definitions(Some(section @ (Section::Policies | Section::Parameters | Section::GlobalParameters))) => {
            rows.extend(topology.parameters.in_section(section).map(|parameter| Row::Defined(parameter.clone())));
            for id in vhost_ids(query, broker).filter(|_| section != Section::GlobalParameters) {
                let policies =
                    topology[id].policies().filter(|policy| policy.operator == (section == Section::Parameters));
                rows.extend(policies.map(|policy| Row::Policy(Box::new((id, policy.name().clone(), policy.operator)))));
            }
        }
        List::Definitions(_) => {}
    }
    rows
}

fn vhost_ids<'a>(query: &Query, broker: &'a Broker) -> Boxed<'a, VhostId> {
    match &query.vhost {
        Some(name) => boxed(broker.topology.vhost_id(name).into_iter()),
        None => boxed(broker.topology.vhost_ids()),
    }
}

fn vhosts<'a>(query: &Query, broker: &'a Broker) -> impl Iterator<Item = &'a Vhost> + use<'a> {
    vhost_ids(query, broker).map(|id| &broker.topology[id])
}

fn exchange_ids<'a>(query: &Query, broker: &'a Broker) -> Boxed<'a, ExchangeId> {
    match query.vhost {
        Some(_) => boxed(vhosts(query, broker).flat_map(|vhost| vhost.exchanges.values().copied())),
        None => boxed(broker.topology.exchanges().map(|(id, _)| id)),
    }
}

pub fn add_exchanges(rows: &mut Vec<Row>, query: &Query, broker: &Broker) {
    match (query.required("name"), &query.vhost) {
        (Some(name), Some(_)) => rows.extend(
            vhosts(query, broker).next().and_then(|vhost| vhost.exchanges.get(name)).map(|&id| Row::Exchange(id)),
        ),
        _ => rows.extend(exchange_ids(query, broker).map(Row::Exchange)),
    }
}

pub fn add_queues(rows: &mut Vec<Row>, query: &Query, broker: &Broker, row: fn(QueueId) -> Row) {
    if query.vhost.is_none() {
        rows.extend(broker.queues.ids().into_iter().map(row));
    } else if let Some(vhost) = vhosts(query, broker).next() {
        match query.required("name") {
            Some(name) => rows.extend(vhost.queues.get(name).copied().map(row)),
            None => rows.extend(vhost.queues.values().copied().map(row)),
        }
    }
}

fn add_bindings(rows: &mut Vec<Row>, query: &Query, broker: &Broker) {
    for exchange in exchange_ids(query, broker).map(|id| &broker.topology[id]) {
        rows.reserve(exchange.bindings().len());
        rows.extend(exchange.bindings_in_order().cloned().map(Row::Binding));
    }
}

/// A query that names one end, as those of a script do, starts from the bindings of that end.
fn add_all_bindings(rows: &mut Vec<Row>, query: &Query, broker: &Broker) {
    let topology = &broker.topology;
    if let Some(name) = query.required("destination") {
        for vhost in vhosts(query, broker) {
            let (queue, exchange) = (vhost.queues.get(name).copied(), vhost.exchanges.get(name).copied());
            rows.extend(queue.map(Row::DefaultBinding));
            for end in queue.map(Destination::Queue).into_iter().chain(exchange.map(Destination::Exchange)) {
                rows.extend(topology.bindings_to(end).cloned().map(Row::Binding));
            }
        }
    } else if let Some(name) = query.required("source").filter(|name| !name.is_empty()) {
        for &id in vhosts(query, broker).filter_map(|vhost| vhost.exchanges.get(name)) {
            rows.extend(topology[id].bindings().iter().cloned().map(Row::Binding));
        }
    } else {
        add_queues(rows, query, broker, Row::DefaultBinding);
        add_bindings(rows, query, broker);
    }
}
