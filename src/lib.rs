//! Leveret's core: a RabbitMQ-compatible broker with no I/O and no clock.
//!
//! Each module uses only those before it in this list.
//!
//! - [`message`]: messages, field tables and refusals, with the handles in [`ids`]
//! - [`pattern`]: the regular expressions of permissions and policies
//! - [`exchange`] and [`queue`]: which bindings match, and in what order messages leave
//! - [`store`]: the log that storage and snapshots are written in
//! - [`broker`]: vhosts, connections and channels, and every rule that spans them
//! - [`amqp`]: the wire protocol, as a state machine over the broker
//! - [`client`]: the other side of that protocol, for shovels
//! - `wasm`: the door for JavaScript

pub mod amqp;
pub mod broker;
pub mod client;
pub mod exchange;
pub mod ids;
pub mod message;
pub mod pattern;
pub mod queue;
pub mod store;
#[cfg(target_arch = "wasm32")]
pub mod wasm;
