//! Leveret's core: a RabbitMQ-compatible broker with no I/O and no clock.
//!
//! Each module uses only those before it in this list.
//!
//! - [`message`]: messages and field tables, with the handles in [`ids`]
//! - [`release`]: every difference between the releases of RabbitMQ that the broker can behave as
//! - [`refusal`]: why the broker says no
//! - [`pattern`]: the regular expressions of permissions and policies
//! - [`exchange`]: which bindings a message matches
//! - [`store`] and [`definition`]: the log that storage and snapshots are written in, and the shape of definitions
//! - [`context`]: the time, timers, memory, storage and trace that every part works with
//! - [`access`], [`connection`], [`queue`] and [`topology`]: the broker's parts, each with its own state
//! - [`shovel`]: what a shovel is asked to do, and how those that parameters define are doing
//! - [`fault`]: faults that a test plans, and where each may strike
//! - [`audit`]: what will hurt in production, found in those parts
//! - [`broker`]: checks each command, and passes it to the parts
//! - [`observe`]: inspection, explanations and exports
//! - [`session`]: the one way to give the broker a command, and what every protocol's sockets share
//! - [`amqp`]: the wire protocol, as a state machine over a session
//! - [`client`]: the other side of that protocol, for shovels
//! - [`stomp`]: STOMP 1.0 to 1.2, over a session too
//! - [`mqtt`]: MQTT 3.1 to 5, likewise
//! - `wasm`: what JavaScript calls

pub mod access;
pub mod amqp;
pub mod audit;
pub mod broker;
pub mod client;
pub mod connection;
pub mod context;
pub mod definition;
pub mod exchange;
pub mod fault;
pub mod ids;
pub mod message;
pub mod mqtt;
pub mod observe;
pub mod pattern;
pub mod queue;
pub mod refusal;
pub mod release;
pub mod session;
pub mod shovel;
pub mod stomp;
pub mod store;
pub mod topology;
#[cfg(target_arch = "wasm32")]
pub mod wasm;
