//! What the broker has to tell a door, in order.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::VecDeque;
use std::mem;
use std::ops::ControlFlow;

use super::consumers::Consumer;
use super::{Held, Verdict, stream};
use crate::broker::Broker;
use crate::broker::observe::EventKind;
use crate::ids::{ChannelId, ConnectionId, ConsumerId, OutboxId, QueueId};
use crate::message::{Message, Refusal, death};
use crate::queue::{Entry, Kind};

pub enum Posted {
    Delivery(ConsumerId),
    Cancelled(ConsumerId),
    ChannelClosed(Box<(ChannelId, u16, Refusal)>),
    ConnectionClosed(Box<(ConnectionId, Refusal)>),
}

#[derive(Default)]
pub struct Outbox {
    posted: VecDeque<Posted>,
    /// Whether it is in the broker's list of filled outboxes.
    listed: bool,
    pub bytes: usize,
    /// Past this, its consumers get no more until the door catches up.
    limit: usize,
    pub parked: Vec<ConsumerId>,
    /// Counts the door's previews.
    previews: Cell<u64>,
    /// The last preview that has become void in part.
    voided: u64,
}

impl Outbox {
    #[inline]
    pub fn is_full(&self) -> bool {
        self.bytes >= self.limit
    }

    #[inline(always)]
    pub(super) fn post(&mut self, id: OutboxId, posted: Posted, filled: &mut Vec<OutboxId>) {
        self.posted.push_back(posted);
        if !mem::replace(&mut self.listed, true) {
            filled.push(id);
        }
    }

    pub(super) fn retain_deliveries(&mut self, keep: impl Fn(ConsumerId) -> bool) {
        self.posted.retain(|posted| !matches!(*posted, Posted::Delivery(consumer) if !keep(consumer)));
    }

    pub(super) fn void_preview(&mut self) {
        self.voided = self.previews.get();
    }
}

pub enum Notice<'a> {
    Delivery(Offer<'a>),
    /// The broker ended this consumer.
    Cancelled {
        channel: u16,
        tag: &'a str,
        token: u32,
    },
    ChannelClosed {
        channel: ChannelId,
        number: u16,
        refusal: &'a Refusal,
    },
    ConnectionClosed {
        connection: ConnectionId,
        refusal: &'a Refusal,
    },
    /// It was for a consumer that has since been cancelled.
    Void,
}

pub struct Offer<'a> {
    pub message: Cow<'a, Message>,
    pub redelivered: bool,
    pub consumer_tag: &'a str,
    pub token: u32,
    pub channel: ChannelId,
}

/// The message with the header that its kind of queue adds, and whether it is redelivered.
#[inline(always)]
pub(super) fn as_delivered(kind: Kind, entry: &Entry) -> (Cow<'_, Message>, bool) {
    let message = &entry.message;
    match kind {
        Kind::Classic => (Cow::Borrowed(message), entry.returns > 0),
        // Until it has been returned here, it shows how often it failed in other quorum queues.
        Kind::Quorum => match if entry.returns > 0 { entry.returns.into() } else { death::failures(message) } {
            0 => (Cow::Borrowed(message), false),
            count => (Cow::Owned(message.with_header("x-delivery-count", count.into())), true),
        },
        Kind::Stream => (Cow::Owned(message.with_header(stream::OFFSET, entry.offset.cast_signed().into())), false),
    }
}

impl Broker {
    pub fn open_outbox(&mut self, limit: usize) -> OutboxId {
        self.outboxes.insert(Outbox { limit, ..Outbox::default() })
    }

    /// Its connections must be closed first.
    pub fn close_outbox(&mut self, id: OutboxId) {
        self.outboxes.remove(id);
    }

    pub(in crate::broker) fn post(&mut self, id: OutboxId, posted: Posted) {
        self.outboxes[id].post(id, posted, &mut self.filled);
    }

    #[inline]
    pub fn has_filled_outboxes(&self) -> bool {
        !self.filled.is_empty()
    }

    /// The outboxes that have had a notice since the last call.
    pub fn filled_outboxes(&mut self) -> impl Iterator<Item = OutboxId> {
        self.filled
            .drain(..)
            .filter(|&id| self.outboxes.get_mut(id).is_some_and(|outbox| mem::take(&mut outbox.listed)))
    }

    #[inline]
    pub fn has_notices(&self, id: OutboxId) -> bool {
        !self.outboxes[id].posted.is_empty()
    }

    pub fn starts_with_delivery(&self, id: OutboxId) -> bool {
        matches!(self.outboxes[id].posted.front(), Some(&Posted::Delivery(consumer)) if self.consumers.contains_key(consumer))
    }

    /// Shows `visit` the notices without taking them, until it breaks, so that a door can move many at once.
    #[inline(always)]
    pub fn preview<T>(&self, id: OutboxId, mut visit: impl FnMut(Notice<'_>) -> ControlFlow<T>) -> Option<T> {
        let outbox = &self.outboxes[id];
        let preview = outbox.previews.get() + 1;
        outbox.previews.set(preview);
        for posted in &outbox.posted {
            if let ControlFlow::Break(result) = visit(self.show(posted, preview).unwrap_or(Notice::Void)) {
                return Some(result);
            }
        }
        None
    }

    #[inline(always)]
    fn show<'a>(&'a self, posted: &'a Posted, preview: u64) -> Option<Notice<'a>> {
        Some(match posted {
            &Posted::Delivery(consumer) => Notice::Delivery(offer(self.consumers.get(consumer)?, preview)?),
            &Posted::Cancelled(consumer) => {
                let Consumer { channel, options, .. } = self.consumers.get(consumer)?;
                Notice::Cancelled { channel: self.channels[*channel].number, tag: &options.tag, token: options.token }
            }
            Posted::ChannelClosed(closed) => {
                Notice::ChannelClosed { channel: closed.0, number: closed.1, refusal: &closed.2 }
            }
            Posted::ConnectionClosed(closed) => Notice::ConnectionClosed { connection: closed.0, refusal: &closed.1 },
        })
    }

    /// Whether no notice has become void since the last preview.
    #[inline]
    pub fn preview_holds(&self, id: OutboxId) -> bool {
        let outbox = &self.outboxes[id];
        outbox.voided != outbox.previews.get()
    }

    /// The channel's number, and the tag that its next delivery will have.
    #[inline]
    pub fn upcoming_delivery(&self, channel: ChannelId) -> (u16, u64) {
        let channel = &self.channels[channel];
        (channel.number, channel.unacked.upcoming_tag())
    }

    /// Takes the first notice. Returns a delivery's tag, zero for other news, or `None` if the notice has become void.
    ///
    /// `is_acked` is for a door that has run the handler already, and saves the delivery a stay among the unacked.
    #[inline(always)]
    pub fn take_notice(&mut self, id: OutboxId, is_acked: bool) -> Option<u64> {
        match self.outboxes[id].posted.pop_front()? {
            Posted::Delivery(consumer_id) => {
                let consumer = self.consumers.get_mut(consumer_id)?;
                let entry = consumer.assigned.pop_front()?;
                let (channel, queue, no_ack) = (consumer.channel, consumer.queue, consumer.options.no_ack);
                self.free_room(id, entry.message.footprint());
                let held = self.hand_over(channel, queue, Some(consumer_id), entry, no_ack);
                let tag = held.tag;
                match (no_ack, is_acked) {
                    (true, _) => self.acknowledge(channel, held),
                    (_, true) => self.resolve(channel, held, Verdict::Ack),
                    _ => self.watch_for_ack(channel, held),
                }
                self.conclude();
                Some(tag)
            }
            Posted::Cancelled(consumer_id) => {
                let consumer = self.consumers.remove(consumer_id)?;
                self.channels[consumer.channel]
                    .consumers
                    .swap_remove(consumer.alias.as_ref().unwrap_or(&consumer.options.tag));
                Some(0)
            }
            Posted::ChannelClosed(_) | Posted::ConnectionClosed(_) => Some(0),
        }
    }

    #[inline(always)]
    pub(super) fn free_room(&mut self, id: OutboxId, bytes: usize) {
        let outbox = &mut self.outboxes[id];
        outbox.bytes -= bytes;
        if !outbox.parked.is_empty() && outbox.bytes <= outbox.limit / 2 {
            mem::take(&mut outbox.parked).into_iter().for_each(|consumer| self.resume_if_parked(consumer));
        }
    }

    /// Gives an entry its delivery tag. From here on the client has seen it.
    #[inline(always)]
    pub(super) fn hand_over(
        &mut self,
        id: ChannelId,
        queue: QueueId,
        consumer: Option<ConsumerId>,
        entry: Entry,
        no_ack: bool,
    ) -> Held {
        let held = Held { tag: self.channels[id].unacked.issue_tag(), entry, queue, consumer, since: self.now };
        self.trace_held(id, &held, EventKind::Delivered { redelivered: held.entry.returns > 0 });
        if let Some(queue) = self.queues.get_mut(queue) {
            queue.counters.delivered += 1;
            if held.entry.stored
                && !no_ack
                && let (Some(store), Some(store_id)) = (&mut self.store, queue.store_id)
            {
                store.mark_delivered(store_id, held.entry.offset, held.entry.returns.saturating_add(1));
            }
        }
        held
    }
}

#[inline(always)]
fn offer(consumer: &Consumer, preview: u64) -> Option<Offer<'_>> {
    let (last_preview, shown) = consumer.previewed.get();
    let index = if last_preview == preview { shown } else { 0 };
    consumer.previewed.set((preview, index + 1));
    let entry = consumer.assigned.get(index)?;
    let (message, redelivered) = as_delivered(consumer.kind, entry);
    Some(Offer {
        message,
        redelivered,
        consumer_tag: &consumer.options.tag,
        token: consumer.options.token,
        channel: consumer.channel,
    })
}
