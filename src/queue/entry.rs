use crate::message::{Message, Millis};

/// A message in one queue, whether ready or out with a consumer.
#[derive(Debug, Clone)]
pub struct Entry {
    pub message: Message,
    /// Its place in the queue's order of arrival, which in a stream is its offset.
    pub offset: u64,
    /// When it expires; in a stream, when it arrived.
    pub time: Millis,
    /// How often it was delivered and came back.
    pub returns: u32,
    /// How often it failed in a quorum queue, by a reject or with its channel. Storage does not keep this.
    pub failures: u8,
    /// Its priority level in this queue.
    pub lane: u8,
    /// Whether storage has it too.
    pub stored: bool,
}
