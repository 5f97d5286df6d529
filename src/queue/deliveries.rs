//! From a queue to a client and back: consumers, `get`, and what each verdict does to a message.

use std::task::Poll;

use super::settings::UNLIMITED;
use super::{Queue, Queues, Ready};
use crate::connection::{Connections, ConsumeOptions, Cursor, Held, Holder, State, Taken, Verdict, present};
use crate::context::{Context, Dropped, EventKind, Figure, Site};
use crate::ids::{ChannelId, ConsumerId, OutboxId, QueueId};
use crate::message::{Entry, Message};
use crate::refusal::{Result, refusal};

/// The most that one `peek` may show. Its messages are all in memory at once, and then copied.
const MAX_PEEK: u64 = 256 << 20;

/// A message as a client gets it.
#[derive(Debug)]
pub struct Got {
    pub message: Message,
    pub redelivered: bool,
    /// Zero for one that is only looked at.
    pub delivery_tag: u64,
    /// How many are still ready.
    pub message_count: usize,
}

impl Got {
    pub(super) fn new(queue: &Queue, entry: &Entry) -> Self {
        let (message, redelivered) = present(entry, (queue.rules().presenter)(&queue.release));
        Self { message: message.into_owned(), redelivered, delivery_tag: 0, message_count: queue.ready }
    }
}

/// Where something happened to a delivery.
fn site(channel: ChannelId, consumer: Option<ConsumerId>, queue: Option<&Queue>, connections: &Connections) -> Site {
    Site {
        queue: queue.map(|queue| queue.name.clone()),
        consumer_tag: consumer.and_then(|id| connections.consumer(id)).map(|consumer| consumer.options.tag.clone()),
        ..connections[channel].site.clone()
    }
}

impl Queues {
    /// Checks a new consumer, and returns where it starts to read.
    pub fn admit_consumer(
        &self,
        id: QueueId,
        channel: ChannelId,
        options: &ConsumeOptions,
        connections: &Connections,
        cx: &Context,
    ) -> Result<Cursor> {
        self.contents(id).admit_consumer(&self[id], &connections[channel], options, cx)
    }

    /// Ends a consumer at its client's wish. Returns its queue, if that is now to be auto-deleted.
    #[must_use]
    pub fn remove_consumer(
        &mut self,
        id: ConsumerId,
        connections: &mut Connections,
        cx: &mut Context,
    ) -> Option<QueueId> {
        self.take_back_unseen(id, connections, cx);
        let consumer = &connections[id];
        let (queue_id, is_attached) = (consumer.queue, consumer.state != State::Cancelled);
        let mut is_abandoned = false;
        if let Some(queue) = self.get_mut(queue_id) {
            queue.add_other_holder(Some(id), consumer.unacked - consumer.timed_out);
            is_abandoned = is_attached && queue.detach(id, connections, cx);
        }
        connections.remove_consumer(id, cx);
        is_abandoned.then_some(queue_id)
    }

    /// Ends a consumer on the broker's initiative. Returns its queue, if that is now to be auto-deleted.
    #[must_use]
    pub fn cancel_consumer(
        &mut self,
        id: ConsumerId,
        connections: &mut Connections,
        cx: &mut Context,
    ) -> Option<QueueId> {
        let queue = connections.announce_cancel(id).then(|| connections[id].queue)?;
        self.get_mut(queue)?.detach(id, connections, cx).then_some(queue)
    }

    /// For a parked consumer that has room again.
    pub fn resume_consumer(&mut self, id: ConsumerId, connections: &mut Connections, cx: &mut Context) {
        self[connections[id].queue].resume(id, connections, cx);
    }

    /// For a consumer that lives through a restart: what it has not seen is kept or lost with the rest of its queue.
    pub fn recall_unseen(&mut self, id: ConsumerId, connections: &mut Connections, cx: &mut Context) {
        self.take_back_unseen(id, connections, cx);
        if let state @ (State::Full | State::Standby) = connections[id].state {
            self.make_use_of_credit(connections[id].queue, Holder::Consumer(id, state), connections, cx);
        }
    }

    /// Takes back all that was assigned to a consumer, as if it never had been.
    fn take_back_unseen(&mut self, id: ConsumerId, connections: &mut Connections, cx: &mut Context) {
        while let Some((entry, was_marked)) = connections.unassign(id) {
            let consumer = &mut connections[id];
            consumer.cursor.next = entry.offset;
            let Some((queue, contents)) = self.with_contents(consumer.queue) else {
                cx.memory.release(&entry.message);
                continue;
            };
            queue.unacked -= 1;
            if was_marked {
                queue.store_returns(&entry, entry.returns, cx);
            }
            contents.take_back_unseen(queue, entry, cx);
        }
    }

    /// Has storage count the first `count` of a consumer's assigned messages as delivered, before their notices are taken.
    pub fn store_assigned(&self, id: ConsumerId, count: usize, connections: &mut Connections, cx: &mut Context) {
        let consumer = &mut connections[id];
        let Some(queue) = self.get(consumer.queue).filter(|_| consumer.marked < count) else { return };
        for entry in consumer.assigned.range(consumer.marked..count) {
            queue.store_returns(entry, entry.returns.saturating_add(1), cx);
        }
        consumer.marked = count;
    }

    /// Takes an outbox's first notice, if it has one. A delivery gets its tag, and from here on its client has seen it.
    ///
    /// `is_acked` is for a handler that has run already, and saves the delivery a stay among the unacked.
    #[inline(always)]
    pub fn take_notice(
        &mut self,
        outbox: OutboxId,
        is_acked: bool,
        connections: &mut Connections,
        cx: &mut Context,
    ) -> bool {
        let Some(taken) = connections.take_notice(outbox, cx) else { return false };
        let Taken::Delivery { entry, consumer, channel, queue, no_ack, is_marked } = taken else { return true };
        let (way, receiver) = (if no_ack { Figure::DeliverNoAck } else { Figure::Deliver }, &mut connections[channel]);
        receiver.meter.add(way, 1);
        if is_acked && !no_ack {
            receiver.meter.add(Figure::Ack, 1);
        }
        let held =
            Held { tag: receiver.unacked.issue_tag(), entry, queue, consumer: Some(consumer), since: cx.clock.now };
        self.note_delivery(channel, &held, way, !(no_ack || is_marked), connections, cx);
        if no_ack || is_acked {
            if !no_ack {
                self.return_credit(channel, &held, connections, cx);
            }
            self.acknowledge(channel, &held, connections, cx);
        } else {
            self.await_ack(channel, held, connections, cx);
        }
        true
    }

    /// Takes a queue's head. It is pending while expired messages in front of it wait for the next slice.
    pub fn get_head(
        &mut self,
        id: QueueId,
        channel: ChannelId,
        no_ack: bool,
        connections: &mut Connections,
        cx: &mut Context,
    ) -> Result<Poll<Option<Got>>> {
        let Some((queue, contents)) = self.with_contents(id) else { return Ok(Poll::Ready(None)) };
        if !no_ack && queue.delivers_one_at_a_time(cx) && !connections[channel].unacked.is_empty() {
            return Err(refusal!(TooMuchUnacked));
        }
        let Poll::Ready(entry) = contents.get(queue, connections, cx)? else { return Ok(Poll::Pending) };
        let Some(entry) = entry else {
            queue.counts.add(Figure::GetEmpty, 1);
            connections.count(channel, Figure::GetEmpty, 1);
            queue.renew_lease(cx);
            return Ok(Poll::Ready(None));
        };
        queue.unacked += 1;
        queue.add_other_holder(None, u32::from(!no_ack));
        queue.renew_lease(cx);
        // The count that goes with the message leaves out those that have expired behind it.
        contents.dispatch(queue, connections, cx);
        let tag = connections[channel].unacked.issue_tag();
        let got = Got { delivery_tag: tag, ..Got::new(queue, &entry) };
        let held = Held { tag, entry, queue: id, consumer: None, since: cx.clock.now };
        let way = if no_ack { Figure::GetNoAck } else { Figure::Get };
        connections.count(channel, way, 1);
        self.note_delivery(channel, &held, way, !no_ack, connections, cx);
        match no_ack {
            true => self.acknowledge(channel, &held, connections, cx),
            false => self.await_ack(channel, held, connections, cx),
        }
        Ok(Poll::Ready(Some(got)))
    }

    /// The first ready messages of a queue, in the order that they would be delivered.
    pub fn peek(&self, id: QueueId, limit: usize, cx: &mut Context) -> Result<Vec<Got>> {
        let (queue, most) = (&self[id], MAX_PEEK.min(cx.memory.spare() / 3));
        let (mut shown, mut size) = (Vec::new(), 0);
        for ready in self.ready(id).take(limit) {
            let entry = queue.read(ready, cx).ok_or_else(|| queue.unreadable(cx))?;
            size += entry.message.footprint() as u64;
            if size > most {
                return Err(refusal!(PeekTooLarge { mebibytes: most >> 20, fits: shown.len() }));
            }
            shown.push(Got::new(queue, &entry));
        }
        Ok(shown)
    }

    #[inline(always)]
    fn note_delivery(
        &mut self,
        channel: ChannelId,
        held: &Held,
        way: Figure,
        must_store: bool,
        connections: &Connections,
        cx: &mut Context,
    ) {
        let redelivered = held.entry.returns > 0;
        self.record(EventKind::Delivered { redelivered }, channel, held, connections, cx);
        if let Some(queue) = self.get_mut(held.queue) {
            queue.counters.delivered += 1;
            queue.counts.add(way, 1);
            if redelivered {
                queue.counts.add(Figure::Redeliver, 1);
                connections.count(channel, Figure::Redeliver, 1);
            }
            if must_store {
                queue.store_returns(&held.entry, held.entry.returns.saturating_add(1), cx);
            }
        }
    }

    #[inline(always)]
    fn await_ack(&self, channel: ChannelId, held: Held, connections: &mut Connections, cx: &mut Context) {
        let timeout = self.ack_timeout(&held, connections, cx);
        connections[channel].await_ack(channel, held, timeout, &mut cx.timers);
    }

    /// Carries out a client's verdict on a delivery.
    #[inline(always)]
    pub fn settle(
        &mut self,
        channel: ChannelId,
        held: Held,
        verdict: Verdict,
        connections: &mut Connections,
        cx: &mut Context,
    ) {
        self.return_credit(channel, &held, connections, cx);
        match verdict {
            _ if held.has_timed_out() => self.settle_late(held, connections, cx),
            Verdict::Ack => {
                connections.count(channel, Figure::Ack, 1);
                self.acknowledge(channel, &held, connections, cx);
            }
            _ => self.take_back(channel, held, verdict, connections, cx),
        }
    }

    /// Gives a queue a copy of an unacked delivery, as if that had been lost with its connection.
    pub fn requeue_copy(&mut self, channel: ChannelId, tag: u64, connections: &Connections, cx: &mut Context) {
        let Some(held) = connections[channel].unacked.get(tag) else { return };
        let Some(queue) = self.get_mut(held.queue) else { return };
        queue.unacked += 1;
        cx.memory.hold(&held.entry.message);
        // Storage has the one entry, and forgets it when the first delivery is settled.
        let copy = Held { entry: Entry { stored: false, ..held.entry.clone() }, ..*held };
        self.take_back(channel, copy, Verdict::Abandon, connections, cx);
    }

    #[inline(always)]
    fn return_credit(&mut self, channel: ChannelId, held: &Held, connections: &mut Connections, cx: &mut Context) {
        match connections.return_credit(channel, held) {
            Holder::Consumer(_, State::Ready | State::Parked | State::Suspended | State::Cancelled) => {}
            holder => self.make_use_of_credit(held.queue, holder, connections, cx),
        }
    }

    fn make_use_of_credit(&mut self, id: QueueId, holder: Holder, connections: &mut Connections, cx: &mut Context) {
        let Some(queue) = self.get_mut(id) else { return };
        match holder {
            Holder::Consumer(consumer, State::Full) => queue.resume(consumer, connections, cx),
            Holder::Consumer(..) => queue.elect(connections, cx),
            Holder::Gone(holder) => queue.release_other_holder(holder, cx),
        }
    }

    #[inline(always)]
    fn acknowledge(&mut self, channel: ChannelId, held: &Held, connections: &Connections, cx: &mut Context) {
        self.record(EventKind::Acked, channel, held, connections, cx);
        let Some(queue) = self.get_mut(held.queue) else { return cx.memory.release(&held.entry.message) };
        queue.unacked -= 1;
        queue.counters.acked += 1;
        queue.forget(Ready::InMemory(&held.entry), cx);
    }

    #[inline(never)]
    pub(super) fn take_back(
        &mut self,
        channel: ChannelId,
        held: Held,
        verdict: Verdict,
        connections: &Connections,
        cx: &mut Context,
    ) {
        let site = site(channel, held.consumer, self.get(held.queue), connections);
        if let Some((queue, contents)) = self.with_contents(held.queue) {
            queue.unacked -= 1;
            contents.take_back(queue, held.entry, verdict, &|| site.clone(), cx);
        } else {
            cx.record(EventKind::Dropped(Dropped::Deleted), &held.entry.message, &|| site.clone());
            cx.memory.release(&held.entry.message);
        }
    }

    #[inline(always)]
    fn record(&self, kind: EventKind, channel: ChannelId, held: &Held, connections: &Connections, cx: &mut Context) {
        if cx.trace.is_on() {
            let (message, consumer, queue) = (held.entry.message.clone(), held.consumer, self.get(held.queue));
            cx.record(kind, &message, &move || site(channel, consumer, queue, connections));
        }
    }
}

impl Queue {
    /// If the broker stops before the entry is settled, it will have come back `returns` times.
    #[inline]
    fn store_returns(&self, entry: &Entry, returns: u32, cx: &mut Context) {
        if entry.stored
            && let Some((store, store_id)) = cx.store_for(self.store_id)
        {
            store.mark_delivered(store_id, entry.offset, returns);
        }
    }

    /// Whether being counted as delivered once too often could be the end of `entry`.
    pub fn counts_deliveries_of(&self, entry: &Entry) -> bool {
        let limit = self.settings.delivery_limit;
        entry.stored && limit != UNLIMITED && (entry.returns > 0 || limit == 0)
    }
}
