//! Why a frame is answered with ERROR. The titles and most of the texts are RabbitMQ's.

use crate::refusal::Refusal;

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub enum Error {
    /// The frame is dropped, and the connection goes on.
    Mistake(&'static str, Refusal),
    /// The connection ends, with this title and text. The refusal is for the log and the audit.
    Fatal(&'static str, String, Option<Refusal>),
    /// The connection ends, and the title is the name of the reply code.
    Refused(Refusal),
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// `mistake!("Bad command", "Could not interpret {command}")`
macro_rules! mistake {
    ($title:literal, $($detail:tt)*) => {
        $crate::stomp::error::Error::Mistake($title, $crate::refusal::violation!(SyntaxError, $($detail)*))
    };
}

/// A mistake for which RabbitMQ has only this title, and no text.
macro_rules! unusable {
    ($($detail:tt)*) => {
        $crate::stomp::error::mistake!("Processing error", $($detail)*)
    };
}

pub(super) use {mistake, unusable};

/// For what AMQP keeps in a short string.
#[inline]
pub fn check_short(what: &[u8], bytes: &[u8]) -> Result<()> {
    match bytes.len() {
        ..=255 => Ok(()),
        length => Err(unusable!("The {} may take at most 255 bytes, and has {length}", crate::message::text(what))),
    }
}
