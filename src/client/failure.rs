//! Why a connection is of no more use to a shovel.

use crate::message::Malformed;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The broker closed the channel or the connection.
    #[error("{code} {text}")]
    Closed { code: u16, text: String },
    #[error("the consumer of queue '{queue}' was cancelled")]
    Cancelled { queue: String },
    #[error("a message was refused (nacked)")]
    Nacked,
    #[error("exchange '{exchange}' has no route for key '{key}'")]
    NoRoute { exchange: String, key: String },
    #[error("nothing was heard for two heartbeats")]
    Silent,
    #[error("it does not answer in AMQP 0-9-1")]
    NotAmqp,
    #[error("it does not take logins by password (PLAIN)")]
    NoPlainLogin,
    #[error("it sent a bad frame: {0}")]
    BadFrame(String),
    #[error("it sent a method that cannot be read: {0}")]
    BadMethod(#[from] Malformed),
    #[error("it sent a frame out of turn")]
    OutOfTurn,
    #[error("it sent a message of {0} bytes, which is more than RabbitMQ can be set to take")]
    TooLarge(u64),
}

impl Failure {
    /// The AMQP reply code, if the broker gave one.
    pub fn code(&self) -> Option<u16> {
        if let Self::Closed { code, .. } = *self { Some(code) } else { None }
    }
}
