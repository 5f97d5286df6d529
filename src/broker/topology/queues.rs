use serde::Serialize;

use super::{Vhost, check_not_reserved, exchange_argument, without_line_breaks};
use crate::broker::Broker;
use crate::broker::access::Right;
use crate::broker::connections::Channel;
use crate::broker::definitions::Definition;
use crate::broker::publishing::REPLY_TO;
use crate::broker::timers::Timer;
use crate::exchange::Destination;
use crate::ids::{ChannelId, QueueId, VhostId};
use crate::message::{Key, NEVER, Name, Refusal, Resource, Result, refusal};
use crate::queue::{Kind, Queue, QueueSpec};

const DEAD_LETTER_EXCHANGE: &str = "x-dead-letter-exchange";

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Declared {
    pub queue: Name,
    pub message_count: usize,
    pub consumer_count: usize,
}

impl Channel {
    /// An empty name stands for the queue that the channel declared last.
    pub fn queue_name<'a>(&'a self, given: &'a str) -> Result<&'a str> {
        let last = || self.last_queue.as_deref().ok_or_else(|| refusal!(NotFound, "no previously declared queue"));
        if given.is_empty() { last() } else { Ok(given) }
    }
}

fn locked(queue: Resource<'_>) -> Refusal {
    refusal!(
        ResourceLocked,
        "cannot obtain exclusive access to locked {queue}. It could be originally declared on another connection or \
         the exclusive property value does not match that of the original declaration."
    )
}

impl Broker {
    /// An empty name has the broker make one up.
    pub fn declare_queue(&mut self, channel_id: ChannelId, name: &str, spec: QueueSpec) -> Result<Declared> {
        let name = &*without_line_breaks(name);
        if name.starts_with(REPLY_TO) {
            return self.check_queue(channel_id, name);
        }
        let generated = name.is_empty().then(|| self.generate_name("amq.gen-"));
        let channel = self.channel(channel_id)?;
        let vhost = &self.vhosts[channel.vhost];
        let spec = spec.with_default_kind(vhost.spec.default_queue_type);
        let resource = vhost.queue(generated.as_deref().unwrap_or(name));
        match (&generated, spec.kind()) {
            (None, _) => check_not_reserved(resource)?,
            (Some(_), Kind::Classic) => {}
            (Some(_), kind) => {
                let kind = kind.name();
                return Err(refusal!(
                    PreconditionFailed,
                    "Cannot declare a server-named queue for type rabbit_{kind}_queue"
                ));
            }
        }
        self.permit(channel, Right::Configure, resource)?;

        let owner = spec.exclusive.then_some(channel.connection);
        if let Some(&id) = vhost.queues.get(resource.name.as_bytes()) {
            let queue = &self.queues[id];
            self.check_owner(channel, id)?;
            match self.options.ignore_redeclare {
                true => {}
                false if queue.owner != owner => return Err(locked(resource)),
                false => queue.spec.check_redeclare(&spec, resource)?,
            }
            return Ok(self.declared(channel_id, id));
        }

        if let Some(exchange) = exchange_argument(&spec.arguments, DEAD_LETTER_EXCHANGE, resource)? {
            self.permit(channel, Right::Read, resource)?;
            self.permit(channel, Right::Write, vhost.exchange(exchange))?;
        }
        let id = self.add_queue(channel.vhost, resource.name.into(), spec)?;
        if let Some(connection) = owner {
            self.queues[id].owner = owner;
            self.connections[connection].exclusive_queues.insert(id);
        }
        Ok(self.declared(channel_id, id))
    }

    /// A passive declare.
    pub fn check_queue(&mut self, channel_id: ChannelId, name: &str) -> Result<Declared> {
        let (channel, name) = (self.channel(channel_id)?, &*without_line_breaks(name));
        let vhost = &self.vhosts[channel.vhost];
        if name == REPLY_TO || vhost.queues.get(name.as_bytes()).is_some_and(|&id| self.queues[id].is_reply_to) {
            return Ok(Declared { queue: name.into(), message_count: 0, consumer_count: 1 });
        }
        let id = self.find_queue(vhost, name)?;
        self.check_owner(channel, id)?;
        Ok(self.declared(channel_id, id))
    }

    fn declared(&mut self, channel: ChannelId, id: QueueId) -> Declared {
        if self.queues[id].kind == Kind::Classic {
            self.renew_lease(id);
        }
        let queue = &self.queues[id];
        self.channels[channel].last_queue = Some(queue.name.clone());
        let consumer_count = queue.consumer_count();
        Declared { queue: queue.name.clone(), message_count: queue.message_count(), consumer_count }
    }

    /// Returns how many ready messages went with it. A queue that is not there is no error.
    pub fn delete_queue(&mut self, channel: ChannelId, name: &str, if_unused: bool, if_empty: bool) -> Result<usize> {
        let (channel, name) = (self.channel(channel)?, without_line_breaks(name));
        let vhost = &self.vhosts[channel.vhost];
        let resource = vhost.queue(channel.queue_name(&name)?);
        self.permit(channel, Right::Configure, resource)?;
        let Ok(id) = self.find_queue(vhost, resource.name) else { return Ok(0) };
        self.check_owner(channel, id)?;
        let queue = &self.queues[id];
        match queue.kind {
            Kind::Classic if if_empty && !queue.backlog.is_empty() => {
                return Err(refusal!(PreconditionFailed, "{resource} not empty"));
            }
            Kind::Classic if if_unused && !queue.consumers.is_empty() => {
                return Err(refusal!(PreconditionFailed, "{resource} in use"));
            }
            Kind::Quorum if if_unused || if_empty => {
                let flag = if if_unused { "if-unused" } else { "if-empty" };
                return Err(refusal!(
                    NotImplemented,
                    "cannot delete {resource}. queue.delete operations with {flag} flag set are not supported by quorum queues"
                ));
            }
            _ => {}
        }
        let count = queue.backlog.len();
        self.remove_queue(id);
        self.conclude();
        Ok(count)
    }

    /// Drops the ready messages, and returns how many there were.
    pub fn purge_queue(&mut self, channel: ChannelId, name: &str) -> Result<usize> {
        let id = self.readable_queue(channel, name)?;
        if self.queues[id].kind == Kind::Stream {
            return Err(refusal!(NotImplemented, "queue.purge not supported by stream queues {}", self.resource(id)));
        }
        let count = self.queues[id].backlog.len();
        self.drop_ready(id, "purged");
        self.conclude();
        Ok(count)
    }

    /// The queue that a channel means by `name`, if it may read it.
    pub(in crate::broker) fn readable_queue(&self, channel: ChannelId, name: &str) -> Result<QueueId> {
        let channel = self.channel(channel)?;
        let (vhost, name) = (&self.vhosts[channel.vhost], channel.queue_name(name)?);
        if self.is_restricted(channel, Right::Read) {
            self.permit(channel, Right::Read, vhost.queue(name))?;
        }
        let id = self.find_queue(vhost, name)?;
        self.check_owner(channel, id).map(|()| id)
    }

    pub(in crate::broker) fn find_queue(&self, vhost: &Vhost, name: &str) -> Result<QueueId> {
        let id = vhost.queues.get(&Key(name.as_bytes())).copied().filter(|&id| !self.queues[id].is_reply_to);
        id.ok_or_else(|| refusal!(NotFound, "no {}", vhost.queue(name)))
    }

    pub(super) fn check_owner(&self, channel: &Channel, id: QueueId) -> Result<()> {
        match self.queues[id].owner {
            Some(owner) if owner != channel.connection => Err(locked(self.resource(id))),
            _ => Ok(()),
        }
    }

    pub(in crate::broker) fn resource(&self, id: QueueId) -> Resource<'_> {
        let queue = &self.queues[id];
        self.vhosts[queue.vhost].queue(&queue.name)
    }

    pub(in crate::broker) fn add_queue(&mut self, vhost: VhostId, name: Name, spec: QueueSpec) -> Result<QueueId> {
        self.check_room_to_declare()?;
        spec.validate(self.vhosts[vhost].queue(&name))?;
        let mut queue = Queue::new(name.clone(), vhost, spec);
        queue.store_id = self.store.as_mut().filter(|_| queue.spec.durable).map(|store| store.new_id());
        let id = self.queues.insert(queue);
        self.vhosts[vhost].queues.insert(name, id);
        self.apply_queue_policy(id);
        self.renew_lease(id);
        self.on_defined(Definition::Queue(id));
        Ok(id)
    }

    /// Starts `x-expires` afresh, or stops it while the queue has consumers.
    pub(in crate::broker) fn renew_lease(&mut self, id: QueueId) {
        let queue = &mut self.queues[id];
        let deadline = if queue.is_unused() { self.now.saturating_add(queue.settings.expires) } else { NEVER };
        if deadline != queue.unused_due {
            self.timers.set(Timer::Unused(id), &mut queue.unused_due, deadline);
        }
    }

    pub(in crate::broker) fn remove_queue(&mut self, id: QueueId) {
        if !self.queues.contains_key(id) {
            return;
        }
        let abandoned = self.remove_bindings_to(Destination::Queue(id));
        self.on_removed(Definition::Queue(id));
        if let (Some(store), Some(store_id)) = (&mut self.store, self.queues[id].store_id.take()) {
            store.forget_all(store_id);
        }
        self.drop_ready(id, "deleted");
        let Some(mut queue) = self.queues.remove(id) else { return };
        queue.consumers.iter().for_each(|each| self.dismiss(each.consumer));
        let expiry = if queue.kind == Kind::Stream { Timer::Retention(id) } else { Timer::Expiry(id) };
        self.timers.set(expiry, &mut queue.expiry_due, NEVER);
        self.timers.set(Timer::Unused(id), &mut queue.unused_due, NEVER);
        self.vhosts[queue.vhost].queues.swap_remove(&queue.name);
        self.reply_consumers -= usize::from(queue.is_reply_to);
        if let Some(owner) = queue.owner {
            self.connections[owner].exclusive_queues.swap_remove(&id);
        }
        self.remove_exchanges(abandoned);
    }
}
