use crate::message::Name;

/// What a client has done on a channel, or on all the closed channels of a connection, as the audit counts it.
#[derive(Debug, Default)]
pub struct Habits {
    pub published: u64,
    /// How many of those went to a durable queue with no confirm, and the exchange of the first.
    pub unconfirmed: Option<(u64, Name)>,
    /// It consumes from a queue that others share, or it was the broker that closed it.
    pub is_meant_to_last: bool,
}

impl Habits {
    /// For one that goes on from one test to the next, and so was not opened for one message.
    pub fn clear(&mut self) {
        *self = Self { is_meant_to_last: true, ..Self::default() };
    }

    /// Whether it was opened for the sake of one message, by the look of it.
    pub fn is_single_use(&self) -> bool {
        self.published == 1 && !self.is_meant_to_last
    }
}
