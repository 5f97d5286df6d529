//! What the broker has to tell its clients, in order.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::VecDeque;
use std::mem;
use std::ops::ControlFlow;

use slotmap::SlotMap;

use super::{Connections, Consumer, present};
use crate::context::Context;
use crate::ids::{ChannelId, ConnectionId, ConsumerId, OutboxId, QueueId};
use crate::message::{Entry, Message, shrink_if_sparse};
use crate::refusal::Refusal;

pub enum Posted {
    Delivery(ConsumerId),
    Cancelled(ConsumerId),
    /// Reads as a cancel, but the consumer stays.
    Suspended(ConsumerId),
    ChannelClosed(Box<(ChannelId, u16, Refusal)>),
    ConnectionClosed(Box<(ConnectionId, Refusal)>),
}

impl Posted {
    fn consumer(&self) -> Option<ConsumerId> {
        match *self {
            Self::Delivery(consumer) | Self::Cancelled(consumer) | Self::Suspended(consumer) => Some(consumer),
            Self::ChannelClosed(_) | Self::ConnectionClosed(_) => None,
        }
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
}

pub struct Offer<'a> {
    /// As the client is to get it.
    pub message: Cow<'a, Message>,
    pub redelivered: bool,
    pub consumer_id: ConsumerId,
    pub consumer: &'a Consumer,
    pub entry: &'a Entry,
}

/// What `take_notice` took.
pub enum Taken {
    Delivery {
        entry: Entry,
        consumer: ConsumerId,
        channel: ChannelId,
        queue: QueueId,
        no_ack: bool,
        is_marked: bool,
    },
    /// A cancel or a close.
    News,
}

#[derive(Default)]
struct Outbox {
    /// Those for a consumer that has gone are void, and are passed over.
    posted: VecDeque<Posted>,
    /// At least how many are void.
    void: usize,
    /// Whether it is in `filled`.
    is_listed: bool,
    /// Of the messages that it has notices for.
    bytes: usize,
    /// Past this, its consumers get no more until their client catches up.
    limit: usize,
    parked: Vec<ConsumerId>,
    previews: Cell<u64>,
    /// The last preview that has become out of date.
    outdated: u64,
}

impl Outbox {
    #[inline(always)]
    fn free(&mut self, bytes: usize, unblocked: &mut VecDeque<ConsumerId>) {
        self.bytes -= bytes;
        if !self.parked.is_empty() && self.bytes <= self.limit / 2 {
            unblocked.extend(mem::take(&mut self.parked));
        }
    }
}

#[derive(Default)]
pub struct Outboxes {
    outboxes: SlotMap<OutboxId, Outbox>,
    /// Those that have had a notice since `drain_filled`.
    filled: Vec<OutboxId>,
}

impl Outboxes {
    pub fn open(&mut self, limit: usize) -> OutboxId {
        self.outboxes.insert(Outbox { limit, ..Outbox::default() })
    }

    /// Its connections and consumers must be gone.
    pub fn close(&mut self, id: OutboxId) {
        self.outboxes.remove(id);
    }

    #[inline]
    pub fn has_filled(&self) -> bool {
        !self.filled.is_empty()
    }

    /// The outboxes that have had a notice since the last call.
    pub fn drain_filled(&mut self) -> impl Iterator<Item = OutboxId> {
        self.filled.drain(..).filter(|&id| self.outboxes.get_mut(id).is_some_and(|each| mem::take(&mut each.is_listed)))
    }

    #[inline]
    pub fn has_notices(&self, id: OutboxId) -> bool {
        !self.outboxes[id].posted.is_empty()
    }

    /// Whom its first notice is for.
    #[inline]
    pub fn next_consumer(&self, id: OutboxId) -> Option<ConsumerId> {
        self.outboxes[id].posted.front()?.consumer()
    }

    /// If its first notice is of a close, the reason.
    pub fn next_close(&self, id: OutboxId) -> Option<&Refusal> {
        match self.outboxes[id].posted.front()? {
            Posted::ChannelClosed(closed) => Some(&closed.2),
            Posted::ConnectionClosed(closed) => Some(&closed.1),
            Posted::Delivery(_) | Posted::Cancelled(_) | Posted::Suspended(_) => None,
        }
    }

    /// Whether its notices are still the ones that the last preview showed.
    #[inline]
    pub fn preview_holds(&self, id: OutboxId) -> bool {
        let outbox = &self.outboxes[id];
        outbox.outdated != outbox.previews.get()
    }

    #[inline(always)]
    fn listed(&mut self, id: OutboxId) -> &mut Outbox {
        let outbox = &mut self.outboxes[id];
        if !mem::replace(&mut outbox.is_listed, true) {
            self.filled.push(id);
        }
        outbox
    }

    pub(super) fn post(&mut self, id: OutboxId, posted: Posted) {
        self.listed(id).posted.push_back(posted);
    }

    /// A close goes ahead of deliveries. Behind a backlog, its client would go on using what is already closed.
    pub fn post_close(&mut self, id: OutboxId, close: Posted) {
        let outbox = self.listed(id);
        outbox.outdated = outbox.previews.get();
        outbox.posted.insert(outbox.posted.partition_point(|posted| posted.consumer().is_none()), close);
    }

    #[inline(always)]
    pub(super) fn post_delivery(&mut self, id: OutboxId, consumer: ConsumerId, bytes: usize) {
        let outbox = self.listed(id);
        outbox.bytes += bytes;
        outbox.posted.push_back(Posted::Delivery(consumer));
    }

    pub(super) fn withdraw_delivery(&mut self, id: OutboxId, bytes: usize, unblocked: &mut VecDeque<ConsumerId>) {
        let outbox = &mut self.outboxes[id];
        outbox.outdated = outbox.previews.get();
        outbox.void += 1;
        outbox.free(bytes, unblocked);
    }

    #[inline(always)]
    pub(super) fn park_if_full(&mut self, id: OutboxId, consumer: ConsumerId) -> bool {
        let outbox = &mut self.outboxes[id];
        let is_full = outbox.bytes >= outbox.limit;
        if is_full {
            outbox.parked.push(consumer);
        }
        is_full
    }

    /// Sweeps them out once they are the majority, so that a client that never reads cannot pile them up.
    pub(super) fn drop_void_notices(&mut self, id: OutboxId, consumers: &SlotMap<ConsumerId, Consumer>) {
        let outbox = &mut self.outboxes[id];
        outbox.outdated = outbox.previews.get();
        outbox.void += 1;
        if 2 * outbox.void > outbox.posted.len() {
            outbox.posted.retain(|posted| posted.consumer().is_none_or(|consumer| consumers.contains_key(consumer)));
            outbox.parked.retain(|&consumer| consumers.contains_key(consumer));
            outbox.void = 0;
        }
    }
}

impl Connections {
    /// For consumers that go on after all that was assigned to them has been taken back.
    pub fn drop_withdrawn_deliveries(&mut self) {
        let is_owed = |id| self.consumers.get(id).is_some_and(|consumer: &Consumer| !consumer.assigned.is_empty());
        for outbox in self.outboxes.outboxes.values_mut() {
            outbox.posted.retain(|posted| !matches!(*posted, Posted::Delivery(consumer) if !is_owed(consumer)));
        }
    }

    /// What `take_notice` would deliver, if anything.
    #[cold]
    pub fn next_delivery(&self, id: OutboxId) -> Option<(ConsumerId, Entry)> {
        let is_live = |posted: &&Posted| posted.consumer().is_none_or(|each| self.consumers.contains_key(each));
        let &Posted::Delivery(consumer) = self.outboxes.outboxes[id].posted.iter().find(is_live)? else { return None };
        Some((consumer, self.consumers[consumer].assigned.front()?.clone()))
    }

    /// Takes a consumer's last delivery notice out of its outbox. The message stays assigned to it.
    pub fn withhold_last(&mut self, id: ConsumerId) {
        let outbox = &mut self.outboxes.outboxes[self.consumers[id].outbox];
        if let Some(last) = outbox.posted.iter().rposition(|posted| matches!(*posted, Posted::Delivery(to) if to == id))
        {
            outbox.posted.remove(last);
            outbox.outdated = outbox.previews.get();
        }
    }

    /// Undoes that many calls of `withhold_last`. The notices go last, but ahead of any that the consumer has ended.
    pub fn post_withheld(&mut self, id: ConsumerId, count: usize) {
        let Some(consumer) = self.consumers.get(id) else { return };
        let outbox = self.outboxes.listed(consumer.outbox);
        let end = outbox.posted.iter().position(|posted| matches!(*posted, Posted::Cancelled(of) if of == id));
        for _ in 0..count {
            outbox.posted.insert(end.unwrap_or(outbox.posted.len()), Posted::Delivery(id));
        }
        outbox.outdated = outbox.previews.get();
    }

    /// Shows `visit` the notices without taking them, until it breaks, so that many can be moved at once.
    #[inline(always)]
    pub fn preview<T>(&self, id: OutboxId, mut visit: impl FnMut(Notice<'_>) -> ControlFlow<T>) -> Option<T> {
        let outbox = &self.outboxes.outboxes[id];
        let preview = outbox.previews.get() + 1;
        outbox.previews.set(preview);
        for posted in &outbox.posted {
            if let Some(notice) = self.notice(posted, preview)
                && let ControlFlow::Break(result) = visit(notice)
            {
                return Some(result);
            }
        }
        None
    }

    #[inline(always)]
    fn notice<'a>(&'a self, posted: &'a Posted, preview: u64) -> Option<Notice<'a>> {
        Some(match posted {
            &Posted::Delivery(consumer_id) => {
                let consumer = self.consumers.get(consumer_id)?;
                let (last_preview, shown) = consumer.previewed.get();
                let index = if last_preview == preview { shown } else { 0 };
                consumer.previewed.set((preview, index + 1));
                let entry = consumer.assigned.get(index)?;
                let (message, redelivered) = present(entry, consumer.presenter);
                Notice::Delivery(Offer { message, redelivered, consumer_id, consumer, entry })
            }
            &(Posted::Cancelled(consumer) | Posted::Suspended(consumer)) => {
                let Consumer { channel, options, .. } = self.consumers.get(consumer)?;
                Notice::Cancelled { channel: self.channels[*channel].number, tag: &options.tag, token: options.token }
            }
            Posted::ChannelClosed(closed) => {
                Notice::ChannelClosed { channel: closed.0, number: closed.1, refusal: &closed.2 }
            }
            Posted::ConnectionClosed(closed) => Notice::ConnectionClosed { connection: closed.0, refusal: &closed.1 },
        })
    }

    /// Takes the first notice that is not void.
    #[inline(always)]
    pub fn take_notice(&mut self, id: OutboxId, cx: &mut Context) -> Option<Taken> {
        let outbox = &mut self.outboxes.outboxes[id];
        loop {
            let posted = outbox.posted.pop_front()?;
            shrink_if_sparse(&mut outbox.posted);
            let Some(consumer_id) = posted.consumer() else { return Some(Taken::News) };
            let Some(consumer) = self.consumers.get_mut(consumer_id) else { continue };
            if let Posted::Suspended(_) = posted {
                return Some(Taken::News);
            } else if let Posted::Cancelled(_) = posted {
                // The notices after this one are as they were, so a preview of them still holds.
                let outdated = outbox.outdated;
                self.remove_consumer(consumer_id, cx);
                self.outboxes.outboxes[id].outdated = outdated;
                return Some(Taken::News);
            }
            let entry = consumer.assigned.pop_front()?;
            shrink_if_sparse(&mut consumer.assigned);
            outbox.free(entry.message.footprint(), &mut self.unblocked);
            let is_marked = consumer.marked > 0;
            consumer.marked -= usize::from(is_marked);
            let (channel, queue, no_ack) = (consumer.channel, consumer.queue, consumer.options.no_ack);
            return Some(Taken::Delivery { entry, consumer: consumer_id, channel, queue, no_ack, is_marked });
        }
    }
}
