//! What there is and how it is joined: vhosts, exchanges, bindings, policies and the names of queues.
//!
//! Nothing here refuses a change. The broker checks a whole command first, so that a refusal leaves nothing half done.

mod bindings;
mod delayed;
mod parameters;
mod policy;
mod policy_keys;
mod retained;
mod routing;
mod vhost;

use std::cell::Cell;
use std::ops::Index;

use slotmap::{SecondaryMap, SlotMap};

pub use bindings::{BindingSpec, Target};
pub use delayed::Delayed;
pub use parameters::{LIMITS, Parameter, ParameterKey, Parameters};
pub use policy::{Policy, PolicySpec};
pub use retained::Retained;
pub use routing::{Hop, Repeat, Route};
pub use vhost::{BUILT_IN_EXCHANGES, DEFAULT_VHOST, Vhost, VhostSpec};

use crate::context::{Context, EVENT_EXCHANGE, Use};
use crate::definition::{Section, Stored};
use crate::exchange::{Destination, Exchange, ExchangeSpec, Filed, ValidSpec};
use crate::ids::{ConnectionId, ExchangeId, QueueId, VhostId};
use crate::message::{Map, Name, Table};
use crate::queue::{Kind, Queue, Role};
use crate::refusal::{Result, refusal};

/// Names that start with this are the broker's to give.
pub const RESERVED: &str = "amq.";

/// What routing and bindings need to know of a queue.
struct NamedQueue {
    name: Name,
    is_durable: bool,
    /// It is among the definitions, as one that goes with its connection is not.
    is_listed: bool,
    is_bindable: bool,
    /// The serial number of the last route that reached it, which is how it gets one copy however many bindings match.
    last_route: Cell<u64>,
}

#[derive(Default)]
pub struct Topology {
    vhost_ids: Map<Name, VhostId>,
    vhosts: SlotMap<VhostId, Vhost>,
    exchanges: SlotMap<ExchangeId, Exchange>,
    queues: SecondaryMap<QueueId, NamedQueue>,
    /// Bindings by where they lead. An exchange holds those that start from it.
    inbound: Filed<Destination>,
    binding_count: usize,
    delayed: Map<ExchangeId, Delayed>,
    pub parameters: Parameters,
    pub route: Route,
    /// For the vhosts that have none of their own.
    default_queue_type: Kind,
}

impl Index<VhostId> for Topology {
    type Output = Vhost;

    fn index(&self, id: VhostId) -> &Vhost {
        &self.vhosts[id]
    }
}

impl Index<ExchangeId> for Topology {
    type Output = Exchange;

    fn index(&self, id: ExchangeId) -> &Exchange {
        &self.exchanges[id]
    }
}

impl Topology {
    pub fn new(default_queue_type: Kind) -> Self {
        Self { default_queue_type, ..Self::default() }
    }

    /// What a queue that is declared without a type gets, in a vhost with these settings.
    pub fn default_queue_type(&self, spec: &VhostSpec) -> Kind {
        spec.default_queue_type.unwrap_or(self.default_queue_type)
    }

    /// Queues, exchanges and bindings together.
    pub fn size(&self) -> usize {
        self.queues.len() + self.exchanges.len() + self.binding_count
    }

    pub fn vhost_id(&self, name: &str) -> Result<VhostId> {
        self.vhost_ids.get(name.as_bytes()).copied().ok_or_else(|| refusal!(NoVhost { vhost: name }))
    }

    pub fn vhost(&self, id: VhostId) -> Option<&Vhost> {
        self.vhosts.get(id)
    }

    pub fn vhosts(&self) -> impl Iterator<Item = &Vhost> {
        self.vhosts.values()
    }

    pub fn vhost_ids(&self) -> impl Iterator<Item = VhostId> {
        self.vhosts.keys()
    }

    pub fn exchange(&self, id: ExchangeId) -> Option<&Exchange> {
        self.exchanges.get(id)
    }

    pub fn exchanges(&self) -> impl Iterator<Item = (ExchangeId, &Exchange)> {
        self.exchanges.iter()
    }

    /// For a publish along the route in hand.
    #[inline]
    pub fn count_publish(&mut self, id: ExchangeId) {
        let exchange = &mut self.exchanges[id];
        exchange.published += 1;
        exchange.routed += self.route.targets.queues.len() as u64;
    }

    pub fn name_of(&self, destination: Destination) -> &Name {
        match destination {
            Destination::Queue(id) => &self.queues[id].name,
            Destination::Exchange(id) => &self.exchanges[id].name,
        }
    }

    /// Adds a vhost with its built-in exchanges, or replaces the settings of one that is there.
    pub fn put_vhost(&mut self, name: &str, spec: VhostSpec, cx: &mut Context) -> VhostId {
        let existing = self.vhost_id(name).ok();
        let id = existing.unwrap_or_else(|| self.vhosts.insert(Vhost::new(name.into())));
        self.vhosts[id].default_queue_type = self.default_queue_type(&spec);
        let vhost = &mut self.vhosts[id];
        cx.memory.charge(Use::Declarations, spec.footprint());
        let replaced = std::mem::replace(&mut vhost.spec, spec);
        cx.save(&|| vhost.describe());
        if existing.is_some() {
            cx.memory.refund(Use::Declarations, replaced.footprint());
        } else {
            cx.announce("vhost.created", &|| vhost.describe().definition);
            self.vhost_ids.insert(name.into(), id);
            for (name, kind, internal) in BUILT_IN_EXCHANGES {
                self.add_exchange(id, name, ExchangeSpec::built_in(kind, internal), cx);
            }
        }
        id
    }

    /// Its queues must be gone.
    pub fn remove_vhost(&mut self, id: VhostId, cx: &mut Context) {
        self.remove_exchanges(self.vhosts[id].exchanges.values().copied().collect(), cx);
        self.drop_all_retained(id, cx);
        let Some(vhost) = self.vhosts.remove(id) else { return };
        for policy in vhost.policies() {
            cx.erase(&|| policy.describe(&vhost.name));
            cx.memory.refund(Use::Declarations, policy.footprint());
        }
        cx.erase(&|| vhost.describe());
        cx.announce("vhost.deleted", &|| vhost.describe().definition);
        cx.memory.refund(Use::Declarations, vhost.spec.footprint());
        self.vhost_ids.swap_remove(&vhost.name);
    }

    /// Notes which connection has an MQTT client id, or that none has.
    pub fn set_holder_of(&mut self, vhost: VhostId, client_id: &Name, holder: Option<ConnectionId>) {
        let client_ids = &mut self.vhosts[vhost].client_ids;
        match holder {
            Some(holder) => client_ids.insert(client_id.clone(), holder),
            None => client_ids.swap_remove(client_id),
        };
    }

    pub fn add_exchange(&mut self, vhost: VhostId, name: &str, spec: ValidSpec, cx: &mut Context) -> ExchangeId {
        let mut exchange = Exchange::new(name.into(), vhost, spec);
        cx.memory.charge(Use::Declarations, exchange.spec.footprint(name));
        self.vhosts[vhost].apply_policy_to(&mut exchange);
        let delayed = exchange.delays().then(|| Delayed::new(cx.new_store_id(exchange.spec.durable)));
        let name = exchange.name.clone();
        let is_for_events = &*name == EVENT_EXCHANGE && &*self.vhosts[vhost].name == DEFAULT_VHOST;
        let id = self.exchanges.insert(exchange);
        self.vhosts[vhost].exchanges.insert(name, id);
        self.delayed.extend(delayed.map(|delayed| (id, delayed)));
        self.route.forget();
        if self.is_stored(Destination::Exchange(id)) && self.is_listed(id) {
            cx.save(&|| self.describe_exchange(id).with_store_id(self.delayed(id).and_then(|each| each.store_id)));
        }
        cx.announce("exchange.created", &|| self.describe_exchange(id).definition);
        cx.pending.has_event_exchange |= is_for_events;
        id
    }

    /// Removes them, and in turn each auto-delete exchange that this leaves without bindings.
    pub fn remove_exchanges(&mut self, mut doomed: Vec<ExchangeId>, cx: &mut Context) {
        while let Some(id) = doomed.pop() {
            if !self.exchanges.contains_key(id) {
                continue;
            }
            while let Some(binding) = self.exchanges[id].bindings().last() {
                self.remove_binding(&binding.clone(), cx);
            }
            doomed.extend(self.remove_bindings_to(Destination::Exchange(id), cx));
            if self.is_stored(Destination::Exchange(id)) && self.is_listed(id) {
                cx.erase(&|| self.describe_exchange(id));
            }
            cx.announce("exchange.deleted", &|| self.describe_exchange(id).definition);
            if let Some(delayed) = self.delayed.swap_remove(&id) {
                delayed.drop_all(id, cx);
            }
            if let Some(exchange) = self.exchanges.remove(id) {
                cx.memory.refund(Use::Declarations, exchange.spec.footprint(&exchange.name));
                self.vhosts[exchange.vhost].exchanges.swap_remove(&exchange.name);
            }
            self.route.forget();
        }
    }

    /// Lets messages be routed to a queue.
    pub fn add_queue(&mut self, queue: &Queue) {
        let (name, is_durable, is_listed) = (queue.name.clone(), queue.spec.durable, queue.role == Role::Ordinary);
        self.vhosts[queue.vhost].queues.insert(name.clone(), queue.id);
        self.queues.insert(
            queue.id,
            NamedQueue { name, is_durable, is_listed, is_bindable: queue.is_visible(), last_route: Cell::default() },
        );
        self.route.forget();
    }

    /// Its bindings go too, and the auto-delete exchanges that have no others.
    pub fn remove_queue(&mut self, queue: &Queue, cx: &mut Context) {
        let abandoned = self.remove_bindings_to(Destination::Queue(queue.id), cx);
        if self.queues.remove(queue.id).is_some() {
            self.vhosts[queue.vhost].queues.swap_remove(&queue.name);
        }
        self.route.forget();
        self.remove_exchanges(abandoned, cx);
    }

    /// Drops retained messages and what exchanges hold, and starts their counts afresh.
    pub fn reset(&mut self, cx: &mut Context) {
        for id in self.vhost_ids().collect::<Vec<_>>() {
            self.drop_all_retained(id, cx);
            self.vhosts[id].counts.clear();
        }
        for (&id, delayed) in self.delayed.iter_mut() {
            delayed.clear(id, cx);
        }
        for exchange in self.exchanges.values_mut() {
            (exchange.published, exchange.routed) = (0, 0);
        }
    }

    /// Whether a restart would keep it.
    fn is_stored(&self, destination: Destination) -> bool {
        match destination {
            Destination::Queue(id) => self.queues[id].is_durable,
            Destination::Exchange(id) => self.exchanges[id].spec.durable,
        }
    }

    /// Whether it is among the definitions. A built-in exchange is not, since it comes with its vhost.
    pub fn is_listed(&self, id: ExchangeId) -> bool {
        let name = &self.exchanges[id].name;
        !name.is_empty() && !name.starts_with(RESERVED)
    }

    pub fn describe_exchange(&self, id: ExchangeId) -> Stored {
        let Exchange { name, vhost, spec, .. } = &self.exchanges[id];
        let definition = Table::default()
            .with("vhost", &self.vhosts[*vhost].name)
            .with("name", name)
            .with("type", &spec.kind)
            .with("durable", spec.durable)
            .with("auto_delete", spec.auto_delete)
            .with("internal", spec.internal)
            .with("arguments", &spec.arguments);
        Stored::new(Section::Exchanges, definition)
    }
}
