//! Quorum queues: priorities as the release has them, returns ahead of them all, and a count of deliveries.

use std::collections::VecDeque;

use super::backlog::Backlog;
use super::kind::Rules;
use super::lanes::{Lane, Lanes};
use super::settings::{Precedence, UNLIMITED};
use super::{Arrival, Queue, Ready, Waiting};
use crate::connection::{Channel, Connections, ConsumeOptions, Verdict};
use crate::context::{Context, Memory, Use};
use crate::ids::ChannelId;
use crate::message::death::Reason;
use crate::message::{Boxed, Entry, Message, Millis, NEVER, Set, boxed, death, shrink_if_sparse};
use crate::refusal::{Result, refusal};
use crate::release::{Priorities, Release};
use crate::store::State;

pub const RULES: Rules = Rules {
    name: "quorum",
    plural: "quorum_queues",
    arguments: "x-dead-letter-exchange x-dead-letter-routing-key x-dead-letter-strategy x-expires x-max-length \
                x-max-length-bytes x-max-in-memory-length x-max-in-memory-bytes x-overflow x-single-active-consumer \
                x-queue-type x-quorum-initial-group-size x-delivery-limit x-message-ttl x-queue-leader-locator \
                x-consumer-disconnected-timeout x-consumer-timeout x-delayed-retry-type x-delayed-retry-min \
                x-delayed-retry-max",
    consumer_arguments: "x-priority x-consumer-timeout",
    unsupported_policy_keys: "queue-mode queue-master-locator max-age stream-max-segment-size-bytes \
                              initial-cluster-size",
    check_arguments: |_| Ok(()),
    limits_precedence: Precedence::Stricter,
    overflow_precedence: Precedence::Policy,
    counts_deliveries: true,
    is_always_durable: true,
    can_dead_letter_refused: false,
    is_timed: false,
    declare_renews_lease: false,
    allows_exclusive_consumer: false,
    obeys_global_prefetch: false,
    tracks_holders: true,

    presenter: |release| Some(if release.only_failures_count { with_both_counts } else { with_delivery_count }),
    new_contents: |release| Box::new(Quorum::new(release)),
};

const DEFAULT_PRIORITY: u8 = 4;
const MAX_PRIORITY: u8 = 31;
/// An entry's `lane` is its priority plus this, whatever the release, so that a store can be opened under any. Below it
/// are normal and high, which are all that the first storage format knew.
const FIRST_PRIORITY_LANE: u8 = 2;
const DELIVERY_COUNT: &str = "x-delivery-count";

/// Until it has been returned here, a message shows how often it failed in other quorum queues.
fn with_delivery_count(entry: &Entry) -> (Option<Message>, bool) {
    match if entry.returns > 0 { entry.returns.into() } else { death::failures(&entry.message) } {
        0 => (None, false),
        count => (Some(entry.message.with_header(DELIVERY_COUNT, count.into())), true),
    }
}

/// Until it has been returned here, a message shows its failures in other queues as both.
fn with_both_counts(entry: &Entry) -> (Option<Message>, bool) {
    let failures = entry.all_failures().cast_signed();
    let acquired = if entry.returns > 0 { entry.returns.into() } else { failures };
    if acquired == 0 {
        return (None, false);
    }
    let message = entry.message.with_header("x-acquired-count", acquired.into());
    (Some(if failures > 0 { message.with_header(DELIVERY_COUNT, failures.into()) } else { message }), true)
}

#[derive(Debug)]
struct Quorum {
    priorities: Priorities,
    /// In the order that they came back.
    requeued: VecDeque<Waiting>,
    lanes: Lanes,
    /// Counts what has left the lanes.
    turn: u64,
    /// The channels that it is turning away while it is full, or would be.
    publishers: Set<ChannelId>,
    /// Having overflowed, it refuses those publishers until it is well below its limits.
    is_draining: bool,
}

/// Twice the high lane, and then once the lane with the older head.
fn lane_in_turn(turn: u64, normal: Option<Ready<'_>>, high: Option<Ready<'_>>) -> usize {
    match (normal, high) {
        (Some(normal), Some(high)) => (turn % 3 != 2 || high.offset() < normal.offset()).into(),
        (_, high) => high.is_some().into(),
    }
}

impl Quorum {
    fn new(release: &Release) -> Self {
        let (requeued, lanes, turn, publishers, is_draining) = Default::default();
        Self { priorities: release.quorum_priorities, requeued, lanes, turn, publishers, is_draining }
    }

    fn next_lane(&mut self) -> Option<&mut Lane> {
        if self.priorities != Priorities::TwoLevels {
            return self.lanes.highest();
        }
        let [normal, high] = [0, 1].map(|level| self.lanes.get(level)?.head());
        let level = lane_in_turn(self.turn, normal, high);
        Some(self.lanes.lane(level as u8))
    }

    fn place_in_requeued(&self, offset: u64) -> Option<usize> {
        self.requeued.iter().position(|waiting| waiting.as_ready().offset() == offset)
    }

    fn lane(&mut self, lane: u8) -> &mut Lane {
        let priority = lane.checked_sub(FIRST_PRIORITY_LANE).unwrap_or_else(|| DEFAULT_PRIORITY + lane);
        self.lanes.lane(match self.priorities {
            Priorities::Ignored => 0,
            Priorities::TwoLevels => (priority > DEFAULT_PRIORITY).into(),
            Priorities::Strict => priority,
        })
    }
}

impl Backlog for Quorum {
    const OVERFLOWS_BEFORE_DELIVERING: bool = false;

    fn consumer_count(queue: &Queue) -> usize {
        let most_active = if queue.settings.single_active_consumer { 1 } else { usize::MAX };
        queue.consumers.len().min(most_active) + queue.consumers.other_holders()
    }

    fn check_consumer(queue: &Queue, channel: &Channel, _: &ConsumeOptions) -> Result<()> {
        queue.check_no_global_prefetch(channel)
    }

    fn check_delete(queue: &Queue, if_unused: bool, if_empty: bool) -> Result<()> {
        match [(if_unused, "if-unused"), (if_empty, "if-empty")].into_iter().find(|(is_set, _)| *is_set) {
            Some((_, flag)) => Err(refusal!(ConditionalDeleteOfQuorumQueue { queue: queue.resource(), flag })),
            None => Ok(()),
        }
    }

    fn check_get(queue: &Queue) -> Result<()> {
        match queue.settings.single_active_consumer {
            true => Err(refusal!(GetWithSingleActiveConsumer {
                queue: queue.resource(),
                older_text: queue.release.older_refusal_texts
            })),
            false => Ok(()),
        }
    }

    /// It tells its publishers to stop once it is over its limit. So it overshoots by one, and lets dead letters by.
    fn has_room(&mut self, queue: &Queue, arrival: &Arrival<'_>, connections: &Connections) -> bool {
        let (Some(channel), is_over) = (arrival.publisher, queue.exceeds_limits(0, 0)) else { return true };
        if self.is_draining && !is_over {
            return !self.publishers.contains(&channel);
        }
        if self.publishers.insert(channel) && self.publishers.len() > 2 * connections.channels().len() {
            self.publishers.retain(|&each| connections.is_open(each));
        }
        !is_over
    }

    fn expires_on_arrival(_: &Queue) -> bool {
        false
    }

    fn lane_for(_: &Queue, message: &Message) -> u8 {
        FIRST_PRIORITY_LANE + message.priority().unwrap_or(DEFAULT_PRIORITY).min(MAX_PRIORITY)
    }

    fn push(&mut self, lane: u8, waiting: Waiting, memory: &mut Memory) {
        self.lane(lane).push(waiting, memory);
    }

    fn push_retried(&mut self, waiting: Waiting, memory: &mut Memory) {
        if let Waiting::OnDisk { .. } = waiting {
            memory.charge(Use::DiskOrder, Memory::PER_ENTRY);
        }
        self.requeued.push_back(waiting);
    }

    fn head(&mut self) -> Option<Ready<'_>> {
        if self.requeued.is_empty() { self.next_lane()?.head() } else { self.requeued.front().map(Waiting::as_ready) }
    }

    fn pop(&mut self, memory: &mut Memory) -> Option<Waiting> {
        let Some(waiting) = self.requeued.pop_front() else {
            return self.next_lane()?.pop(memory).inspect(|_| self.turn += 1);
        };
        shrink_if_sparse(&mut self.requeued);
        if let Waiting::OnDisk { .. } = waiting {
            memory.refund(Use::DiskOrder, Memory::PER_ENTRY);
        }
        Some(waiting)
    }

    fn unpop(&mut self, entry: Entry) {
        if entry.returns > 0 {
            self.requeued.push_front(Waiting::InMemory(entry));
        } else {
            self.turn = self.turn.saturating_sub(1);
            self.lane(entry.lane).put_back(entry);
        }
    }

    /// With no delivery limit, what a consumer hands back may go to the end, so that it cannot block the rest.
    fn requeue(&mut self, queue: &mut Queue, entry: Entry, verdict: Verdict, cx: &mut Context) {
        let may_go_last = verdict != Verdict::Abandon && queue.release.unlimited_returns_go_last;
        if may_go_last && queue.settings.delivery_limit == UNLIMITED {
            let moved = Entry { offset: queue.take_offset(), lane: 0, ..entry };
            if let Some((store, store_id)) = cx.store_for(queue.store_id).filter(|_| moved.stored) {
                store.remove(store_id, entry.offset);
                store.add(store_id, &moved);
            }
            self.push(0, Waiting::InMemory(moved), &mut cx.memory);
        } else {
            if let Some((store, store_id)) = cx.store_for(queue.store_id) {
                store.set_state(store_id, entry.offset, State::of(&entry));
            }
            self.requeued.push_back(Waiting::InMemory(entry));
        }
    }

    fn iter(&self, skip: usize) -> Boxed<'_, Ready<'_>> {
        let requeued = self.requeued.iter().skip(skip).map(Waiting::as_ready);
        let skip = skip.saturating_sub(self.requeued.len());
        let (Priorities::TwoLevels, Some(normal), Some(high)) = (self.priorities, self.lanes.get(0), self.lanes.get(1))
        else {
            return boxed(requeued.chain(self.lanes.iter(skip)));
        };
        let mut lanes = [normal, high].map(|lane| lane.iter(&mut 0).peekable());
        let in_turn = (self.turn..).map_while(move |turn| {
            let [normal, high] = lanes.each_mut().map(|lane| lane.peek().copied());
            lanes[lane_in_turn(turn, normal, high)].next()
        });
        boxed(requeued.chain(in_turn.skip(skip)))
    }

    fn find(&self, offset: u64) -> Option<Ready<'_>> {
        self.lanes.find(offset).or_else(|| Some(self.requeued[self.place_in_requeued(offset)?].as_ready()))
    }

    fn remove(&mut self, offset: u64, memory: &mut Memory) -> Option<Waiting> {
        self.lanes.remove(offset, memory).or_else(|| {
            let waiting = self.requeued.remove(self.place_in_requeued(offset)?)?;
            self.requeued.push_front(waiting);
            self.pop(memory)
        })
    }

    /// With strict priorities, each lane's head expires on time.
    fn expire_behind_head(&mut self, queue: &mut Queue, cx: &mut Context) -> Millis {
        let mut next = NEVER;
        for lane in self.lanes.iter_mut().rev().take_while(|_| self.priorities == Priorities::Strict) {
            while let Some((expiry, body_size)) = lane.head().and_then(|head| queue.time_and_size(head, cx)) {
                if expiry > cx.clock.now {
                    next = next.min(expiry);
                    break;
                }
                let head = if queue.defer_if_slice_is_over(cx) { None } else { lane.pop(&mut cx.memory) };
                let Some(head) = head else { return next };
                queue.count_out(body_size);
                queue.discard(head, Reason::Expired, cx);
            }
        }
        next
    }

    fn on_bypass(&mut self) {
        self.turn += 1;
    }

    fn on_cleared(&mut self) {
        self.turn = 0;
    }

    fn on_dispatched(&mut self, queue: &Queue) {
        let four_fifths = |limit: u64| limit - limit.div_ceil(5);
        let is_well_below = queue.length() <= four_fifths(queue.settings.max_length)
            && queue.size() <= four_fifths(queue.settings.max_bytes);
        self.is_draining = queue.exceeds_limits(0, 0) || (self.is_draining && !is_well_below);
    }
}
