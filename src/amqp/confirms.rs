//! Publisher confirms. They leave in order, and as few as will do.

use std::collections::VecDeque;

use super::Reply;

#[derive(Debug)]
struct Pending {
    /// It stands for every publish up to this one.
    last: u64,
    is_ack: bool,
    /// How many of the store's changes must be synced first.
    changes: u64,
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
    pub fn push(&mut self, is_ack: bool, changes: u64) {
        self.published += 1;
        match self.pending.back_mut() {
            Some(back) if back.is_ack == is_ack && back.changes >= changes => back.last = self.published,
            _ => self.pending.push_back(Pending { last: self.published, is_ack, changes }),
        }
    }

    /// The next confirm that `is_safe` allows.
    pub fn pop(&mut self, is_safe: impl Fn(u64) -> bool) -> Option<Reply<'static>> {
        let Pending { mut last, is_ack, .. } = self.pending.pop_front_if(|next| is_safe(next.changes))?;
        while let Some(next) = self.pending.pop_front_if(|next| next.is_ack == is_ack && is_safe(next.changes)) {
            last = next.last;
        }
        let (tag, multiple) = (last, last - std::mem::replace(&mut self.confirmed, last) > 1);
        Some(if is_ack { Reply::Ack { tag, multiple } } else { Reply::Nack { tag, multiple, requeue: false } })
    }
}
