//! A queue's consumers: joining, leaving, and whose turn it is.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use super::backlog::PRIORITY;
use super::rotation::Rotation;
use super::{Queue, Role};
use crate::connection::{Channel, Connections, ConsumeOptions, Consumer, Cursor, Seniority, State};
use crate::context::Context;
use crate::ids::{ChannelId, ConsumerId};
use crate::message::{Entry, Field, Map};
use crate::refusal::{Result, refusal};

#[derive(Debug, Default)]
pub struct Consumers {
    by_seniority: BTreeSet<Seniority>,
    pub(super) rotation: Rotation,
    /// The one that has the queue to itself, by being exclusive or the single active consumer.
    sole: Option<ConsumerId>,
    /// Counts the unacked messages that are held by a `get` (`None`) or by a cancelled consumer.
    held_by_others: Map<Option<ConsumerId>, u32>,
}

impl Consumers {
    pub fn len(&self) -> usize {
        self.by_seniority.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_seniority.is_empty()
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = ConsumerId> {
        self.by_seniority.iter().map(|each| each.consumer)
    }

    pub(super) fn has_sole(&self) -> bool {
        self.sole.is_some()
    }

    pub(super) fn is_unused(&self) -> bool {
        self.is_empty() && self.held_by_others.is_empty()
    }

    /// The cancelled consumers that still hold messages, and each `get` that does.
    pub(super) fn other_holders(&self) -> usize {
        self.held_by_others.len() + self.held_by_others.get(&None).map_or(0, |&gets| gets as usize - 1)
    }
}

impl Queue {
    pub(super) fn check_no_global_prefetch(&self, channel: &Channel) -> Result<()> {
        match channel.global_prefetch {
            0 => Ok(()),
            _ => Err(refusal!(GlobalPrefetchNotSupported { queue: self.resource() })),
        }
    }

    pub fn add_consumer(
        &mut self,
        channel_id: ChannelId,
        options: ConsumeOptions,
        cursor: Cursor,
        connections: &mut Connections,
        cx: &mut Context,
    ) {
        let (rules, arrival, channel) = (self.rules(), connections.next_arrival(), &connections[channel_id]);
        let priority = options.arguments.get(PRIORITY).and_then(Field::as_integer).unwrap_or(0);
        let (prefetch, outbox) =
            (options.prefetch.unwrap_or(channel.prefetch), options.outbox.unwrap_or(channel.outbox));
        let own_timeout = options.arguments.get("x-consumer-timeout").and_then(Field::as_count);
        let ack_timeout =
            self.times_out_consumers().then(|| channel.ack_timeout(own_timeout.or(self.settings.consumer_timeout)));
        let rank = if self.ranks_consumers() { (priority, prefetch) } else { (0, 0) };
        let is_exclusive = options.exclusive && rules.allows_exclusive_consumer;
        let consumer = |id| Consumer {
            alias: None,
            channel: channel_id,
            outbox,
            queue: self.id,
            queue_name: self.name.clone(),
            state: State::Standby,
            priority,
            seniority: Seniority { priority: Reverse(rank.0), prefetch: Reverse(rank.1), arrival, consumer: id },
            prefetch: if options.no_ack { 0 } else { prefetch },
            obeys_global_prefetch: rules.obeys_global_prefetch && self.role != Role::ReplyTo,
            presenter: (rules.presenter)(&self.release),
            cursor,
            unacked: 0,
            timed_out: 0,
            ack_timeout,
            assigned: VecDeque::new(),
            marked: 0,
            previewed: Cell::default(),
            options,
        };
        let id = connections.add_consumer(consumer, cx);
        self.consumers.by_seniority.insert(connections[id].seniority);
        if self.settings.single_active_consumer {
            self.elect(connections, cx);
        } else {
            self.consumers.sole = is_exclusive.then_some(id);
            self.resume(id, connections, cx);
        }
        self.renew_lease(cx);
    }

    /// Returns whether the queue is now to be auto-deleted.
    pub(super) fn detach(&mut self, id: ConsumerId, connections: &mut Connections, cx: &mut Context) -> bool {
        connections[id].state = State::Cancelled;
        let consumers = &mut self.consumers;
        consumers.by_seniority.remove(&connections[id].seniority);
        consumers.sole.take_if(|sole| *sole == id);
        if consumers.rotation.len() > 2 * consumers.len() {
            consumers
                .rotation
                .retain(|&each| connections.consumer(each).is_some_and(|each| each.state == State::Ready));
        }
        if consumers.is_empty() && self.spec.auto_delete && !cx.is_stopping {
            return true;
        }
        if self.settings.single_active_consumer {
            self.elect(connections, cx);
        }
        self.renew_lease(cx);
        false
    }

    /// Puts a consumer back in the rotation.
    pub(super) fn resume(&mut self, id: ConsumerId, connections: &mut Connections, cx: &mut Context) {
        let consumer = &mut connections[id];
        consumer.state = State::Ready;
        self.consumers.rotation.join(id, consumer.priority);
        self.schedule_dispatch(cx);
    }

    /// Takes out of service a consumer that has just been suspended.
    pub(super) fn suspend(&mut self, id: ConsumerId, connections: &mut Connections, cx: &mut Context) {
        self.consumers.rotation.retain(|&each| each != id);
        if self.consumers.sole.take_if(|sole| *sole == id).is_some() {
            self.elect(connections, cx);
        }
    }

    /// Undoes `suspend`.
    pub(super) fn reinstate(&mut self, id: ConsumerId, connections: &mut Connections, cx: &mut Context) {
        connections[id].state = State::Standby;
        if self.settings.single_active_consumer {
            self.elect(connections, cx)
        } else {
            self.resume(id, connections, cx)
        }
    }

    fn ranks_consumers(&self) -> bool {
        self.rules().tracks_holders && self.release.active_consumer_goes_by_priority
    }

    /// Chooses the single active consumer. Where priority counts, a higher one takes over once the last holds nothing.
    pub(super) fn elect(&mut self, connections: &mut Connections, cx: &mut Context) {
        let Some(senior) = self.consumers.ids().find(|&id| connections[id].state != State::Suspended) else { return };
        let mut chosen = *self.consumers.sole.get_or_insert(senior);
        if self.ranks_consumers() && connections[senior].priority > connections[chosen].priority {
            connections[chosen].state = State::Standby;
            if connections[chosen].unacked > 0 {
                return;
            }
            chosen = *self.consumers.sole.insert(senior);
        }
        // One that was stood down stays so until it holds nothing, even if its rival has left.
        if connections[chosen].state == State::Standby && connections[chosen].unacked == 0 {
            self.resume(chosen, connections, cx);
        }
    }

    /// Whether its consumers must settle what they hold before they get more.
    #[inline]
    pub(super) fn delivers_one_at_a_time(&self, cx: &Context) -> bool {
        self.store_id.is_some() && cx.memory.is_over_limit()
    }

    /// Assigns what `take` gives to the consumer whose turn it is. Returns false if none has room, or it gives nothing.
    /// Those that have no room leave the rotation.
    #[inline(always)]
    pub(super) fn assign_in_turn(
        &mut self,
        connections: &mut Connections,
        cx: &mut Context,
        take: impl FnOnce(&mut Self, &mut Context) -> Option<Entry>,
    ) -> bool {
        while let Some(consumer) = self.consumers.rotation.current() {
            if let Some(taker) = connections.taker(consumer, self.delivers_one_at_a_time(cx)) {
                let Some(entry) = take(self, cx) else { break };
                self.consumers.rotation.pass();
                self.unacked += 1;
                taker.assign(entry);
                return true;
            }
            self.consumers.rotation.leave();
        }
        false
    }

    /// A `get` (`None`), or a consumer that is being cancelled, holds that many more unacked messages.
    pub(super) fn add_other_holder(&mut self, holder: Option<ConsumerId>, messages: u32) {
        if self.rules().tracks_holders && messages > 0 {
            *self.consumers.held_by_others.get_or_default(holder) += messages;
        }
    }

    /// Undoes `add_other_holder` for one message.
    pub(super) fn release_other_holder(&mut self, holder: Option<ConsumerId>, cx: &mut Context) {
        let Some(messages) = self.consumers.held_by_others.get_mut(&holder) else { return };
        *messages -= 1;
        if *messages == 0 {
            self.consumers.held_by_others.swap_remove(&holder);
            self.renew_lease(cx);
        }
    }
}
