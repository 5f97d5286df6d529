//! Asking for messages: consumers, direct reply-to, `get` and `peek`.

use std::task::Poll;

use super::Broker;
use crate::access::{Login, Right};
use crate::connection::{Channel, ConsumeOptions, Cursor, Party, State};
use crate::context::Use;
use crate::ids::{ChannelId, ConnectionId, ConsumerId, QueueId};
use crate::message::Name;
use crate::queue::{Got, QueueSpec, Role};
use crate::refusal::{Result, refusal};

/// The pseudo-queue of direct reply-to. Behind each of its consumers stands a hidden queue that goes when it does.
pub const REPLY_TO: &str = "amq.rabbitmq.reply-to";
const GENERATED_TAG: &str = "amq.ctag-";

impl Broker {
    /// Returns the consumer's tag.
    pub fn consume(&mut self, channel_id: ChannelId, queue: &str, mut options: ConsumeOptions) -> Result<Name> {
        let channel = self.connections.channel(channel_id)?;
        self.check_room_to_attach()?;
        self.cx.memory.check_room(Use::Declarations, options.footprint() as u64)?;
        self.check_reply_consumer(channel, queue, options.no_ack)?;
        let namesake = channel.consumers.get(&options.tag).copied();
        if namesake.is_some_and(|id| self.connections[id].state != State::Cancelled) {
            return Err(refusal!(ConsumerTagInUse { tag: &options.tag }));
        }
        let (queue, cursor) = if queue == REPLY_TO {
            (self.add_reply_queue(channel_id)?, Cursor::default())
        } else {
            let id = self.readable_queue(channel_id, queue)?;
            (id, self.queues.admit_consumer(id, channel_id, &options, &self.connections, &self.cx)?)
        };

        if options.tag.is_empty() {
            options.tag = self.generate_tag(channel_id);
        } else if let Some(cancelled) = namesake {
            // Its client has yet to hear that it ended, and the channel must still be able to find it.
            let alias = self.generate_tag(channel_id);
            self.connections[cancelled].alias = Some(alias.clone());
            self.connections[channel_id].consumers.insert(alias, cancelled);
        }
        let tag = options.tag.clone();
        self.audit.on_consume(&self.queues[queue], &mut self.connections[channel_id], &options);
        self.queues[queue].add_consumer(channel_id, options, cursor, &mut self.connections, &mut self.cx);
        Ok(tag)
    }

    fn generate_tag(&mut self, channel: ChannelId) -> Name {
        self.generate_name(GENERATED_TAG, &|broker, tag| {
            broker.connections[channel].consumers.contains_key(tag.as_bytes())
        })
    }

    /// What the consumer has been handed stays unacked. An unknown tag is no error.
    pub fn cancel(&mut self, channel: ChannelId, tag: &str) -> Result<()> {
        if let Some(&id) = self.connections.channel(channel)?.consumers.get(tag.as_bytes()) {
            self.remove_consumer(id);
        }
        Ok(())
    }

    /// Ends a consumer on the broker's initiative.
    pub(super) fn cancel_consumer(&mut self, id: ConsumerId) {
        if let Some(abandoned) = self.queues.cancel_consumer(id, &mut self.connections, &mut self.cx) {
            self.remove_queue(abandoned);
        }
    }

    /// Zero is no limit. `global` is for all of the channel's consumers together, where the release permits that.
    pub fn set_prefetch(&mut self, channel: ChannelId, count: u32, global: bool) -> Result<()> {
        self.connections.set_prefetch(channel, count, global && self.cx.release.global_qos.denial().is_none())
    }

    /// For a connection that has been given a new secret.
    pub fn recheck_consumers(&mut self, connection: ConnectionId) {
        if !self.cx.release.new_secret_rechecks_access {
            return;
        }
        let channels = self.connections[connection].channels.iter().map(|&id| &self.connections[id]);
        let consumers = channels.flat_map(|channel| channel.consumers.values().map(move |&id| (channel, id)));
        let is_refused = |&(channel, id): &(&Channel, ConsumerId)| {
            let queue = self.queues.get(self.connections[id].queue).filter(|queue| queue.is_visible());
            queue.is_some_and(|queue| self.connections.identity(channel).permit(Right::Read, queue.resource()).is_err())
        };
        for id in consumers.filter(is_refused).map(|(_, id)| id).collect::<Vec<_>>() {
            self.cancel_consumer(id);
        }
    }

    pub(super) fn remove_consumer(&mut self, id: ConsumerId) {
        if let Some(abandoned) = self.queues.remove_consumer(id, &mut self.connections, &mut self.cx) {
            self.remove_queue(abandoned);
        }
    }

    /// It is pending while the queue has work in hand that waits for the next slice.
    pub fn get(&mut self, channel: ChannelId, queue: &str, no_ack: bool) -> Result<Poll<Option<Got>>> {
        self.get_from(channel, self.readable_queue(channel, queue)?, no_ack)
    }

    /// Like `get`, for a queue that `readable_queue` has found.
    pub fn get_from(&mut self, channel: ChannelId, id: QueueId, no_ack: bool) -> Result<Poll<Option<Got>>> {
        let got = self.queues.get_head(id, channel, no_ack, &mut self.connections, &mut self.cx);
        if let Ok(Poll::Ready(None)) = got
            && self.connections[channel].party == Party::Client
            && let Some(queue) = self.queues.get_mut(id)
        {
            queue.tally().empty_gets.add(&self.connections[channel]);
        }
        got
    }

    /// The first ready messages of a queue, in the order that they would be delivered.
    pub fn peek(&mut self, channel: ChannelId, queue: &str, limit: usize) -> Result<Vec<Got>> {
        let id = match self.connections.channel(channel)? {
            // The administrator may look even into an exclusive queue.
            own if own.party == Party::Broker => self.find_queue(&self.topology[own.vhost], queue)?,
            _ => self.readable_queue(channel, queue)?,
        };
        self.queues.peek(id, limit, &mut self.cx)
    }

    /// The queue of that name, for a user who has no channel and may read it.
    #[cold]
    pub fn queue_to_browse(&self, user: &str, vhost: &str, name: &str) -> Result<QueueId> {
        let home = &self.topology[self.topology.vhost_id(vhost)?];
        self.access.admit(Login::User(user.into()), vhost)?.permit(Right::Read, home.queue(name))?;
        let id = self.find_queue(home, name)?;
        match self.queues[id].role {
            Role::Exclusive(_) => Err(refusal!(ExclusiveQueue { queue: home.queue(name) })),
            _ => Ok(id),
        }
    }

    /// Refuses the ways to misuse direct reply-to in a `consume` of `queue`.
    fn check_reply_consumer(&self, channel: &Channel, queue: &str, no_ack: bool) -> Result<()> {
        let vhost = &self.topology[channel.vhost];
        if self.is_reply_queue(vhost, queue) && self.cx.release.reply_address_is_queue {
            Err(refusal!(ReplyQueueOfOtherChannel { queue: vhost.queue(queue) }))
        } else if queue == REPLY_TO && !no_ack {
            Err(refusal!(ReplyConsumerAcks))
        } else if queue == REPLY_TO && self.reply_address(channel).is_ok() {
            Err(refusal!(SecondReplyConsumer))
        } else {
            Ok(())
        }
    }

    fn add_reply_queue(&mut self, channel: ChannelId) -> Result<QueueId> {
        let (vhost, spec) = (self.connections[channel].vhost, QueueSpec { auto_delete: true, ..QueueSpec::default() });
        self.check_room_to_declare(1, spec.footprint(REPLY_TO))?;
        let name = self.generate_queue_name(&format!("{REPLY_TO}.leveret."), vhost);
        let id = self.add_queue(vhost, name, spec, Role::ReplyTo);
        self.connections[channel].reply_queue = Some(id);
        Ok(id)
    }

    /// What stands in `reply-to` for the pseudo-queue, in a message from this channel.
    pub(super) fn reply_address(&self, channel: &Channel) -> Result<&Name> {
        let queue = channel.reply_queue.and_then(|id| self.queues.get(id));
        queue.map(|queue| &queue.name).ok_or_else(|| refusal!(NoReplyConsumer))
    }
}
