//! Asking a queue for messages: `get` takes its head, and `peek` only looks.

use super::outbox::as_delivered;
use crate::broker::Broker;
use crate::broker::persistence::resident;
use crate::ids::{ChannelId, QueueId};
use crate::message::{Message, Refusal, Result, refusal};
use crate::queue::{Entry, Kind, Queue};
use crate::store::Store;

/// The most that one `peek` may show. Its messages are all in memory at once, and then copied.
const MAX_PEEK: usize = 256 << 20;

/// A message as a client gets it.
#[derive(Debug)]
pub struct Got {
    pub message: Message,
    pub redelivered: bool,
    pub delivery_tag: u64,
    /// How many are still ready.
    pub message_count: usize,
}

impl Got {
    /// With no delivery tag yet.
    fn new(queue: &Queue, entry: &Entry) -> Self {
        let (message, redelivered) = as_delivered(queue.kind, entry);
        Self { message: message.into_owned(), redelivered, delivery_tag: 0, message_count: queue.message_count() }
    }
}

impl Broker {
    pub fn get(&mut self, channel: ChannelId, queue: &str, no_ack: bool) -> Result<Option<Got>> {
        let id = self.readable_queue(channel, queue)?;
        match self.queues[id].kind {
            Kind::Stream => {
                return Err(refusal!(NotImplemented, "basic.get not supported by stream queues {}", self.resource(id)));
            }
            Kind::Quorum if self.queues[id].settings.single_active_consumer => {
                return Err(refusal!(
                    ResourceLocked,
                    "cannot obtain access to locked {}. basic.get operations are not supported by <<\"quorum\">> queues \
                     with single active consumer",
                    self.resource(id)
                ));
            }
            _ if !no_ack && self.memory.rations(&self.queues[id]) && self.holds_unacked(channel) => {
                return Err(refusal!(ResourceError, "unacknowledged messages take more memory than the limit allows"));
            }
            _ => {}
        }
        let got = self.take_head(channel, id, no_ack);
        self.renew_lease(id);
        let is_unreadable = got.is_none() && !self.queues[id].backlog.is_empty();
        self.conclude();
        if is_unreadable { Err(self.unreadable(id)) } else { Ok(got) }
    }

    /// Why what a queue has on disk cannot be had.
    #[cold]
    fn unreadable(&self, id: QueueId) -> Refusal {
        match self.store().and_then(Store::failure) {
            Some(failure) => refusal!(InternalError, "storage has failed: {failure}"),
            None => refusal!(ResourceError, "{} waits for memory, which other queues have taken", self.resource(id)),
        }
    }

    fn take_head(&mut self, channel: ChannelId, id: QueueId, no_ack: bool) -> Option<Got> {
        let entry = self.head_expiry(id).and_then(|_| self.queues[id].backlog.pop())?;
        let queue = &mut self.queues[id];
        queue.unacked += 1;
        queue.linger(None, u32::from(!no_ack));
        let got = Got::new(queue, &entry);
        let held = self.hand_over(channel, id, None, entry, no_ack);
        let delivery_tag = held.tag;
        if no_ack {
            self.acknowledge(channel, held)
        } else {
            self.watch_for_ack(channel, held)
        }
        self.tend(id);
        Some(Got { delivery_tag, message_count: self.queues[id].backlog.len(), ..got })
    }

    /// The first ready messages of a queue, in the order that they would be delivered.
    pub fn peek(&mut self, channel: ChannelId, queue: &str, limit: usize) -> Result<Vec<Got>> {
        let id = match self.channel(channel)? {
            // The administrator may look even into an exclusive queue.
            own if own.is_own => self.find_queue(&self.vhosts[own.vhost], queue)?,
            _ => self.readable_queue(channel, queue)?,
        };
        let (queue, mut shown, mut size) = (&self.queues[id], Vec::new(), 0);
        for ready in queue.ready().take(limit) {
            let Some(entry) = resident(ready, queue, &mut self.store) else { return Err(self.unreadable(id)) };
            size += entry.message.footprint();
            if size > MAX_PEEK {
                let fits = shown.len();
                return Err(refusal!(PreconditionFailed, "a peek may show 256 MiB: give it a limit of {fits} or less"));
            }
            shown.push(Got::new(queue, &entry));
        }
        Ok(shown)
    }
}
