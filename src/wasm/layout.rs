//! Every number that the core and its host must agree on. TypeScript imports these from the generated glue.

use wasm_bindgen::prelude::*;

/// What the host must do after a call, as bits.
#[wasm_bindgen]
pub enum Signal {
    /// There are notices, trace events or bytes to hand out, or a slice of work to do.
    Work = 1,
    /// `nextDeadline` or `awaitsExpiry` has changed.
    Deadline = 2,
    /// Storage has something to sync.
    Sync = 4,
    /// It matters when an ack comes, or a fault may strike it, so the host must not hold one back.
    Timed = 8,
}

/// `publish` and `get` return a count and the signals in one number.
#[wasm_bindgen]
pub enum Packed {
    /// The signals are in this many low bits, and the count is above them.
    SignalBits = 4,
}

/// The method that settles a delivery.
#[wasm_bindgen]
pub enum Settling {
    Ack,
    Nack,
    Reject,
}

/// What an item of a batch is.
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Item {
    Message,
    Redelivered,
    Cancelled,
    ChannelClosed,
    ConnectionClosed,
}

/// Where each field is in the head that starts an item. The first three are bytes, and the rest little-endian words.
/// A message's parts follow the head: the exchange, the routing key, the properties, the host's notes and the body.
#[wasm_bindgen]
pub enum Head {
    Item = 0,
    ExchangeLength = 1,
    RoutingKeyLength = 2,
    /// The host's number for the consumer.
    Token = 4,
    PropertiesLength = 8,
    /// Counted from the first part, as is `BodyEnd`.
    BodyStart = 12,
    BodyEnd = 16,
    /// Where the parts are in wasm's memory, if they are too large to follow the head. Otherwise zero.
    Address = 20,
    Size = 24,
}

/// The first byte of a trace event. Users see `DeadLettered` as `'dead-lettered'`, and so on.
#[wasm_bindgen]
pub enum EventType {
    Published,
    Routed,
    Unroutable,
    Delayed,
    Delivered,
    Acked,
    Requeued,
    Rejected,
    Expired,
    DeadLettered,
    Dropped,
}

/// The byte before each part of a trace event that the last event may have had too.
#[wasm_bindgen]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Absent,
    SameAsLast,
    Follows,
}

/// What the host is to do with a socket after `pollSocket`.
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum SocketStatus {
    Read,
    Pause,
    HangUp,
}

/// What a socket's client speaks.
#[wasm_bindgen]
pub enum SocketProtocol {
    Amqp,
    Stomp,
    Mqtt,
}

/// Where a socket's client is. See `session::Origin`.
#[wasm_bindgen]
pub enum SocketOrigin {
    Remote,
    Loopback,
    Intercepted,
    Broker,
}
