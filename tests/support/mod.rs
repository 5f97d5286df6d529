//! A broker with a channel open and a clock that only the test moves.
#![allow(dead_code, reason = "each test binary uses its own part of the rig")]

pub mod client;
pub mod device;
pub mod harness;
pub mod mixed;

use std::ops::ControlFlow::Break;
use std::task::Poll;

use leveret::broker::{Broker, Options, Outcome};
use leveret::connection::{ConsumeOptions, Notice, Peer, Verdict};
use leveret::exchange::{ExchangeSpec, Likeness};
use leveret::ids::{ChannelId, OutboxId};
use leveret::message::{Message, Millis, Parts, Properties, Property, Table, text};
use leveret::observe::Export;
use leveret::queue::{Got, QueueSpec};
use leveret::refusal::Result;
use leveret::session::{Command, Sessions};
use leveret::store::{Limits, MemoryDisk, Store};
use leveret::topology::{BindingSpec, Target};

pub const START: Millis = 1_700_000_000_000;

pub fn message(exchange: &str, key: &str, body: &str, properties: Properties<'_>) -> Message {
    let (exchange, routing_key, body) = (exchange.as_bytes(), key.as_bytes(), body.as_bytes());
    Parts { exchange, routing_key, properties, body, ..Parts::default() }.assemble().unwrap()
}

pub fn persistent(exchange: &str, key: &str, body: &str) -> Message {
    message(exchange, key, body, Properties::default().with(Property::DeliveryMode, Some(&[2])))
}

pub fn of_type(kind: &str) -> Table {
    Table::default().with("x-queue-type", kind)
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Delivery {
    pub body: String,
    pub tag: u64,
    pub redelivered: bool,
    pub consumer: String,
}

pub struct Rig {
    pub sessions: Sessions,
    pub outbox: OutboxId,
    pub channel: ChannelId,
}

impl Rig {
    pub fn new() -> Self {
        Self::with(Options::default())
    }

    pub fn with(options: Options) -> Self {
        Self::around(Broker::new(options, START))
    }

    /// On a store in memory, which `reopened` opens again.
    pub fn stored(options: Options) -> (Self, MemoryDisk) {
        let disk = MemoryDisk::new(Vec::new(), 1 << 30);
        (Self::around(Broker::open(options, START, Box::new(disk.clone()), Limits::NONE).unwrap()), disk)
    }

    /// What a broker finds on `disk` if the one that has it is killed now.
    pub fn reopened(disk: &MemoryDisk, options: Options, now: Millis) -> Self {
        let copy = MemoryDisk::new(disk.bytes.borrow().clone(), 1 << 30);
        Self::around(Broker::open(options, now, Box::new(copy), Limits::NONE).unwrap())
    }

    pub fn around(broker: Broker) -> Self {
        Self::sliced(broker, None)
    }

    pub fn sliced(mut broker: Broker, slice: Option<u64>) -> Self {
        let outbox = broker.connections.outboxes.open(usize::MAX);
        Self { channel: broker.open_own_channel("/", outbox).unwrap(), sessions: Sessions::new(broker, slice), outbox }
    }

    pub fn broker(&self) -> &Broker {
        self.sessions.broker()
    }

    pub fn command(&mut self) -> Command<'_> {
        self.sessions.command()
    }

    /// Gives the broker a command on the rig's channel.
    pub fn on<T>(&mut self, command: impl FnOnce(&mut Broker, ChannelId) -> T) -> T {
        command(&mut self.sessions.command(), self.channel)
    }

    pub fn store(&self) -> &Store {
        self.broker().store().unwrap()
    }

    pub fn sync(&mut self) {
        self.sessions.begin_sync();
        self.sessions.finish_sync(Ok(()));
    }

    /// A channel of a new connection as `guest`.
    pub fn client_channel(&mut self) -> ChannelId {
        let login = self.broker().log_in(b"guest", b"guest", true).unwrap();
        let connection = self.sessions.command().connect(login, "/", self.outbox, Peer::default()).unwrap();
        self.command().open_channel(connection, None).unwrap()
    }

    pub fn own_channel(&mut self) -> ChannelId {
        self.sessions.command().open_own_channel("/", self.outbox).unwrap()
    }

    pub fn exchange(&mut self, name: &str, kind: &str, arguments: Table) {
        let spec = ExchangeSpec { kind: kind.into(), durable: true, arguments, ..ExchangeSpec::default() };
        self.on(|broker, channel| broker.declare_exchange(channel, name, spec)).unwrap();
    }

    pub fn queue(&mut self, name: &str, arguments: Table) {
        let spec = QueueSpec { durable: true, arguments, ..QueueSpec::default() };
        self.on(|broker, channel| broker.declare_queue(channel, name, spec)).unwrap();
    }

    pub fn delete_queue(&mut self, name: &str) -> usize {
        self.on(|broker, channel| broker.delete_queue(channel, name, false, false)).unwrap()
    }

    pub fn purge(&mut self, name: &str) -> usize {
        self.on(|broker, channel| broker.purge_queue(channel, name)).unwrap()
    }

    pub fn bind(&mut self, queue: &str, source: &str, key: &str) {
        let spec =
            BindingSpec { source, target: Target::Queue, destination: queue, key, arguments: Default::default() };
        self.on(|broker, channel| broker.bind(channel, spec, Likeness::Exact)).unwrap();
    }

    pub fn publish_on(&mut self, channel: ChannelId, message: Message) -> Result<Outcome> {
        self.sessions.publish(channel, message, false).map(|(outcome, _)| outcome)
    }

    pub fn publish(&mut self, message: Message) -> Outcome {
        self.publish_on(self.channel, message).unwrap()
    }

    pub fn send(&mut self, queue: &str, body: &str) {
        self.publish(message("", queue, body, Properties::default()));
    }

    pub fn consume(&mut self, queue: &str, tag: &str, prefetch: u32) {
        let options = ConsumeOptions { tag: tag.into(), prefetch: Some(prefetch), ..ConsumeOptions::default() };
        self.on(|broker, channel| broker.consume(channel, queue, options)).unwrap();
    }

    pub fn get_on(&mut self, channel: ChannelId, queue: &str, no_ack: bool) -> Result<Option<Got>> {
        match self.command().get(channel, queue, no_ack)? {
            Poll::Ready(got) => Ok(got),
            Poll::Pending => panic!("the queue has work in hand"),
        }
    }

    pub fn get(&mut self, queue: &str, no_ack: bool) -> Result<Option<Got>> {
        self.get_on(self.channel, queue, no_ack)
    }

    /// Takes notices up to the next delivery.
    pub fn next_delivery(&mut self) -> Option<Delivery> {
        loop {
            let connections = &self.sessions.broker().connections;
            let delivery = connections.preview(self.outbox, |notice| match notice {
                Notice::Delivery(offer) => Break(Some(Delivery {
                    body: text(offer.message.body()).into(),
                    tag: connections[offer.consumer.channel].unacked.upcoming_tag(),
                    redelivered: offer.redelivered,
                    consumer: offer.consumer.options.tag.to_string(),
                })),
                _ => Break(None),
            })?;
            self.sessions.take_notices(self.outbox, 1, 0);
            if delivery.is_some() {
                return delivery;
            }
        }
    }

    pub fn settle(&mut self, tag: u64, verdict: Verdict) {
        self.on(|broker, channel| broker.settle(channel, tag, false, verdict)).unwrap();
    }

    pub fn advance(&mut self, span: Millis) {
        self.on(|broker, _| broker.advance_to(broker.now() + span));
    }

    pub fn peek(&mut self, queue: &str) -> Result<Vec<Got>> {
        self.on(|broker, channel| broker.peek(channel, queue, usize::MAX))
    }

    /// Of the ready messages, in order.
    pub fn bodies(&mut self, queue: &str) -> Vec<String> {
        self.peek(queue).unwrap().iter().map(|got| text(got.message.body()).into()).collect()
    }

    pub fn count(&mut self, queue: &str) -> usize {
        self.on(|broker, channel| broker.check_queue(channel, queue)).unwrap().message_count
    }

    pub fn memory_used(&self) -> u64 {
        self.broker().cx.memory.used_by_messages()
    }

    pub fn export(&self) -> Table {
        serde_json::from_str(&serde_json::to_string(&Export(self.broker())).unwrap()).unwrap()
    }
}
