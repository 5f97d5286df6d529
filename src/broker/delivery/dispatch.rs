//! Moving a queue's head along: to a consumer, or out of the queue when it has expired or overflowed.

use std::mem;

use crate::broker::observe::EventKind;
use crate::broker::timers::Timer;
use crate::broker::{Broker, DEAD_LETTER_BATCH};
use crate::ids::QueueId;
use crate::message::death::Reason;
use crate::message::{Millis, NEVER};
use crate::queue::{Backlog, Entry, Kind, Overflow, Ready};

impl Broker {
    /// Does all that a queue's head calls for, and sets its timer.
    pub(in crate::broker) fn tend(&mut self, id: QueueId) {
        match self.queues.get(id).map(|queue| queue.kind).filter(|_| !self.faults.restarting) {
            None => return,
            Some(Kind::Stream) => return self.tend_stream(id),
            Some(_) => {}
        }
        let mut deadline = NEVER;
        while let Some(expiry) = self.head_expiry(id) {
            let queue = &self.queues[id];
            let overflows = queue.settings.overflow == Overflow::DropHead && queue.exceeds_limits(0, 0);
            // A classic queue sheds its overflow before it delivers, and a quorum queue after.
            let death = if overflows && queue.kind == Kind::Classic {
                Reason::MaxLength
            } else if expiry <= self.now {
                Reason::Expired
            } else if self.assign_in_turn(id, Backlog::pop) {
                continue;
            } else if overflows {
                Reason::MaxLength
            } else {
                deadline = expiry;
                break;
            };
            self.queues[id].backlog.pop().into_iter().for_each(|entry| self.bury(id, entry, death));
            if self.dead_letters.len() >= DEAD_LETTER_BATCH {
                return self.stir(id);
            }
        }
        let queue = &mut self.queues[id];
        if queue.kind == Kind::Quorum {
            queue.is_draining = queue.exceeds_limits(0, 0) || (queue.is_draining && !queue.is_well_below_limits());
            deadline = deadline.min(queue.retry_at);
        }
        self.timers.set_lazily(Timer::Expiry(id), &mut queue.expiry_due, deadline);
    }

    /// When the head expires. It is read into memory if need be; `None` if there is none, or it cannot be read now.
    #[inline(always)]
    pub(super) fn head_expiry(&mut self, id: QueueId) -> Option<Millis> {
        match self.queues[id].backlog.head()? {
            Ready::InMemory(entry) => Some(entry.time),
            Ready::OnDisk { offset } => self.page_in(id, offset),
        }
    }

    #[inline(never)]
    fn page_in(&mut self, id: QueueId, mut offset: u64) -> Option<Millis> {
        loop {
            let queue = &mut self.queues[id];
            if queue.settings.dead_letter.is_some() && self.memory.is_overrun() {
                self.stalled.insert(id);
                return None;
            }
            let entry = self.store.as_mut()?.load(queue.store_id?, offset)?;
            let (expiry, is_poison) = (entry.time, u64::from(entry.returns) > queue.settings.delivery_limit);
            self.memory.hold(&entry.message);
            queue.backlog.page_in(entry);
            if !is_poison {
                return Some(expiry);
            }
            // Its last delivery was cut short by a crash, which it may well have caused.
            let entry = queue.backlog.pop()?;
            self.bury(id, entry, Reason::DeliveryLimit);
            match self.queues[id].backlog.head()? {
                Ready::InMemory(entry) => return Some(entry.time),
                Ready::OnDisk { offset: next } => offset = next,
            }
        }
    }

    /// The one way for an entry to end, so that neither memory nor storage can leak.
    #[inline(always)]
    pub(in crate::broker) fn forget(&mut self, id: QueueId, entry: Entry) {
        self.memory.release(&entry.message);
        if entry.stored
            && let (Some(store), Some(store_id)) =
                (&mut self.store, self.queues.get(id).and_then(|queue| queue.store_id))
        {
            store.remove(store_id, entry.offset);
        }
    }

    /// Empties a queue of its ready messages.
    pub(in crate::broker) fn drop_ready(&mut self, id: QueueId, why: &'static str) {
        let queue = &mut self.queues[id];
        let (backlog, log) = (mem::replace(&mut queue.backlog, Backlog::new(queue.kind)), mem::take(&mut queue.log));
        let mut dead = mem::take(&mut queue.undelivered);
        dead.append(&mut queue.unburied);
        queue.counters.dropped += backlog.len() as u64;
        let store_id = queue.store_id;
        for ready in backlog.iter().chain(log.iter()).chain(dead.iter().map(|(entry, _)| Ready::InMemory(entry))) {
            match (ready, &mut self.store, store_id) {
                (Ready::InMemory(entry), ..) => {
                    self.trace_in(id, &entry.message, EventKind::Dropped(why));
                    self.forget(id, entry.clone());
                }
                (Ready::OnDisk { offset }, Some(store), Some(store_id)) => store.remove(store_id, offset),
                (Ready::OnDisk { .. }, ..) => {}
            }
        }
        self.stir(id);
    }

    /// Drops the ready messages that a restart would lose.
    pub(in crate::broker) fn drop_transient_messages(&mut self, id: QueueId) {
        let queue = &mut self.queues[id];
        if queue.kind == Kind::Classic {
            let mut lost = queue.backlog.extract(|entry| !entry.message.is_persistent());
            queue.unburied.retain(|(entry, _)| {
                lost.extend((!entry.message.is_persistent()).then(|| entry.clone()));
                entry.message.is_persistent()
            });
            for entry in lost {
                self.trace_in(id, &entry.message, EventKind::Dropped("restart"));
                self.forget(id, entry);
            }
        }
    }
}
