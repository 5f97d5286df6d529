//! A channel's commands on exchanges, queues and bindings.

use std::borrow::Cow;

use serde::Serialize;

use super::consuming::REPLY_TO;
use super::{Broker, Shovelling};
use crate::access::{Limit, Right};
use crate::connection::{Channel, Party};
use crate::context::{EVENT_EXCHANGE, Figure};
use crate::exchange::{ALTERNATE, Binding, Destination, ExchangeSpec, Likeness, NewBinding, name_argument};
use crate::ids::{ChannelId, QueueId, VhostId};
use crate::message::{Key, Map, Name, Resource};
use crate::queue::{QueueSpec, Role};
use crate::refusal::{Result, refusal};
use crate::topology::{BindingSpec, DEFAULT_VHOST, RESERVED, Target, Vhost};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Declared {
    pub queue: Name,
    pub message_count: usize,
    pub consumer_count: usize,
}

/// RabbitMQ drops line breaks from the names in declarations, deletions and bindings. An import can make a name that
/// has one, and that must stay in reach.
fn without_line_breaks<'a, Id>(name: &'a str, existing: &Map<Name, Id>) -> Cow<'a, str> {
    const BREAKS: [char; 2] = ['\r', '\n'];
    match name.contains(BREAKS) && !existing.contains_key(name.as_bytes()) {
        true => name.replace(BREAKS, "").into(),
        false => name.into(),
    }
}

fn check_not_reserved(resource: Resource<'_>) -> Result<()> {
    if resource.name.starts_with(RESERVED) { Err(refusal!(ReservedName { resource })) } else { Ok(()) }
}

fn check_not_default(exchange: &str) -> Result<()> {
    if exchange.is_empty() { Err(refusal!(DefaultExchange)) } else { Ok(()) }
}

impl Broker {
    fn channel_and_vhost(&self, id: ChannelId) -> Result<(&Channel, &Vhost)> {
        self.connections.channel(id).map(|channel| (channel, &self.topology[channel.vhost]))
    }

    fn permit(&self, channel: &Channel, right: Right, resource: Resource<'_>) -> Result<()> {
        self.connections.identity(channel).permit(right, resource)
    }

    /// Any one permission will do. As in RabbitMQ, a refusal names the last that was tried.
    fn permit_passive_declare(&self, channel: &Channel, resource: Resource<'_>) -> Result<()> {
        let has = |right| self.permit(channel, right, resource).is_ok();
        if !self.cx.release.passive_declare_needs_permission || has(Right::Read) || has(Right::Write) {
            return Ok(());
        }
        self.permit(channel, Right::Configure, resource)
    }

    /// In RabbitMQ a plugin adds it. Here it comes when it is first named, so events cost nothing until then.
    fn provide_event_exchange(&mut self, channel: ChannelId, name: &str) -> Result<()> {
        let (&Channel { vhost: id, .. }, vhost) = self.channel_and_vhost(channel)?;
        if name == EVENT_EXCHANGE && &*vhost.name == DEFAULT_VHOST && !self.cx.pending.has_event_exchange {
            self.topology.add_exchange(id, name, ExchangeSpec::built_in("topic", true), &mut self.cx);
        }
        Ok(())
    }

    pub fn declare_exchange(&mut self, channel_id: ChannelId, name: &str, spec: ExchangeSpec) -> Result<()> {
        self.provide_event_exchange(channel_id, name)?;
        let (channel, vhost) = self.channel_and_vhost(channel_id)?;
        let name = &*without_line_breaks(name, &vhost.exchanges);
        let resource = vhost.exchange(name);
        ExchangeSpec::check_kind(&spec.kind, &self.cx.release)?;
        check_not_default(name)?;
        self.permit(channel, Right::Configure, resource)?;
        match vhost.exchanges.get(name.as_bytes()) {
            Some(_) if self.options.ignore_redeclare => return Ok(()),
            Some(&id) => return self.topology[id].spec.check_redeclare(&spec, resource),
            None => check_not_reserved(resource)?,
        }
        if let Some(alternate) = name_argument(&spec.arguments, ALTERNATE, resource)? {
            self.permit(channel, Right::Read, resource)?;
            self.permit(channel, Right::Write, vhost.exchange(alternate))?;
        }
        self.check_room_to_declare(1, spec.footprint(name))?;
        let spec = spec.validate(resource)?;
        let id = self.topology.add_exchange(channel.vhost, name, spec, &mut self.cx);
        if let Some(client) = self.client_on(channel_id) {
            self.audit.on_exchange_declared(&self.topology[id], &self.topology, client);
        }
        self.wake_shovels(channel_id, name);
        Ok(())
    }

    /// Not for a shovel's own declare, which is part of its start.
    fn wake_shovels(&mut self, declarer: ChannelId, name: &str) {
        if self.connections[declarer].party != Party::Shovel {
            Shovelling(self).on_declared(name);
        }
    }

    /// A passive declare.
    pub fn check_exchange(&mut self, channel_id: ChannelId, name: &str) -> Result<()> {
        self.provide_event_exchange(channel_id, name)?;
        let (channel, vhost) = self.channel_and_vhost(channel_id)?;
        let name = without_line_breaks(name, &vhost.exchanges);
        check_not_default(&name)?;
        self.permit_passive_declare(channel, vhost.exchange(&name))?;
        vhost
            .find_exchange(name.as_bytes())
            .map(drop)
            .inspect_err(|_| self.audit.on_passive_declare_refused(channel_id))
    }

    /// An exchange that is not there is no error.
    pub fn delete_exchange(&mut self, channel: ChannelId, name: &str, if_unused: bool) -> Result<()> {
        let (channel, vhost) = self.channel_and_vhost(channel)?;
        let name = &*without_line_breaks(name, &vhost.exchanges);
        let resource = vhost.exchange(name);
        check_not_default(name)?;
        if name.starts_with(RESERVED) {
            return Err(refusal!(SystemExchange { exchange: resource }));
        }
        self.permit(channel, Right::Configure, resource)?;
        let Some(&id) = vhost.exchanges.get(name.as_bytes()) else { return Ok(()) };
        if if_unused && !self.topology[id].bindings().is_empty() {
            return Err(refusal!(InUse { resource }));
        }
        self.topology.remove_exchanges(vec![id], &mut self.cx);
        Ok(())
    }

    /// An empty name has the broker make one up.
    pub fn declare_queue(&mut self, channel_id: ChannelId, name: &str, spec: QueueSpec) -> Result<Declared> {
        let (&Channel { vhost: vhost_id, connection, .. }, vhost) = self.channel_and_vhost(channel_id)?;
        let (name, spec) = (
            without_line_breaks(name, &vhost.queues),
            spec.with_default_kind(vhost.default_queue_type, &self.cx.release),
        );
        if name.starts_with(REPLY_TO) {
            return self.check_queue(channel_id, &name);
        }
        let name = match &*name {
            "" if spec.kind().rules().is_always_durable => {
                return Err(refusal!(CannotBeServerNamed { queue_type: spec.kind().name() }));
            }
            "" => self.generate_queue_name("amq.gen-", vhost_id),
            name => check_not_reserved(vhost.queue(name)).map(|()| name.into())?,
        };
        let (channel, vhost) = self.channel_and_vhost(channel_id)?;
        let (resource, role) =
            (vhost.queue(&name), if spec.exclusive { Role::Exclusive(connection) } else { Role::Ordinary });
        self.permit(channel, Right::Configure, resource)?;

        if let Some(&id) = vhost.queues.get(&name) {
            self.check_owner(channel, id)?;
            match self.options.ignore_redeclare {
                true => {}
                false if self.queues[id].role != role => return Err(refusal!(ExclusiveQueue { queue: resource })),
                false => self.queues[id].spec.check_redeclare(&spec, resource, &self.cx.release)?,
            }
            return Ok(self.declared(channel_id, id));
        }
        if let Some(exchange) = name_argument(&spec.arguments, "x-dead-letter-exchange", resource)? {
            self.permit(channel, Right::Read, resource)?;
            self.permit(channel, Right::Write, vhost.exchange(exchange))?;
        }
        self.check_queue_limit(vhost_id, &name, 0)?;
        self.check_room_to_declare(1, spec.footprint(&name))?;
        spec.validate(resource, &self.cx.release)?;
        let id = self.add_queue(vhost_id, name, spec, role);
        self.topology[vhost_id].counts.add(Figure::QueueCreated, 1);
        if let Some(client) = self.client_on(channel_id) {
            self.audit.on_queue_declared(&self.queues[id], client);
        }
        let declared = self.declared(channel_id, id);
        self.wake_shovels(channel_id, &declared.queue);
        Ok(declared)
    }

    /// `planned` counts the queues that are about to be added before this one.
    pub(super) fn check_queue_limit(&self, id: VhostId, name: &str, planned: usize) -> Result<()> {
        let vhost = &self.topology[id];
        let reached =
            |count: &dyn Fn() -> usize| Limit::Queues.reached(self.topology.parameters.limits_of(&vhost.name), count);
        // Reply addresses are among the names and do not count, but it takes a look at every queue to leave them out.
        let visible = || planned + vhost.queues.values().filter(|&&id| self.queues[id].is_visible()).count();
        match reached(&|| planned + vhost.queues.len()).and_then(|_| reached(&visible)) {
            Some(most) => Err(refusal!(QueueLimit { queue: vhost.queue(name), most })),
            None => Ok(()),
        }
    }

    pub fn generate_queue_name(&mut self, prefix: &str, vhost: VhostId) -> Name {
        self.generate_name(prefix, &|broker, name| broker.topology[vhost].queues.contains_key(name.as_bytes()))
    }

    /// A passive declare.
    pub fn check_queue(&mut self, channel_id: ChannelId, name: &str) -> Result<Declared> {
        let (channel, vhost) = self.channel_and_vhost(channel_id)?;
        let name = &*without_line_breaks(name, &vhost.queues);
        if name == REPLY_TO || self.is_reply_queue(vhost, name) {
            return Ok(Declared { queue: name.into(), message_count: 0, consumer_count: 1 });
        }
        if !name.starts_with(REPLY_TO) {
            self.permit_passive_declare(channel, vhost.queue(name))?;
        }
        let found = self.find_queue(vhost, name).and_then(|id| self.check_owner(channel, id).map(|()| id));
        let id = found.inspect_err(|_| self.audit.on_passive_declare_refused(channel_id))?;
        Ok(self.declared(channel_id, id))
    }

    fn declared(&mut self, channel: ChannelId, id: QueueId) -> Declared {
        let (consumer_count, queue) = (self.queues.consumer_count(id), &mut self.queues[id]);
        if queue.rules().declare_renews_lease {
            queue.renew_lease(&mut self.cx);
        }
        self.topology[queue.vhost].counts.add(Figure::QueueDeclared, 1);
        self.connections[channel].last_queue = Some(queue.name.clone());
        Declared { queue: queue.name.clone(), message_count: queue.ready, consumer_count }
    }

    /// Returns how many ready messages went with it. A queue that is not there is no error.
    pub fn delete_queue(&mut self, channel: ChannelId, name: &str, if_unused: bool, if_empty: bool) -> Result<usize> {
        let (channel, vhost) = self.channel_and_vhost(channel)?;
        let name = without_line_breaks(name, &vhost.queues);
        let resource = vhost.queue(channel.queue_name(&name)?);
        self.permit(channel, Right::Configure, resource)?;
        let Ok(id) = self.find_queue(vhost, resource.name) else { return Ok(0) };
        self.check_owner(channel, id)?;
        self.queues.check_delete(id, if_unused, if_empty).inspect(|_| self.remove_queue(id))
    }

    /// Drops the ready messages, and returns how many there were.
    pub fn purge_queue(&mut self, channel: ChannelId, name: &str) -> Result<usize> {
        let id = self.readable_queue(channel, name)?;
        self.queues.purge(id, &mut self.cx)
    }

    /// The queue that a channel means by `name`, if it may read it.
    pub fn readable_queue(&self, channel: ChannelId, name: &str) -> Result<QueueId> {
        let (channel, vhost) = self.channel_and_vhost(channel)?;
        let name = channel.queue_name(name)?;
        if self.connections.identity(channel).is_restricted(Right::Read) {
            self.permit(channel, Right::Read, vhost.queue(name))?;
        }
        let id = self.find_queue(vhost, name)?;
        self.check_owner(channel, id).map(|()| id)
    }

    pub(super) fn find_queue(&self, vhost: &Vhost, name: &str) -> Result<QueueId> {
        let id = vhost.queues.get(&Key(name.as_bytes())).copied().filter(|&id| self.queues[id].is_visible());
        id.ok_or_else(|| refusal!(NotFound { resource: vhost.queue(name) }))
    }

    pub(super) fn is_reply_queue(&self, vhost: &Vhost, name: &str) -> bool {
        vhost.queues.get(name.as_bytes()).is_some_and(|&id| self.queues[id].role == Role::ReplyTo)
    }

    fn check_owner(&self, channel: &Channel, id: QueueId) -> Result<()> {
        match self.queues[id].role {
            Role::Exclusive(owner) if owner != channel.connection => {
                Err(refusal!(ExclusiveQueue { queue: self.queues[id].resource() }))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn add_queue(&mut self, vhost_id: VhostId, name: Name, spec: QueueSpec, role: Role) -> QueueId {
        let vhost = &self.topology[vhost_id];
        let id = self.queues.add(name, (vhost_id, vhost.name.clone()), spec, role, &mut self.cx);
        self.queues.apply_policies(id, vhost.policies_for(&self.queues[id]), &mut self.cx);
        if let Role::Exclusive(owner) = role {
            self.connections[owner].exclusive_queues.insert(id);
        }
        if role != Role::Deleted {
            self.topology.add_queue(&self.queues[id]);
        }
        self.queues[id].announce("queue.created", &mut self.cx);
        id
    }

    pub(super) fn remove_queue(&mut self, id: QueueId) {
        let Some(queue) = self.queues.get(id) else { return };
        if let Role::Exclusive(owner) = queue.role {
            self.connections[owner].exclusive_queues.swap_remove(&id);
        }
        self.cx.pending.spend(20);
        self.topology[queue.vhost].counts.add(Figure::QueueDeleted, u64::from(queue.is_visible()));
        queue.announce("queue.deleted", &mut self.cx);
        self.audit.on_queue_removed(queue, &self.topology);
        self.topology.remove_queue(queue, &mut self.cx);
        self.queues.remove(id, &mut self.connections, &mut self.cx);
    }

    /// Does nothing if a binding with that `likeness` is there already.
    pub fn bind(&mut self, channel: ChannelId, spec: BindingSpec<'_>, likeness: Likeness) -> Result<()> {
        self.provide_event_exchange(channel, spec.source)?;
        let binding = self.authorise_binding(channel, spec)??;
        let source = &self.topology[binding.source];
        let queue_type = match binding.destination {
            Destination::Queue(id) => Some(self.queues[id].kind.name()),
            Destination::Exchange(_) => None,
        };
        source.check_binding(
            NewBinding { key: &binding.key, arguments: binding.arguments.fields(), queue_type },
            &self.cx.release,
        )?;
        self.check_destination_owner(channel, &binding)?;
        if source.find_binding(&binding, likeness).is_none() {
            self.check_room_to_declare(1, Binding::footprint(&binding.key, binding.arguments.fields()))?;
            if let Some(client) = self.client_on(channel) {
                self.audit.on_bound(&binding, &self.topology, &self.queues, client);
            }
            self.topology.add_binding(binding, false, &mut self.cx);
        }
        Ok(())
    }

    /// Succeeds if there is no such binding, or no such source or destination.
    pub fn unbind(&mut self, channel: ChannelId, spec: BindingSpec<'_>, likeness: Likeness) -> Result<()> {
        let Ok(wanted) = self.authorise_binding(channel, spec)? else { return Ok(()) };
        if let Some(binding) = self.topology[wanted.source].find_binding(&wanted, likeness).cloned() {
            self.check_destination_owner(channel, &binding)?;
            self.topology.unbind(&binding, &mut self.cx);
        }
        Ok(())
    }

    /// The inner error is a missing source or destination, which matters to `bind` alone.
    fn authorise_binding(&self, channel: ChannelId, spec: BindingSpec<'_>) -> Result<Result<Binding>> {
        let (channel, vhost) = self.channel_and_vhost(channel)?;
        let source = &*without_line_breaks(spec.source, &vhost.exchanges);
        let given = &*match spec.target {
            Target::Queue => without_line_breaks(spec.destination, &vhost.queues),
            Target::Exchange => without_line_breaks(spec.destination, &vhost.exchanges),
        };
        let (destination, resource) = match spec.target {
            Target::Queue => channel.queue_name(given).map(|name| (name, vhost.queue(name)))?,
            Target::Exchange => (given, vhost.exchange(given)),
        };
        let is_reply_address =
            spec.target == Target::Queue && given.strip_prefix(REPLY_TO).is_some_and(|rest| rest.starts_with('.'));
        if is_reply_address && self.cx.release.reply_address_is_queue {
            return Err(refusal!(BindingToReplyAddress));
        }
        let key = if given.is_empty() && spec.key.is_empty() { destination } else { spec.key };
        self.permit(channel, Right::Write, resource)?;
        check_not_default(destination)?;
        check_not_default(source)?;
        self.permit(channel, Right::Read, vhost.exchange(source))?;
        self.permit_topic(channel.connection, Right::Read, source, key)?;
        Ok(self.topology.resolve_binding(channel.vhost, BindingSpec { source, destination, key, ..spec }))
    }

    fn check_destination_owner(&self, channel: ChannelId, binding: &Binding) -> Result<()> {
        match binding.destination {
            Destination::Queue(queue) => self.check_owner(&self.connections[channel], queue),
            Destination::Exchange(_) => Ok(()),
        }
    }
}
