//! What must hold whatever has been done.

use std::collections::BTreeSet;

use leveret::broker::Broker;
use leveret::connection::{Consumer, State};
use leveret::context::{Timer, Use};
use leveret::definition::Section;
use leveret::message::{Entry, Field, NEVER};
use leveret::observe::Inspector;
use leveret::queue::{Kind, Queue, Ready, Role};
use leveret::store::{Limits, MemoryDisk, Store};

use super::World;
use crate::support::Rig;

/// What a queue has out with its consumers, seen or not.
fn outstanding<'a>(broker: &'a Broker, queue: &Queue) -> Vec<&'a Entry> {
    let held = broker.connections.channels().flat_map(|(_, channel)| {
        let uncommitted = channel.transaction.iter().flat_map(|transaction| &transaction.verdicts);
        channel.unacked.iter().chain(uncommitted.map(|(held, _)| held))
    });
    let seen = held.filter(|held| held.queue == queue.id).map(|held| &held.entry);
    seen.chain(consumers(broker, queue).flat_map(|consumer| &consumer.assigned)).collect()
}

fn consumers<'a>(broker: &'a Broker, queue: &Queue) -> impl Iterator<Item = &'a Consumer> {
    broker.connections.consumers().map(|(_, consumer)| consumer).filter(|consumer| consumer.queue == queue.id)
}

/// Of the messages that a queue answers for, wherever they are.
fn offsets(broker: &Broker, queue: &Queue, is_chosen: fn(&Ready<'_>) -> bool) -> BTreeSet<u64> {
    let out = outstanding(broker, queue).into_iter().filter(|_| queue.kind != Kind::Stream).map(Ready::InMemory);
    let retries = queue.retries.iter().map(|(ready, _)| ready);
    let dead = queue.dead_letters.iter().map(|letter| letter.waiting.as_ready());
    broker.queues.ready(queue.id).chain(retries).chain(dead).chain(out).filter(is_chosen).map(Ready::offset).collect()
}

fn definitions(broker: &Broker) -> BTreeSet<String> {
    let all = Section::PUBLIC.into_iter().chain([Section::Retained]).flat_map(|section| broker.describe(section));
    all.map(|stored| Field::Table(stored.definition.fields()).to_string()).collect()
}

/// A store has just the messages that its queues answer for.
fn check_store(broker: &Broker, store: &Store) {
    for queue in broker.queues.iter().filter(|queue| queue.role != Role::Deleted) {
        let Some(store_id) = queue.store_id else { continue };
        let kept = offsets(broker, queue, |ready| !matches!(ready, Ready::InMemory(Entry { stored: false, .. })));
        assert_eq!(kept, store.stubs(store_id).map(|stub| stub.offset).collect(), "stored for {}", queue.name);
    }
}

impl World {
    pub(super) fn check_books(&self) {
        let broker @ Broker { queues, connections, cx, .. } = self.rig.broker();
        for queue in queues.iter() {
            if let Role::Exclusive(owner) = queue.role {
                connections.connection(owner).unwrap();
            }
            assert_eq!(queue.ready, queues.ready(queue.id).count(), "ready in {}", queue.name);
            assert_eq!(queue.unacked, outstanding(broker, queue).len(), "unacked in {}", queue.name);
        }
        for (_, channel) in connections.channels().filter(|_| !broker.has_deferred_work()) {
            for held in channel.unacked.iter().filter(|held| queues.get(held.queue).is_some()) {
                let timeout = channel.ack_timeout(queues.ack_timeout(held, connections, cx));
                let deadline = held.since.saturating_add(timeout).max(cx.clock.now);
                assert!(channel.ack_due <= deadline, "a delivery will not time out on time");
            }
        }
    }

    /// For when the host has nothing left to do.
    pub(super) fn check_nobody_waits_in_vain(&self) {
        let broker = self.rig.broker();
        for seat in self.seats.iter().filter(|seat| !seat.is_stalled) {
            assert!(!seat.socket.is_some_and(|id| broker.connections.outboxes.has_notices(id)), "a notice is unsent");
            assert!(!seat.is_paused || broker.alarm().is_some(), "a client is unread");
        }
        let (memory, now) = (&broker.cx.memory, broker.cx.clock.now);
        if !memory.has_room_to_copy() || self.rig.sessions.storage_failure().is_some() {
            return;
        }
        assert!(broker.connections.channels().all(|(_, each)| each.unconfirmed() == 0), "a publish is unconfirmed");
        for (&id, _) in broker.shovels.all.iter().filter(|(_, shovel)| shovel.is_moving() && !broker.faults.blocked) {
            assert!(broker.connections.next_delivery(id).is_none(), "a shovel has stalled");
        }
        for queue in broker.queues.iter() {
            if queue.kind == Kind::Stream {
                let is_behind = |each: &Consumer| queue.ready > 0 && each.cursor.next < queue.next_offset;
                assert!(!consumers(broker, queue).any(|each| each.state == State::Ready && is_behind(each)));
                continue;
            }
            if let Some(Ready::InMemory(head)) = broker.queues.ready(queue.id).next() {
                let wakes = broker.cx.timers.iter().find(|&(_, timer)| timer == Timer::Expiry(queue.id));
                assert!(wakes.map_or(NEVER, |(time, _)| time) <= head.time.max(now), "{} will not expire", queue.name);
            }
            assert!(queue.dead_letters.front().is_none(), "{} keeps a dead letter", queue.name);
            let may_wait = |consumer: &Consumer| match consumer.state {
                State::Ready => false,
                State::Full => consumer.unacked > 0,
                State::Parked => broker.connections[consumer.channel].global_prefetch > 0,
                State::Standby => {
                    consumers(broker, queue).any(|other| other.unacked > 0 || other.state == State::Parked)
                }
                State::Suspended => consumer.timed_out > 0,
                State::Cancelled => true,
            };
            assert!(queue.ready == 0 || consumers(broker, queue).all(may_wait), "{} has stalled", queue.name);
        }
    }

    /// Every way of looking at the broker works, and so does a broker that comes back from its snapshot or its store.
    pub(super) fn check_copies(&mut self) {
        let inspector = Inspector(self.rig.broker());
        let lists = (Vec::from_iter(inspector.queues()), Vec::from_iter(inspector.consumers()));
        serde_json::to_string(&(lists, self.rig.broker().findings())).unwrap();

        self.rig.sync();
        if self.rig.sessions.storage_failure().is_some() {
            return;
        }
        let snapshot = self.rig.command().snapshot().unwrap();
        let (broker, restored) = (self.rig.broker(), Broker::restore(self.options.clone(), None, snapshot).unwrap());
        for queue in broker.queues.iter().filter(|queue| queue.role == Role::Ordinary) {
            let copy =
                restored.queues.iter().find(|copy| copy.role == Role::Ordinary && copy.name == queue.name).unwrap();
            // A delivery that the snapshot cuts short may be the last that its queue allows.
            let count = offsets(&restored, copy, |_| true).len() + copy.counters.dropped as usize;
            assert_eq!(count, offsets(broker, queue, |_| true).len(), "in a snapshot of {}", queue.name);
        }
        // A shovel declares its queues again as it starts.
        let declares_more = !broker.shovels.all.is_empty();
        assert!(declares_more || definitions(&restored) == definitions(broker));
        Rig::around(restored).advance(200);

        self.rig.sync();
        if let Some(disk) = self.disk.as_ref().filter(|_| self.rig.sessions.storage_failure().is_none()) {
            let copy = || Box::new(MemoryDisk::new(disk.bytes.borrow().clone(), 1 << 30));
            check_store(self.rig.broker(), self.rig.store());
            check_store(self.rig.broker(), &Store::open(copy(), Limits::NONE).unwrap());
            let reopened = Broker::open(self.options.clone(), self.rig.broker().now(), copy(), Limits::NONE).unwrap();
            assert!(declares_more || definitions(&reopened).is_subset(&definitions(self.rig.broker())));
            Rig::around(reopened).advance(200);
        }
    }

    /// `declared` is what declarations took at the start.
    pub(super) fn check_nothing_is_left(&self, declared: u64) {
        let broker = self.rig.broker();
        let used = [Use::Declarations, Use::Buffers, Use::DiskOrder].map(|purpose| broker.cx.memory.used_for(purpose));
        assert_eq!((used, self.rig.memory_used()), ([declared, 0, 0], 0));
        assert_eq!((broker.queues.iter().count(), broker.next_deadline()), (0, NEVER));
        if let Some(store) = broker.store().filter(|store| store.failure().is_none()) {
            assert_eq!(store.queue_ids().into_iter().flat_map(|id| store.stubs(id)).count(), 0);
        }
    }
}
