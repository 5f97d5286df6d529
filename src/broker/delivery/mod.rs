//! From a queue to a consumer and back.
//!
//! A delivery has two steps. `assign` gives a message to a consumer, which uses up its prefetch and leaves a
//! notice in an outbox. When the door takes that notice the message gets its delivery tag and is unacked. Until then
//! nobody has seen it, so a cancel can put it back as if nothing had happened.

mod assign;
mod consumers;
mod dispatch;
mod get;
mod outbox;
mod settle;
mod stream;
mod unacked;

pub use consumers::{ConsumeOptions, Consumer, State};
pub use get::Got;
pub use outbox::{Notice, Offer, Outbox, Posted};
pub use settle::Verdict;
pub use stream::as_logged;
pub use unacked::{Held, Unacked};
