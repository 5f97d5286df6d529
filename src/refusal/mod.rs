//! Why the broker said no: a typed cause that has its subjects as data, and reads as RabbitMQ's reply text.

mod cause;
mod complaint;

use std::fmt;
use std::rc::Rc;

use serde::{Serialize, Serializer};

pub use cause::{Alarm, Cause, Subject};
pub use complaint::Complaint;

use crate::message::{Field, Malformed, Resource};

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

/// A cause and its reply code. Every protocol reports the same one.
///
/// It is one pointer, so that a `Result` fits in a register on the path of every message.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{} - {}", self.code().name(), self.cause())]
pub struct Refusal(Rc<(ReplyCode, Cause)>);

impl Refusal {
    /// For a cause whose code depends on where it arose. The others convert with `into`.
    #[cold]
    #[inline(never)]
    pub fn with_code(code: ReplyCode, cause: Cause) -> Self {
        Self(Rc::new((code, cause)))
    }

    /// A client broke the rules of its protocol, which has its own words for that.
    #[cold]
    #[inline(never)]
    pub fn violation(code: ReplyCode, detail: fmt::Arguments<'_>) -> Self {
        Self::with_code(code, Cause::ProtocolViolation { detail: fmt::format(detail) })
    }

    #[cold]
    pub fn malformed_message(why: Malformed) -> Self {
        Cause::MalformedMessage { detail: why.to_string() }.into()
    }

    pub fn code(&self) -> ReplyCode {
        self.0.0
    }

    pub fn cause(&self) -> &Cause {
        &self.0.1
    }
}

impl From<Cause> for Refusal {
    #[cold]
    #[inline(never)]
    fn from(cause: Cause) -> Self {
        Self::with_code(cause.code(), cause)
    }
}

impl Serialize for Refusal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.cause().serialize(serializer)
    }
}

/// `refusal!(NoUser { user: name })`: a [`Cause`] as a [`Refusal`], with `into()` called on each subject.
macro_rules! refusal {
    ($cause:ident $({ $($subjects:tt)* })?) => {{
        use $crate::refusal::Cause;
        $crate::refusal::Refusal::from($crate::message::phrase!(Cause::$cause { $($($subjects)*)? }))
    }};
}

/// `violation!(FrameError, "type {kind} is unknown")`
macro_rules! violation {
    ($code:ident, $($detail:tt)*) => {
        $crate::refusal::Refusal::violation($crate::refusal::ReplyCode::$code, format_args!($($detail)*))
    };
}

pub(crate) use {refusal, violation};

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
    Err(refusal!(InequivalentArgument { key, resource, received, current }))
}
