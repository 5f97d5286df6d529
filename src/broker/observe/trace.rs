//! What happens to each message, for the history and for listeners.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::broker::Broker;
use crate::broker::delivery::Held;
use crate::broker::memory::Memory;
use crate::broker::publishing::Hop;
use crate::exchange::Destination;
use crate::ids::{ChannelId, ConsumerId, ExchangeId, QueueId, VhostId};
use crate::message::death::Reason;
use crate::message::{Message, Millis, Name};

/// The most that the history's messages may take, however few they are.
const MAX_HISTORY_BYTES: usize = 64 << 20;

/// One step of a route, by names, which outlive what they name.
#[derive(Debug, Clone)]
pub struct Leg {
    pub from: Name,
    pub to: Name,
    pub to_queue: bool,
    /// `None` from the default exchange, and to an alternate exchange.
    pub binding_key: Option<Name>,
}

#[derive(Debug, Clone)]
pub enum EventKind {
    Published,
    Routed(Rc<[Leg]>),
    Unroutable,
    Delayed,
    Delivered { redelivered: bool },
    Acked,
    Requeued,
    Rejected,
    Expired,
    DeadLettered(Reason),
    Dropped(&'static str),
}

#[derive(Debug, Clone)]
pub struct Event {
    pub kind: EventKind,
    pub time: Millis,
    pub message: Message,
    pub vhost: Name,
    pub queue: Option<Name>,
    pub consumer_tag: Option<Name>,
    /// The connection's serial. Zero for the broker's own channel, or for none.
    pub connection: u64,
}

#[derive(Debug)]
pub struct Trace {
    history: VecDeque<Event>,
    capacity: usize,
    bytes: usize,
    /// Listeners hear of one message in this many. Zero while there are none.
    every: u64,
    unheard: VecDeque<Event>,
}

impl Trace {
    pub fn new(capacity: usize) -> Self {
        Self { history: VecDeque::new(), capacity, bytes: 0, every: 0, unheard: VecDeque::new() }
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.capacity > 0 || self.every > 0
    }

    #[inline]
    fn is_heard(&self, id: u64) -> bool {
        self.every > 0 && id.is_multiple_of(self.every)
    }

    #[inline]
    fn wants(&self, id: u64) -> bool {
        self.capacity > 0 || self.is_heard(id)
    }

    /// An event keeps its message until the listeners have heard it, so until then that counts as `memory`.
    fn record(&mut self, event: Event, memory: &mut Memory) {
        if self.is_heard(event.message.id()) {
            memory.hold(&event.message);
            if self.capacity == 0 {
                return self.unheard.push_back(event);
            }
            self.unheard.push_back(event.clone());
        }
        self.bytes += event.message.footprint();
        while (self.history.len() == self.capacity || self.bytes > MAX_HISTORY_BYTES)
            && let Some(oldest) = self.history.pop_front()
        {
            self.bytes -= oldest.message.footprint();
        }
        self.history.push_back(event);
    }
}

impl Broker {
    pub fn history(&self) -> impl Iterator<Item = &Event> {
        self.trace.history.iter()
    }

    /// Starts keeping events for `next_event`, of one message in `every`. Zero stops it.
    pub fn listen(&mut self, every: u64) {
        self.trace.every = every;
    }

    #[inline]
    pub fn has_events(&self) -> bool {
        !self.trace.unheard.is_empty()
    }

    pub fn next_event(&mut self) -> Option<Event> {
        let event = self.trace.unheard.pop_front()?;
        self.memory.release(&event.message);
        self.conclude();
        Some(event)
    }

    #[inline(always)]
    pub(in crate::broker) fn traces_next_publish(&self) -> bool {
        self.trace.is_on() && self.trace.wants(self.last_message_id + 1)
    }

    /// Of something that a channel did.
    #[inline(always)]
    pub(in crate::broker) fn trace_on(&mut self, channel: ChannelId, message: &Message, kind: EventKind) {
        if self.trace.is_on() {
            self.trace_at_channel(channel, None, None, message.clone(), kind);
        }
    }

    /// Of a delivery.
    #[inline(always)]
    pub(in crate::broker) fn trace_held(&mut self, channel: ChannelId, held: &Held, kind: EventKind) {
        if self.trace.is_on() {
            self.trace_at_channel(channel, Some(held.queue), held.consumer, held.entry.message.clone(), kind);
        }
    }

    #[inline(never)]
    fn trace_at_channel(
        &mut self,
        channel: ChannelId,
        queue: Option<QueueId>,
        consumer: Option<ConsumerId>,
        message: Message,
        kind: EventKind,
    ) {
        if self.trace.wants(message.id()) {
            let channel = &self.channels[channel];
            let event = Event {
                queue: queue.and_then(|id| self.queues.get(id)).map(|queue| queue.name.clone()),
                consumer_tag: consumer.and_then(|id| self.consumers.get(id)).map(|each| each.options.tag.clone()),
                connection: self.connections[channel.connection].public_id(),
                ..self.event(channel.vhost, message, kind)
            };
            self.trace.record(event, &mut self.memory);
        }
    }

    /// Of something that happened in a queue.
    pub(in crate::broker) fn trace_in(&mut self, queue: QueueId, message: &Message, kind: EventKind) {
        if self.trace.wants(message.id())
            && let Some(queue) = self.queues.get(queue)
        {
            let event = Event { queue: Some(queue.name.clone()), ..self.event(queue.vhost, message.clone(), kind) };
            self.trace.record(event, &mut self.memory);
        }
    }

    /// Of something that an exchange did.
    pub(in crate::broker) fn trace_at(&mut self, exchange: ExchangeId, message: &Message, kind: EventKind) {
        if self.trace.wants(message.id()) {
            self.trace.record(self.event(self.exchanges[exchange].vhost, message.clone(), kind), &mut self.memory);
        }
    }

    pub(in crate::broker) fn route_and_trace(&mut self, exchange: ExchangeId, message: &Message) {
        let is_traced = self.trace.wants(message.id());
        self.route(exchange, message, is_traced);
        if is_traced {
            self.trace_route(exchange, message);
        }
    }

    pub(in crate::broker) fn trace_route(&mut self, exchange: ExchangeId, message: &Message) {
        if self.routing.targets.is_empty() {
            self.trace_at(exchange, message, EventKind::Unroutable);
        } else if !self.routing.hops.is_empty() {
            let legs =
                self.routing.legs.take().unwrap_or_else(|| self.routing.hops.iter().map(|hop| self.leg(hop)).collect());
            self.routing.legs = Some(Rc::clone(&legs));
            self.trace_at(exchange, message, EventKind::Routed(legs));
        }
    }

    fn leg(&self, hop: &Hop) -> Leg {
        Leg {
            from: self.exchanges[hop.from].name.clone(),
            to: self.destination_name(hop.to).clone(),
            to_queue: matches!(hop.to, Destination::Queue(_)),
            binding_key: hop.binding.as_ref().map(|binding| binding.key.clone()),
        }
    }

    #[inline]
    fn event(&self, vhost: VhostId, message: Message, kind: EventKind) -> Event {
        let vhost = self.vhosts[vhost].name.clone();
        Event { kind, time: self.now, message, vhost, queue: None, consumer_tag: None, connection: 0 }
    }
}
