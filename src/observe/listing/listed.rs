//! A row that has been looked up, and how it is shown.

use serde::{Serialize, Serializer};

use super::totals::Totals;
use crate::access::{Permissions, User};
use crate::broker::Broker;
use crate::connection::{Address, Channel, Connection, Consumer, Party};
use crate::definition::{Defined, Stored};
use crate::exchange::{Binding, Destination, Exchange};
use crate::ids::ExchangeId;
use crate::message::Name;
use crate::observe::Inspector;
use crate::queue::{Queue, Role};
use crate::topology::{Policy, Vhost};

pub struct Listed<'a> {
    pub broker: &'a Broker,
    pub part: Part<'a>,
}

pub enum Part<'a> {
    Vhost(&'a Vhost, Totals),
    Exchange(ExchangeId, &'a Exchange),
    Queue(&'a Queue),
    Binding(&'a Binding),
    DefaultBinding(&'a Queue),
    Connection(&'a Connection),
    Channel(&'a Channel),
    Consumer(&'a Consumer, &'a Queue),
    User(&'a User),
    Permissions(&'a Permissions),
    Policy(&'a Vhost, &'a Policy),
    /// A parameter, or topic permissions.
    Defined(&'a dyn Defined),
}

/// Whose a connection, a channel or a consumer is.
#[derive(Serialize)]
pub struct Owner<'a> {
    /// The connection's name. One that has none is called by its number.
    pub name: Name,
    pub user: &'a Name,
    pub client: Option<&'a Address>,
    pub server: Option<&'a Address>,
}

impl<'a> Listed<'a> {
    /// `None` for a user or a global parameter.
    pub fn vhost(&self) -> Option<&'a Name> {
        let topology = &self.broker.topology;
        Some(match self.part {
            Part::Vhost(vhost, _) | Part::Policy(vhost, _) => &vhost.name,
            Part::Exchange(_, exchange) => &topology[exchange.vhost].name,
            Part::Queue(queue) | Part::DefaultBinding(queue) | Part::Consumer(_, queue) => &queue.vhost_name,
            Part::Binding(binding) => &topology[topology[binding.source].vhost].name,
            Part::Connection(connection) => &connection.vhost_name,
            Part::Channel(channel) => &channel.site.vhost,
            Part::Permissions(permissions) => &permissions.vhost,
            Part::Defined(defined) => defined.vhost()?,
            Part::User(_) => return None,
        })
    }

    pub fn name(&self) -> Option<Name> {
        match self.part {
            Part::Vhost(vhost, _) => Some(vhost.name.clone()),
            Part::Exchange(_, exchange) => Some(exchange.name.clone()),
            Part::Queue(queue) => Some(queue.name.clone()),
            Part::Connection(_) => Some(self.owner()?.name),
            Part::Channel(channel) => {
                let connection = &self.broker.connections[channel.connection];
                (connection.party == Party::Client).then(|| connection.name_of(channel).as_str().into())
            }
            Part::User(user) => Some(user.name.clone()),
            Part::Policy(_, policy) => Some(policy.name().clone()),
            Part::Defined(defined) => defined.describe().definition.get("name")?.as_str().map(Name::from),
            Part::Binding(_) | Part::DefaultBinding(_) | Part::Consumer(..) | Part::Permissions(_) => None,
        }
    }

    /// `None` for one of the broker's own consumers too.
    pub fn owner(&self) -> Option<Owner<'a>> {
        let connections = &self.broker.connections;
        let connection = match self.part {
            Part::Connection(connection) => connection,
            Part::Channel(channel) => &connections[channel.connection],
            Part::Consumer(consumer, _) => &connections[connections[consumer.channel].connection],
            _ => return None,
        };
        let (Connection { peer, identity, party, .. }, name) = (connection, connection.name());
        let (client, server) = (peer.client.as_ref(), peer.server.as_ref());
        (*party == Party::Client).then_some(Owner { name, user: &identity.user, client, server })
    }

    /// What comes with its vhost or goes with its connection is not among the definitions.
    pub fn is_exported(&self) -> bool {
        match self.part {
            Part::Exchange(id, _) => self.broker.topology.is_listed(id),
            Part::Queue(queue) => queue.role == Role::Ordinary,
            Part::Binding(&Binding { destination: Destination::Queue(id), .. }) => {
                self.broker.queues[id].role == Role::Ordinary
            }
            _ => true,
        }
    }

    pub fn definition(&self) -> Option<Stored> {
        let topology = &self.broker.topology;
        Some(match self.part {
            Part::Vhost(vhost, _) => vhost.describe(),
            Part::Exchange(id, _) => topology.describe_exchange(id),
            Part::Queue(queue) => queue.describe(None),
            Part::Binding(binding) => topology.describe_binding(binding),
            Part::User(user) => user.describe(),
            Part::Permissions(permissions) => permissions.describe(),
            Part::Policy(vhost, policy) => policy.describe(&vhost.name),
            Part::Defined(defined) => defined.describe(),
            Part::DefaultBinding(_) | Part::Connection(_) | Part::Channel(_) | Part::Consumer(..) => return None,
        })
    }

    /// As `Rows` in `pkg/src/http/rows.ts` has it.
    pub fn view(self, is_export: bool) -> impl Serialize + 'a {
        View { listed: self, is_export }
    }
}

struct View<'a> {
    listed: Listed<'a>,
    is_export: bool,
}

impl Serialize for View<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (listed, inspector) = (&self.listed, Inspector(self.listed.broker));
        match (&listed.part, self.is_export) {
            (_, true) | (Part::User(_) | Part::Permissions(_) | Part::Policy(..) | Part::Defined(_), _) => {
                listed.definition().map(|stored| stored.definition).serialize(serializer)
            }
            (Part::Vhost(vhost, totals), _) => (inspector.vhost(vhost), totals).serialize(serializer),
            (Part::Exchange(id, _), _) => inspector.exchange(*id).serialize(serializer),
            (Part::Queue(queue), _) => inspector.queue(queue).serialize(serializer),
            (Part::Binding(binding), _) => inspector.binding(binding).serialize(serializer),
            (Part::DefaultBinding(queue), _) => inspector.default_binding(queue).serialize(serializer),
            (Part::Connection(connection), _) => {
                (inspector.connection(connection), listed.owner()).serialize(serializer)
            }
            (Part::Channel(channel), _) => (inspector.channel(channel), listed.owner()).serialize(serializer),
            (Part::Consumer(consumer, _), _) => (inspector.consumer(consumer), listed.owner()).serialize(serializer),
        }
    }
}
