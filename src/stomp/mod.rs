//! STOMP 1.0 to 1.2 as RabbitMQ's plugin speaks it. A connection has one channel, and each subscription is a consumer.

mod connection;
mod deliveries;
mod destination;
mod error;
mod handshake;
mod head;
mod headers;
mod output;
mod parser;
mod queues;
mod receipts;
mod sending;
mod subscriptions;
mod syntax;
mod transactions;

pub use connection::speak;
