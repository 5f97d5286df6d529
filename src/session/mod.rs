//! The one way into the broker, for the class and for every protocol.
//!
//! [`Sessions`] finishes what each command began, makes publishers wait, says when a publish is safe to confirm, and
//! has a delivery stored before a client sees it. [`Sockets`] schedules the clients that speak a [`Protocol`].

mod confirms;
mod notices;
mod outgoing;
mod socket;
mod sockets;

use std::ops::{ControlFlow, Deref, DerefMut};
use std::task::Poll;

pub use confirms::{Confirm, Confirms};
pub use notices::{Ended, write_notices};
pub use outgoing::Outgoing;
pub use socket::{Origin, Protocol, Socket, Stage, Transport, Wait};
pub use sockets::{Sockets, Status};

use crate::broker::{Broker, Outcome, Routed};
use crate::connection::{Notice, Party, Verdict};
use crate::context::Figure;
use crate::ids::{ChannelId, ConsumerId, OutboxId, QueueId};
use crate::message::{Message, Millis};
use crate::queue::Got;
use crate::refusal::{Refusal, Result, refusal};
use crate::store::{DiskResult, Receipt, Store};

/// The work that one command may set off before the rest is left to [`Sessions::work`]. It takes about 10 ms,
/// since a timer, a command and the scheduler may each do one in the same turn of the event loop.
pub const SLICE: u64 = 100_000;
/// Up to this many queues, the size of a socket's read bounds the work that its publishes make.
const NARROW_FAN_OUT: usize = 8;
/// The work of giving a message to one more queue.
const WORK_PER_COPY: usize = 4;

pub struct Sessions {
    broker: Broker,
    slice: u64,
    /// The work that the socket being read may still cause before it waits for the next slice.
    reader_allowance: u64,
}

/// The broker, for one command. When this is dropped, the work that the command left behind is done.
pub struct Command<'a>(&'a mut Broker);

impl Deref for Command<'_> {
    type Target = Broker;

    fn deref(&self) -> &Broker {
        self.0
    }
}

impl DerefMut for Command<'_> {
    fn deref_mut(&mut self) -> &mut Broker {
        self.0
    }
}

impl Drop for Command<'_> {
    #[inline]
    fn drop(&mut self) {
        finish_command(self.0);
    }
}

#[inline(always)]
fn finish_command(broker: &mut Broker) {
    broker.run_pending();
    if let Some(striker) = broker.striker() {
        striker.after_command();
    }
}

impl Sessions {
    /// With no `slice`, every command is finished at once, however long that takes.
    pub fn new(broker: Broker, slice: Option<u64>) -> Self {
        let mut sessions = Self { broker, slice: slice.unwrap_or(u64::MAX), reader_allowance: 0 };
        // A broker that has just been opened has queues to look at.
        sessions.command();
        sessions
    }

    #[inline]
    pub fn broker(&self) -> &Broker {
        &self.broker
    }

    #[inline]
    pub fn command(&mut self) -> Command<'_> {
        self.broker.cx.pending.begin_slice(self.slice);
        Command(&mut self.broker)
    }

    /// For a caller that expects to see all of its command's effects when it returns.
    pub fn whole_command(&mut self) -> Command<'_> {
        self.broker.cx.pending.begin_slice(u64::MAX);
        Command(&mut self.broker)
    }

    /// Does one more slice of what earlier ones left. Returns whether there was any.
    pub fn work(&mut self) -> bool {
        let has_work = self.broker.has_deferred_work();
        if has_work {
            self.command().resume_deferred_work();
        }
        has_work
    }

    /// Closes the channel or its connection, as the refusal requires, and gives the refusal back.
    #[cold]
    pub fn close_for(&mut self, channel: ChannelId, refusal: Refusal) -> Refusal {
        self.command().close_for(channel, &refusal);
        refusal
    }

    /// For a socket, which has asked `Socket::may_publish` before it read the message. The publish may be confirmed
    /// once its receipt is synced.
    #[inline]
    pub fn publish(&mut self, channel: ChannelId, message: Message, mandatory: bool) -> Result<(Outcome, Receipt)> {
        self.publish_except(channel, message, mandatory, &[])
    }

    /// Like `publish`, but the message is kept out of the `spared` queues.
    pub fn publish_except(
        &mut self,
        channel: ChannelId,
        message: Message,
        mandatory: bool,
        spared: &[QueueId],
    ) -> Result<(Outcome, Receipt)> {
        let receipt = |broker: &Broker| broker.store().map(Store::receipt).unwrap_or_default();
        let before = receipt(&self.broker);
        let (copies, outcome) = {
            let mut broker = self.command();
            let size = message.body_size();
            let outcome = broker.route_and_publish(channel, message, mandatory, spared)?;
            if let Ok(channel) = broker.connections.channel(channel) {
                channel.meter.vhost.add(Figure::BodyBytes, size as u64);
                channel.meter.vhost.add(Figure::of_size(size), 1);
            }
            (broker.topology.route.targets.len(), outcome)
        };
        self.spend(copies.saturating_sub(NARROW_FAN_OUT) * WORK_PER_COPY);
        let after = receipt(&self.broker);
        Ok((outcome, if after > before { after } else { Receipt::default() }))
    }

    /// Counts work that the socket being read has caused.
    #[inline]
    pub fn spend(&mut self, work: usize) {
        self.reader_allowance = self.reader_allowance.saturating_sub(work as u64);
    }

    /// For a publisher in this process. It cannot wait, so it is refused while publishers are blocked. With storage its
    /// messages are persistent unless they say otherwise. Reading the clock is slow, so `now` is called only if the
    /// time matters. It gives what `Broker::follow_clock` takes, or nothing if the clock is manual.
    #[inline]
    pub fn publish_now(
        &mut self,
        channel: ChannelId,
        mut message: Message,
        mandatory: bool,
        mut now: impl FnMut() -> Option<(Millis, i64)>,
    ) -> Result<Outcome> {
        let mut broker = self.command();
        if broker.alarm().is_some()
            && let Some(refusal) = still_blocked(&mut broker, now())
        {
            return Ok(Outcome::Refused(refusal));
        }
        if broker.store().is_some() {
            message = message.persistent_by_default();
        }
        let mut routed = broker.route(channel, &message)?;
        if broker.publish_depends_on_time(&message)
            && let Some(reading) = now()
        {
            let deadline = broker.cx.timers.next_deadline();
            broker.follow_clock(reading);
            if deadline <= broker.cx.clock.now {
                routed = route_again(&mut broker, channel, &message)?;
            }
        }
        // The caller expects to see all that comes of it.
        broker.cx.pending.begin_slice(u64::MAX);
        broker.publish(channel, message, routed, mandatory)
    }

    /// Whether settling this delivery could turn out otherwise if the broker's time were behind.
    #[inline]
    pub fn settling_depends_on_time(&self, channel: ChannelId, tag: u64, verdict: Verdict) -> bool {
        let Broker { connections, queues, cx, .. } = &self.broker;
        let queue = || queues.get(connections.channel(channel).ok()?.unacked.get(tag)?.queue);
        verdict != Verdict::Ack
            || cx.trace.is_on()
            || cx.pending.awaits_memory()
            || queue().is_none_or(|queue| queue.depends_on_time())
    }

    /// For a caller in this process, which cannot wait for the next slice. `now` is as for `publish_now`.
    pub fn get_now(
        &mut self,
        channel: ChannelId,
        queue: &str,
        no_ack: bool,
        now: impl FnOnce() -> Option<(Millis, i64)>,
    ) -> Result<Option<Got>> {
        let Broker { connections, queues, cx, .. } = &self.broker;
        let mut id = self.broker.readable_queue(channel, queue)?;
        let has_ack_timeout = !no_ack && connections[channel].party == Party::Client;
        if (has_ack_timeout || cx.trace.is_on() || cx.pending.awaits_memory() || queues[id].depends_on_time())
            && let Some(reading) = now()
        {
            self.command().follow_clock(reading);
            id = self.broker.readable_queue(channel, queue)?;
        }
        loop {
            let got = self.command().get_from(channel, id, no_ack)?;
            match got {
                Poll::Ready(got) => {
                    self.store_deliveries();
                    return Ok(got);
                }
                Poll::Pending if self.work() => id = self.broker.readable_queue(channel, queue)?,
                Poll::Pending => return Err(refusal!(ShuttingDown)),
            }
        }
    }

    /// Shows `visit` an outbox's notices, until it breaks, for handlers that will run before the notices are taken.
    ///
    /// Storage counts the deliveries first, in case a handler ends the process. That also counts those behind it, so a
    /// message that could die of one delivery too many comes in a batch of its own.
    #[inline]
    pub fn preview_for_handlers(
        &mut self,
        outbox: OutboxId,
        mut visit: impl FnMut(Notice<'_>, &Broker) -> ControlFlow<()>,
    ) {
        let (broker, mut shown) = (&self.broker, Vec::<(ConsumerId, usize)>::new());
        broker.connections.preview(
            outbox,
            #[inline(always)]
            |notice| {
                let mut is_alone = false;
                if broker.store().is_some()
                    && let Notice::Delivery(offer) = &notice
                {
                    is_alone = broker
                        .queues
                        .get(offer.consumer.queue)
                        .is_some_and(|queue| queue.counts_deliveries_of(offer.entry));
                    if is_alone && !shown.is_empty() {
                        return ControlFlow::Break(());
                    }
                    shown.push((offer.consumer_id, offer.consumer.previewed.get().1));
                }
                visit(notice, broker)?;
                if is_alone { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            },
        );
        if !shown.is_empty() {
            let Broker { queues, connections, cx, .. } = &mut self.broker;
            for (consumer, count) in shown {
                queues.store_assigned(consumer, count, connections, cx);
            }
            self.store_deliveries();
        }
    }

    /// Takes an outbox's first `count` notices, of which the first `acked` are deliveries that a handler has acked.
    #[inline(never)]
    pub fn take_notices(&mut self, outbox: OutboxId, count: u32, acked: u32) {
        let broker = &mut self.broker;
        broker.cx.pending.begin_slice(self.slice);
        for index in 0..count {
            let consumer = broker.connections.outboxes.next_consumer(outbox);
            let delivery = broker.faults.plan.as_ref().and_then(|_| broker.connections.next_delivery(outbox));
            broker.queues.take_notice(outbox, index < acked, &mut broker.connections, &mut broker.cx);
            if let Some((consumer, entry)) = delivery
                && let Some(striker) = broker.striker()
            {
                striker.on_deliver(consumer, entry);
            }
            // A run of one consumer's acks needs only one dispatch, unless a fault or another consumer comes between.
            let Broker { faults, connections, cx, .. } = &*broker;
            if index + 1 == count
                || faults.plan.is_some()
                || connections.may_unpark()
                || (!cx.pending.is_empty() && connections.outboxes.next_consumer(outbox) != consumer)
            {
                finish_command(broker);
            }
        }
    }

    /// Hands the disk what has been delivered, so that it comes back as redelivered if the process is killed.
    #[inline]
    fn store_deliveries(&mut self) {
        if let Some(store) = &mut self.broker.cx.store {
            store.commit_deliveries();
        }
    }

    /// A receipt for all that has been done so far, acks included.
    pub fn receipt_for_all(&mut self) -> Receipt {
        self.broker.cx.store.as_mut().map(Store::full_receipt).unwrap_or_default()
    }

    #[inline]
    pub fn has_synced(&self, receipt: Receipt) -> bool {
        self.broker.store().is_none_or(|store| store.has_synced(receipt))
    }

    /// Why nothing more will be synced, if that is so.
    pub fn storage_failure(&self) -> Option<&str> {
        self.broker.store()?.failure()
    }

    /// Commits, and hands everything to the disk. The host then syncs it.
    pub fn begin_sync(&mut self) {
        if let Some(store) = &mut self.broker.cx.store {
            store.begin_sync();
        }
    }

    pub fn finish_sync(&mut self, outcome: DiskResult<()>) {
        let Broker { queues, cx, .. } = &mut *self.command();
        if let Some(store) = &mut cx.store {
            store.finish_sync(outcome);
        }
        while let Some(stream) = cx.pending.awaiting_sync.pop() {
            queues.wake(stream, cx);
        }
    }
}

/// Messages may have expired since the broker last had the time.
#[cold]
fn still_blocked(broker: &mut Broker, now: Option<(Millis, i64)>) -> Option<Refusal> {
    if let Some(reading) = now {
        broker.follow_clock(reading);
    }
    let failure = broker.store().and_then(Store::failure).map(str::to_owned);
    broker.alarm().map(|alarm| refusal!(Blocked { alarm, failure }))
}

/// Timers route messages of their own, and may delete queues.
#[cold]
fn route_again(broker: &mut Broker, channel: ChannelId, message: &Message) -> Result<Routed> {
    broker.route(channel, message)
}
