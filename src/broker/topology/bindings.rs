use std::rc::Rc;

use super::exchanges::check_not_default;
use super::without_line_breaks;
use crate::broker::Broker;
use crate::broker::access::Right;
use crate::broker::definitions::Definition;
use crate::exchange::{Binding, Destination};
use crate::ids::{ChannelId, ExchangeId, VhostId};
use crate::message::{Fields, Name, Result};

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

impl Broker {
    pub fn bind(&mut self, channel: ChannelId, spec: BindingSpec<'_>) -> Result<()> {
        let binding = self.authorise_binding(channel, spec)??;
        if let Err(locked) = self.check_destination_owner(channel, &binding) {
            // RabbitMQ finds fault with the binding itself first.
            return self.exchanges[binding.source]
                .check_binding(&binding.key, binding.arguments.fields())
                .and(Err(locked));
        }
        self.add_binding(binding)
    }

    /// Succeeds if there is no such binding, or no such source or destination.
    pub fn unbind(&mut self, channel: ChannelId, spec: BindingSpec<'_>) -> Result<()> {
        let Ok(binding) = self.authorise_binding(channel, spec)? else { return Ok(()) };
        if self.exchanges[binding.source].bindings().contains(&binding) {
            self.check_destination_owner(channel, &binding)?;
            let abandoned = self.remove_binding(&binding);
            self.remove_exchanges(abandoned.into_iter().collect());
        }
        Ok(())
    }

    /// The inner error is a missing source or destination, which matters to `bind` alone.
    fn authorise_binding(&self, channel: ChannelId, spec: BindingSpec<'_>) -> Result<Result<Binding>> {
        let channel = self.channel(channel)?;
        let vhost = &self.vhosts[channel.vhost];
        let (source, given) = (&*without_line_breaks(spec.source), &*without_line_breaks(spec.destination));
        let (destination, resource) = match spec.target {
            Target::Queue => channel.queue_name(given).map(|name| (name, vhost.queue(name)))?,
            Target::Exchange => (given, vhost.exchange(given)),
        };
        let key = if given.is_empty() && spec.key.is_empty() { destination } else { spec.key };
        self.permit(channel, Right::Write, resource)?;
        check_not_default(destination)?;
        check_not_default(source)?;
        self.permit(channel, Right::Read, vhost.exchange(source))?;
        Ok(self.resolve_binding(channel.vhost, BindingSpec { source, destination, key, ..spec }))
    }

    pub(in crate::broker) fn resolve_binding(&self, vhost: VhostId, spec: BindingSpec<'_>) -> Result<Binding> {
        let vhost = &self.vhosts[vhost];
        Ok(Binding {
            source: vhost.find_exchange(spec.source.as_bytes())?,
            destination: match spec.target {
                Target::Queue => Destination::Queue(self.find_queue(vhost, spec.destination)?),
                Target::Exchange => Destination::Exchange(vhost.find_exchange(spec.destination.as_bytes())?),
            },
            key: spec.key.into(),
            arguments: spec.arguments.sorted(),
        })
    }

    pub(in crate::broker) fn destination_name(&self, destination: Destination) -> &Name {
        match destination {
            Destination::Queue(id) => &self.queues[id].name,
            Destination::Exchange(id) => &self.exchanges[id].name,
        }
    }

    fn check_destination_owner(&self, channel: ChannelId, binding: &Binding) -> Result<()> {
        match binding.destination {
            Destination::Queue(queue) => self.check_owner(&self.channels[channel], queue),
            Destination::Exchange(_) => Ok(()),
        }
    }

    pub(in crate::broker) fn add_binding(&mut self, binding: Binding) -> Result<()> {
        let source = &self.exchanges[binding.source];
        source.check_binding(&binding.key, binding.arguments.fields())?;
        if !source.bindings().contains(&binding) {
            self.check_room_to_declare()?;
            let binding = Rc::new(binding);
            self.exchanges[binding.source].bind(&binding);
            self.binding_count += 1;
            self.inbound.insert(binding.destination, &binding);
            self.on_defined(Definition::Binding(&binding));
        }
        Ok(())
    }

    /// Returns its source, if that is an auto-delete exchange and this was its last binding.
    pub(super) fn remove_binding(&mut self, binding: &Binding) -> Option<ExchangeId> {
        self.on_removed(Definition::Binding(binding));
        self.inbound.remove(&binding.destination, binding);
        let source = &mut self.exchanges[binding.source];
        source.unbind(binding);
        self.binding_count -= 1;
        (source.spec.auto_delete && source.bindings().is_empty() && !self.faults.restarting).then_some(binding.source)
    }

    /// Returns the auto-delete exchanges that this leaves without bindings.
    pub(super) fn remove_bindings_to(&mut self, destination: Destination) -> Vec<ExchangeId> {
        let bindings = self.inbound.0.swap_remove(&destination).unwrap_or_default();
        bindings.iter().filter_map(|binding| self.remove_binding(binding)).collect()
    }
}
