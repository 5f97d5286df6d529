//! What happens to each message, for the history and for listeners.

use std::collections::VecDeque;
use std::rc::Rc;

use super::Memory;
use crate::message::death::Reason;
use crate::message::{Message, Millis, Name};

/// The most that the history's messages and routes may take, however few they are.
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
    Dropped(Dropped),
}

/// Why a message went nowhere.
#[derive(Debug, Clone, Copy)]
pub enum Dropped {
    /// Its queue has no dead-letter exchange.
    Died(Reason),
    Refused,
    Cycle,
    Purged,
    Deleted,
    Restart,
}

impl Dropped {
    pub fn name(self) -> &'static str {
        match self {
            Self::Died(reason) => reason.name(),
            Self::Refused => "refused",
            Self::Cycle => "cycle",
            Self::Purged => "purged",
            Self::Deleted => "deleted",
            Self::Restart => "restart",
        }
    }
}

/// Where something happened.
#[derive(Debug, Clone)]
pub struct Site {
    pub vhost: Name,
    pub queue: Option<Name>,
    pub consumer_tag: Option<Name>,
    /// The connection's serial. Zero for the broker's own channel, or for none.
    pub connection: u64,
}

impl Site {
    pub fn in_vhost(vhost: &Name) -> Self {
        Self { vhost: vhost.clone(), queue: None, consumer_tag: None, connection: 0 }
    }
}

#[derive(Debug, Clone)]
pub struct Event {
    pub kind: EventKind,
    pub time: Millis,
    pub message: Message,
    pub site: Site,
}

impl Event {
    fn footprint(&self) -> usize {
        let legs = if let EventKind::Routed(legs) = &self.kind { size_of_val(&**legs) } else { 0 };
        self.message.footprint() + legs
    }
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

    /// Whether it keeps the events of the message with this id.
    #[inline]
    pub fn wants(&self, id: u64) -> bool {
        self.capacity > 0 || self.is_heard(id)
    }

    #[inline]
    fn is_heard(&self, id: u64) -> bool {
        self.every > 0 && id.is_multiple_of(self.every)
    }

    #[inline(never)]
    pub(super) fn record(
        &mut self,
        kind: EventKind,
        time: Millis,
        message: &Message,
        site: &dyn Fn() -> Site,
        memory: &mut Memory,
    ) {
        if !self.wants(message.id()) {
            return;
        }
        let event = Event { kind, time, message: message.clone(), site: site() };
        if self.is_heard(message.id()) {
            // It keeps its message until the listeners have heard it.
            memory.hold(message);
            if self.capacity == 0 {
                return self.unheard.push_back(event);
            }
            self.unheard.push_back(event.clone());
        }
        self.bytes += event.footprint();
        while (self.history.len() == self.capacity || self.bytes > MAX_HISTORY_BYTES)
            && let Some(oldest) = self.history.pop_front()
        {
            self.bytes -= oldest.footprint();
        }
        self.history.push_back(event);
    }

    pub fn history(&self) -> impl Iterator<Item = &Event> {
        self.history.iter()
    }

    pub fn clear_history(&mut self) {
        (self.history, self.bytes) = Default::default();
    }

    /// Starts keeping events for `next_event`, of one message in `every`. Zero stops it.
    pub fn listen(&mut self, every: u64) {
        self.every = every;
    }

    #[inline]
    pub fn has_events(&self) -> bool {
        !self.unheard.is_empty()
    }

    pub fn next_event(&mut self, memory: &mut Memory) -> Option<Event> {
        let event = self.unheard.pop_front()?;
        memory.release(&event.message);
        Some(event)
    }
}
