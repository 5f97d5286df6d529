//! Starting and ending consumers, and which of them take turns.

use std::cell::Cell;
use std::collections::VecDeque;

use super::Posted;
use super::stream::{self, Cursor};
use crate::broker::Broker;
use crate::broker::publishing::REPLY_TO;
use crate::ids::{ChannelId, ConsumerId, OutboxId, QueueId};
use crate::message::{Field, Name, Result, Table, refusal};
use crate::queue::arguments::{Rule, foreign_argument, invalid_argument};
use crate::queue::{Entry, Kind, Seniority};

const PRIORITY: &str = "x-priority";

#[derive(Debug, Clone, Default)]
pub struct ConsumeOptions {
    /// Empty has the broker make one up.
    pub tag: Name,
    pub no_ack: bool,
    pub exclusive: bool,
    /// In place of the channel's.
    pub prefetch: Option<u32>,
    pub arguments: Table,
    /// Comes back with each of the consumer's notices, so that its door need not look up the tag.
    pub token: u32,
    /// In place of the channel's, for a consumer that is read on demand.
    pub outbox: Option<OutboxId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// In its queue's rotation.
    Ready,
    /// At its own prefetch limit.
    Full,
    /// On its channel's or its outbox's list of those that wait for room.
    Parked,
    /// Another is the single active consumer.
    Standby,
    /// Off its queue, with its door yet to hear of it.
    Dismissed,
}

pub struct Consumer {
    pub options: ConsumeOptions,
    /// What its channel knows it by, if a new consumer has taken its tag.
    pub alias: Option<Name>,
    pub channel: ChannelId,
    pub outbox: OutboxId,
    pub queue: QueueId,
    pub kind: Kind,
    pub state: State,
    pub priority: i64,
    pub seniority: Seniority,
    /// Zero is no limit.
    pub prefetch: u32,
    /// Counts `assigned` too.
    pub unacked: u32,
    /// One for each of its notices in the outbox.
    pub assigned: VecDeque<Entry>,
    /// The last preview of its outbox that it was in, and how many of `assigned` that showed.
    pub previewed: Cell<(u64, usize)>,
    pub cursor: Cursor,
}

impl Broker {
    /// Returns the consumer's tag.
    pub fn consume(&mut self, channel_id: ChannelId, queue: &str, mut options: ConsumeOptions) -> Result<Name> {
        if options.tag.is_empty() {
            options.tag = self.generate_name("amq.ctag-");
        }
        let channel = self.channel(channel_id)?;
        self.check_room_to_attach()?;
        self.check_reply_consumer(channel, queue, options.no_ack)?;
        let namesake = channel.consumers.get(&options.tag).copied();
        if namesake.is_some_and(|id| self.consumers[id].state != State::Dismissed) {
            return Err(refusal!(NotAllowed, "attempt to reuse consumer tag '{}'", options.tag));
        }
        let queue_id = match queue {
            REPLY_TO => self.add_reply_queue(channel_id),
            _ => self.readable_queue(channel_id, queue)?,
        };
        let prefetch = options.prefetch.unwrap_or(self.channels[channel_id].prefetch);
        if queue != REPLY_TO {
            self.check_consumer(channel_id, queue_id, &options, prefetch)?;
        }
        let kind = self.queues[queue_id].kind;
        let cursor = if kind == Kind::Stream { self.seek(queue_id, &options.arguments)? } else { Cursor::default() };

        let priority = options.arguments.get(PRIORITY).and_then(Field::as_integer).unwrap_or(0);
        if let Some(dismissed) = namesake {
            // Its door has yet to hear that it ended, and the channel must still be able to find it.
            let alias = self.generate_name("amq.ctag-");
            self.consumers[dismissed].alias = Some(alias.clone());
            self.channels[channel_id].consumers.insert(alias, dismissed);
        }
        let (tag, arrival) = (options.tag.clone(), self.next_arrival());
        let (channel, queue) = (&mut self.channels[channel_id], &mut self.queues[queue_id]);
        let id = self.consumers.insert_with_key(|id| Consumer {
            alias: None,
            channel: channel_id,
            outbox: options.outbox.unwrap_or(channel.outbox),
            queue: queue_id,
            kind,
            state: State::Standby,
            priority,
            seniority: queue.seniority(id, priority, prefetch, arrival),
            prefetch: if options.no_ack { 0 } else { prefetch },
            unacked: 0,
            assigned: VecDeque::new(),
            previewed: Cell::default(),
            cursor,
            options,
        });
        channel.consumers.insert(tag.clone(), id);
        queue.consumers.insert(self.consumers[id].seniority);
        if queue.settings.single_active_consumer {
            self.elect(queue_id);
        } else {
            queue.sole_consumer = (self.consumers[id].options.exclusive && kind == Kind::Classic).then_some(id);
            self.resume(id);
        }
        self.renew_lease(queue_id);
        self.conclude();
        Ok(tag)
    }

    fn check_consumer(&self, channel: ChannelId, id: QueueId, options: &ConsumeOptions, prefetch: u32) -> Result<()> {
        let (queue, resource) = (&self.queues[id], self.resource(id));
        let is_stream = queue.kind == Kind::Stream;
        let foreign: &[&str] = if is_stream { &[PRIORITY] } else { &stream::ARGUMENTS };
        if let Some(priority) = options.arguments.get(PRIORITY).filter(|_| !is_stream) {
            Rule::Integer.check(priority).map_err(|complaint| invalid_argument(PRIORITY, resource, &complaint))?;
        }
        if let Some(key) = foreign.iter().find(|key| options.arguments.get(key).is_some()) {
            return Err(foreign_argument(key, resource, queue.kind));
        }
        let is_taken = match queue.settings.single_active_consumer {
            true => options.exclusive,
            false => queue.sole_consumer.is_some() || (options.exclusive && !queue.consumers.is_empty()),
        };
        match queue.kind {
            Kind::Classic if is_taken => Err(refusal!(AccessRefused, "{resource} in exclusive use")),
            Kind::Stream if prefetch == 0 => {
                Err(refusal!(PreconditionFailed, "consumer prefetch count is not set for stream {resource}"))
            }
            Kind::Stream if options.no_ack => {
                Err(refusal!(NotImplemented, "automatic acknowledgement not supported by stream {resource}"))
            }
            Kind::Quorum | Kind::Stream if self.channels[channel].global_prefetch > 0 => {
                Err(refusal!(NotImplemented, "{resource} does not support global qos"))
            }
            _ => Ok(()),
        }
    }

    /// What the consumer has been handed stays unacked. An unknown tag is no error.
    pub fn cancel(&mut self, channel: ChannelId, tag: &str) -> Result<()> {
        if let Some(id) = self.channel_mut(channel)?.consumers.swap_remove(tag.as_bytes()) {
            self.remove_consumer(id);
            self.conclude();
        }
        Ok(())
    }

    pub fn set_prefetch(&mut self, id: ChannelId, count: u32, global: bool) -> Result<()> {
        let channel = self.channel_mut(id)?;
        if global {
            if channel.global_prefetch == 0 {
                // RabbitMQ counts unacked gets against a new limit, though acking them gives nothing back.
                channel.global_held_by_get =
                    channel.unacked.iter().filter(|held| held.consumer.is_none()).count() as u32;
            }
            channel.global_prefetch = count;
        } else {
            // As in RabbitMQ, where the one method sets both.
            (channel.prefetch, channel.global_prefetch) = (count, 0);
        }
        self.unparked.push(id);
        self.conclude();
        Ok(())
    }

    /// Puts a consumer back in its queue's rotation.
    pub(super) fn resume(&mut self, id: ConsumerId) {
        let consumer = &mut self.consumers[id];
        consumer.state = State::Ready;
        let queue = consumer.queue;
        self.queues[queue].rotation.join(id, consumer.priority);
        self.stir(queue);
    }

    pub(super) fn resume_if_parked(&mut self, id: ConsumerId) {
        if self.consumers.get(id).is_some_and(|consumer| consumer.state == State::Parked) {
            self.resume(id);
        }
    }

    /// One at a time, so that an ack wakes only as many as it has made room for.
    pub(in crate::broker) fn unpark_one(&mut self, id: ChannelId) {
        match self
            .channels
            .get_mut(id)
            .filter(|channel| channel.has_room())
            .and_then(|channel| channel.parked.pop_front())
        {
            Some(consumer) => self.resume_if_parked(consumer),
            None => _ = self.unparked.pop(),
        }
    }

    /// Chooses the single active consumer. In a quorum queue a higher priority takes over once the last has no unacked.
    pub(super) fn elect(&mut self, id: QueueId) {
        let queue = &mut self.queues[id];
        let Some(senior) = queue.consumers.first().map(|each| each.consumer) else { return };
        let mut chosen = *queue.sole_consumer.get_or_insert(senior);
        if queue.kind == Kind::Quorum && self.consumers[senior].priority > self.consumers[chosen].priority {
            self.consumers[chosen].state = State::Standby;
            if self.consumers[chosen].unacked > 0 {
                return;
            }
            chosen = *queue.sole_consumer.insert(senior);
        }
        // One that was stood down stays so until it has no unacked, even if its rival has left.
        if self.consumers[chosen].state == State::Standby && self.consumers[chosen].unacked == 0 {
            self.resume(chosen);
        }
    }

    /// Ends a consumer on the broker's initiative. Its door gets what was assigned to it, and then the news.
    pub(in crate::broker) fn dismiss(&mut self, id: ConsumerId) {
        if let Some(outbox) =
            self.consumers.get(id).filter(|each| each.state != State::Dismissed).map(|each| each.outbox)
        {
            self.post(outbox, Posted::Cancelled(id));
            self.detach(id);
        }
    }

    pub(in crate::broker) fn remove_consumer(&mut self, id: ConsumerId) {
        self.unassign_all(id);
        let consumer = &self.consumers[id];
        if let Some(queue) = self.queues.get_mut(consumer.queue) {
            queue.linger(Some(id), consumer.unacked);
        }
        if consumer.state == State::Dismissed {
            self.outboxes[consumer.outbox].void_preview();
        } else {
            self.detach(id);
        }
        self.consumers.remove(id);
    }

    fn detach(&mut self, id: ConsumerId) {
        let consumer = &mut self.consumers[id];
        consumer.state = State::Dismissed;
        let queue_id = consumer.queue;
        let Some(queue) = self.queues.get_mut(queue_id) else { return };
        queue.consumers.remove(&consumer.seniority);
        queue.sole_consumer.take_if(|sole| *sole == id);
        if queue.rotation.len() > 2 * queue.consumers.len() {
            queue.rotation.retain(|&each| self.consumers.get(each).is_some_and(|each| each.state == State::Ready));
        }
        if queue.consumers.is_empty() && queue.spec.auto_delete && !self.faults.restarting {
            return self.remove_queue(queue_id);
        }
        if queue.settings.single_active_consumer {
            self.elect(queue_id);
        }
        self.renew_lease(queue_id);
    }
}
