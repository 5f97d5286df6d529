//! The releases of RabbitMQ that the broker can behave as, and every difference between them.
//!
//! Other code asks for a rule by its name, and never which release it is.

mod deprecated;

pub use deprecated::{Denial, Feature, Switch};

const MIB: usize = 1 << 20;

/// What a quorum queue makes of a message's priority.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priorities {
    Ignored,
    /// Above 4 is high, and gets two turns in three.
    TwoLevels,
    /// From 0 to 31, the highest first. A message with none has 4.
    Strict,
}

/// Each row is a rule: its name, its type, and its value in each release, oldest first.
macro_rules! rules {
    ($($(#[$doc:meta])* $rule:ident: $type:ty = [$first:expr, $second:expr, $third:expr],)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]

        pub struct Release {
            $($(#[$doc])* pub $rule: $type,)*
        }

        impl Release {
            pub const ALL: [Self; 3] = {
                use {Priorities::*, Switch::*};
                [Self { $($rule: $first,)* }, Self { $($rule: $second,)* }, Self { $($rule: $third,)* }]
            };
        }
    };
}

rules! {
    name: &'static str = ["3.13", "4.2", "4.3"],
    /// The patch that is followed, and reported to clients.
    version: &'static str = ["3.13.7", "4.2.9", "4.3.5"],

    // Deprecated features.

    transient_nonexcl_queues: Switch = [Permitted, Permitted, Denied(Denial::ByDefault)],
    /// Where it is denied, a prefetch for the whole channel is taken as one for each consumer.
    global_qos: Switch = [Permitted, Permitted, Denied(Denial::ByDefault)],
    queue_master_locator: Switch = [NotDeprecated, Permitted, Denied(Denial::ByDefault)],
    /// The `ha-` keys of policies.
    classic_queue_mirroring: Switch = [Permitted, Removed, Removed],

    // Connections and permissions.

    /// Also the largest frame that is read before the connection is tuned.
    min_frame_max: u32 = [4096, 8192, 8192],
    anonymous_login: bool = [false, true, true],
    /// Any one of configure, write and read will do.
    passive_declare_needs_permission: bool = [false, true, true],
    /// `update-secret` checks the vhost again, and cancels the consumers that may no longer read.
    new_secret_rechecks_access: bool = [false, true, true],

    // Publishing.

    max_body_size: usize = [128 * MIB, 16 * MIB, 16 * MIB],
    /// Before the expiration and the CC headers.
    user_id_is_checked_first: bool = [true, false, false],
    /// The next death adds to an `x-death` header that a client published, and does not replace it.
    published_deaths_count: bool = [true, false, false],
    /// If not, a mandatory reply is returned though it arrives, and only a declare finds the address.
    reply_address_is_queue: bool = [false, true, true],

    // Exchanges.

    max_hashes_in_topic_key: Option<usize> = [None, None, Some(2)],
    max_consistent_hash_weight: Option<u32> = [None, Some(10_000), Some(10_000)],
    local_random_exchange: bool = [false, true, true],
    modulus_hash_exchange: bool = [false, false, true],
    /// Its plugin needs a database that 4.3 no longer has.
    delayed_message_exchange: bool = [true, true, false],

    // Queue arguments.

    /// A classic queue gets an `x-queue-type` when it is declared without one, and an empty one counts as none.
    queue_type_is_filled_in: bool = [false, true, true],
    /// Classic queues take `x-queue-leader-locator`, and the two kinds of locator share their values.
    locators_are_merged: bool = [false, true, true],
    /// `x-queue-version` may be 1, and `x-queue-mode` must be a known mode.
    first_classic_storage: bool = [true, true, false],
    /// The arguments of stream filters belong to streams, so other queues refuse them.
    filters_are_for_streams: bool = [false, true, true],
    /// `x-cancel-on-ha-failover` is a consumer argument of classic queues, so other queues refuse it.
    failover_argument: bool = [true, false, false],

    // Consumers.

    /// A quorum queue takes a late message back and cancels its consumer, and other queues wait for ever.
    /// Otherwise the channel closes, whatever the queue.
    queue_times_out_consumers: bool = [false, false, true],

    // Quorum queues.

    quorum_priorities: Priorities = [Ignored, TwoLevels, Strict],
    /// The single active consumer is the one of the highest priority, and not just the first to come.
    active_consumer_goes_by_priority: bool = [false, true, true],
    default_delivery_limit: Option<i64> = [None, Some(20), Some(20)],
    /// Otherwise a policy refuses one, and as an argument it is passed by the first return.
    negative_delivery_limit_is_none: bool = [false, true, true],
    /// A nack or a recover is no failure: it adds to `x-acquired-count`, but not to `x-delivery-count` or toward the
    /// limit. Classic queues count failures too, for the quorum queues that their dead letters reach.
    only_failures_count: bool = [false, false, true],
    dead_letters_keep_failures: bool = [false, true, true],
    /// With no delivery limit, what a consumer hands back goes to the end of the queue.
    unlimited_returns_go_last: bool = [true, true, false],
    delayed_retry: bool = [false, false, true],
    /// A closed channel's messages come back by consumer tag, and not by the consumers' age.
    abandoned_return_by_tag: bool = [true, false, false],
    /// Of the messages that one overflow drops, the newest is dead-lettered first.
    overflow_dead_letters_in_reverse: bool = [true, false, false],
    /// A purge also takes the dead letters that `at-least-once` has not yet placed.
    purge_takes_dead_letters: bool = [false, false, true],
    /// For `expires` a policy beats the argument, where otherwise the lower holds.
    quorum_expiry_is_policy_first: bool = [true, false, false],

    // STOMP.

    /// SUBSCRIBE takes `x-priority`.
    stomp_consumer_priorities: bool = [false, true, true],
    /// A transient subscription's queue is exclusive, and a quorum queue or a stream is durable whatever the headers say.
    stomp_avoids_transient_queues: bool = [false, false, true],

    // Words and the management API.

    /// Three refusals were reworded: `get` under a single active consumer, and two of a stream's consumers.
    older_refusal_texts: bool = [true, false, false],
    /// `/api/version`, `is-in-service` and the other health checks that came with it, and a check of several protocols.
    readiness_endpoints: bool = [false, true, true],
    /// A quorum queue has `delivery_limit`. NServiceBus takes its absence to mean the older rules.
    shows_delivery_limit: bool = [false, true, true],
}

impl Release {
    pub const DEFAULT: Self = Self::ALL[1];
    pub const NEWEST: Self = Self::ALL[2];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|release| release.name == name)
    }
}

impl Default for Release {
    fn default() -> Self {
        Self::DEFAULT
    }
}
