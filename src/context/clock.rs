//! The broker's time. Deadlines run on elapsed time, so that setting the host's clock expires nothing and stalls nothing.

use crate::message::{Millis, NEVER};

/// The last moment that JavaScript's `Date` can hold. Adding any delay to it cannot overflow.
pub const MAX_TIME: Millis = 8_640_000_000_000_000;

#[derive(Debug, Clone, Copy)]
pub struct Clock {
    /// What every deadline, stored ones too, is counted in. It is the wall clock's time without its steps.
    pub now: Millis,
    /// The sum of those steps.
    pub skew: i64,
}

impl Clock {
    /// The time that clients are shown.
    #[inline]
    pub fn wall_time(self) -> Millis {
        self.to_wall(self.now)
    }

    #[inline]
    pub fn to_wall(self, time: Millis) -> Millis {
        if time == NEVER { NEVER } else { time.saturating_add_signed(self.skew) }
    }

    #[inline]
    pub fn without_skew(self, wall_time: Millis) -> Millis {
        wall_time.saturating_sub_signed(self.skew)
    }
}
