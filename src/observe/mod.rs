//! Looking at the broker without disturbing it.

mod explain;
mod export;
mod inspect;
mod listing;

pub use explain::{Explanation, explain};
pub use export::{Export, Outline};
pub use inspect::Inspector;
pub use listing::{Listing, Next, Query, read_figures};
