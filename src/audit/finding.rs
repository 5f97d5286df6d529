//! The rules, and the words of each thing that they find: what happened, why it matters, and what to change.

use serde::Serialize;

use crate::connection::ProtocolFamily::{self, Amqp, Mqtt, Stomp};
use crate::exchange::DELAYED;
use crate::message::{Name, Text, phrases};
use crate::refusal::{Cause, Refusal};
use crate::release::Feature;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Advice,
}

macro_rules! rules {
    ($($level:ident { $($rule:ident = $name:literal,)* })*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub enum Rule {
            $($(#[serde(rename = $name)] $rule,)*)*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$($(Self::$rule,)*)*];
            pub const TYPESCRIPT: &str = concat!("export type Rule =", $($(" | '", $name, "'",)*)* ";");

            pub fn level(self) -> Level {
                match self {
                    $($(Self::$rule)|* => Level::$level,)*
                }
            }
        }
    };
}

rules! {
    Error {
        Unroutable = "unroutable",
        DeadLetterLost = "dead-letter-lost",
        PoisonLoop = "poison-loop",
        Refused = "refused",
        BreaksOnUpgrade = "breaks-on-upgrade",
        Unsupported = "unsupported",
    }
    Advice {
        Discarded = "discarded",
        NoConfirms = "no-confirms",
        NotPersistent = "not-persistent",
        AutoAck = "auto-ack",
        NoPrefetch = "no-prefetch",
        Churn = "churn",
        Polling = "polling",
        Unused = "unused",
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub rule: Rule,
    pub level: Level,
    /// `detail`, in English. It is written last, when the finding is asked for.
    pub message: String,
    /// How often it happened. It is 1 for what is only a fact about the topology.
    pub count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vhost: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exchange: Option<Name>,
    /// The id of the first connection that did it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connection: Option<u64>,
    pub detail: Detail,
}

impl Finding {
    pub(super) fn new(rule: Rule, detail: Detail) -> Self {
        let (message, count, vhost, queue, exchange, connection) = Default::default();
        Self { rule, level: rule.level(), message, count, vhost, queue, exchange, connection, detail }
    }

    pub(super) fn in_vhost(self, vhost: &str) -> Self {
        Self { vhost: Some(vhost.into()), ..self }
    }

    pub(super) fn at_queue(self, queue: &str) -> Self {
        Self { queue: Some(queue.into()), ..self }
    }

    pub(super) fn at_exchange(self, exchange: &str) -> Self {
        Self { exchange: Some(exchange.into()), ..self }
    }

    /// Zero stands for a connection that is not listed.
    pub(super) fn by(self, connection: u64) -> Self {
        Self { connection: (connection > 0).then_some(connection), ..self }
    }
}

phrases! {
    Detail {
        /// `keys` has the first few.
        Unroutable { exchange: Text, keys: Vec<Text> }
            => "A message published to {} with the key '{}' reached no queue. It was dropped and the publisher was not \
                told, since even a confirm counts that as success. {}. To be told, publish with `mandatory` in AMQP, \
                or at QoS 1 in MQTT 5." with
                show_exchange(exchange),
                keys.join("' or '"),
                if exchange.is_empty() {
                    "Declare the queue of that name first"
                } else {
                    "Bind a queue that matches, or give the exchange an alternate exchange"
                };

        /// Under `at-least-once`, the queue `keeps` what it cannot pass on.
        DeadLetterExchangeMissing { queue: Text, exchange: Text, keeps: bool }
            => "Queue '{queue}' dead-letters to exchange '{exchange}', which does not exist. {} Declare the exchange, \
                and bind a queue to it." with fate_of_dead_letters(*keeps);
        DeadLetterExchangeUnbound { queue: Text, exchange: Text, keeps: bool }
            => "Queue '{queue}' dead-letters to exchange '{exchange}', which leads to no queue. {} Bind a queue to \
                the exchange." with fate_of_dead_letters(*keeps);
        DeadLetterKeyUnbound { queue: Text, exchange: Text, key: Text, keeps: bool }
            => "Queue '{queue}' dead-letters to {} with the key '{key}', which reaches no queue. {} Have a queue take \
                that key, or set `x-dead-letter-routing-key` to one that is taken." with
                show_exchange(exchange),
                fate_of_dead_letters(*keeps);
        DeadLetterCycle { queue: Text, exchange: Text }
            => "A dead letter from queue '{queue}' was routed by {} only to a queue that it had already died in. The \
                broker drops such a message unless a consumer has rejected it on the way. End the chain in a queue \
                that keeps its messages." with show_exchange(exchange);

        RequeueLoop { queue: Text }
            => "A message in queue '{queue}' was requeued again and again, with no delivery limit to end it. A message \
                that always fails keeps its consumer busy for ever, and holds up the rest. Reject or nack it \
                without requeue to a dead-letter exchange, or use a quorum queue with a delivery limit.";
        RetryLoop { queue: Text }
            => "A message was rejected from queue '{queue}' again and again, and each time dead-lettering brought it \
                back. The broker sets no limit to that, so a message that always fails goes round for ever. Read the \
                count in its `x-death` header, and after a few tries move it to a queue that keeps it.";

        ChannelClosed { client: Text, code: u16, refusal: Refusal }
            => "The broker closed a channel of '{client}' with {code} {}. Its consumers stopped, and whatever was sent on \
                it afterwards was lost. {}." with sentence(refusal), remedy(refusal);
        ConnectionClosed { client: Text, code: u16, refusal: Refusal, protocol: ProtocolFamily }
            => "The broker closed the connection of '{client}' with {code} {}. All of its {} ended with it. {}." with
                sentence(refusal),
                if *protocol == Amqp { "channels and consumers" } else { "deliveries" },
                remedy_in(*protocol, refusal);
        FrameRefused { client: Text, refusal: Refusal }
            => "The broker answered a frame from '{client}' with ERROR: {}. The frame was dropped, and the connection \
                stayed open. {}." with sentence(refusal), remedy(refusal);
        ConnectionRefused { code: u16, refusal: Refusal }
            => "The broker refused a connection with {code} {}. That client can do nothing, and may only see its socket \
                close. {}." with sentence(refusal), remedy(refusal);

        /// `what` is a `queue`, an `exchange` or a `policy` by its name, a `binding` or a `message` by its key, or a
        /// `connection` by its user.
        RefusedByNewest { what: Text, name: Text, release: Text, refusal: Refusal }
            => "RabbitMQ {release} refuses the {what} '{name}': {}. What works today will fail after an upgrade. {}."
                with objection(refusal), remedy(refusal);
        NacksUncounted { queue: Text, release: Text }
            => "A message in queue '{queue}' was nacked until the delivery limit ended it. RabbitMQ {release} does not \
                count a nack toward the limit, so there it goes round for ever. Hand it back with `reject`, which \
                counts. STOMP has none, so there count the tries yourself.";
        DeathsUncounted { queue: Text, release: Text }
            => "A message that a client had published with an `x-death` header died again in queue '{queue}'. RabbitMQ \
                {release} starts that header afresh, so a limit on retries that reads its count is never reached. \
                Count the tries in a header of your own.";
        DeliveryLimitAppears { queue: Text, release: Text, limit: u64 }
            => "A message in queue '{queue}' failed more than {limit} times. That is the default delivery limit in \
                RabbitMQ {release}, which will drop it. Give the queue a dead-letter exchange, or a delivery limit of \
                its own.";

        QosTwo => "An MQTT client asked for QoS 2, which RabbitMQ does not have. It is lowered to QoS 1, so a message may \
            arrive twice, and an MQTT 5 client that publishes with it is disconnected. Use QoS 1, and handle repeats.";
        SharedSubscription { filter: Text }
            => "An MQTT client subscribed to '{filter}', but RabbitMQ has no shared subscriptions. It takes that for \
                an ordinary filter, so nothing arrives. Have the workers share a queue that is bound to the exchange.";
        RetainedOnWildcard { filter: Text, topic: Text }
            => "An MQTT client subscribed to '{filter}', and did not get the retained message of '{topic}'. RabbitMQ \
                sends none for a wildcard filter. Subscribe to each topic by its name.";
        DotInFilter { filter: Text }
            => "An MQTT client subscribed to '{filter}'. RabbitMQ takes a dot for a slash, so its messages arrive with \
                another topic than they were published with. Keep dots out of topics.";
        DelayedWillNotRetained => "An MQTT client has a will that is both delayed and retained. RabbitMQ does not retain \
            such a will, so later subscribers miss it. Do without the delay.";

        /// `reason` is as in `x-death`.
        Discarded { queue: Text, reason: Text }
            => "Queue '{queue}' dropped a message that {}. It has no dead-letter exchange, so there is nothing left to \
                look at or to try again. Give it one with `x-dead-letter-exchange`, or by a policy." with
                match &**reason {
                    "rejected" => "was rejected",
                    "expired" => "had expired",
                    "maxlen" => "it had no room for",
                    _ => "had reached the delivery limit",
                };
        /// MQTT has no such finding, since QoS 0 is how its clients say that a message may be lost.
        NoConfirms { client: Text, exchange: Text, protocol: ProtocolFamily }
            => "'{client}' published through {} to a durable queue without confirms. If the connection breaks or the \
                broker refuses a message, it is lost and the publisher cannot tell. {}." with
                show_exchange(exchange),
                match protocol {
                    Stomp => "Give each SEND a `receipt` header, and wait for its RECEIPT",
                    Amqp | Mqtt => "Use a confirm channel, and wait for each confirm",
                };
        NotPersistent { queue: Text, protocol: ProtocolFamily }
            => "A message that is not persistent was published to the durable queue '{queue}'. A restart keeps the \
                queue but loses the message. Publish it {}." with
                match protocol {
                    Amqp => "with `persistent: true`",
                    Stomp => "with the header `persistent:true`",
                    Mqtt => "at QoS 1",
                };
        AutoAck { queue: Text, protocol: ProtocolFamily }
            => "A consumer of queue '{queue}' does not acknowledge. The broker forgets each message as it sends it, so \
                a crash loses all that is not finished. {}." with
                match protocol {
                    Amqp => "Turn `noAck` off, and ack when the work is done",
                    Stomp => "Subscribe with `ack:client-individual`, and ACK when the work is done",
                    Mqtt => "Subscribe at QoS 1",
                };
        /// An MQTT subscriber always has a limit.
        NoPrefetch { queue: Text, protocol: ProtocolFamily }
            => "A consumer of queue '{queue}' has no prefetch limit. It is sent the whole backlog at once, which fills \
                its memory and leaves nothing for other consumers. {}." with
                match protocol {
                    Stomp => "Subscribe with a `prefetch-count` header",
                    Amqp | Mqtt => "Call `prefetch` before `consume`",
                };
        ConnectionChurn { client: Text }
            => "Many connections of '{client}' each published one message and closed. Opening one takes several round \
                trips, and far more of the broker's time than a message does. Open one at the start, and keep it.";
        ChannelChurn { client: Text }
            => "Many channels of '{client}' each published only one message. Opening one takes a round trip, and far \
                more of the broker's time than a message does. Open one at the start, and keep it.";
        Polling { queue: Text }
            => "A client kept calling `get` on queue '{queue}' while it was empty. Each call is a round trip, and a \
                message has to wait for the next one. Use `consume`, and the broker sends each message as it comes.";
        ExchangeUnbound { exchange: Text }
            => "Exchange '{exchange}' leads to no queue. Whatever is published to it is dropped. Bind a queue to it, \
                or delete it.";
        AlternateMissing { exchange: Text, alternate: Text }
            => "Exchange '{exchange}' has the alternate exchange '{alternate}', which does not exist. A message that \
                matches no binding is dropped after all. Declare the alternate exchange, and bind a queue to it.";

        Unlisted => "This rule found more than the audit keeps. The rest are only counted here. Fix those that are \
            listed, and audit again.";
    }
}

fn show_exchange(name: &str) -> String {
    if name.is_empty() { "the default exchange".into() } else { format!("exchange '{name}'") }
}

fn fate_of_dead_letters(keeps: bool) -> &'static str {
    if keeps {
        "Every message that it gives up on stays in it out of reach, until it is full."
    } else {
        "Every message that it gives up on is lost, and nobody is told."
    }
}

/// A refusal's text on one line, with no full stop.
fn sentence(refusal: &impl ToString) -> String {
    refusal.to_string().trim_end_matches(['.', '\n']).replace("\n\n", ": ").replace('\n', " ")
}

/// RabbitMQ's own words for a deprecated feature are a paragraph that does not say what was wrong.
fn objection(refusal: &Refusal) -> String {
    match refusal.cause() {
        Cause::DeprecatedFeature { feature: Feature::TransientNonexclQueues, .. } => {
            "it is neither durable nor exclusive".into()
        }
        Cause::DeprecatedFeature { feature, .. } => format!("it uses the deprecated feature `{}`", feature.name()),
        Cause::UnknownPolicyKeys { keys, .. } => format!("it has no setting `{}`", keys.join("` or `")),
        cause => sentence(cause),
    }
}

fn remedy_in(protocol: ProtocolFamily, refusal: &Refusal) -> &'static str {
    match (protocol, refusal.cause()) {
        (Stomp, Cause::UnknownDeliveryTag { .. }) => {
            "ACK each message once. Under `ack:client` that covers all before it, and under `ack:auto` none is needed"
        }
        _ => remedy(refusal),
    }
}

fn remedy(refusal: &Refusal) -> &'static str {
    match refusal.cause() {
        Cause::NotFound { .. } => "Check the name, and declare it before it is used",
        Cause::InequivalentArgument { .. } => {
            "Declare it the same way everywhere, and use a policy for what may change"
        }
        Cause::UnknownDeliveryTag { .. } | Cause::DeliveredOnOtherChannel { .. } => {
            "Settle each message once, on the channel that delivered it, and never under `noAck`"
        }
        Cause::AckTimeout { .. } => "Settle every message, even when its handler fails, or raise `consumer-timeout`",
        Cause::LoginRefused { .. } | Cause::AuthenticationFailed { .. } => "Check the user and the password",
        Cause::NotPermitted { .. } | Cause::VhostNotPermitted { .. } => "Give the user that permission",
        Cause::VhostNotFound { .. } => "Check the name of the vhost, or add it",
        Cause::ExclusiveQueue { .. } => "Give each connection an exclusive queue of its own, with no name",
        Cause::FrameMaxOutOfRange { .. } => "Set `frameMax` to 131072 in the URL, or upgrade the client",
        Cause::BodyTooLarge { .. } => "Keep large bodies elsewhere, and send a reference",
        Cause::DeprecatedFeature { feature: Feature::TransientNonexclQueues, .. } => {
            "Make the queue exclusive, or durable with `x-expires` if it should go when unused"
        }
        Cause::DeprecatedFeature { feature: Feature::QueueMasterLocator, .. } => "Use `x-queue-leader-locator`",
        Cause::TooManyHashes { .. } => "Use fewer `#` in the key",
        Cause::UnknownExchangeType { exchange_type } if exchange_type == DELAYED => {
            "Delay messages in a queue that has a time to live and a dead-letter exchange"
        }
        Cause::UnknownPolicyKeys { .. } => "Remove those settings, and use quorum queues in place of mirrored ones",
        _ => "Change what was refused",
    }
}
