//! Moves messages from a queue on one connection to an exchange on another, and acknowledges each at the source only
//! once the target has confirmed it.
//!
//! The host opens and closes the two ends, and opens them again after a failure. What the target has not confirmed is
//! kept and sent again rather than requeued, which would use up a quorum queue's delivery limit.

use std::collections::VecDeque;

use super::connection::{Connection, Event};
use super::content::Content;
use super::{Failure, Login, Route};
use crate::amqp::Request;
use crate::message::{Fields, Millis, Set, Table, text};

/// With this many bytes of messages held, the source is not read, whatever the prefetch.
const MAX_HELD: usize = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Source,
    Target,
}

/// One opening of an end.
#[derive(Default)]
struct Link {
    connection: Connection,
    has_started: bool,
    /// The first, which is the cause of any others.
    failure: Option<Failure>,
}

impl Link {
    fn is_ready(&self) -> bool {
        self.has_started && self.failure.is_none() && self.connection.is_open()
    }

    fn fail(&mut self, failure: Failure) {
        self.failure.get_or_insert(failure);
    }
}

struct Delivery {
    tag: u64,
    content: Content,
}

struct Sent {
    /// The number that the target confirms it by.
    sequence: u64,
    delivery: Delivery,
    is_refused: bool,
}

#[derive(Default)]
pub struct Shovel {
    route: Route,
    source: Link,
    target: Link,
    /// Both are in the order of delivery, and all of `sent` came before all of `unsent`.
    sent: VecDeque<Sent>,
    unsent: VecDeque<Delivery>,
    held_bytes: usize,
    last_sequence: u64,
    /// A returned message is confirmed all the same, and only its key tells which it may have been.
    returned_keys: Set<Vec<u8>>,
    /// In a row. After one, a message goes alone, so that one the target refuses is not overtaken again and again.
    failures: u32,
    is_paused: bool,
    moved: u64,
    /// Whether the source was drained when it was last counted. `None` while a count is awaited.
    drained: Option<bool>,
}

impl Shovel {
    pub fn new(route: Route) -> Self {
        Self { route, drained: Some(false), ..Self::default() }
    }

    /// Begins a new connection in place of the end's last.
    pub fn open(&mut self, end: End, login: Login) {
        *self.link_mut(end) = Link { connection: Connection::open(login), ..Link::default() };
        match end {
            End::Source => {
                // The source has taken back all that it delivered on the last connection.
                self.sent.clear();
                self.unsent.clear();
                (self.held_bytes, self.drained) = (0, Some(false));
            }
            End::Target => {
                while let Some(Sent { delivery, .. }) = self.sent.pop_back() {
                    self.unsent.push_front(delivery);
                }
                self.returned_keys.clear();
                self.last_sequence = 0;
            }
        }
    }

    /// Begins to close an end. The host may hang up once it [is closed](Self::is_closed).
    pub fn close(&mut self, end: End) {
        self.link_mut(end).connection.close();
    }

    /// The end's socket has gone.
    pub fn disconnect(&mut self, end: End) {
        self.link_mut(end).connection = Connection::default();
    }

    /// Begins to send. Call it once both ends are ready.
    pub fn resume(&mut self) {
        self.is_paused = false;
        if self.holds_nothing() {
            self.failures = 0;
        }
        self.send();
    }

    /// Sends no more, but goes on acknowledging what is confirmed.
    pub fn pause(&mut self) {
        self.is_paused = true;
    }

    /// Counts a failure, and returns how many came before it with no message moved in between.
    pub fn count_failure(&mut self) -> u32 {
        let before = self.failures;
        self.failures = before.saturating_add(1);
        before
    }

    /// Asks the source how many messages it has, for [`is_drained`](Self::is_drained).
    pub fn count_source(&mut self) {
        if self.drained.take().is_some() {
            self.source.connection.send(check_queue(&self.route.queue));
        }
    }

    pub fn receive(&mut self, end: End, bytes: &[u8]) {
        for event in self.link_mut(end).connection.receive(bytes) {
            match (event, end) {
                (Event::Failed(failure), _) => self.link_mut(end).fail(failure),
                (Event::Started, _) => self.link_mut(end).has_started = true,
                (event, End::Source) => self.hear_source(event),
                (event, End::Target) => self.hear_target(event),
            }
        }
        self.send();
    }

    /// Shows `send` what is to go to an end's broker, if there is anything.
    pub fn take_output<T>(&mut self, end: End, send: impl FnOnce(&[u8]) -> T) -> Option<T> {
        self.link_mut(end).connection.take_output(send)
    }

    /// Heartbeats run on real time, which the host counts.
    pub fn tick(&mut self, end: End, elapsed: Millis) {
        let is_reading = self.wants_input(end);
        let link = self.link_mut(end);
        if let Err(failure) = link.connection.tick(elapsed, is_reading) {
            link.fail(failure);
        }
    }

    pub fn wants_input(&self, end: End) -> bool {
        end == End::Target || self.held_bytes < MAX_HELD || !self.source.is_ready()
    }

    pub fn is_ready(&self, end: End) -> bool {
        self.link(end).is_ready()
    }

    pub fn is_closed(&self, end: End) -> bool {
        self.link(end).connection.is_closed()
    }

    pub fn failure(&self, end: End) -> Option<&Failure> {
        self.link(end).failure.as_ref()
    }

    pub fn awaits_confirms(&self) -> bool {
        self.target.connection.is_open() && self.sent.iter().any(|sent| !sent.is_refused)
    }

    /// Whether the last count found the source empty, with all of it confirmed. `None` until the count comes.
    pub fn is_drained(&self) -> Option<bool> {
        self.drained
    }

    /// How many messages the target has confirmed.
    pub fn moved(&self) -> u64 {
        self.moved
    }

    fn hear_source(&mut self, event: Event) {
        let Route { queue, prefetch, .. } = &self.route;
        match event {
            Event::Opened => {
                // The default priority, which only a stream refuses. Reading one would skip all that it holds.
                let arguments = Table::default().with("x-priority", 0i64);
                self.source.connection.send(Request::Qos { size: 0, count: *prefetch, global: false });
                self.source.connection.send(consume(queue, arguments.fields()));
            }
            Event::Delivered { tag, content } if self.source.is_ready() => {
                self.held_bytes += content.size();
                self.unsent.push_back(Delivery { tag, content });
            }
            Event::Counted { messages } => self.drained = Some(messages == 0 && self.holds_nothing()),
            Event::Cancelled => self.source.fail(Failure::Cancelled { queue: queue.clone() }),
            _ => {}
        }
    }

    fn hear_target(&mut self, event: Event) {
        match event {
            Event::Opened => {
                if let Route { is_to_queue: true, routing_key: Some(queue), .. } = &self.route {
                    self.target.connection.send(check_queue(queue));
                }
                self.target.connection.send(Request::ConfirmSelect { no_wait: false });
            }
            Event::Returned(content) => {
                let key = content.routing_key();
                self.target.fail(Failure::NoRoute { exchange: self.route.exchange.clone(), key: text(key).into() });
                self.returned_keys.insert(key.to_vec());
            }
            Event::Confirmed { sequence, multiple, is_ack } => self.confirm(sequence, multiple, is_ack),
            _ => {}
        }
    }

    fn send(&mut self) {
        let is_moving = !self.is_paused && self.source.is_ready() && self.target.is_ready();
        while is_moving && (self.failures == 0 || self.sent.is_empty()) {
            let Some(delivery) = self.unsent.pop_front() else { return };
            self.route.publish(&delivery.content, &mut self.target.connection);
            self.last_sequence += 1;
            self.sent.push_back(Sent { sequence: self.last_sequence, delivery, is_refused: false });
        }
    }

    fn confirm(&mut self, sequence: u64, multiple: bool, is_ack: bool) {
        if !is_ack {
            self.target.fail(Failure::Nacked);
        }
        let mut index = if multiple { 0 } else { self.sent.partition_point(|sent| sent.sequence < sequence) };
        // One ack covers the oldest deliveries, up to the first that is still held.
        let mut acked_up_to = None;
        while let Some(sent) = self.sent.get_mut(index).filter(|sent| sent.sequence <= sequence) {
            let Delivery { tag, ref content } = sent.delivery;
            sent.is_refused |= !is_ack || self.returned_keys.contains(self.route.key_of(content));
            if sent.is_refused {
                index += 1;
                continue;
            }
            self.held_bytes -= content.size();
            self.sent.remove(index);
            (self.moved, self.failures) = (self.moved + 1, 0);
            match index {
                0 => acked_up_to = Some(tag),
                _ => self.source.connection.send(Request::Ack { tag, multiple: false }),
            }
        }
        if let Some(tag) = acked_up_to {
            self.source.connection.send(Request::Ack { tag, multiple: true });
        }
    }

    fn holds_nothing(&self) -> bool {
        self.sent.is_empty() && self.unsent.is_empty()
    }

    fn link(&self, end: End) -> &Link {
        if end == End::Source { &self.source } else { &self.target }
    }

    fn link_mut(&mut self, end: End) -> &mut Link {
        if end == End::Source { &mut self.source } else { &mut self.target }
    }
}

fn check_queue(queue: &str) -> Request<'_> {
    let (durable, exclusive, auto_delete, no_wait, arguments) = Default::default();
    Request::QueueDeclare { ticket: 0, queue, passive: true, durable, exclusive, auto_delete, no_wait, arguments }
}

fn consume<'a>(queue: &'a str, arguments: Fields<'a>) -> Request<'a> {
    let (no_local, no_ack, exclusive, no_wait) = Default::default();
    Request::Consume { ticket: 0, queue, tag: "", no_local, no_ack, exclusive, no_wait, arguments }
}
