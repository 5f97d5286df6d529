use serde::Serialize;

use crate::message::{Field, Fields, Result, refusal};

/// The `x-queue-type`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Classic,
    Quorum,
    Stream,
}

impl Kind {
    pub const ARGUMENT: &str = "x-queue-type";
    pub const ALL: [Self; 3] = [Self::Classic, Self::Quorum, Self::Stream];

    pub fn name(self) -> &'static str {
        match self {
            Self::Classic => "classic",
            Self::Quorum => "quorum",
            Self::Stream => "stream",
        }
    }

    /// Some of RabbitMQ's exports give its module's name, such as `rabbit_quorum_queue`.
    pub fn named(name: &str) -> Result<Self> {
        let short = name.strip_prefix("rabbit_").and_then(|name| name.strip_suffix("_queue")).unwrap_or(name);
        let kind = Self::ALL.into_iter().find(|kind| kind.name() == short);
        kind.ok_or_else(|| refusal!(PreconditionFailed, "unsupported queue type '{name}'"))
    }

    pub fn of(arguments: Fields<'_>) -> Option<Self> {
        arguments.get(Self::ARGUMENT).and_then(Field::as_str).and_then(|name| Self::named(name).ok())
    }

    /// The arguments that it acts on, in the order that a redeclare compares them.
    pub(super) fn arguments(self) -> impl Iterator<Item = &'static str> {
        match self {
            Self::Classic => {
                "x-expires x-message-ttl x-dead-letter-exchange x-dead-letter-routing-key x-max-length \
                 x-max-length-bytes x-max-priority x-overflow x-queue-mode x-queue-version x-single-active-consumer \
                 x-queue-type x-queue-master-locator x-queue-leader-locator"
            }
            Self::Quorum => {
                "x-dead-letter-exchange x-dead-letter-routing-key x-dead-letter-strategy x-expires x-max-length \
                 x-max-length-bytes x-max-in-memory-length x-max-in-memory-bytes x-overflow x-single-active-consumer \
                 x-queue-type x-quorum-initial-group-size x-delivery-limit x-message-ttl x-queue-leader-locator"
            }
            Self::Stream => {
                "x-max-length-bytes x-queue-type x-max-age x-stream-max-segment-size-bytes x-initial-cluster-size \
                 x-queue-leader-locator"
            }
        }
        .split(' ')
    }

    /// Whether a policy that sets `key` passes this kind of queue by altogether.
    pub fn shuns_policy_key(self, key: &[u8]) -> bool {
        match self {
            Self::Classic => {
                "max-age stream-max-segment-size-bytes initial-cluster-size delivery-limit dead-letter-strategy \
                 max-in-memory-length max-in-memory-bytes target-group-size"
            }
            Self::Quorum => {
                "queue-mode queue-master-locator max-age stream-max-segment-size-bytes initial-cluster-size"
            }
            Self::Stream => {
                "expires message-ttl dead-letter-exchange dead-letter-routing-key dead-letter-strategy max-length \
                 max-in-memory-length max-in-memory-bytes overflow queue-mode delivery-limit queue-master-locator \
                 target-group-size"
            }
        }
        .split(' ')
        .any(|shunned| shunned.as_bytes() == key)
    }
}
