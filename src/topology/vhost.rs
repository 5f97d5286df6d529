use std::rc::Rc;

use super::{Policy, Retained};
use crate::context::VhostCounts;
use crate::definition::{INHERITS_QUEUE_TYPE, Section, Stored};
use crate::ids::{ConnectionId, ExchangeId, QueueId};
use crate::message::{Key, Map, Name, Resource, Table, text};
use crate::queue::Kind;
use crate::refusal::{Result, refusal};

pub const DEFAULT_VHOST: &str = "/";

/// Each one's name, its type, and whether it is internal.
pub const BUILT_IN_EXCHANGES: [(&str, &str, bool); 7] = [
    ("", "direct", false),
    ("amq.direct", "direct", false),
    ("amq.fanout", "fanout", false),
    ("amq.topic", "topic", false),
    ("amq.headers", "headers", false),
    ("amq.match", "headers", false),
    ("amq.rabbitmq.trace", "topic", true),
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct VhostSpec {
    /// Without one, it has the broker's.
    pub default_queue_type: Option<Kind>,
    pub description: Name,
    pub tags: Vec<Name>,
}

impl VhostSpec {
    /// About how many bytes a vhost takes, without its exchanges.
    pub fn footprint(&self) -> usize {
        1856 + self.description.len() + Name::footprint_of(&self.tags)
    }
}

#[derive(Default)]
pub struct Vhost {
    pub name: Name,
    pub spec: VhostSpec,
    /// Its own, or else the broker's.
    pub default_queue_type: Kind,
    pub exchanges: Map<Name, ExchangeId>,
    pub queues: Map<Name, QueueId>,
    pub counts: Rc<VhostCounts>,
    /// The connections of MQTT clients.
    pub client_ids: Map<Name, ConnectionId>,
    /// By routing key.
    pub(super) retained: Map<Name, Retained>,
    /// Ordinary policies, then operator policies.
    pub(super) policies: [Map<Name, Policy>; 2],
}

impl Vhost {
    pub(super) fn new(name: Name) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn check_name(name: &str) -> Result<()> {
        if (1..=u8::MAX.into()).contains(&name.len()) { Ok(()) } else { Err(refusal!(InvalidVhostName)) }
    }

    pub fn queue<'a>(&'a self, name: &'a str) -> Resource<'a> {
        Resource::queue(name, &self.name)
    }

    pub fn exchange<'a>(&'a self, name: &'a str) -> Resource<'a> {
        Resource::exchange(name, &self.name)
    }

    #[inline]
    pub fn find_exchange(&self, name: &[u8]) -> Result<ExchangeId> {
        let missing = || refusal!(NotFound { resource: self.exchange(&text(name)) });
        self.exchanges.get(&Key(name)).copied().ok_or_else(missing)
    }

    pub fn describe(&self) -> Stored {
        let kind = self.default_queue_type.name();
        let metadata = Table::default()
            .with("description", &self.spec.description)
            .with_list("tags", &self.spec.tags)
            .with("default_queue_type", kind);
        let definition =
            Table::default().with("name", &self.name).with("default_queue_type", kind).with("metadata", &metadata);
        Stored::new(Section::Vhosts, definition).with_state(INHERITS_QUEUE_TYPE, self.spec.default_queue_type.is_none())
    }
}
