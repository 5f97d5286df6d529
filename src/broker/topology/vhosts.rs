use std::rc::Rc;

use super::Policy;
use crate::broker::access::Permissions;
use crate::broker::definitions::Definition;
use crate::broker::{Broker, DEFAULT_VHOST};
use crate::exchange::ExchangeSpec;
use crate::ids::{ExchangeId, QueueId, VhostId};
use crate::message::{Map, Name, Resource, Result, refusal};
use crate::queue::Kind;

const BUILT_IN_EXCHANGES: [(&str, &str); 7] = [
    ("", "direct"),
    ("amq.direct", "direct"),
    ("amq.fanout", "fanout"),
    ("amq.topic", "topic"),
    ("amq.headers", "headers"),
    ("amq.match", "headers"),
    (TRACE_EXCHANGE, "topic"),
];
const TRACE_EXCHANGE: &str = "amq.rabbitmq.trace";

#[derive(Debug, Clone, Default)]
pub struct VhostSpec {
    pub default_queue_type: Kind,
    pub description: Name,
    pub tags: Vec<Name>,
}

#[derive(Default)]
pub struct Vhost {
    pub name: Name,
    pub spec: VhostSpec,
    pub exchanges: Map<Name, ExchangeId>,
    pub queues: Map<Name, QueueId>,
    /// By user.
    pub permissions: Map<Name, Rc<Permissions>>,
    /// Ordinary policies, then operator policies.
    pub policies: [Map<Name, Policy>; 2],
}

impl Vhost {
    pub fn queue<'a>(&'a self, name: &'a str) -> Resource<'a> {
        Resource::queue(name, &self.name)
    }

    pub fn exchange<'a>(&'a self, name: &'a str) -> Resource<'a> {
        Resource::exchange(name, &self.name)
    }
}

impl Broker {
    pub(in crate::broker) fn add_defaults(&mut self) {
        self.add_guest();
        self.add_vhost(DEFAULT_VHOST, VhostSpec::default()).expect("the default vhost has a valid name");
    }

    /// Adds a vhost that `guest` may use, or replaces the settings of one that is there.
    pub fn add_vhost(&mut self, name: &str, spec: VhostSpec) -> Result<()> {
        if self.put_vhost(name, spec)? { self.welcome_guest(name) } else { Ok(()) }
    }

    /// Returns whether the vhost is new.
    pub(in crate::broker) fn put_vhost(&mut self, name: &str, spec: VhostSpec) -> Result<bool> {
        if name.is_empty() || name.len() > u8::MAX.into() {
            return Err(refusal!(PreconditionFailed, "a vhost's name takes 1 to 255 bytes"));
        }
        let existing = self.vhost_id(name).ok();
        let id = existing.unwrap_or_else(|| self.vhosts.insert(Vhost { name: name.into(), ..Vhost::default() }));
        self.vhosts[id].spec = spec;
        self.on_defined(Definition::Vhost(id));
        if existing.is_none() {
            self.vhost_ids.insert(name.into(), id);
            for (name, kind) in BUILT_IN_EXCHANGES {
                let internal = name == TRACE_EXCHANGE;
                let spec = ExchangeSpec { kind: kind.into(), durable: true, internal, ..ExchangeSpec::default() };
                self.add_exchange(id, name, spec)?;
            }
        }
        Ok(existing.is_none())
    }

    /// Deletes all that is in it, and closes its connections.
    pub fn delete_vhost(&mut self, name: &str) -> Result<()> {
        let id = self.vhost_id(name)?;
        if name == DEFAULT_VHOST {
            return Err(refusal!(PreconditionFailed, "vhost '/' is the broker's own, and cannot be deleted"));
        }
        self.evict_where(&|connection| connection.vhost == id, &format!("vhost '{name}' is deleted"));
        while let Some((_, &queue)) = self.vhosts[id].queues.last() {
            self.remove_queue(queue);
        }
        while let Some((_, &exchange)) = self.vhosts[id].exchanges.last() {
            self.remove_exchange(exchange);
        }
        while let Some((user, _)) = self.vhosts[id].permissions.last() {
            self.remove_permissions(&user.clone(), id);
        }
        for operator in [false, true] {
            while let Some((policy, _)) = self.vhosts[id].policies[usize::from(operator)].last() {
                self.clear_policy(name, &policy.clone(), operator)?;
            }
        }
        self.on_removed(Definition::Vhost(id));
        self.vhosts.remove(id);
        self.vhost_ids.swap_remove(name.as_bytes());
        self.conclude();
        Ok(())
    }

    pub(in crate::broker) fn vhost_id(&self, name: &str) -> Result<VhostId> {
        self.vhost_ids.get(name.as_bytes()).copied().ok_or_else(|| refusal!(NotFound, "no vhost '{name}'"))
    }
}
