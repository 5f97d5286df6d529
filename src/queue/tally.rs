//! What a queue counts for the audit. Most queues never have anything to count, and have no tally.

use super::settings::UNLIMITED;
use super::{Queue, Role};
use crate::connection::{Channel, ProtocolFamily, Verdict};
use crate::message::{Entry, Message, NEVER, Name, death, text};
use crate::release::Release;

/// Fewer rounds than this are ordinary retries. It is RabbitMQ's own default delivery limit.
const LOOP_ROUNDS: u64 = 20;
/// Past this many rounds it was a loop even if it did end, since no consumer means to try so often.
const CERTAIN_ROUNDS: u64 = 100;

#[derive(Debug, Default)]
pub struct Tally {
    /// For want of a dead-letter exchange, in the order of `Reason::ALL`.
    pub discarded: [u64; 4],
    /// How many, and how the first was lost.
    pub dead_letters_lost: Option<(u64, Loss)>,
    pub longest_loop: Option<Loop>,
    /// Messages from clients that a restart would lose, though it would keep the queue.
    pub transient: Count,
    pub empty_gets: Count,

    /// Messages that reached the delivery limit in a way that the newest release does not count.
    pub ended_by_nacks: u64,
    /// Dead letters that went on with a client's `x-death`, which the newest release would replace.
    pub republished_deaths: u64,
    /// Messages that the newest release would have dropped at its default delivery limit.
    pub past_future_limit: u64,
}

/// How often clients did something, and the first connection that did.
#[derive(Debug, Default)]
pub struct Count {
    pub times: u64,
    pub connection: u64,
    pub protocol: ProtocolFamily,
}

impl Count {
    #[inline]
    pub fn add(&mut self, channel: &Channel) {
        if self.times == 0 {
            (self.connection, self.protocol) = (channel.site.connection, channel.family);
        }
        self.times += 1;
    }
}

/// Why dead letters reach no queue.
#[derive(Debug)]
pub struct Loss {
    pub exchange: Name,
    pub cause: LossCause,
}

#[derive(Debug)]
pub enum LossCause {
    NoExchange,
    /// Whatever the key.
    NoQueue,
    NoRoute {
        key: Name,
    },
    Cycle,
}

/// A message that keeps coming back, with nothing in the broker to stop it.
#[derive(Debug, Clone, Copy)]
pub struct Loop {
    message: u64,
    pub rounds: u64,
    /// Whether it goes round by dead-lettering, and not by being requeued.
    pub is_rejected: bool,
    /// The queue's count of acks at its last round. While that stands, it has certainly not been acked.
    acked: u64,
}

impl Loop {
    /// `acked` is the queue's count of acks now.
    pub fn is_certain(&self, acked: u64) -> bool {
        self.rounds > CERTAIN_ROUNDS || self.acked == acked
    }
}

impl Queue {
    #[inline]
    pub fn tally(&mut self) -> &mut Tally {
        self.tally.get_or_insert_default()
    }

    /// Whether it goes when its clients do, or some time after.
    #[inline]
    pub fn is_temporary(&self) -> bool {
        self.spec.auto_delete || self.role != Role::Ordinary || self.settings.expires != NEVER
    }

    /// Whether it was declared to keep its messages through anything.
    #[inline]
    pub fn is_lasting(&self) -> bool {
        self.spec.durable && !self.is_temporary()
    }

    pub fn count_lost_dead_letter(&mut self, letter: &Message, cause: &dyn Fn() -> LossCause) {
        let first = || (0, Loss { exchange: (*text(letter.exchange())).into(), cause: cause() });
        self.tally().dead_letters_lost.get_or_insert_with(first).0 += 1;
    }

    /// For an entry that is going back into the queue.
    pub(super) fn count_requeue(&mut self, entry: &Entry, verdict: Verdict) {
        let (rounds, limit) = (u64::from(entry.returns), self.settings.delivery_limit);
        // One that is past the limit and still here comes back in a way that the limit does not count.
        if rounds > LOOP_ROUNDS && entry.time == NEVER && (limit == UNLIMITED || rounds > limit) {
            self.count_round(entry, rounds, false);
        }
        if Release::NEWEST.default_delivery_limit == Some(i64::from(entry.returns) - 1)
            && verdict.is_failure(&Release::NEWEST)
            && self.rules().counts_deliveries
            && self.settings.dead_letter.is_none()
            && self.sources().in_effect().all(|(key, ..)| key != "delivery-limit")
        {
            self.tally().past_future_limit += 1;
        }
    }

    /// For an entry that `verdict` has taken past the delivery limit.
    pub(super) fn count_limit_reached(&mut self, entry: &Entry, verdict: Verdict) {
        if !verdict.is_failure(&Release::NEWEST) && entry.time == NEVER {
            self.tally().ended_by_nacks += 1;
        }
    }

    /// For a message that is to be dead-lettered.
    pub(super) fn count_death(&mut self, message: &Message) {
        if self.release.published_deaths_count
            && !Release::NEWEST.published_deaths_count
            && death::is_republished(message)
        {
            self.tally().republished_deaths += 1;
        }
    }

    /// For an entry that a consumer has rejected. That ends a loop of requeues, but may be one round of a longer loop.
    pub(super) fn count_reject(&mut self, entry: &Entry) {
        let rounds = death::rejections(&entry.message, &self.name).saturating_add(1);
        if rounds > LOOP_ROUNDS && self.settings.dead_letter.is_some() {
            self.count_round(entry, rounds, true);
        } else if let Some(tally) = &mut self.tally {
            tally
                .longest_loop
                .take_if(|longest| longest.message == entry.message.id() && longest.rounds <= CERTAIN_ROUNDS);
        }
    }

    fn count_round(&mut self, entry: &Entry, rounds: u64, is_rejected: bool) {
        let latest = Loop { message: entry.message.id(), rounds, is_rejected, acked: self.counters.acked };
        let longest = self.tally().longest_loop.get_or_insert(latest);
        if rounds >= longest.rounds || !longest.is_certain(latest.acked) {
            *longest = latest;
        }
    }
}
