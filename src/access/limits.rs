//! The limits of a user or a vhost. They stay a table, which is how definitions and the management API show them.

use crate::message::{Field, Fields, Table, text};
use crate::refusal::{Result, refusal};

#[derive(Debug, Clone, Copy)]
pub enum Limit {
    Connections,
    Channels,
    Queues,
}

impl Limit {
    pub const OF_USER: [Self; 2] = [Self::Connections, Self::Channels];
    pub const OF_VHOST: [Self; 2] = [Self::Connections, Self::Queues];

    fn name(self) -> &'static str {
        ["max-connections", "max-channels", "max-queues"][self as usize]
    }

    /// Refuses limits that are not among those `known`, or are not numbers.
    pub fn check(limits: &Table, known: [Self; 2]) -> Result<()> {
        for (key, value) in limits.fields() {
            let key = text(key);
            if !known.iter().any(|limit| limit.name() == key) {
                return Err(refusal!(UnknownField { key }));
            } else if value.as_integer().is_none() {
                return Err(refusal!(InvalidField { key, wanted: "a whole number" }));
            }
        }
        Ok(())
    }

    /// The limit, if it leaves no room for one more. A negative one is none, and `count` is called only if there is one.
    pub fn reached(self, limits: Fields<'_>, count: &dyn Fn() -> usize) -> Option<u64> {
        limits.get(self.name()).and_then(Field::as_count).filter(|&most| count() as u64 >= most)
    }
}
