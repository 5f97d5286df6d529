//! Why the broker said no.

use std::fmt;

use super::{Field, Resource};

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

macro_rules! reply_codes {
    ($($variant:ident = $code:literal $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum ReplyCode {
            $($variant = $code,)*
        }

        impl ReplyCode {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

reply_codes! {
    NoRoute = 312 "NO_ROUTE",
    ConnectionForced = 320 "CONNECTION_FORCED",
    AccessRefused = 403 "ACCESS_REFUSED",
    NotFound = 404 "NOT_FOUND",
    ResourceLocked = 405 "RESOURCE_LOCKED",
    PreconditionFailed = 406 "PRECONDITION_FAILED",
    FrameError = 501 "FRAME_ERROR",
    SyntaxError = 502 "SYNTAX_ERROR",
    CommandInvalid = 503 "COMMAND_INVALID",
    ChannelError = 504 "CHANNEL_ERROR",
    UnexpectedFrame = 505 "UNEXPECTED_FRAME",
    ResourceError = 506 "RESOURCE_ERROR",
    NotAllowed = 530 "NOT_ALLOWED",
    NotImplemented = 540 "NOT_IMPLEMENTED",
    InternalError = 541 "INTERNAL_ERROR",
}

impl ReplyCode {
    /// Whether AMQP ends the whole connection for this code, rather than one channel.
    pub fn closes_connection(self) -> bool {
        self == Self::ConnectionForced || self as u16 >= 500
    }
}

/// A reply code and its text. Every door reports the same one.
///
/// It is one pointer, so that a `Result` fits in a register on the path of every message.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{} - {}", self.code().name(), self.cause())]
pub struct Refusal(Box<(ReplyCode, String)>);

impl Refusal {
    #[cold]
    #[inline(never)]
    pub fn new(code: ReplyCode, cause: fmt::Arguments<'_>) -> Self {
        Self(Box::new((code, fmt::format(cause))))
    }

    pub fn code(&self) -> ReplyCode {
        self.0.0
    }

    pub fn cause(&self) -> &str {
        &self.0.1
    }
}

/// `refusal!(NotFound, "no {queue}")`
macro_rules! refusal {
    ($code:ident, $($cause:tt)*) => {
        $crate::message::Refusal::new($crate::message::ReplyCode::$code, format_args!($($cause)*))
    };
}
pub(crate) use refusal;

/// Refuses a redeclare that differs in `key` from what is there.
pub fn check_equivalent(
    key: &str,
    resource: Resource<'_>,
    received: Option<Field<'_>>,
    current: Option<Field<'_>>,
) -> Result<()> {
    let alone = |field: Option<Field<'_>>| {
        field.map_or("none".into(), |field| format!("the value '{field}' of type '{}'", field.type_name()))
    };
    let (received, current) = match (received, current) {
        _ if received == current => return Ok(()),
        (Some(Field::Integer(_, received)), Some(Field::Integer(_, current))) if received == current => return Ok(()),
        (Some(received), Some(current)) => (format!("'{received}'"), format!("'{current}'")),
        _ => (alone(received), alone(current)),
    };
    Err(refusal!(
        PreconditionFailed,
        "inequivalent arg '{key}' for {resource}: received {received} but current is {current}"
    ))
}
