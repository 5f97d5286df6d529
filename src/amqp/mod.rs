//! AMQP 0-9-1 as RabbitMQ speaks it: a client's bytes to session commands, and the answers back to bytes.

mod channel;
mod commands;
mod connection;
mod draft;
pub mod frame;
mod handshake;
mod input;
pub mod method;
mod notices;
mod output;

pub use connection::speak;
pub use method::{Reply, Request};
