//! From a publisher to the queues: checking a message, routing it, and what each queue does on getting it.

mod dead_letter;
mod delay;
mod enqueue;
mod publish;
mod reply_to;
mod routing;
mod transaction;

pub use dead_letter::DeadLetter;
pub use delay::Delayed;
pub use publish::Outcome;
pub use reply_to::REPLY_TO;
pub use routing::{Hop, Routing};
pub use transaction::Transaction;
