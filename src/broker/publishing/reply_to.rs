//! Direct reply-to. Behind each consumer of the pseudo-queue stands a hidden queue that goes when the consumer does.

use crate::broker::Broker;
use crate::broker::connections::Channel;
use crate::broker::definitions::Definition;
use crate::ids::{ChannelId, QueueId};
use crate::message::{Name, Result, refusal};
use crate::queue::{Queue, QueueSpec};

pub const REPLY_TO: &str = "amq.rabbitmq.reply-to";

impl Broker {
    /// Refuses the ways to misuse direct reply-to in a `consume` of `queue`.
    pub(in crate::broker) fn check_reply_consumer(&self, channel: &Channel, queue: &str, no_ack: bool) -> Result<()> {
        let vhost = &self.vhosts[channel.vhost];
        if vhost.queues.get(queue.as_bytes()).is_some_and(|&id| self.queues[id].is_reply_to) {
            Err(refusal!(PreconditionFailed, "only creator channel may consume from {}", vhost.queue(queue)))
        } else if queue == REPLY_TO && !no_ack {
            Err(refusal!(PreconditionFailed, "reply consumer cannot acknowledge"))
        } else if queue == REPLY_TO && self.reply_address(channel).is_ok() {
            Err(refusal!(PreconditionFailed, "reply consumer already set"))
        } else {
            Ok(())
        }
    }

    pub(in crate::broker) fn add_reply_queue(&mut self, channel: ChannelId) -> QueueId {
        let (vhost, name) = (self.channels[channel].vhost, self.generate_name(&format!("{REPLY_TO}.leveret.")));
        let mut queue = Queue::new(name.clone(), vhost, QueueSpec { auto_delete: true, ..QueueSpec::default() });
        queue.is_reply_to = true;
        let id = self.queues.insert(queue);
        self.vhosts[vhost].queues.insert(name, id);
        self.on_defined(Definition::Queue(id));
        self.reply_consumers += 1;
        self.channels[channel].reply_queue = Some(id);
        id
    }

    /// What stands in `reply-to` for the pseudo-queue, in a message from this channel.
    pub(super) fn reply_address(&self, channel: &Channel) -> Result<&Name> {
        let queue = channel.reply_queue.and_then(|id| self.queues.get(id));
        queue.map(|queue| &queue.name).ok_or_else(|| refusal!(PreconditionFailed, "fast reply consumer does not exist"))
    }
}
