//! Publisher confirms. Each waits for its publish to be synced. They leave in order, and as few as will do.

use std::collections::VecDeque;
use std::mem;

use super::Sessions;
use crate::message::shrink_if_sparse;
use crate::store::Receipt;

/// The answer to a run of publishes, which are numbered from one.
#[derive(Debug, Clone, Copy)]
pub struct Confirm {
    pub last: u64,
    pub count: u64,
    pub is_ack: bool,
}

#[derive(Debug)]
struct Pending {
    /// It stands for every publish up to this one.
    last: u64,
    is_ack: bool,
    receipt: Receipt,
}

#[derive(Debug, Default)]
pub struct Confirms {
    published: u64,
    confirmed: u64,
    pending: VecDeque<Pending>,
}

impl Confirms {
    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    #[inline]
    pub fn push(&mut self, is_ack: bool, receipt: Receipt) {
        self.published += 1;
        match self.pending.back_mut() {
            Some(back) if back.is_ack == is_ack && back.receipt >= receipt => back.last = self.published,
            _ => self.pending.push_back(Pending { last: self.published, is_ack, receipt }),
        }
    }

    /// The next confirm that may be sent.
    pub fn pop(&mut self, sessions: &Sessions) -> Option<Confirm> {
        let Pending { mut last, is_ack, .. } = self.pending.pop_front_if(|next| sessions.has_synced(next.receipt))?;
        while let Some(next) =
            self.pending.pop_front_if(|next| next.is_ack == is_ack && sessions.has_synced(next.receipt))
        {
            last = next.last;
        }
        shrink_if_sparse(&mut self.pending);
        Some(Confirm { last, count: last - mem::replace(&mut self.confirmed, last), is_ack })
    }
}
