//! A broker with a channel open and a clock that only the test moves.
#![allow(dead_code, reason = "each test binary uses its own part of the rig")]

pub mod client;
pub mod harness;

use std::ops::ControlFlow::Break;
use std::rc::Rc;

use leveret::broker::{
    BindingSpec, Broker, ConsumeOptions, Matcher, Notice, Options, Outcome, RegexEngine, Target, Verdict,
};
use leveret::exchange::ExchangeSpec;
use leveret::ids::{ChannelId, OutboxId};
use leveret::message::{Message, Millis, Parts, Properties, Table, text};
use leveret::queue::QueueSpec;

pub const START: Millis = 1_700_000_000_000;

/// JavaScript's regular expressions, without JavaScript.
struct Regress;

impl RegexEngine for Regress {
    fn compile(&self, source: &str, flags: &str) -> Result<Matcher, String> {
        let regex = regress::Regex::with_flags(source, flags).map_err(|error| error.to_string())?;
        Ok(Box::new(move |name| regex.find(name).is_some()))
    }
}

pub fn options() -> Options {
    Options::new(Rc::new(Regress))
}

pub fn message(exchange: &str, key: &str, body: &str, properties: Properties<'_>) -> Message {
    let (exchange, routing_key, body) = (exchange.as_bytes(), key.as_bytes(), body.as_bytes());
    Parts { exchange, routing_key, properties, body, ..Parts::default() }.assemble().unwrap()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Delivery {
    pub body: String,
    pub tag: u64,
    pub redelivered: bool,
    pub consumer: String,
}

pub struct Rig {
    pub broker: Broker,
    pub outbox: OutboxId,
    pub channel: ChannelId,
}

impl Rig {
    pub fn new() -> Self {
        Self::around(Broker::new(options(), START))
    }

    pub fn around(mut broker: Broker) -> Self {
        let outbox = broker.open_outbox(usize::MAX);
        Self { channel: broker.open_own_channel("/", outbox).unwrap(), broker, outbox }
    }

    pub fn exchange(&mut self, name: &str, kind: &str, arguments: Table) {
        let spec = ExchangeSpec { kind: kind.into(), durable: true, arguments, ..ExchangeSpec::default() };
        self.broker.declare_exchange(self.channel, name, spec).unwrap();
    }

    pub fn queue(&mut self, name: &str, arguments: Table) {
        let spec = QueueSpec { durable: true, arguments, ..QueueSpec::default() };
        self.broker.declare_queue(self.channel, name, spec).unwrap();
    }

    pub fn bind(&mut self, queue: &str, source: &str, key: &str) {
        let spec =
            BindingSpec { source, target: Target::Queue, destination: queue, key, arguments: Default::default() };
        self.broker.bind(self.channel, spec).unwrap();
    }

    pub fn publish(&mut self, message: Message) -> Outcome {
        self.broker.publish(self.channel, message, false).unwrap()
    }

    pub fn send(&mut self, queue: &str, body: &str) {
        self.publish(message("", queue, body, Properties::default()));
    }

    pub fn consume(&mut self, queue: &str, tag: &str, prefetch: u32) {
        let options = ConsumeOptions { tag: tag.into(), prefetch: Some(prefetch), ..ConsumeOptions::default() };
        self.broker.consume(self.channel, queue, options).unwrap();
    }

    /// Takes notices up to the next delivery.
    pub fn next_delivery(&mut self) -> Option<Delivery> {
        loop {
            let offered = self.broker.preview(self.outbox, |notice| match notice {
                Notice::Delivery(offer) => {
                    Break(Some((text(offer.message.body()).into(), offer.redelivered, offer.consumer_tag.into())))
                }
                _ => Break(None),
            })?;
            if let (Some(tag), Some((body, redelivered, consumer))) =
                (self.broker.take_notice(self.outbox, false), offered)
            {
                return Some(Delivery { body, tag, redelivered, consumer });
            }
        }
    }

    pub fn settle(&mut self, tag: u64, verdict: Verdict) {
        self.broker.settle(self.channel, tag, false, verdict).unwrap();
    }

    pub fn advance(&mut self, span: Millis) {
        self.broker.advance_to(self.broker.now() + span);
    }

    /// Of the ready messages, in order.
    pub fn bodies(&mut self, queue: &str) -> Vec<String> {
        let ready = self.broker.peek(self.channel, queue, usize::MAX).unwrap();
        ready.iter().map(|got| text(got.message.body()).into()).collect()
    }
}
