//! MQTT 3.1, 3.1.1 and 5 as RabbitMQ's plugin speaks them.
//!
//! A topic is a routing key on one topic exchange. A session is up to two queues, one for each QoS, and a subscription
//! is a binding to one of them. So sessions are stored, expired and counted as any queue is.

mod codec;
mod connect;
mod connection;
mod convert;
mod delivering;
mod packet;
mod properties;
mod publishing;
mod reason;
mod session;
mod subscribing;
mod subscriptions;

pub use connection::speak;
