//! Which values a queue's arguments and policies may have.

use super::{Kind, Queue};
use crate::connection::ConsumeOptions;
use crate::message::{Field, Fields, Millis, Resource, phrase, text};
use crate::refusal::{Complaint, Refusal, Result, refusal};
use crate::release::Release;

/// Ten years, RabbitMQ's longest time to live.
pub const MAX_TTL: i64 = 315_360_000_000;
pub const MAX_SEGMENT_SIZE: i64 = 3_000_000_000;
const ANY: i64 = i64::MAX;

#[derive(Debug, Clone, Copy)]
pub enum Rule {
    Anything,
    Flag,
    Text,
    Integer,
    Between(i64, i64),
    /// The choices, and RabbitMQ's term for anything else, where `{}` stands for the value.
    OneOf(&'static [&'static str], &'static str),
    Age,
    /// Of a classic queue's storage: this one, or 2.
    Version(i64),
}

/// A queue argument, without its `x-`, and what RabbitMQ's complaints call it where it can be set by policy.
type Setting = (&'static str, Rule, Option<&'static str>);

const LOCATORS: &[&str] = &["client-local", "balanced", "random", "least-leaders"];
const MERGED_LOCATORS: &[&str] = &["client-local", "balanced", "random", "least-leaders", "min-masters"];

/// In the order that RabbitMQ checks them. The rules are for policies; see `argument_rule` for arguments.
const SETTINGS: &[Setting] = {
    use Rule::*;
    const OVERFLOWS: &[&str] = &["drop-head", "reject-publish", "reject-publish-dlx"];
    const RETRIES: &[&str] = &["all", "failed", "returned", "disabled"];
    const STRATEGIES: &[&str] = &["at-most-once", "at-least-once"];
    &[
        ("queue-type", OneOf(&["classic", "quorum", "stream", "undefined"], r#""unsupported queue type '{}'""#), None),
        ("expires", Between(1, MAX_TTL), Some("queue expiry")),
        ("message-ttl", Between(0, MAX_TTL), Some("message TTL")),
        ("dead-letter-exchange", Text, Some("dead letter exchange name")),
        ("dead-letter-routing-key", Text, Some("dead letter routing key")),
        ("dead-letter-strategy", OneOf(STRATEGIES, "invalid_dlx_strategy"), Some("dead letter strategy")),
        ("max-length", Between(0, ANY), Some("maximum length")),
        ("max-length-bytes", Between(0, ANY), Some("maximum length in bytes")),
        ("max-in-memory-length", Between(0, ANY), Some("maximum memory in bytes")),
        ("max-in-memory-bytes", Between(0, ANY), Some("maximum memory in bytes")),
        ("max-priority", Between(0, 255), None),
        ("overflow", OneOf(OVERFLOWS, "invalid_overflow"), Some("overflow value")),
        ("queue-mode", OneOf(&["default", "lazy"], r#""unsupported queue mode '{}'""#), Some("queue-mode value")),
        ("queue-version", Version(1), Some("queue-version value")),
        ("single-active-consumer", Flag, None),
        ("consumer-timeout", Between(0, ANY), Some("consumer timeout")),
        ("consumer-disconnected-timeout", Between(0, ANY), Some("consumer disconnected timeout")),
        ("quorum-initial-group-size", Between(1, ANY), None),
        ("max-age", Age, Some("max age")),
        ("stream-max-segment-size-bytes", Between(0, ANY), Some("segment size")),
        ("stream-filter-size-bytes", Between(16, 255), Some("filter size. Valid range is 16-255")),
        ("initial-cluster-size", Between(1, ANY), Some("cluster size")),
        ("queue-leader-locator", OneOf(LOCATORS, "invalid_queue_locator_arg"), Some("queue leader locator value")),
        ("queue-master-locator", OneOf(MERGED_LOCATORS, ""), Some("master locator")),
        ("delivery-limit", Integer, Some("delivery limit")),
        ("target-group-size", Between(1, ANY), Some("qq target count value")),
        (
            "delayed-retry-type",
            OneOf(RETRIES, ""),
            Some("delayed retry type. Must be one of: all, failed, returned, disabled"),
        ),
        ("delayed-retry-min", Between(1, ANY), Some("delayed retry minimum delay. Must be a positive integer")),
        ("delayed-retry-max", Between(1, ANY), Some("delayed retry maximum delay. Must be a positive integer")),
    ]
};

impl Rule {
    pub fn check(self, given: Field<'_>) -> Result<(), Complaint> {
        let wrong_type = || phrase!(Complaint::WrongType { given: given.type_name() });
        let text = || given.as_text().map(text).ok_or_else(wrong_type);
        let integer =
            || given.as_integer().ok_or_else(|| phrase!(Complaint::NotAnInteger { given: given.type_name() }));
        let not_a_choice = |choices: &[&str], term: &str| {
            let (value, choices) = (given.to_string(), choices.iter().map(|&choice| choice.into()).collect());
            Complaint::NotAChoice { term: term.replace("{}", &value), value, choices }
        };
        let value = || given.to_string();
        Err(match self {
            Self::Anything => return Ok(()),
            Self::Flag => return given.as_bool().map(drop).ok_or_else(wrong_type),
            Self::Integer => return integer().map(drop),
            Self::Text if text()?.len() <= u8::MAX.into() => return Ok(()),
            Self::Text => Complaint::NameTooLong,
            Self::OneOf(choices, _) if choices.contains(&&*text()?) => return Ok(()),
            Self::OneOf(choices, term) => not_a_choice(choices, term),
            Self::Age if parse_age(&text()?).is_some() => return Ok(()),
            Self::Age => Complaint::NotAnAge { value: value() },
            Self::Version(oldest) => match integer()? {
                version if (oldest..=2).contains(&version) => return Ok(()),
                0.. => not_a_choice(&["1", "2"][oldest as usize - 1..], r#""unsupported queue version '{}'""#),
                _ => Complaint::Negative { value: value() },
            },
            Self::Between(least, most) => match integer()? {
                number if (least..=most).contains(&number) => return Ok(()),
                ..0 => Complaint::Negative { value: value() },
                0 => Complaint::Zero,
                _ if most == MAX_TTL => Complaint::OverTenYears { value: value() },
                _ => Complaint::OutOfRange { value: value(), least: least.to_string(), most: most.to_string() },
            },
        })
    }
}

/// A span such as `7D` or `90s`.
pub fn parse_age(age: &str) -> Option<Millis> {
    const DAY: u64 = 86_400;
    let (count, unit) = age.split_at_checked(age.len().checked_sub(1)?)?;
    let units = [("Y", 365 * DAY), ("M", 30 * DAY), ("D", DAY), ("h", 3600), ("m", 60), ("s", 1)];
    let (_, seconds) = units.into_iter().find(|(name, _)| *name == unit)?;
    count.parse::<u64>().ok().filter(|&count| count > 0).map(|count| count.saturating_mul(seconds * 1000))
}

pub(super) fn invalid_argument(key: &str, queue: Resource<'_>, complaint: Complaint) -> Refusal {
    refusal!(InvalidArgument { key, queue, complaint })
}

fn foreign_argument(key: &str, queue: Resource<'_>, kind: Kind) -> Refusal {
    refusal!(ArgumentOfOtherQueueType { key, queue, queue_type: kind.name() })
}

/// Whether a release gives `key` a meaning for this kind of queue, of the arguments that some release does.
pub(super) fn is_in_release(key: &str, kind: Kind, release: &Release) -> bool {
    match key {
        "x-queue-leader-locator" => kind != Kind::Classic || release.locators_are_merged,
        "x-stream-filter-size-bytes" | "x-stream-filter" | "x-stream-match-unfiltered" => {
            release.filters_are_for_streams
        }
        "x-cancel-on-ha-failover" => release.failover_argument,
        "x-consumer-timeout" | "x-consumer-disconnected-timeout" => release.queue_times_out_consumers,
        "x-delayed-retry-type" | "x-delayed-retry-min" | "x-delayed-retry-max" => release.delayed_retry,
        _ => true,
    }
}

/// Refuses the first of `arguments` that only other kinds of queue take, according to `keys_of`.
fn check_none_foreign<I: Iterator<Item = &'static str>>(
    kind: Kind,
    arguments: Fields<'_>,
    queue: Resource<'_>,
    keys_of: impl Fn(Kind) -> I,
) -> Result<()> {
    let takes = |kind: Kind, key: &str| keys_of(kind).any(|own| own == key);
    let mut keys = arguments.map(|(key, _)| text(key));
    match keys.find(|key| !takes(kind, key) && Kind::ALL.into_iter().any(|other| takes(other, key))) {
        Some(key) => Err(foreign_argument(&key, queue, kind)),
        None => Ok(()),
    }
}

pub(super) fn check_consumer_arguments(queue: &Queue, options: &ConsumeOptions) -> Result<()> {
    const RULES: [(&str, Rule); 3] = [
        ("x-priority", Rule::Integer),
        ("x-cancel-on-ha-failover", Rule::Flag),
        ("x-consumer-timeout", Rule::Between(0, ANY)),
    ];
    let keys_of = |kind: Kind| kind.consumer_arguments(&queue.release);
    for (key, rule) in RULES {
        if let Some(value) = options.arguments.get(key).filter(|_| keys_of(queue.kind).any(|own| own == key)) {
            rule.check(value).map_err(|complaint| invalid_argument(key, queue.resource(), complaint))?;
        }
    }
    check_none_foreign(queue.kind, options.arguments.fields(), queue.resource(), keys_of)
}

fn argument_rule(name: &str, policy_rule: Rule, release: &Release) -> Rule {
    match (name, policy_rule) {
        // RabbitMQ does not check these, and passes over a value that it cannot use.
        ("delivery-limit" | "queue-master-locator", _) => Rule::Anything,
        ("delayed-retry-type" | "delayed-retry-min" | "delayed-retry-max", _) => Rule::Anything,
        ("queue-mode", _) if !release.first_classic_storage => Rule::Anything,
        ("queue-version", _) if !release.first_classic_storage => Rule::Version(2),
        ("stream-filter-size-bytes", _) => Rule::Between(0, ANY),
        ("queue-leader-locator", Rule::OneOf(_, term)) if release.locators_are_merged => {
            Rule::OneOf(MERGED_LOCATORS, term)
        }
        _ => policy_rule,
    }
}

pub(super) fn validate(kind: Kind, arguments: Fields<'_>, queue: Resource<'_>, release: &Release) -> Result<()> {
    for &(name, rule, _) in SETTINGS {
        let given = arguments.filter(|(key, _)| key.strip_prefix(b"x-") == Some(name.as_bytes()));
        for (key, value) in given.map(|(key, value)| (text(key), value)) {
            if kind.arguments(release).any(|own| own == key) {
                let rule = argument_rule(name, rule, release);
                rule.check(value).map_err(|complaint| invalid_argument(&key, queue, complaint))?;
                if name == "dead-letter-routing-key" && arguments.get("x-dead-letter-exchange").is_none() {
                    return Err(invalid_argument(&key, queue, Complaint::NeedsDeadLetterExchange));
                }
            }
        }
    }
    check_none_foreign(kind, arguments, queue, |kind| kind.arguments(release))
}

/// The rule for a policy key, and what RabbitMQ calls its value.
pub fn policy_rule(key: &[u8], release: &Release) -> Option<(Rule, &'static str)> {
    let &(name, rule, noun) = SETTINGS.iter().find(|(name, ..)| name.as_bytes() == key)?;
    let rule = match name {
        "stream-max-segment-size-bytes" => Rule::Between(0, MAX_SEGMENT_SIZE),
        "initial-cluster-size" => Rule::Between(0, ANY),
        "delivery-limit" if !release.negative_delivery_limit_is_none => Rule::Between(0, ANY),
        "consumer-disconnected-timeout" if !release.queue_times_out_consumers => return None,
        "delayed-retry-type" | "delayed-retry-min" | "delayed-retry-max" if !release.delayed_retry => return None,
        _ => rule,
    };
    Some((rule, noun?))
}
