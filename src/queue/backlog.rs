//! What classic and quorum queues share: each message leaves from the head, to one consumer or by dying.

use std::task::Poll;

use super::arguments::check_consumer_arguments;
use super::kind::Contents;
use super::retries::Retry;
use super::settings::Overflow;
use super::{Arrival, Queue, Ready, Waiting};
use crate::connection::{Channel, Connections, ConsumeOptions, Cursor, Verdict};
use crate::context::{Context, Dropped, EventKind, Memory, Site, Timer};
use crate::message::death::Reason;
use crate::message::{Boxed, Entry, Message, Millis, NEVER};
use crate::refusal::Result;
use crate::store::{State, Stub};

pub const PRIORITY: &str = "x-priority";

/// The order of a queue's ready messages, and the rules in which the two kinds differ.
pub trait Backlog {
    /// Whether a queue that is over its limit drops its head even though a consumer could take it.
    const OVERFLOWS_BEFORE_DELIVERING: bool;

    fn consumer_count(queue: &Queue) -> usize;
    fn check_consumer(queue: &Queue, channel: &Channel, options: &ConsumeOptions) -> Result<()>;
    fn check_delete(queue: &Queue, if_unused: bool, if_empty: bool) -> Result<()>;
    fn check_get(queue: &Queue) -> Result<()>;

    /// For a queue that rejects publishes when it is full.
    fn has_room(&mut self, queue: &Queue, arrival: &Arrival<'_>, connections: &Connections) -> bool;
    /// Whether a message that no consumer takes at once expires at once, wherever it would stand.
    fn expires_on_arrival(queue: &Queue) -> bool;
    fn lane_for(queue: &Queue, message: &Message) -> u8;

    fn push(&mut self, lane: u8, waiting: Waiting, memory: &mut Memory);
    /// For a message that has waited to be retried.
    fn push_retried(&mut self, waiting: Waiting, memory: &mut Memory) {
        self.push(0, waiting, memory);
    }
    fn head(&mut self) -> Option<Ready<'_>>;
    fn pop(&mut self, memory: &mut Memory) -> Option<Waiting>;
    /// Undoes `pop`. The last taken goes back first.
    fn unpop(&mut self, entry: Entry);
    /// For an entry that a consumer gave up.
    fn requeue(&mut self, queue: &mut Queue, entry: Entry, verdict: Verdict, cx: &mut Context);
    fn iter(&self, skip: usize) -> Boxed<'_, Ready<'_>>;
    fn find(&self, offset: u64) -> Option<Ready<'_>>;
    /// Takes a message out from wherever it stands.
    fn remove(&mut self, offset: u64, memory: &mut Memory) -> Option<Waiting>;
    /// Keeps those in memory that `keep` says yes to. A kind that keeps everything through a restart need not.
    fn retain(&mut self, _keep: &mut dyn FnMut(&Entry) -> bool) {}

    /// A message went straight to a consumer.
    fn on_bypass(&mut self) {}
    fn on_cleared(&mut self) {}
    /// Discards what has expired elsewhere than at the head, and returns when the next such message will.
    fn expire_behind_head(&mut self, _queue: &mut Queue, _cx: &mut Context) -> Millis {
        NEVER
    }
    fn on_dispatched(&mut self, _queue: &Queue) {}
}

impl<B: Backlog> Contents for B {
    fn ready(&self, skip: usize) -> Boxed<'_, Ready<'_>> {
        self.iter(skip)
    }

    fn find_ready(&self, offset: u64) -> Option<Ready<'_>> {
        self.find(offset)
    }

    fn remove_ready(&mut self, offset: u64, memory: &mut Memory) -> Option<Waiting> {
        self.remove(offset, memory)
    }

    fn consumer_count(&self, queue: &Queue) -> usize {
        B::consumer_count(queue)
    }

    fn admit_consumer(
        &self,
        queue: &Queue,
        channel: &Channel,
        options: &ConsumeOptions,
        _: &Context,
    ) -> Result<Cursor> {
        check_consumer_arguments(queue, options)?;
        B::check_consumer(queue, channel, options).map(|()| Cursor::default())
    }

    fn check_delete(&self, queue: &Queue, if_unused: bool, if_empty: bool) -> Result<usize> {
        B::check_delete(queue, if_unused, if_empty).map(|()| queue.ready)
    }

    fn check_purge(&self, _: &Queue) -> Result<()> {
        Ok(())
    }

    fn accept(
        &mut self,
        queue: &mut Queue,
        arrival: &mut Arrival<'_>,
        connections: &mut Connections,
        cx: &mut Context,
    ) -> bool {
        let message = arrival.message;
        if queue.settings.overflow != Overflow::DropHead && !self.has_room(queue, arrival, connections) {
            queue.turn_away(message, cx);
            return false;
        }
        let own_ttl = if message.may_expire() { message.expiration() } else { None };
        let deadline = cx.clock.now.saturating_add(own_ttl.unwrap_or(NEVER).min(queue.settings.message_ttl));
        let (lane, shared) = (B::lane_for(queue, message), arrival.is_for_several.then_some(&mut arrival.shared));
        let mut entry = Some(queue.enter(message.clone(), deadline, lane, shared, cx));
        cx.memory.hold(message);
        if queue.ready == 0 && !cx.is_stopping && queue.assign_in_turn(connections, cx, |_, _| entry.take()) {
            self.on_bypass();
        } else if let Some(entry) = entry {
            wait_in_line(self, queue, entry, connections, cx);
        }
        true
    }

    fn dispatch(&mut self, queue: &mut Queue, connections: &mut Connections, cx: &mut Context) {
        if !queue.may_dispatch(cx) {
            return;
        }
        if queue.is_at_rest() {
            return self.on_dispatched(queue);
        }
        if !queue.retries.is_empty() {
            release_retries(self, queue, cx);
        }
        let mut deadline = NEVER;
        let mut overflowed = 0;
        while let Some((expiry, body_size)) = self.head().and_then(|head| queue.time_and_size(head, cx)) {
            let overflows = queue.settings.overflow == Overflow::DropHead && queue.exceeds_limits(0, 0);
            let death = if overflows && B::OVERFLOWS_BEFORE_DELIVERING {
                Reason::MaxLength
            } else if expiry <= cx.clock.now {
                Reason::Expired
            } else if queue.assign_in_turn(connections, cx, |queue, cx| take_head(self, queue, cx)) {
                continue;
            } else if overflows {
                Reason::MaxLength
            } else {
                deadline = expiry;
                break;
            };
            if queue.defer_if_slice_is_over(cx) {
                return;
            }
            let Some(head) = self.pop(&mut cx.memory) else { break };
            queue.count_out(body_size);
            queue.discard(head, death, cx);
            overflowed = if death == Reason::MaxLength { overflowed + 1 } else { 0 };
        }
        if overflowed > 1 && queue.rules().counts_deliveries && queue.release.overflow_dead_letters_in_reverse {
            queue.dead_letters.reverse_last(overflowed);
        }
        if queue.has_deadlines {
            deadline = deadline.min(self.expire_behind_head(queue, cx));
        }
        self.on_dispatched(queue);
        let deadline = deadline.min(queue.dead_letters.retry_at()).min(queue.retries.next_due());
        cx.timers.set_lazily(Timer::Expiry(queue.id), &mut queue.expiry_due, deadline);
    }

    fn get(
        &mut self,
        queue: &mut Queue,
        connections: &mut Connections,
        cx: &mut Context,
    ) -> Result<Poll<Option<Entry>>> {
        B::check_get(queue)?;
        let expiry: Option<Millis> = self.head().and_then(|head| Some(queue.time_and_size(head, cx)?.0));
        if expiry.is_some_and(|expiry| expiry <= cx.clock.now) {
            self.dispatch(queue, connections, cx);
        }
        if !queue.may_dispatch(cx) {
            return Ok(Poll::Pending);
        }
        match take_head(self, queue, cx) {
            None if queue.ready > 0 && !queue.may_dispatch(cx) => Ok(Poll::Pending),
            None if queue.ready > 0 => Err(queue.unreadable(cx)),
            entry => Ok(Poll::Ready(entry)),
        }
    }

    fn take_back(
        &mut self,
        queue: &mut Queue,
        mut entry: Entry,
        verdict: Verdict,
        site: &dyn Fn() -> Site,
        cx: &mut Context,
    ) {
        let is_failure = verdict.is_failure(&queue.release);
        entry.returns = entry.returns.saturating_add(1);
        entry.failures = entry.failures.saturating_add(is_failure.into());
        if !verdict.requeues() {
            cx.record(EventKind::Rejected, &entry.message, site);
            queue.count_reject(&entry);
            return queue.discard(Waiting::InMemory(entry), Reason::Rejected, cx);
        }
        let count = if queue.release.only_failures_count { entry.all_failures() } else { entry.returns.into() };
        if count > queue.settings.delivery_limit {
            queue.count_limit_reached(&entry, verdict);
            return queue.discard(Waiting::InMemory(entry), Reason::DeliveryLimit, cx);
        }
        cx.record(EventKind::Requeued, &entry.message, site);
        queue.counters.requeued += 1;
        queue.count_requeue(&entry, verdict);
        let body_size = entry.message.body_size();
        if let Some(wait) = queue.settings.delayed_retry.and_then(|retry| retry.wait(is_failure, count)) {
            let at = cx.clock.now.saturating_add(wait);
            if let Some((store, store_id)) = cx.store_for(queue.store_id) {
                store.set_state(store_id, entry.offset, State { retry_at: at, ..State::of(&entry) });
            }
            queue.retries.push(Retry { at, body_size, waiting: Waiting::InMemory(entry) }, &mut cx.memory);
        } else {
            queue.count_in(body_size, entry.time);
            self.requeue(queue, entry, verdict, cx);
        }
        queue.schedule_dispatch(cx);
    }

    fn take_back_unseen(&mut self, queue: &mut Queue, entry: Entry, cx: &mut Context) {
        queue.count_in(entry.message.body_size(), entry.time);
        self.unpop(entry);
        queue.schedule_dispatch(cx);
    }

    fn restore(&mut self, queue: &mut Queue, stub: Stub, waiting: Waiting, cx: &mut Context) -> Result<(), String> {
        let State { returns, failures, retry_at, .. } = stub.state;
        let count = if queue.release.only_failures_count { failures } else { returns };
        if stub.was_cut_short && u64::from(count) > queue.settings.delivery_limit {
            // Its last delivery was cut short by a crash, which it may well have caused.
            queue.discard(waiting, Reason::DeliveryLimit, cx);
        } else if retry_at > cx.clock.now {
            queue.retries.push(Retry { at: retry_at, body_size: stub.body_size, waiting }, &mut cx.memory);
        } else {
            queue.count_in(stub.body_size, stub.time);
            self.push(stub.lane, waiting, &mut cx.memory);
        }
        Ok(())
    }

    fn clear(&mut self, queue: &mut Queue, why: Dropped, cx: &mut Context) {
        while let Some(head) = self.pop(&mut cx.memory) {
            queue.drop_unread(head.as_ready(), why, cx);
        }
        queue.counters.dropped += (queue.ready + queue.retries.len()) as u64;
        while let Some(retry) = queue.retries.pop(NEVER, &mut cx.memory) {
            queue.drop_unread(retry.waiting.as_ready(), why, cx);
        }
        (queue.ready, queue.ready_bytes, queue.has_deadlines) = (0, 0, false);
        self.on_cleared();
    }

    fn drop_transient(&mut self, queue: &mut Queue, is_lost: &dyn Fn(&Message) -> bool, cx: &mut Context) {
        self.retain(&mut |entry| {
            let is_kept = !is_lost(&entry.message);
            if !is_kept {
                queue.count_out(entry.message.body_size());
                queue.drop_unread(Ready::InMemory(entry), Dropped::Restart, cx);
            }
            is_kept
        });
    }
}

/// Makes ready the messages that have waited long enough.
#[inline(never)]
fn release_retries(backlog: &mut impl Backlog, queue: &mut Queue, cx: &mut Context) {
    while let Some(Retry { body_size, waiting, .. }) = queue.retries.pop(cx.clock.now, &mut cx.memory) {
        let deadline = queue.time_and_size(waiting.as_ready(), cx).map_or(NEVER, |(deadline, _)| deadline);
        queue.count_in(body_size, deadline);
        backlog.push_retried(waiting, &mut cx.memory);
        cx.pending.spend(1);
    }
}

/// For a new entry that no consumer could take at once.
#[inline(never)]
fn wait_in_line<B: Backlog>(
    backlog: &mut B,
    queue: &mut Queue,
    entry: Entry,
    connections: &mut Connections,
    cx: &mut Context,
) {
    if B::expires_on_arrival(queue) {
        return queue.discard(Waiting::InMemory(entry), Reason::Expired, cx);
    } else if queue.is_overloaded(&cx.memory) {
        return queue.discard(Waiting::InMemory(entry), Reason::MaxLength, cx);
    }
    queue.count_in(entry.message.body_size(), entry.time);
    let lane = entry.lane;
    let waiting = if entry.stored && cx.memory.should_page_out() {
        Waiting::paged_out(entry, &mut cx.memory)
    } else {
        Waiting::InMemory(entry)
    };
    backlog.push(lane, waiting, &mut cx.memory);
    backlog.dispatch(queue, connections, cx);
}

/// `None` if there is no head, or it is on disk and cannot be read now.
#[inline(always)]
fn take_head(backlog: &mut impl Backlog, queue: &mut Queue, cx: &mut Context) -> Option<Entry> {
    let paged_in = match backlog.head()? {
        Ready::InMemory(_) => None,
        head if queue.may_page_in(cx) => Some(queue.read(head, cx)?),
        Ready::OnDisk { .. } => return None,
    };
    let entry = match backlog.pop(&mut cx.memory)? {
        Waiting::InMemory(entry) => entry,
        Waiting::OnDisk { .. } => paged_in.inspect(|entry| cx.memory.hold(&entry.message))?,
    };
    queue.count_out(entry.message.body_size());
    Some(entry)
}
