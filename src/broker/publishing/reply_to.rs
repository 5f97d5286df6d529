//! Direct reply-to. Behind each consumer of the pseudo-queue stands a hidden queue that goes when the consumer does.

use crate::broker::Broker;
use crate::broker::session::Channel;
use crate::ids::{ChannelId, QueueId};
use crate::message::{Name, Result, refusal};
use crate::queue::{Queue, QueueSpec};

pub const REPLY_TO: &str = "amq.rabbitmq.reply-to";

impl Broker {
    pub(in crate::broker) fn add_reply_queue(&mut self, channel: ChannelId, no_ack: bool) -> Result<QueueId> {
        if !no_ack {
            return Err(refusal!(PreconditionFailed, "reply consumer cannot acknowledge"));
        }
        if self.reply_address(&self.channels[channel]).is_ok() {
            return Err(refusal!(PreconditionFailed, "reply consumer already set"));
        }
        let (vhost, name) = (self.channels[channel].vhost, self.generate_name(&format!("{REPLY_TO}.leveret.")));
        let mut queue = Queue::new(name.clone(), vhost, QueueSpec { auto_delete: true, ..QueueSpec::default() });
        queue.is_reply_to = true;
        let id = self.queues.insert(queue);
        self.vhosts[vhost].queues.insert(name, id);
        self.channels[channel].reply_queue = Some(id);
        Ok(id)
    }

    /// What stands in `reply-to` for the pseudo-queue, in a message from this channel.
    pub(super) fn reply_address(&self, channel: &Channel) -> Result<&Name> {
        let queue = channel.reply_queue.and_then(|id| self.queues.get(id));
        queue.map(|queue| &queue.name).ok_or_else(|| refusal!(PreconditionFailed, "fast reply consumer does not exist"))
    }
}
