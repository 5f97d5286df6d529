//! Every cause of a refusal, under its reply code. Where RabbitMQ has the same cause, the text is RabbitMQ's.

use std::fmt;

use serde::Serialize;

use super::{Complaint, Refusal, ReplyCode};
use crate::message::{Resource, Text, phrases};
use crate::release::{Denial, Feature};

/// The queue or the exchange that a refusal is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Subject {
    pub r#type: &'static str,
    pub name: Text,
    pub vhost: Text,
}

impl From<Resource<'_>> for Subject {
    fn from(Resource { kind, name, vhost }: Resource<'_>) -> Self {
        Self { r#type: kind, name: name.into(), vhost: vhost.into() }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} '{}' in vhost '{}'", self.r#type, self.name, self.vhost)
    }
}

/// Why publishers must wait.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Alarm {
    Memory,
    Disk,
    /// `faults.block()`
    Fault,
}

impl Alarm {
    /// As `connection.blocked` gives it.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Memory => "low on memory",
            Self::Disk => "low on disk",
            Self::Fault => "blocked by a test",
        }
    }
}

macro_rules! causes {
    ($($code:ident {
        $($(#[$doc:meta])* $variant:ident $({ $($fields:tt)* })? => $text:literal $(with $($argument:expr),+)?;)*
    })*) => {
        phrases! {
            Cause { $($($(#[$doc])* $variant $({ $($fields)* })? => $text $(with $($argument),+)?;)*)* }
        }

        impl Cause {
            pub(super) fn code(&self) -> ReplyCode {
                match self {
                    $($(Self::$variant { .. })|* => ReplyCode::$code,)*
                }
            }
        }
    };
}

causes! {
    NoRoute {
        NoRoute { exchange: Subject, key: Text } => "{exchange} has no route for key '{key}'";
    }

    ConnectionForced {
        ShuttingDown => "broker forced connection closure with reason 'shutdown'";
        CutOnPurpose => "the connection was cut by a planned fault";
        ClosedByOperator { reason: Text } => "{reason}";
        UserDeleted { user: Text } => "user '{user}' is deleted";
        VhostDeleted { vhost: Text } => "vhost '{vhost}' is deleted";
        SessionTakenOver { client_id: Text } => "another connection has taken the MQTT client id '{client_id}'";
        ConnectionDropped => "the connection was dropped";
        RefusingConnections => "the broker is refusing connections";
    }

    AccessRefused {
        LoginRefused { user: Text } => "Login was refused for user '{user}'";
        /// It has the user, but its text must not say whether there is one.
        AuthenticationFailed { user: Text, mechanism: Text }
            => "Login was refused using authentication mechanism {mechanism}. For details see the broker logfile.";
        NotPermitted { right: Text, resource: Subject, user: Text }
            => "{right} access to {resource} refused for user '{user}'";
        TopicNotPermitted { right: Text, key: Text, exchange: Subject, user: Text }
            => "{right} access to topic '{key}' in {exchange} refused for user '{user}'";
        DefaultExchange => "operation not permitted on the default exchange";
        ReservedName { resource: Subject }
            => "{} name '{}' contains reserved prefix 'amq.*'" with resource.r#type, resource.name;
        SystemExchange { exchange: Subject } => "deletion of system {exchange} not allowed";
        InternalExchange { exchange: Subject } => "cannot publish to internal {exchange}";
        BindingToReplyAddress => "cannot bind or unbind to a volatile (direct reply-to) queue";
        ExclusiveConsumer { queue: Subject } => "{queue} in exclusive use";
    }

    NotFound {
        NotFound { resource: Subject } => "no {resource}";
        NoVhost { vhost: Text } => "no vhost '{vhost}'";
        NoUser { user: Text } => "no user '{user}'";
        NoPolicy { policy: Text, vhost: Text } => "no policy '{policy}' in vhost '{vhost}'";
        NoParameter { name: Text } => "no parameter '{name}'";
        NoPreviousQueue => "no previously declared queue";
    }

    ResourceLocked {
        ExclusiveQueue { queue: Subject } => "cannot obtain exclusive access to locked {queue}. It could be originally \
            declared on another connection or the exclusive property value does not match that of the original \
            declaration.";
        GetWithSingleActiveConsumer { queue: Subject, older_text: bool } => "cannot obtain access to locked {queue}. \
            basic.get operations are not supported by {} queues with single active consumer"
            with if *older_text { "quorum" } else { r#"<<"quorum">>"# };
    }

    PreconditionFailed {
        // Declaring and deleting
        InequivalentArgument { key: Text, resource: Subject, received: Text, current: Text }
            => "inequivalent arg '{key}' for {resource}: received {received} but current is {current}";
        InvalidArgument { key: Text, queue: Subject, complaint: Complaint }
            => "invalid arg '{key}' for {queue}: {complaint}";
        ArgumentOfOtherQueueType { key: Text, queue: Subject, queue_type: Text }
            => "invalid arg '{key}' for {queue} of queue type rabbit_{queue_type}_queue";
        ArgumentNotAName { key: Text, resource: Subject, given: Text }
            => "invalid type '{given}' for arg '{key}' in {resource}";
        ClassicOnlyProperty { property: Text, queue: Subject } => "invalid property '{property}' for {queue}";
        CannotBeServerNamed { queue_type: Text }
            => "Cannot declare a server-named queue for type rabbit_{queue_type}_queue";
        UnknownQueueType { queue_type: Text } => "unsupported queue type '{queue_type}'";
        SegmentSizeTooLarge => "Exceeded max value for x-stream-max-segment-size-bytes";
        InvalidFilterSize => "Invalid value for  x-stream-filter-size-bytes";
        EmptyExchangeType => "invalid exchange type ''";
        UnknownExchangeType { exchange_type: Text } => "unknown exchange type '{exchange_type}'";
        DelayedTypeIsDelayed => "Invalid argument, 'x-delayed-message' can't be used for 'x-delayed-type'";
        UnknownDelayedType => "Invalid argument, 'x-delayed-type' must be an existing exchange type";
        UnknownHashProperty { property: Text } => "Unsupported property: {property}";
        HashHeaderAndProperty => "hash-header and hash-property are mutually exclusive";
        WeightNotPositive => "The binding key must be greater than 0";
        WeightTooLarge { most: u32 } => "The binding key must not exceed {most}";
        TooManyHashes { key: Text, hashes: usize, most: usize }
            => "Topic binding key '{key}' uses {hashes} '#' wildcards, at most {most} are allowed";
        RandomBindingHasKey { key: Text } => "Non empty binding '{key}' key not permitted";
        RandomBindingToExchange => "Destination not found";
        RandomBindingToQueueType { queue_type: Text }
            => "Queue type rabbit_{queue_type}_queue not valid for this exchange type";
        WeightNotAnInteger { key: Text } => "The binding key must be an integer: {key}";
        UnknownMatchMode { mode: Text }
            => "Invalid x-match field value {mode}; expected all, any, all-with-x, or any-with-x";
        MatchModeNotText { given: Text, value: Text }
            => "Invalid x-match field type {given} (value {value}); expected longstr";
        InUse { resource: Subject } => "{resource} in use";
        NotEmpty { queue: Subject } => "{queue} not empty";

        // Publishing
        BodyTooLarge { size: Text, most: usize } => "message size {size} is larger than configured max size {most}";
        TopicTooLong { start: Text, length: usize, most: usize }
            => "the MQTT topic '{start}...' takes {length} bytes, and a routing key holds {most}";
        MalformedMessage { detail: Text } => "invalid message: {detail}";
        InvalidExpiration { expiration: Text, complaint: Complaint }
            => "invalid expiration '{expiration}': {complaint}";
        RoutingHeaderNotAnArray { header: Text, given: Text }
            => r#"invalid message: {{unacceptable_type_in_header,"{header}",{given}}}"#;
        WrongUserId { claimed: Text, user: Text }
            => "user_id property set to '{claimed}' but authenticated user was '{user}'";
        NoReplyConsumer => "fast reply consumer does not exist";
        ConfirmsInTransaction => "cannot switch from tx to confirm mode";
        TransactionWithConfirms => "cannot switch from confirm to tx mode";
        NotTransactional => "channel is not transactional";
        PartialCommit => "partial tx completion";

        // Consuming
        UnknownDeliveryTag { tag: Text } => "unknown delivery tag {tag}";
        DeliveredOnOtherChannel { tag: Text } => "unknown delivery tag {tag}: it was not delivered on this channel";
        AckTimeout { channel: u16, timeout: Text, queue: Text }
            => "delivery acknowledgement on channel {channel} timed out. Timeout value used: {timeout} ms. This \
                timeout value can be configured, see consumers doc guide to learn more";
        StreamNeedsPrefetch { queue: Subject, older_text: bool } => "consumer prefetch count is not set for {}"
            with if *older_text { format!("'{queue}'") } else { format!("stream {queue}") };
        ReplyQueueOfOtherChannel { queue: Subject } => "only creator channel may consume from {queue}";
        ReplyConsumerAcks => "reply consumer cannot acknowledge";
        SecondReplyConsumer => "reply consumer already set";

        // Administration
        EmptyUserName => "a user needs a name";
        HashNotBase64 => "the password hash is not Base64";
        UnknownHashAlgorithm { algorithm: Text } => "unknown hashing algorithm '{algorithm}'";
        InvalidVhostName => "a vhost's name takes 1 to 255 bytes";
        DefaultVhost => "vhost '/' is the broker's own, and cannot be deleted";
        InvalidNameFilter { detail: Text } => "name cannot be used as a pattern: {detail}";
        InvalidPattern { pattern: Text, detail: Text } => "'{pattern}' is not a valid pattern: {detail}";
        InvalidPolicyPattern { pattern: Text, detail: Text } => "Validation failed\n\npattern should be regular \
            expression but is invalid: '{pattern}' is not a valid pattern: {detail}\n";
        UnknownPolicyTarget { target: Text } => "Validation failed\n\napply-to '{target}' unrecognised; should be one \
            of: 'queues', 'classic_queues',  'quorum_queues', 'streams', 'exchanges', or 'all'\n";
        InvalidPolicyValue { key: Text, value: Text, noun: Text, complaint: Complaint }
            => "Validation failed\n\n{value} is not a valid {noun}\n";
        UnknownPolicyKeys { keys: Vec<Text>, terms: Text }
            => "Validation failed\n\n[{terms}] are not recognised policy settings\n";
        /// For the keys that RabbitMQ checks together, or in words of their own.
        InvalidPolicy { detail: Text } => "Validation failed\n\n{detail}\n";
        EmptyPolicy => "Validation failed\n\nno policy provided\n";

        InvalidShovel { detail: Text } => "{detail}";
        RemoteShovel => "it names another host, so it runs only on a server with --remote-shovels (remoteShovels)";
        NeverDied => "the message has no x-death header to say where it came from";

        // Definitions files
        NotDefinitions { detail: Text } => "this is not a definitions file: {detail}";
        /// Its reply code is that of the refusal inside it.
        InEntry { section: Text, index: usize, label: Text, refusal: Refusal }
            => "{section}[{index}]{label}: {}" with refusal.cause().to_string().trim();
        EntryNotAnObject => "it must be an object";
        MissingField { key: Text } => "'{key}' is missing";
        UnknownField { key: Text } => "'{key}' is not recognised";
        EmptyField { key: Text } => "'{key}' is empty";
        InvalidField { key: Text, wanted: Text } => "'{key}' must be {wanted}";

        // Limits
        TopologyLimit { most: usize } => "the limit of {most} queues, exchanges and bindings is reached";
        QueueLimit { queue: Subject, most: u64 }
            => "cannot declare queue '{}': queue limit in vhost '{}' ({most}) is reached" with queue.name, queue.vhost;
        NoMemoryToDeclare => "there is no memory left for more names, arguments and patterns";
        TransactionTooLarge { limit: u64 } => "uncommitted publishes take the whole memory limit of {limit} bytes";
        PeekTooLarge { mebibytes: u64, fits: usize }
            => "a peek may show {mebibytes} MiB: give it a limit of {fits} or less";
    }

    ChannelError {
        ConnectionClosed => "the connection is closed";
        ChannelClosed => "the channel is closed";
    }

    CommandInvalid {
        /// The protocol chooses the reply code.
        ProtocolViolation { detail: Text } => "{detail}";
    }

    ResourceError {
        Blocked { alarm: Alarm, failure: Option<Text> }
            => "publishers are blocked: {}" with failure.as_deref().unwrap_or(alarm.reason());
        QueueFull { queue: Subject } => "{queue} is full, and refused the message";
        TooManyListings => "too many long lists are being read at once";
        NackedOnPurpose => "the publish was nacked by faults.nackNext";
        TooMuchUnacked => "unacknowledged messages take more memory than the limit allows";
        WaitsForMemory { queue: Subject } => "{queue} waits for memory, which other queues have taken";
        BuffersFull { most: u64 } => "half-received messages and unsent replies take more than {most} bytes";
    }

    NotAllowed {
        VhostNotFound { vhost: Text } => "vhost {vhost} not found";
        VhostNotPermitted { vhost: Text, user: Text } => "access to vhost '{vhost}' refused for user '{user}'";
        ConsumerTagInUse { tag: Text } => "attempt to reuse consumer tag '{tag}'";
        ChannelLimit { most: u16 } => "a connection can have at most {most} channels";
        NegotiatedChannelLimit { open: usize, most: u16 }
            => "number of channels opened ({open}) has reached the negotiated channel_max ({most})";
        ChannelAndConsumerLimit { most: usize } => "the limit of {most} channels and consumers is reached";
        FrameMaxOutOfRange { asked: u64, least: u64, most: u64 }
            => "the client asked for a frame_max of {asked}, but it must be from {least} to {most}";
        ChannelMaxOutOfRange { asked: u16, most: u16 }
            => "the client asked for a channel_max of {asked}, but it must be from 1 to {most}";
        ConnectionLimit { most: usize } => "the limit of {most} connections is reached";
        VhostConnectionLimit { vhost: Text, user: Text, most: u64 }
            => "access to vhost '{vhost}' refused for user '{user}': connection limit ({most}) is reached";
        UserConnectionLimit { user: Text, most: u64 }
            => "connection refused for user '{user}': user connection limit ({most}) is reached";
        UserChannelLimit { user: Text, most: u64 }
            => "number of channels opened for user '{user}' has reached the maximum allowed user limit of {most}";
    }

    NotImplemented {
        GetFromStream { queue: Subject } => "basic.get not supported by stream queues {queue}";
        PurgeOfStream { queue: Subject } => "queue.purge not supported by stream queues {queue}";
        StreamNeedsAcks { queue: Subject, older_text: bool }
            => "automatic acknowledgement not supported by stream {}{queue}" with if *older_text { "queues " } else { "" };
        GlobalPrefetchNotSupported { queue: Subject } => "{queue} does not support global qos";
        ConditionalDeleteOfQuorumQueue { queue: Subject, flag: Text } => "cannot delete {queue}. queue.delete \
            operations with {flag} flag set are not supported by quorum queues";
    }

    InternalError {
        DeprecatedFeature { feature: Feature, denial: Denial } => "{}" with denial.explain(*feature);
        StorageFailed { failure: Text } => "storage has failed: {failure}";
        UnreadableDefinition { detail: Text } => "a definition cannot be read: {detail}";
    }
}

impl Cause {
    /// The queue or the exchange that it is about, for the causes that clients meet most.
    pub fn subject(&self) -> Option<&Subject> {
        match self {
            Self::NotFound { resource }
            | Self::NotPermitted { resource, .. }
            | Self::ReservedName { resource }
            | Self::InequivalentArgument { resource, .. }
            | Self::ArgumentNotAName { resource, .. }
            | Self::InUse { resource } => Some(resource),
            Self::ExclusiveConsumer { queue }
            | Self::ExclusiveQueue { queue }
            | Self::InvalidArgument { queue, .. }
            | Self::ArgumentOfOtherQueueType { queue, .. }
            | Self::ClassicOnlyProperty { queue, .. }
            | Self::NotEmpty { queue }
            | Self::QueueLimit { queue, .. }
            | Self::StreamNeedsPrefetch { queue, .. }
            | Self::StreamNeedsAcks { queue, .. }
            | Self::GlobalPrefetchNotSupported { queue } => Some(queue),
            Self::SystemExchange { exchange }
            | Self::InternalExchange { exchange }
            | Self::TopicNotPermitted { exchange, .. } => Some(exchange),
            _ => None,
        }
    }
}
