//! Moves messages from a queue on one connection to an exchange on another, and acknowledges each at the source only
//! once the target has confirmed it.
//!
//! The host opens and closes the two ends, and opens them again after a failure. What the target has not confirmed is
//! kept and sent again rather than requeued, which would use up a quorum queue's delivery limit.

use std::collections::VecDeque;
use std::mem;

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
    has_opened_channel: bool,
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

    /// Asks for the queue first, since one that is there may have other arguments. If it is missing and there are
    /// `arguments` to make it with, the channel opens a second time, and this is called again.
    fn ensure_queue(&mut self, queue: &str, arguments: Option<&Table>) {
        match arguments.filter(|_| mem::replace(&mut self.has_opened_channel, true)) {
            Some(arguments) => self.connection.send(declare_queue(queue, false, arguments.fields())),
            None => {
                self.connection.send(check_queue(queue));
                self.connection.is_looking_for_queue = arguments.is_some();
            }
        }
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
    /// How many more it is to move, once that is known, if there is an end to it.
    remaining: Option<u64>,
    is_from_stream: bool,
    /// The first message of the stream that the target has yet to confirm.
    next_offset: Option<u64>,
    now: Millis,
}

impl Shovel {
    pub fn new(route: Route) -> Self {
        Self { route, drained: Some(false), ..Self::default() }
    }

    /// Has it keep its place, so that a new connection goes on from there.
    pub fn read_stream_from(&mut self, next_offset: Option<u64>) {
        (self.is_from_stream, self.next_offset) = (true, next_offset);
    }

    pub fn next_offset(&self) -> Option<u64> {
        self.next_offset
    }

    /// For the timestamps that it may add.
    pub fn set_time(&mut self, now: Millis) {
        self.now = now;
    }

    /// Whether it has moved as many as it was to.
    pub fn is_finished(&self) -> bool {
        self.remaining == Some(0)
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
        let Route { queue, prefetch, extras, .. } = &self.route;
        match event {
            Event::Opened => {
                // An empty name stands for the queue that was declared last.
                if let Some((exchange, key)) = &extras.binding {
                    let (no_wait, arguments) = Default::default();
                    self.source.connection.send(declare_queue(queue, false, arguments));
                    self.source.connection.send(Request::QueueBind {
                        ticket: 0,
                        destination: queue,
                        source: exchange,
                        key,
                        no_wait,
                        arguments,
                    });
                } else if extras.consumer_arguments.is_some() {
                    self.source.ensure_queue(queue, extras.source_arguments.as_ref());
                }
                let arguments = self.route.consumer_arguments(self.next_offset);
                self.source.connection.send(Request::Qos { size: 0, count: *prefetch, global: false });
                self.source.connection.send(consume(queue, arguments.fields()));
            }
            Event::Delivered { tag, content } if self.source.is_ready() => {
                self.held_bytes += content.size();
                if self.is_from_stream && self.next_offset.is_none() {
                    self.next_offset = content.stream_offset();
                }
                self.unsent.push_back(Delivery { tag, content });
            }
            Event::Counted { messages } => {
                self.remaining = self.remaining.or(extras.delete_after.count(messages.into()));
                self.drained = Some(messages == 0 && self.holds_nothing());
            }
            Event::Cancelled => self.source.fail(Failure::Cancelled { queue: queue.clone() }),
            _ => {}
        }
    }

    fn hear_target(&mut self, event: Event) {
        match event {
            Event::Opened => {
                if let Some(queue) = self.route.target_queue() {
                    self.target.ensure_queue(queue, self.route.extras.target_arguments.as_ref());
                }
                self.target.connection.send(Request::ConfirmSelect { no_wait: false });
            }
            Event::Returned(content) if !self.route.extras.drops_unroutable => {
                let (exchange, key) = (text(content.exchange()).into(), content.routing_key());
                self.target.fail(Failure::NoRoute { exchange, key: text(key).into() });
                self.returned_keys.insert(key.to_vec());
            }
            Event::Confirmed { sequence, multiple, is_ack } => self.confirm(sequence, multiple, is_ack),
            _ => {}
        }
    }

    fn send(&mut self) {
        let is_moving = !self.is_paused && self.source.is_ready() && self.target.is_ready();
        let most_sent = self.remaining.unwrap_or(u64::MAX).min(if self.failures == 0 { u64::MAX } else { 1 });
        while is_moving && (self.sent.len() as u64) < most_sent {
            let Some(delivery) = self.unsent.pop_front() else { return };
            let (route, content) = (&self.route, &delivery.content);
            let (exchange, key) = (route.exchange_for(content.exchange()), route.key_for(content.routing_key()));
            let properties = |out: &mut Vec<u8>| route.write_properties(content.properties(), self.now, out);
            self.target.connection.publish(exchange, key, properties, content.body());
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
            sent.is_refused |= !is_ack || self.returned_keys.contains(self.route.key_for(content.routing_key()));
            if sent.is_refused {
                index += 1;
                continue;
            }
            self.held_bytes -= content.size();
            if self.is_from_stream && index == 0 {
                self.next_offset = content.stream_offset().map(|offset| offset + 1);
            }
            self.sent.remove(index);
            self.remaining = self.remaining.map(|count| count - 1);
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
    declare_queue(queue, true, Fields::default())
}

/// A queue with a name is durable, and one with none is the connection's own.
fn declare_queue<'a>(queue: &'a str, passive: bool, arguments: Fields<'a>) -> Request<'a> {
    let (durable, exclusive, auto_delete, no_wait) = (!passive && !queue.is_empty(), queue.is_empty(), false, false);
    Request::QueueDeclare { ticket: 0, queue, passive, durable, exclusive, auto_delete, no_wait, arguments }
}

fn consume<'a>(queue: &'a str, arguments: Fields<'a>) -> Request<'a> {
    let (no_local, no_ack, exclusive, no_wait) = Default::default();
    Request::Consume { ticket: 0, queue, tag: "", no_local, no_ack, exclusive, no_wait, arguments }
}
