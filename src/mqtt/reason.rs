//! MQTT 5's reason codes, and which of them a refusal comes to.

use crate::message::Malformed;
use crate::refusal::{Cause, Refusal, ReplyCode, violation};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Success = 0,
    NoMatchingSubscribers = 0x10,
    NoSubscriptionExisted = 0x11,
    Unspecified = 0x80,
    ProtocolError = 0x82,
    ImplementationSpecific = 0x83,
    ClientIdNotValid = 0x85,
    BadUserOrPassword = 0x86,
    NotAuthorized = 0x87,
    ServerUnavailable = 0x88,
    BadAuthenticationMethod = 0x8C,
    KeepAliveTimeout = 0x8D,
    SessionTakenOver = 0x8E,
    TopicFilterInvalid = 0x8F,
    TopicNameInvalid = 0x90,
    TopicAliasInvalid = 0x94,
    PacketTooLarge = 0x95,
    QuotaExceeded = 0x97,
    QosNotSupported = 0x9B,
}

impl Reason {
    pub fn of(refusal: &Refusal) -> Self {
        match refusal.cause() {
            Cause::LoginRefused { .. } | Cause::VhostNotFound { .. } => Self::BadUserOrPassword,
            Cause::VhostNotPermitted { .. } => Self::NotAuthorized,
            Cause::ShuttingDown | Cause::RefusingConnections => Self::ServerUnavailable,
            Cause::SessionTakenOver { .. } => Self::SessionTakenOver,
            Cause::BodyTooLarge { .. } => Self::PacketTooLarge,
            Cause::QueueLimit { .. } | Cause::TopologyLimit { .. } | Cause::NoMemoryToDeclare => Self::QuotaExceeded,
            _ if refusal.code() == ReplyCode::NotAllowed => Self::QuotaExceeded,
            _ if refusal.code() == ReplyCode::AccessRefused => Self::NotAuthorized,
            _ => Self::Unspecified,
        }
    }

    pub fn because(self, refusal: Refusal) -> Fault {
        Fault { refusal, reason: Some(self) }
    }

    /// What a CONNACK says for it before version 5.
    pub fn return_code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::ClientIdNotValid => 2,
            Self::BadUserOrPassword => 4,
            Self::NotAuthorized | Self::QuotaExceeded => 5,
            _ => 3,
        }
    }
}

/// A refusal, and the reason code that the client is given for it. Where RabbitMQ only hangs up, it has none.
pub struct Fault {
    pub refusal: Refusal,
    pub reason: Option<Reason>,
}

impl Fault {
    #[cold]
    pub fn over_limit(most: usize, what: &str) -> Self {
        Reason::QuotaExceeded.because(violation!(SyntaxError, "an MQTT packet may have at most {most} {what}"))
    }
}

impl From<Malformed> for Fault {
    #[cold]
    fn from(why: Malformed) -> Self {
        violation!(FrameError, "cannot decode an MQTT packet: {why}").into()
    }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        let reason = Some(Reason::of(&refusal));
        Self {
            refusal,
            reason: reason.filter(|each| matches!(each, Reason::SessionTakenOver | Reason::PacketTooLarge)),
        }
    }
}
