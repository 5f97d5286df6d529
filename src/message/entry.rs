use super::{Message, Millis, death};

/// A message in one queue, whether ready or out with a consumer.
#[derive(Debug, Clone)]
pub struct Entry {
    pub message: Message,
    /// Its place in the queue's order of arrival, which in a stream is its offset.
    pub offset: u64,
    /// When it expires. In a stream, when it arrived.
    pub time: Millis,
    /// How often it was delivered and came back.
    pub returns: u32,
    /// How many of those returns count as failed deliveries.
    pub failures: u32,
    /// Its priority, as its kind of queue notes it.
    pub lane: u8,
    /// Whether storage has it too.
    pub stored: bool,
}

impl Entry {
    /// For a message that has just arrived.
    #[inline]
    pub fn new(message: Message, offset: u64, time: Millis, lane: u8) -> Self {
        Self { message, offset, time, returns: 0, failures: 0, lane, stored: false }
    }

    /// Here, and in the queues that dead-lettered it.
    pub fn all_failures(&self) -> u64 {
        death::failures(&self.message).unsigned_abs().saturating_add(self.failures.into())
    }
}
