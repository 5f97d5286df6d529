//! AMQP 0-9-1 as RabbitMQ speaks it: bytes in and bytes out, over the same broker that every other door uses.

mod channel;
mod commands;
mod confirms;
mod draft;
pub mod frame;
mod handshake;
mod input;
pub mod method;
mod notices;
mod output;
mod server;
mod session;
mod timeouts;

pub use method::{Reply, Request};
pub use server::{Server, Status};
pub use session::Transport;
