//! The choices that a step makes. There are few names and small limits, so that steps get in each other's way.

use leveret::message::{Message, Properties, Property, Table};
use leveret::queue::QueueSpec;

use crate::support::{message, of_type};

pub const QUEUES: [&str; 4] = ["a", "b", "c", "d"];
pub const EXCHANGES: [&str; 4] = ["amq.topic", "amq.fanout", "late", "brief"];
pub const TAGS: [&str; 3] = ["x", "y", "z"];

pub struct Dice(pub u128);

impl Dice {
    /// From zero to one less than `sides`.
    pub fn roll(&mut self, sides: usize) -> usize {
        let rolled = self.0 % sides as u128;
        self.0 /= sides as u128;
        rolled as usize
    }

    pub fn flip(&mut self) -> bool {
        self.roll(2) == 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.roll(choices.len())]
    }

    /// Now and then it is one that MQTT or direct reply-to makes.
    pub fn queue(&mut self) -> &'static str {
        match self.roll(12) {
            0 => self.pick(&[
                "mqtt-subscription-xqos1",
                "mqtt-subscription-xqos0",
                "mqtt-will-x",
                "amq.rabbitmq.reply-to",
            ]),
            _ => self.pick(&QUEUES),
        }
    }

    pub fn message(&mut self) -> Message {
        let exchange = if self.flip() { "" } else { self.pick(&EXCHANGES) };
        let (headers, priority) = (Table::default().with("x-delay", self.pick(&[0, 50])), [self.pick(&[0, 9])]);
        let properties = Properties::default()
            .with_headers(headers.fields())
            .with(Property::Priority, Some(&priority))
            .with(Property::DeliveryMode, Some(self.pick(&[&[1], &[2]])))
            .with(Property::Expiration, self.pick(&[None, None, None, None, Some(&b"0"[..]), Some(b"60")]));
        message(exchange, self.pick(&QUEUES), &"x".repeat(self.pick(&[1, 600])), properties)
    }

    pub fn consumer_arguments(&mut self) -> Table {
        match self.roll(4) {
            0 => Table::default().with("x-priority", self.pick(&[1, 2])),
            1 => Table::default().with("x-stream-offset", "first"),
            2 if self.flip() => Table::default().with("x-consumer-timeout", self.pick(&[100, 5000])),
            _ => Table::default(),
        }
    }

    /// For a policy, or with a `prefix` of `x-` for a queue.
    pub fn settings(&mut self, prefix: &str) -> Table {
        (0..self.roll(4)).fold(Table::default(), |mut table, _| {
            let mut set = |key, value| table.set(&format!("{prefix}{key}"), value);
            match self.roll(11) {
                0 => set("message-ttl", self.pick(&[0, 50]).into()),
                1 => set("expires", 1000.into()),
                2 => set("max-length", self.pick(&[0, 2]).into()),
                3 => set("max-length-bytes", 700.into()),
                4 => set("overflow", self.pick(&["reject-publish", "reject-publish-dlx"]).into()),
                5 => set("delivery-limit", self.pick(&[0, 1, -1]).into()),
                6 => set("consumer-timeout", self.pick(&[100, 5000]).into()),
                7 => {
                    set("delayed-retry-type", "all".into());
                    set("delayed-retry-min", 40.into());
                }
                8 => {
                    set("dead-letter-exchange", self.pick(&EXCHANGES).into());
                    set("dead-letter-strategy", "at-least-once".into());
                    set("overflow", "reject-publish".into());
                }
                _ => set("dead-letter-exchange", self.pick(&EXCHANGES).into()),
            }
            table
        })
    }

    pub fn queue_spec(&mut self) -> QueueSpec {
        let kind = self.pick(&["classic", "classic", "quorum", "quorum", "stream"]);
        let mut arguments = of_type(kind);
        if kind != "stream" {
            arguments.extend(self.settings("x-").fields());
            arguments = arguments.with("x-single-active-consumer", self.roll(3) == 0);
        }
        if kind != "stream" && self.roll(3) == 0 {
            arguments.set("x-dead-letter-exchange", "amq.topic".into());
        }
        let mut is_classic_and = |odds| kind == "classic" && self.roll(odds) == 0;
        if is_classic_and(3) {
            arguments = arguments.with("x-max-priority", 2);
        }
        QueueSpec {
            durable: !is_classic_and(4),
            auto_delete: is_classic_and(4),
            exclusive: is_classic_and(8),
            arguments,
        }
    }
}
