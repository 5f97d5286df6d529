//! The client's side of AMQP 0-9-1, as far as a shovel needs it. Like the broker it has no I/O and no clock: the host
//! moves its bytes and tells it how time passes.

mod connection;
mod content;
mod failure;
mod handshake;
mod shovel;

pub use failure::Failure;
pub use handshake::Login;
pub use shovel::{End, Shovel};

pub use crate::shovel::Route;
