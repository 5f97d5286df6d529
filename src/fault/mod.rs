//! Faults that wait for a step of some message's way: those of `explore`, and those that a test plans by hand.
//!
//! This decides where RabbitMQ's guarantees allow each fault, and does the part of it that is the broker's. The host
//! hears of each strike and does the rest, such as resetting a socket. Nothing here runs unless there is a plan.

mod plan;
mod strike;

pub use plan::{FaultPlan, PlannedFault};
pub use strike::{Fate, Striker};
