//! Quorum queues: two priority levels served two to one, returns ahead of both, and a count of deliveries.

use std::collections::VecDeque;

use super::backlog::Backlog;
use super::kind::Rules;
use super::lanes::Lane;
use super::settings::{Precedence, UNLIMITED};
use super::{Arrival, Queue, Ready, Waiting};
use crate::connection::{Channel, Connections, ConsumeOptions, Verdict};
use crate::context::{Context, Memory};
use crate::ids::ChannelId;
use crate::message::{Entry, Message, Set, death, shrink_if_sparse};
use crate::refusal::{Result, refusal};
use crate::store::State;

pub const RULES: Rules = Rules {
    name: "quorum",
    plural: "quorum_queues",
    arguments: "x-dead-letter-exchange x-dead-letter-routing-key x-dead-letter-strategy x-expires x-max-length \
                x-max-length-bytes x-max-in-memory-length x-max-in-memory-bytes x-overflow x-single-active-consumer \
                x-queue-type x-quorum-initial-group-size x-delivery-limit x-message-ttl x-queue-leader-locator",
    unsupported_policy_keys: "queue-mode queue-master-locator max-age stream-max-segment-size-bytes \
                              initial-cluster-size",
    check_arguments: |_| Ok(()),
    limits_precedence: Precedence::Stricter,
    overflow_precedence: Precedence::Policy,
    default_delivery_limit: Some(20),
    is_always_durable: true,
    can_dead_letter_refused: false,
    is_timed: false,
    declare_renews_lease: false,
    allows_exclusive_consumer: false,
    obeys_global_prefetch: false,
    tracks_holders: true,
    counts_failures: true,
    present: with_delivery_count,
    new_contents: || Box::new(Quorum::default()),
};

const HIGHEST_NORMAL_PRIORITY: u8 = 4;

/// Until it has been returned here, a message shows how often it failed in other quorum queues.
fn with_delivery_count(entry: &Entry) -> (Option<Message>, bool) {
    match if entry.returns > 0 { entry.returns.into() } else { death::failures(&entry.message) } {
        0 => (None, false),
        count => (Some(entry.message.with_header("x-delivery-count", count.into())), true),
    }
}

#[derive(Debug, Default)]
struct Quorum {
    /// In the order that they came back.
    requeued: VecDeque<Entry>,
    /// Normal, then high.
    lanes: [Lane; 2],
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
    fn next_lane(&mut self) -> &mut Lane {
        &mut self.lanes[lane_in_turn(self.turn, self.lanes[0].head(), self.lanes[1].head())]
    }

    fn lane(&mut self, level: u8) -> &mut Lane {
        &mut self.lanes[usize::from(level > 0)]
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
            true => Err(refusal!(GetWithSingleActiveConsumer { queue: queue.resource() })),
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
        (message.priority() > HIGHEST_NORMAL_PRIORITY).into()
    }

    fn push(&mut self, lane: u8, waiting: Waiting, memory: &mut Memory) {
        self.lane(lane).push(waiting, memory);
    }

    fn head(&mut self) -> Option<Ready<'_>> {
        if self.requeued.is_empty() { self.next_lane().head() } else { self.requeued.front().map(Ready::InMemory) }
    }

    fn pop(&mut self, memory: &mut Memory) -> Option<Waiting> {
        if let Some(entry) = self.requeued.pop_front() {
            shrink_if_sparse(&mut self.requeued);
            return Some(Waiting::InMemory(entry));
        }
        self.next_lane().pop(memory).inspect(|_| self.turn += 1)
    }

    fn unpop(&mut self, entry: Entry) {
        if entry.returns > 0 {
            self.requeued.push_front(entry);
        } else {
            self.turn = self.turn.saturating_sub(1);
            self.lane(entry.lane).put_back(entry);
        }
    }

    /// With no delivery limit, what a consumer hands back goes to the end, so that it cannot block the rest.
    fn requeue(&mut self, queue: &mut Queue, entry: Entry, verdict: Verdict, cx: &mut Context) {
        if verdict == Verdict::Requeue && queue.settings.delivery_limit == UNLIMITED {
            let moved = Entry { offset: queue.take_offset(), lane: 0, ..entry };
            if let Some((store, store_id)) = cx.store_for(queue.store_id) {
                store.remove(store_id, entry.offset);
                store.add(store_id, &moved);
            }
            self.push(0, Waiting::InMemory(moved), &mut cx.memory);
        } else {
            if let Some((store, store_id)) = cx.store_for(queue.store_id) {
                store.set_state(store_id, entry.offset, State::of(&entry));
            }
            self.requeued.push_back(entry);
        }
    }

    fn iter(&self) -> Box<dyn Iterator<Item = Ready<'_>> + '_> {
        let mut lanes = self.lanes.each_ref().map(|lane| lane.iter().peekable());
        let fresh = (self.turn..).map_while(move |turn| {
            let [normal, high] = lanes.each_mut().map(|lane| lane.peek().copied());
            lanes[lane_in_turn(turn, normal, high)].next()
        });
        Box::new(self.requeued.iter().map(Ready::InMemory).chain(fresh))
    }

    fn on_bypass(&mut self) {
        self.turn += 1;
    }

    fn on_dispatched(&mut self, queue: &Queue) {
        let four_fifths = |limit: u64| limit - limit.div_ceil(5);
        let is_well_below = queue.length() <= four_fifths(queue.settings.max_length)
            && queue.ready_bytes <= four_fifths(queue.settings.max_bytes);
        self.is_draining = queue.exceeds_limits(0, 0) || (self.is_draining && !is_well_below);
    }
}
