//! Looking at the broker without disturbing it.

mod explain;
mod export;
mod inspect;

pub use explain::{Explanation, explain};
pub use export::Export;
pub use inspect::Inspector;
