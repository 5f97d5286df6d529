//! The messages that a queue has given up on. They stay its own, in memory and in storage, until they have been sent on.

use std::collections::VecDeque;

use super::settings::Overflow;
use super::{Queue, Ready, Waiting};
use crate::context::{Context, Dropped, EventKind, Memory, Use};
use crate::exchange::Destination;
use crate::message::death::{Death, Reason};
use crate::message::{Entry, Message, Millis, NEVER, shrink_if_sparse};
use crate::store::State;

/// How long an `at-least-once` queue waits before it offers its dead letters again, as in RabbitMQ.
const RETRY_AFTER: Millis = 3 * 60 * 1000;

#[derive(Debug)]
pub struct DeadLetter {
    pub waiting: Waiting,
    pub reason: Reason,
    /// If it has been offered before, those that took it then, and must not get it twice.
    pub taken_by: Option<Vec<Destination>>,
}

#[derive(Debug, Default)]
pub struct DeadLetters {
    outgoing: VecDeque<DeadLetter>,
    /// Whether the queue is on one of the lists of pending work for these.
    is_listed: bool,
    /// Under `at-least-once`, those that a queue refused or that reached none.
    refused: Vec<DeadLetter>,
    retry_at: Option<Millis>,
}

impl DeadLetters {
    /// The next to be sent on.
    pub fn front(&self) -> Option<&DeadLetter> {
        self.outgoing.front()
    }

    pub fn iter(&self) -> impl Iterator<Item = &DeadLetter> {
        self.refused.iter().chain(&self.outgoing)
    }

    #[inline]
    pub(super) fn refused_count(&self) -> usize {
        self.refused.len()
    }

    /// Turns round the order of the last few that were added.
    pub(super) fn reverse_last(&mut self, count: usize) {
        let last = self.outgoing.split_off(self.outgoing.len().saturating_sub(count));
        self.outgoing.extend(last.into_iter().rev());
    }

    #[inline]
    pub(super) fn retry_at(&self) -> Millis {
        self.retry_at.unwrap_or(NEVER)
    }
}

impl Queue {
    /// Ends a message that was not acknowledged: it is dead-lettered if the queue says where to, or else dropped.
    pub(super) fn discard(&mut self, waiting: Waiting, reason: Reason, cx: &mut Context) {
        let ready = waiting.as_ready();
        cx.pending.spend(1);
        if reason == Reason::Expired {
            self.record_waiting(EventKind::Expired, ready, cx);
        }
        if self.settings.dead_letter.is_none() {
            return self.drop_dead(ready, reason, cx);
        }
        if let Ready::InMemory(entry) = ready {
            self.count_death(&entry.message);
        }
        if !matches!(ready, Ready::InMemory(Entry { stored: false, .. }))
            && let Some(stub) = self.stub(ready, cx)
            && let Some((store, store_id)) = cx.store_for(self.store_id)
        {
            store.set_state(store_id, stub.offset, State { death: Some(reason), ..stub.state });
            cx.pending.spend(4);
        }
        let waiting = match waiting {
            // It was read into the room that is kept for consumers, which dead letters must not use up.
            Waiting::InMemory(entry) if entry.stored && !cx.memory.has_room_to_copy() => {
                Waiting::paged_out(entry, &mut cx.memory)
            }
            waiting => waiting,
        };
        self.add_dead_letter(waiting, reason, cx);
    }

    fn drop_dead(&mut self, ready: Ready<'_>, reason: Reason, cx: &mut Context) {
        self.counters.dropped += 1;
        self.tally().discarded[reason as usize - 1] += 1;
        self.record_waiting(EventKind::Dropped(Dropped::Died(reason)), ready, cx);
        self.forget(ready, cx);
    }

    pub(super) fn add_dead_letter(&mut self, waiting: Waiting, reason: Reason, cx: &mut Context) {
        if let Waiting::OnDisk { .. } = waiting {
            cx.memory.charge(Use::DiskOrder, Memory::PER_ENTRY);
        }
        self.dead_letters.outgoing.push_back(DeadLetter { waiting, reason, taken_by: None });
        self.schedule_dead_letters(cx);
    }

    pub(super) fn schedule_dead_letters(&mut self, cx: &mut Context) {
        if !std::mem::replace(&mut self.dead_letters.is_listed, true) {
            cx.pending.dead_letters.push_back(self.id);
        }
    }

    /// For a publish that a full queue refuses.
    #[inline(never)]
    pub(super) fn turn_away(&mut self, message: &Message, cx: &mut Context) {
        if self.settings.overflow == Overflow::RejectPublishDlx {
            cx.memory.hold(message);
            let entry = Entry::new(message.clone(), self.take_offset(), NEVER, 0);
            self.discard(Waiting::InMemory(entry), Reason::MaxLength, cx);
        } else {
            self.counters.dropped += 1;
            self.record(EventKind::Dropped(Dropped::Refused), message, cx);
        }
    }

    /// The next dead letter as it is to be published. `None` if there is none, or storage has failed, and then the
    /// queue counts as off the list of pending work.
    pub fn next_dead_letter(&mut self, cx: &mut Context) -> Option<Message> {
        while let Some(letter) = self.dead_letters.front() {
            let Some(route) = &self.settings.dead_letter else {
                // The policy that named the exchange has gone meanwhile.
                let letter = self.dead_letters.outgoing.pop_front()?;
                self.drop_dead(letter.waiting.as_ready(), letter.reason, cx);
                letter.refund(&mut cx.memory);
                continue;
            };
            let Some(entry) = self.read(letter.waiting.as_ready(), cx) else { break };
            let is_counted = self.rules().counts_deliveries || self.release.only_failures_count;
            let failures = if is_counted && self.release.dead_letters_keep_failures { entry.failures } else { 0 };
            let death = Death {
                queue: &self.name,
                reason: letter.reason,
                time: cx.clock.wall_time(),
                failures,
                adds_to_published: self.release.published_deaths_count,
            };
            return Some(death.apply(&entry.message, &route.exchange, route.routing_key.as_deref()));
        }
        self.dead_letters.is_listed = false;
        None
    }

    /// Takes what `next_dead_letter` showed as `message`, now that it is about to be published.
    pub fn take_dead_letter(&mut self, message: &Message, cx: &mut Context) -> Option<DeadLetter> {
        let letter = self.dead_letters.outgoing.pop_front()?;
        shrink_if_sparse(&mut self.dead_letters.outgoing);
        if letter.taken_by.is_none() {
            self.counters.dead_lettered += 1;
            self.record(EventKind::DeadLettered(letter.reason), message, cx);
        }
        Some(letter)
    }

    pub fn is_at_least_once(&self) -> bool {
        self.settings.dead_letter.as_ref().is_some_and(|route| route.at_least_once)
    }

    pub fn forget_dead_letter(&mut self, letter: DeadLetter, cx: &mut Context) {
        self.forget(letter.waiting.as_ready(), cx);
        letter.refund(&mut cx.memory);
        if letter.taken_by.is_some() {
            // It counted toward the queue's length.
            self.schedule_dispatch(cx);
        }
    }

    pub fn retry_dead_letter_later(&mut self, letter: DeadLetter, cx: &mut Context) {
        self.dead_letters.refused.push(letter);
        self.dead_letters.retry_at.get_or_insert(cx.clock.now + RETRY_AFTER);
        self.schedule_dispatch(cx);
    }

    pub(super) fn retry_dead_letters_if_due(&mut self, cx: &mut Context) {
        if self.dead_letters.retry_at.take_if(|due| *due <= cx.clock.now).is_some() {
            self.dead_letters.outgoing.extend(std::mem::take(&mut self.dead_letters.refused));
            self.schedule_dead_letters(cx);
        }
    }

    /// Drops the dead letters that `is_lost` picks.
    pub(super) fn drop_dead_letters(&mut self, why: Dropped, is_lost: &dyn Fn(&DeadLetter) -> bool, cx: &mut Context) {
        let DeadLetters { mut outgoing, mut refused, is_listed, retry_at } = std::mem::take(&mut self.dead_letters);
        let mut keep = |letter: &DeadLetter| {
            if is_lost(letter) {
                self.drop_unread(letter.waiting.as_ready(), why, cx);
                letter.refund(&mut cx.memory);
            }
            !is_lost(letter)
        };
        outgoing.retain(&mut keep);
        refused.retain(&mut keep);
        self.dead_letters = DeadLetters { outgoing, is_listed, refused, retry_at };
    }

    /// Takes over the dead letters of a queue that is being deleted, and the id that storage has them under.
    pub(super) fn inherit_dead_letters(&mut self, deleted: &mut Self, cx: &mut Context) {
        self.dead_letters.outgoing = std::mem::take(&mut deleted.dead_letters.outgoing);
        if self.store_id.is_some() {
            cx.erase(&|| self.describe(self.store_id));
        }
        self.store_id = deleted.store_id;
        self.save(cx);
    }
}

impl DeadLetter {
    /// Whether sending it on takes memory that letting go of it does not give back.
    pub fn is_copied(&self) -> bool {
        match &self.waiting {
            Waiting::InMemory(entry) => entry.message.is_shared(),
            Waiting::OnDisk { .. } => true,
        }
    }

    fn refund(&self, memory: &mut Memory) {
        if let Waiting::OnDisk { .. } = self.waiting {
            memory.refund(Use::DiskOrder, Memory::PER_ENTRY);
        }
    }
}
