use std::rc::Rc;

use super::Topology;
use crate::context::{Context, Use};
use crate::definition::{IS_IDLE, Section, Stored};
use crate::exchange::{Binding, Destination};
use crate::ids::{ExchangeId, VhostId};
use crate::message::{Fields, Table};
use crate::refusal::{Result, refusal};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Queue,
    Exchange,
}

/// A binding, by the names that a client knows.
#[derive(Debug, Clone, Copy)]
pub struct BindingSpec<'a> {
    pub source: &'a str,
    pub target: Target,
    pub destination: &'a str,
    pub key: &'a str,
    pub arguments: Fields<'a>,
}

impl Topology {
    /// Finds both of its ends.
    pub fn resolve_binding(&self, vhost: VhostId, spec: BindingSpec<'_>) -> Result<Binding> {
        let vhost = &self.vhosts[vhost];
        let source = vhost.find_exchange(spec.source.as_bytes())?;
        let destination = match (spec.target, vhost.queues.get(spec.destination.as_bytes())) {
            (Target::Exchange, _) => Destination::Exchange(vhost.find_exchange(spec.destination.as_bytes())?),
            (Target::Queue, Some(&id)) if self.queues[id].is_bindable => Destination::Queue(id),
            (Target::Queue, _) => return Err(refusal!(NotFound { resource: vhost.queue(spec.destination) })),
        };
        Ok(Binding::new(source, destination, spec.key.into(), spec.arguments))
    }

    /// It must be new, and one that its source allows. `is_idle` brings back one that was so when it was stored.
    pub fn add_binding(&mut self, binding: Binding, is_idle: bool, cx: &mut Context) {
        let binding = Rc::new(binding);
        cx.memory.charge(Use::Declarations, Binding::footprint(&binding.key, binding.arguments.fields()));
        let destination = self.name_of(binding.destination).clone();
        self.exchanges[binding.source].bind(&binding, &destination, is_idle);
        self.inbound.insert(binding.destination, &binding);
        self.binding_count += 1;
        self.route.forget();
        self.save_binding(&binding, cx);
        self.announce_binding("binding.created", &binding, cx);
    }

    /// It must be there. An auto-delete exchange goes with its last binding.
    pub fn unbind(&mut self, binding: &Binding, cx: &mut Context) {
        let idled = self.exchanges[binding.source].idled_by_unbinding(binding);
        let abandoned = self.remove_binding(binding, cx);
        if let Some(idled) = idled {
            self.save_binding(&idled, cx);
        }
        self.remove_exchanges(Vec::from_iter(abandoned), cx);
    }

    /// Returns its source, if that is an auto-delete exchange and this was its last binding.
    pub(super) fn remove_binding(&mut self, binding: &Binding, cx: &mut Context) -> Option<ExchangeId> {
        if self.is_binding_stored(binding) {
            cx.erase(&|| self.describe_binding(binding));
        }
        self.announce_binding("binding.deleted", binding, cx);
        cx.memory.refund(Use::Declarations, Binding::footprint(&binding.key, binding.arguments.fields()));
        self.inbound.remove(&binding.destination, binding);
        self.binding_count -= 1;
        self.route.forget();
        let source = &mut self.exchanges[binding.source];
        source.unbind(binding);
        (source.spec.auto_delete && source.bindings().is_empty() && !cx.is_stopping).then_some(binding.source)
    }

    /// Returns the auto-delete exchanges that this leaves without bindings.
    pub(super) fn remove_bindings_to(&mut self, destination: Destination, cx: &mut Context) -> Vec<ExchangeId> {
        let bindings = self.inbound.0.swap_remove(&destination).unwrap_or_default();
        bindings.iter().filter_map(|binding| self.remove_binding(binding, cx)).collect()
    }

    /// The bindings that lead to a queue or an exchange.
    pub fn bindings_to(&self, destination: Destination) -> impl Iterator<Item = &Rc<Binding>> {
        self.inbound.0.get(&destination).into_iter().flatten()
    }

    /// Those that are among the definitions, in an order that brings each exchange back as it is.
    pub fn listed_bindings(&self) -> impl Iterator<Item = &Rc<Binding>> {
        let all = self.exchanges.values().flat_map(|exchange| exchange.bindings_in_order());
        all.filter(|binding| !matches!(binding.destination, Destination::Queue(id) if !self.queues[id].is_listed))
    }

    fn is_binding_stored(&self, binding: &Binding) -> bool {
        self.is_stored(Destination::Exchange(binding.source)) && self.is_stored(binding.destination)
    }

    fn save_binding(&self, binding: &Binding, cx: &mut Context) {
        if self.is_binding_stored(binding) {
            cx.save(&|| self.describe_binding(binding));
        }
    }

    fn announce_binding(&self, key: &str, binding: &Binding, cx: &mut Context) {
        cx.announce(key, &|| {
            let source = &self.exchanges[binding.source];
            Table::default()
                .with("vhost", &self.vhosts[source.vhost].name)
                .with("source_name", &source.name)
                .with("source_kind", "exchange")
                .with("destination_name", self.name_of(binding.destination))
                .with("destination_kind", binding.destination.kind())
                .with("routing_key", &binding.key)
                .with("arguments", &binding.arguments)
        });
    }

    pub fn describe_binding(&self, binding: &Binding) -> Stored {
        let source = &self.exchanges[binding.source];
        let definition = Table::default()
            .with("vhost", &self.vhosts[source.vhost].name)
            .with("source", &source.name)
            .with("destination", self.name_of(binding.destination))
            .with("destination_type", binding.destination.kind())
            .with("routing_key", &binding.key)
            .with("arguments", &binding.arguments);
        let stored = Stored::new(Section::Bindings, definition);
        if source.is_idle(binding) { stored.with_state(IS_IDLE, true) } else { stored }
    }
}
