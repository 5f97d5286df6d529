//! How a queue behaves once its arguments and its policies have been weighed against each other.

use super::Kind;
use super::arguments::parse_age;
use crate::message::{Field, Fields, Millis, NEVER};

pub const UNLIMITED: u64 = u64::MAX;
const DEFAULT_DELIVERY_LIMIT: i64 = 20;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Overflow {
    #[default]
    DropHead,
    RejectPublish,
    RejectPublishDlx,
}

#[derive(Debug, Clone)]
pub struct DeadLetter {
    pub exchange: Box<[u8]>,
    pub routing_key: Option<Box<[u8]>>,
    /// The queue keeps a dead letter until some queue takes it.
    pub at_least_once: bool,
}

/// A limit that is not set is the largest number, so that checking it is one comparison.
#[derive(Debug, Clone)]
pub struct Settings {
    pub message_ttl: Millis,
    pub expires: Millis,
    pub max_age: Millis,
    pub consumer_timeout: Option<Millis>,
    pub max_length: u64,
    pub max_bytes: u64,
    pub delivery_limit: u64,
    pub overflow: Overflow,
    pub dead_letter: Option<DeadLetter>,
    pub max_priority: u8,
    pub single_active_consumer: bool,
}

/// Of two limits the lower holds. A negative delivery limit stands for none, so it yields to the other.
pub fn stricter(one: i64, other: i64) -> i64 {
    if one < 0 || other < 0 { one.max(other) } else { one.min(other) }
}

impl Settings {
    pub fn resolve(kind: Kind, arguments: Fields<'_>, policy: Fields<'_>) -> Self {
        // Each setting is named by its argument; the policy key is the same without `x-`.
        let argument_first = |key: &str| arguments.get(key).or(policy.get(&key[2..]));
        let policy_first = |key: &str| policy.get(&key[2..]).or(arguments.get(key));
        let strictest = |key: &str| {
            let both = [policy.get(&key[2..]), arguments.get(key)].into_iter().flatten();
            let mut limits = both.filter_map(Field::as_integer);
            if kind == Kind::Stream { limits.next() } else { limits.reduce(stricter) }
        };
        let limit = |limit: Option<i64>| limit.and_then(|limit| u64::try_from(limit).ok());

        let overflow = if kind == Kind::Quorum { policy_first("x-overflow") } else { argument_first("x-overflow") };
        let overflow = match overflow.and_then(Field::as_text) {
            Some(b"reject-publish") => Overflow::RejectPublish,
            Some(b"reject-publish-dlx") if kind == Kind::Classic => Overflow::RejectPublishDlx,
            _ => Overflow::DropHead,
        };
        let dead_letter =
            argument_first("x-dead-letter-exchange").and_then(Field::as_text).map(|exchange| DeadLetter {
                exchange: exchange.into(),
                routing_key: argument_first("x-dead-letter-routing-key").and_then(Field::as_text).map(Box::from),
                at_least_once: overflow == Overflow::RejectPublish
                    && argument_first("x-dead-letter-strategy") == Some("at-least-once".into()),
            });
        let delivery_limit = strictest("x-delivery-limit").unwrap_or(DEFAULT_DELIVERY_LIMIT);

        Self {
            message_ttl: limit(strictest("x-message-ttl")).unwrap_or(NEVER),
            expires: limit(strictest("x-expires")).unwrap_or(NEVER),
            max_age: policy_first("x-max-age").and_then(Field::as_str).and_then(parse_age).unwrap_or(NEVER),
            consumer_timeout: limit(strictest("x-consumer-timeout")),
            max_length: limit(strictest("x-max-length")).unwrap_or(UNLIMITED),
            max_bytes: limit(strictest("x-max-length-bytes")).unwrap_or(UNLIMITED),
            delivery_limit: limit((kind == Kind::Quorum).then_some(delivery_limit)).unwrap_or(UNLIMITED),
            overflow,
            dead_letter,
            max_priority: arguments.get("x-max-priority").and_then(Field::as_count).map_or(0, |most| most.max(1) as u8),
            single_active_consumer: arguments.get("x-single-active-consumer") == Some(true.into()),
        }
    }

    /// Whether the queue's behaviour depends on the time even for messages that do not.
    pub fn is_timed(&self) -> bool {
        self.message_ttl != NEVER
            || self.expires != NEVER
            || self.dead_letter.is_some()
            || self.consumer_timeout.is_some()
    }
}
