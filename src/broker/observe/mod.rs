//! Looking at the broker without disturbing it.

mod explain;
mod inspect;
mod trace;

pub use trace::{Event, EventKind, Leg, Trace};
