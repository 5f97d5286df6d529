//! Classic queues: strictly by priority and then by arrival, with a requeued message back in its old place.

use super::backlog::Backlog;
use super::kind::Rules;
use super::lanes::Lanes;
use super::settings::Precedence;
use super::{Arrival, Queue, Ready, Waiting};
use crate::connection::{Channel, Connections, ConsumeOptions, Verdict};
use crate::context::{Context, Memory};
use crate::message::{Boxed, Entry, Message, boxed};
use crate::refusal::{Result, refusal};

pub const RULES: Rules = Rules {
    name: "classic",
    plural: "classic_queues",
    arguments: "x-expires x-message-ttl x-dead-letter-exchange x-dead-letter-routing-key x-max-length \
                x-max-length-bytes x-max-priority x-overflow x-queue-mode x-queue-version x-single-active-consumer \
                x-queue-type x-queue-master-locator x-queue-leader-locator",
    consumer_arguments: "x-priority x-cancel-on-ha-failover",
    unsupported_policy_keys: "max-age stream-max-segment-size-bytes initial-cluster-size delivery-limit \
                              dead-letter-strategy max-in-memory-length max-in-memory-bytes target-group-size",
    check_arguments: |_| Ok(()),
    limits_precedence: Precedence::Stricter,
    overflow_precedence: Precedence::Argument,
    counts_deliveries: false,
    is_always_durable: false,
    can_dead_letter_refused: true,
    is_timed: false,
    declare_renews_lease: true,
    allows_exclusive_consumer: true,
    obeys_global_prefetch: true,
    tracks_holders: false,

    presenter: |_| None,
    new_contents: |_| Box::new(Classic::default()),
};

#[derive(Debug, Default)]
struct Classic(Lanes);

impl Backlog for Classic {
    const OVERFLOWS_BEFORE_DELIVERING: bool = true;

    fn consumer_count(queue: &Queue) -> usize {
        queue.consumers.len()
    }

    fn check_consumer(queue: &Queue, _: &Channel, options: &ConsumeOptions) -> Result<()> {
        let is_taken = match queue.settings.single_active_consumer {
            true => options.exclusive,
            false => queue.consumers.has_sole() || (options.exclusive && !queue.consumers.is_empty()),
        };
        if is_taken { Err(refusal!(ExclusiveConsumer { queue: queue.resource() })) } else { Ok(()) }
    }

    fn check_delete(queue: &Queue, if_unused: bool, if_empty: bool) -> Result<()> {
        if if_empty && queue.ready > 0 {
            Err(refusal!(NotEmpty { queue: queue.resource() }))
        } else if if_unused && !queue.consumers.is_empty() {
            Err(refusal!(InUse { resource: queue.resource() }))
        } else {
            Ok(())
        }
    }

    fn check_get(_: &Queue) -> Result<()> {
        Ok(())
    }

    fn has_room(&mut self, queue: &Queue, arrival: &Arrival<'_>, _: &Connections) -> bool {
        !queue.exceeds_limits(1, arrival.message.body_size())
    }

    fn expires_on_arrival(queue: &Queue) -> bool {
        queue.settings.message_ttl == 0 && queue.settings.dead_letter.is_none()
    }

    #[inline]
    fn lane_for(queue: &Queue, message: &Message) -> u8 {
        message.priority().unwrap_or(0).min(queue.settings.max_priority)
    }

    #[inline]
    fn push(&mut self, lane: u8, waiting: Waiting, memory: &mut Memory) {
        self.0.lane(lane).push(waiting, memory);
    }

    #[inline]
    fn head(&mut self) -> Option<Ready<'_>> {
        self.0.highest()?.head()
    }

    #[inline]
    fn pop(&mut self, memory: &mut Memory) -> Option<Waiting> {
        self.0.highest()?.pop(memory)
    }

    fn unpop(&mut self, entry: Entry) {
        self.0.lane(entry.lane).put_back(entry);
    }

    fn requeue(&mut self, _: &mut Queue, entry: Entry, _: Verdict, _: &mut Context) {
        self.unpop(entry);
    }

    fn iter(&self, skip: usize) -> Boxed<'_, Ready<'_>> {
        boxed(self.0.iter(skip))
    }

    fn find(&self, offset: u64) -> Option<Ready<'_>> {
        self.0.find(offset)
    }

    fn remove(&mut self, offset: u64, memory: &mut Memory) -> Option<Waiting> {
        self.0.remove(offset, memory)
    }

    fn retain(&mut self, keep: &mut dyn FnMut(&Entry) -> bool) {
        for lane in self.0.iter_mut() {
            lane.retain(&mut *keep);
        }
    }
}
