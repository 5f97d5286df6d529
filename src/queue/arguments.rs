//! Which values a queue's arguments and policies may have.

use super::{Kind, Queue};
use crate::connection::ConsumeOptions;
use crate::message::{Field, Fields, Millis, Resource, phrase, text};
use crate::refusal::{Complaint, Refusal, Result, refusal};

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
    Version,
}

/// A queue argument, without its `x-`, and what RabbitMQ's complaints call it where it can be set by policy.
type Setting = (&'static str, Rule, Option<&'static str>);

/// In the order that RabbitMQ checks them.
const SETTINGS: &[Setting] = {
    use Rule::*;
    const OVERFLOWS: &[&str] = &["drop-head", "reject-publish", "reject-publish-dlx"];
    const LOCATORS: &[&str] = &["client-local", "balanced", "random", "least-leaders"];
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
        ("queue-version", Version, Some("queue-version value")),
        ("single-active-consumer", Flag, None),
        ("quorum-initial-group-size", Between(1, ANY), None),
        ("max-age", Age, Some("max age")),
        ("stream-max-segment-size-bytes", Between(0, ANY), Some("segment size")),
        ("initial-cluster-size", Between(1, ANY), Some("cluster size")),
        ("queue-leader-locator", OneOf(LOCATORS, "invalid_queue_locator_arg"), Some("queue leader locator value")),
        ("queue-master-locator", Anything, Some("queue master locator value")),
        ("delivery-limit", Integer, Some("delivery limit")),
        ("consumer-timeout", Between(0, ANY), Some("consumer timeout")),
        ("stream-filter-size-bytes", Between(16, 255), Some("filter size. Valid range is 16-255")),
        ("target-group-size", Between(1, ANY), Some("target group size")),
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
            Self::Version => match integer()? {
                1 | 2 => return Ok(()),
                0.. => not_a_choice(&["1", "2"], r#""unsupported queue version '{}'""#),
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

/// Refuses the arguments that are for consumers of another kind of queue.
pub(super) fn check_consumer_arguments(queue: &Queue, options: &ConsumeOptions, foreign: &[&str]) -> Result<()> {
    match foreign.iter().find(|key| options.arguments.get(key).is_some()) {
        Some(key) => Err(foreign_argument(key, queue.resource(), queue.kind)),
        None => Ok(()),
    }
}

pub(super) fn validate(kind: Kind, arguments: Fields<'_>, queue: Resource<'_>) -> Result<()> {
    let takes = |kind: Kind, key: &str| kind.arguments().any(|own| own == key);
    for &(name, rule, _) in SETTINGS {
        let given = arguments.filter(|(key, _)| key.strip_prefix(b"x-") == Some(name.as_bytes()));
        // RabbitMQ takes a delivery limit of any type, and uses its default for one that is not a number.
        for (key, value) in given.map(|(key, value)| (text(key), value)).filter(|_| name != "delivery-limit") {
            if takes(kind, &key) {
                rule.check(value).map_err(|complaint| invalid_argument(&key, queue, complaint))?;
                if name == "dead-letter-routing-key" && arguments.get("x-dead-letter-exchange").is_none() {
                    return Err(invalid_argument(&key, queue, Complaint::NeedsDeadLetterExchange));
                }
            }
        }
    }
    let mut keys = arguments.map(|(key, _)| text(key));
    match keys.find(|key| !takes(kind, key) && Kind::ALL.into_iter().any(|other| takes(other, key))) {
        Some(key) => Err(foreign_argument(&key, queue, kind)),
        None => Ok(()),
    }
}

/// The rule for a policy key, and what RabbitMQ calls its value.
pub fn policy_rule(key: &[u8]) -> Option<(Rule, &'static str)> {
    let &(_, rule, noun) = SETTINGS.iter().find(|(name, ..)| name.as_bytes() == key)?;
    let rule = match key {
        b"stream-max-segment-size-bytes" => Rule::Between(0, MAX_SEGMENT_SIZE),
        b"initial-cluster-size" => Rule::Between(0, ANY),
        _ => rule,
    };
    Some((rule, noun?))
}
