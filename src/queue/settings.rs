//! How a queue behaves once its arguments and its policies have been weighed against each other.

use std::rc::Rc;

use serde::Serialize;

use super::QueueSpec;
use super::arguments::parse_age;
use super::kind::Rules;
use super::retries::DelayedRetry;
use crate::message::{Field, Millis, NEVER, Name, Table};
use crate::release::Release;

pub const UNLIMITED: u64 = u64::MAX;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Overflow {
    #[default]
    DropHead,
    RejectPublish,
    RejectPublishDlx,
}

#[derive(Debug, Clone)]
pub struct DeadLetterRoute {
    pub exchange: Box<[u8]>,
    pub routing_key: Option<Box<[u8]>>,
    /// The queue keeps a dead letter until every queue that it is for has taken it.
    pub at_least_once: bool,
}

/// A limit that is not set is the largest number, so that checking it is one comparison.
#[derive(Debug, Clone)]
pub struct Settings {
    pub message_ttl: Millis,
    pub expires: Millis,
    pub max_age: Millis,
    /// `None` leaves it to the channel.
    pub consumer_timeout: Option<Millis>,
    pub max_length: u64,
    pub max_bytes: u64,
    pub delivery_limit: u64,
    pub delayed_retry: Option<DelayedRetry>,
    pub overflow: Overflow,
    pub dead_letter: Option<DeadLetterRoute>,
    pub max_priority: u8,
    pub single_active_consumer: bool,
    /// Whether a publish, a `get` or an ack needs the time, even for a message with no `expiration`.
    pub is_timed: bool,
}

/// What a policy says. Every queue that it applies to shares this.
#[derive(Debug, PartialEq, Eq)]
pub struct PolicyDefinition {
    pub name: Name,
    pub settings: Table,
}

/// The one policy and the one operator policy that apply to a queue.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AppliedPolicies {
    pub policy: Option<Rc<PolicyDefinition>>,
    pub operator: Option<Rc<PolicyDefinition>>,
}

impl AppliedPolicies {
    /// An operator policy caps a number, or raises one that is a minimum, and overrides anything else.
    fn get(&self, key: &[u8]) -> Option<(Field<'_>, Origin)> {
        let [asked, cap] = [&self.policy, &self.operator].map(|each| each.as_ref()?.settings.fields().get(key));
        let (asked, cap) =
            (asked.map(|value| (value, Origin::Policy)), cap.map(|value| (value, Origin::OperatorPolicy)));
        let number = match key {
            b"queue-version" => None,
            b"delayed-retry-min" | b"target-group-size" | b"ha-params" => {
                [cap, asked].into_iter().flatten().max_by_key(|(value, _)| value.as_integer())
            }
            _ => stricter(cap, asked),
        };
        number.or(cap).or(asked)
    }

    /// What they say together.
    pub fn definition(&self) -> Table {
        let [asked, caps] = [&self.policy, &self.operator]
            .map(|each| each.as_ref().map(|each| each.settings.fields()).unwrap_or_default());
        let keys = asked.filter(|(key, _)| caps.get(key).is_none()).chain(caps).map(|(key, _)| key);
        keys.filter_map(|key| Some((key, self.get(key)?.0))).collect()
    }
}

/// Where a setting comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    Argument,
    Policy,
    OperatorPolicy,
    Default,
}

/// Which holds, where both an argument and a policy give a setting.
#[derive(Debug, Clone, Copy)]
pub enum Precedence {
    Argument,
    Policy,
    Stricter,
}

type Given<'a> = Option<(Field<'a>, Origin)>;

/// The lower of those that are numbers. A negative delivery limit stands for none, so it yields to the other.
fn stricter<'a>(one: Given<'a>, other: Given<'a>) -> Given<'a> {
    let numbers = [one, other].into_iter().flatten().filter_map(|given| Some((given.0.as_integer()?, given)));
    numbers.min_by_key(|&(number, _)| (number < 0, number.unsigned_abs())).map(|(_, given)| given)
}

/// All that has a say in a queue's settings.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    rules: &'static Rules,
    release: &'a Release,
    spec: &'a QueueSpec,
    policies: &'a AppliedPolicies,
}

impl<'a> Sources<'a> {
    /// Each setting by its argument. The key in a policy is the same without `x-`.
    const ARGUMENTS: &'static str = "x-message-ttl x-expires x-max-age x-consumer-timeout x-max-length \
        x-max-length-bytes x-delivery-limit x-overflow x-dead-letter-exchange x-dead-letter-routing-key \
        x-dead-letter-strategy x-max-priority x-single-active-consumer x-delayed-retry-type x-delayed-retry-min \
        x-delayed-retry-max";

    pub fn new(spec: &'a QueueSpec, policies: &'a AppliedPolicies, release: &'a Release) -> Self {
        Self { rules: spec.kind().rules(), release, spec, policies }
    }

    /// Every setting that has a value, by its key in a policy.
    pub fn in_effect(self) -> impl Iterator<Item = (&'static str, Field<'a>, Origin)> {
        Self::ARGUMENTS
            .split(' ')
            .filter_map(move |key| self.get(key).map(|(value, origin)| (&key[2..], value, origin)))
    }

    fn get(self, key: &str) -> Given<'a> {
        let argument = self.spec.arguments.get(key).map(|value| (value, Origin::Argument));
        let policy = self.policies.get(&key.as_bytes()[2..]);
        let choose = |precedence| match precedence {
            Precedence::Argument => argument.or(policy),
            Precedence::Policy => policy.or(argument),
            Precedence::Stricter => stricter(argument, policy),
        };
        let (release, counts_deliveries) = (self.release, self.rules.counts_deliveries);
        match key {
            "x-expires" if counts_deliveries && release.quorum_expiry_is_policy_first => choose(Precedence::Policy),
            "x-consumer-timeout" if release.queue_times_out_consumers && !counts_deliveries => None,
            "x-delayed-retry-type" | "x-delayed-retry-min" | "x-delayed-retry-max"
                if !(counts_deliveries && release.delayed_retry) =>
            {
                None
            }
            "x-delayed-retry-type" => choose(Precedence::Policy),
            "x-delayed-retry-min" | "x-delayed-retry-max" => choose(Precedence::Stricter),
            "x-message-ttl" | "x-expires" | "x-consumer-timeout" | "x-max-length" | "x-max-length-bytes" => {
                choose(self.rules.limits_precedence)
            }
            "x-delivery-limit" if !counts_deliveries => None,
            "x-delivery-limit" => match argument.and_then(|(value, _)| value.as_integer()) {
                Some(..0) if !release.negative_delivery_limit_is_none => Some((0.into(), Origin::Argument)),
                _ => choose(Precedence::Stricter)
                    .or(release.default_delivery_limit.map(|limit| (limit.into(), Origin::Default))),
            },
            "x-max-age" => choose(Precedence::Policy),
            "x-overflow" => choose(self.rules.overflow_precedence),
            _ => choose(Precedence::Argument),
        }
    }

    pub fn settings(self) -> Settings {
        let value = |key| self.get(key).map(|(value, _)| value);
        let limit = |key| value(key).and_then(Field::as_count);
        let name = |key| value(key).and_then(Field::as_text).filter(|name| name.len() <= u8::MAX.into()).map(Box::from);
        let overflow = match value("x-overflow").and_then(Field::as_text) {
            Some(b"reject-publish") => Overflow::RejectPublish,
            Some(b"reject-publish-dlx") if self.rules.can_dead_letter_refused => Overflow::RejectPublishDlx,
            _ => Overflow::DropHead,
        };
        let mut settings = Settings {
            message_ttl: limit("x-message-ttl").unwrap_or(NEVER),
            expires: limit("x-expires").unwrap_or(NEVER),
            max_age: value("x-max-age").and_then(Field::as_str).and_then(parse_age).unwrap_or(NEVER),
            consumer_timeout: limit("x-consumer-timeout"),
            max_length: limit("x-max-length").unwrap_or(UNLIMITED),
            max_bytes: limit("x-max-length-bytes").unwrap_or(UNLIMITED),
            delivery_limit: limit("x-delivery-limit").unwrap_or(UNLIMITED),
            delayed_retry: DelayedRetry::new(
                value("x-delayed-retry-type").and_then(Field::as_str),
                limit("x-delayed-retry-min"),
                limit("x-delayed-retry-max"),
            ),
            overflow,
            dead_letter: name("x-dead-letter-exchange").map(|exchange| DeadLetterRoute {
                exchange,
                routing_key: name("x-dead-letter-routing-key"),
                at_least_once: overflow == Overflow::RejectPublish
                    && value("x-dead-letter-strategy") == Some("at-least-once".into()),
            }),
            max_priority: self.spec.max_priority(),
            single_active_consumer: value("x-single-active-consumer") == Some(true.into()),
            is_timed: self.rules.is_timed,
        };
        // A dead letter has the time of its death. Only overflow makes one from a publish.
        let dies_of_overflow =
            settings.dead_letter.is_some() && settings.max_length.min(settings.max_bytes) != UNLIMITED;
        let has_deadlines = settings.message_ttl.min(settings.expires) != NEVER || settings.consumer_timeout.is_some();
        settings.is_timed |= dies_of_overflow || has_deadlines || settings.delayed_retry.is_some();
        if self.release.queue_times_out_consumers && !self.rules.counts_deliveries {
            settings.consumer_timeout = Some(NEVER);
        }
        settings
    }
}
