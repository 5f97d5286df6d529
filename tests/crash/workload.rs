//! Seeded work for a broker on a simulated disk, with a record of every state that a crash may come back to.

use std::cmp::Reverse;
use std::mem;

use fastrand::Rng;
use leveret::connection::Verdict;
use leveret::ids::ChannelId;
use leveret::message::{Message, Millis, Properties, Property, Table};
use leveret::store::Receipt;
use leveret::topology::PolicySpec;

use crate::disk::{Image, SimulatedDisk};
use crate::state::{Kept, QUEUES, State, open};
use crate::support::{Rig, START, message};

const TTL: Millis = 300;

/// The broker between two steps.
#[derive(Clone)]
struct Moment {
    state: State,
    now: Millis,
    /// The delayed messages that are not due yet.
    delayed: Vec<String>,
    /// What a confirm of it would wait for.
    receipt: Receipt,
}

pub struct Workload {
    pub disk: SimulatedDisk,
    pub rig: Rig,
    random: Rng,
    sent: u32,
    /// Delivered and not settled: the queue, the body and the tag.
    held: Vec<(&'static str, String, u64)>,
    current: Moment,
    /// From the last that is known to be synced, to the current one.
    moments: Vec<Moment>,
    is_syncing: bool,
    pub crashes: usize,
}

/// A body is a word, a serial number, when it is due or expires, and padding.
fn due(body: &str) -> Millis {
    body.split(' ').nth(2).unwrap().parse().unwrap()
}

impl Workload {
    pub fn new(seed: u64) -> Self {
        let disk = SimulatedDisk::default();
        let mut rig = open(&disk, START).unwrap();
        let mortal = || Table::default().with("x-dead-letter-exchange", "").with("x-dead-letter-routing-key", "dead");
        rig.queue("classic", mortal());
        let careful = mortal().with("x-dead-letter-strategy", "at-least-once").with("x-overflow", "reject-publish");
        rig.queue("quorum", careful.with("x-queue-type", "quorum").with("x-delivery-limit", -1_i64));
        rig.queue("ranked", mortal().with("x-max-priority", 3_i64));
        rig.queue("expiring", mortal().with("x-message-ttl", TTL.cast_signed()));
        rig.queue("stream", Table::default().with("x-queue-type", "stream").with("x-max-length-bytes", 1500_i64));
        rig.queue("later", Table::default());
        rig.queue("dead", Table::default().with("x-max-length", 20_i64));
        rig.exchange("delay", "x-delayed-message", Table::default().with("x-delayed-type", "fanout"));
        rig.bind("later", "delay", "");
        rig.bind("stream", "amq.fanout", "");
        rig.bind("quorum", "amq.fanout", "");
        let current =
            Moment { state: State::of(&mut rig), now: START, delayed: Vec::new(), receipt: Receipt::default() };
        let (random, moments) = (Rng::with_seed(seed), vec![current.clone()]);
        let mut work =
            Self { disk, rig, random, sent: 0, held: Vec::new(), current, moments, is_syncing: false, crashes: 0 };
        work.sync();
        work
    }

    /// From now on, the power is cut at every write and sync, and what is left is recovered and checked.
    pub fn with_power_cuts(mut self) -> Self {
        self.disk.0.borrow_mut().random = Some(self.random.fork());
        self
    }

    pub fn state(&self) -> &State {
        &self.current.state
    }

    pub fn step(&mut self) {
        match self.random.u8(..100) {
            0..32 => self.publish(self.rig.channel),
            32..36 => self.publish_delayed(),
            36..54 => self.take(),
            54..70 => self.settle(),
            70..75 => self.transact(),
            75..79 => self.rig.advance(self.random.u64(..TTL)),
            79..82 => self.redefine(),
            82..84 => self.rig.command().cx.store.as_mut().unwrap().commit_deliveries(),
            84 => self.rig.command().cx.store.as_mut().unwrap().tidy(),
            _ if self.is_syncing => self.finish_sync(),
            _ => self.begin_sync(),
        }
        if self.rig.store().failure().is_none() {
            self.observe();
            self.check_wrecks();
        }
    }

    fn body(&mut self, word: &str, due: Millis) -> String {
        self.sent += 1;
        format!("{word} {} {due} {}", self.sent, ".".repeat(self.random.usize(..200)))
    }

    fn send(&mut self, channel: ChannelId, message: Message) {
        self.rig.publish_on(channel, message).unwrap();
    }

    fn publish(&mut self, channel: ChannelId) {
        let key = self.random.choice(["classic", "quorum", "ranked", "expiring", "spare", "stream", ""]).unwrap();
        let exchange = if key.is_empty() { "amq.fanout" } else { "" };
        // Quorum queues and streams keep everything.
        let (is_classic, is_persistent) = (!["quorum", "stream", ""].contains(&key), self.random.u8(..5) > 0);
        let body = self.body(if is_classic && !is_persistent { "transient" } else { "kept" }, self.current.now + TTL);
        let priority = [self.random.u8(..=3)];
        let properties = Properties::default()
            .with(Property::DeliveryMode, (is_persistent || !is_classic && key != "stream").then_some(&[2]))
            .with(Property::Priority, (key == "ranked").then_some(&priority));
        self.send(channel, message(exchange, key, &body, properties));
    }

    fn publish_delayed(&mut self) {
        let delay = self.random.u64(1..3 * TTL);
        let body = self.body("delayed", self.current.now + delay);
        let headers = Table::default().with("x-delay", delay.cast_signed());
        let properties = Properties::default().with(Property::DeliveryMode, Some(&[2])).with_headers(headers.fields());
        self.send(self.rig.channel, message("delay", "", &body, properties));
        self.current.delayed.push(body);
    }

    fn take(&mut self) {
        let queue = self.random.choice(["classic", "quorum", "quorum", "ranked", "later"]).unwrap();
        let Some(got) = self.rig.get(queue, false).unwrap() else { return };
        let body = Kept::of(&got).body;
        for kept in self.current.state.queues.get_mut(queue).unwrap().iter_mut().filter(|kept| kept.body == body) {
            kept.deliveries = if queue == "quorum" { kept.deliveries + 1 } else { 1 };
        }
        self.held.push((queue, body, got.delivery_tag));
    }

    /// The oldest delivery is never settled, so compaction has to carry it along.
    fn settle(&mut self) {
        if self.held.len() > 1 {
            let (queue, body, tag) = self.held.remove(self.random.usize(1..self.held.len()));
            let verdicts = [Verdict::Ack, Verdict::Ack, Verdict::Reject, Verdict::Requeue];
            let verdict = self.random.choice(verdicts).unwrap();
            self.rig.settle(tag, verdict);
            if (queue, verdict) == ("quorum", Verdict::Requeue) {
                // It has no delivery limit, so the message goes to the back.
                self.current.state.queues.get_mut(queue).unwrap().sort_by_key(|kept| kept.body == body);
            }
        }
    }

    /// Trades one message for three, all at once.
    fn transact(&mut self) {
        let channel = self.rig.own_channel();
        self.rig.command().connections[channel].select_transactions().unwrap();
        if let Some(got) = self.rig.get_on(channel, "ranked", false).unwrap() {
            self.rig.sessions.command().settle(channel, got.delivery_tag, false, Verdict::Ack).unwrap();
        }
        (0..3).for_each(|_| self.publish(channel));
        self.rig.sessions.command().commit(channel).unwrap();
        self.rig.sessions.command().close_channel(channel);
    }

    fn redefine(&mut self) {
        let definition = Table::default().with("max-length", self.random.i64(1..9));
        let (name, pattern, definition) = ("cap", "^spare$", definition.fields());
        let policy = PolicySpec { name, pattern, apply_to: "queues", priority: 0, definition, operator: false };
        match self.random.u8(..5) {
            0 => _ = self.rig.delete_queue("spare"),
            1 => _ = self.rig.purge(self.random.choice(["classic", "quorum", "later"]).unwrap()),
            2 => self.rig.command().set_policy("/", policy).unwrap(),
            _ => self.rig.queue("spare", Table::default()),
        }
    }

    /// Follows the broker's queues. Places and delivery counts are the workload's own account.
    fn observe(&mut self) {
        let (mut ready, Moment { state, now, delayed, receipt }) = (State::of(&mut self.rig), &mut self.current);
        for name in QUEUES {
            let (known, mut ready) = (state.queues.get_mut(name).unwrap(), ready.queues.remove(name).unwrap());
            let is_held = |body: &str| self.held.iter().any(|held| held.0 == name && held.1 == body);
            known.retain(|kept| is_held(&kept.body) || ready.iter().any(|each| each.body == kept.body));
            ready.retain(|each| known.iter().all(|kept| kept.body != each.body));
            known.append(&mut ready);
            known.sort_by_key(|kept| Reverse(if name == "ranked" { kept.priority } else { 0 }));
        }
        (state.definitions, *now) = (ready.definitions, self.rig.broker().now());
        delayed.retain(|body| due(body) > *now);
        *receipt = self.rig.sessions.receipt_for_all();
        self.moments.push(self.current.clone());
    }

    pub fn begin_sync(&mut self) {
        self.is_syncing = true;
        self.rig.sessions.begin_sync();
        self.disk.0.borrow_mut().begin_sync();
    }

    fn finish_sync(&mut self) {
        if !mem::take(&mut self.is_syncing) {
            return;
        }
        self.disk.0.borrow_mut().finish_sync();
        self.check_wrecks();
        self.rig.sessions.finish_sync(Ok(()));
        // This is when confirms would go out.
        let store = self.rig.store();
        self.moments.drain(..self.moments.iter().rposition(|moment| store.has_synced(moment.receipt)).unwrap());
        self.disk.0.borrow_mut().cut_power();
    }

    pub fn sync(&mut self) {
        self.finish_sync();
        self.begin_sync();
        self.finish_sync();
    }

    fn check_wrecks(&mut self) {
        let wrecks = mem::take(&mut self.disk.0.borrow_mut().wrecks);
        wrecks.into_iter().for_each(|wreck| self.check(wreck));
    }

    /// Recovers, to a moment no earlier than the last sync, with every deadline as it was.
    pub fn check(&mut self, image: Image) {
        self.crashes += 1;
        let mut rig = open(&SimulatedDisk::holding(image), START).unwrap();
        let candidates = self.matching(&mut rig);
        let (expiring, before) = (rig.bodies("expiring"), rig.bodies("later").len());

        let soon = self.current.now + TTL / 2;
        rig.sessions.command().advance_to(soon);
        assert!(rig.bodies("expiring").into_iter().eq(expiring.into_iter().filter(|body| due(body) > soon)));
        assert!(rig.bodies("later").iter().all(|body| due(body) <= soon));
        rig.advance(3 * TTL);
        let released = rig.bodies("later").split_off(before);
        assert!(candidates.into_iter().any(|mut moment| {
            moment.delayed.sort_by_key(|body| due(body));
            moment.delayed == released
        }));
    }

    fn matching(&self, rig: &mut Rig) -> Vec<Moment> {
        let state = State::of(rig);
        for queue in QUEUES {
            let count = rig.sessions.command().check_queue(rig.channel, queue).map_or(0, |found| found.message_count);
            assert_eq!(count, state.queues[queue].len(), "{queue} kept a transient message");
        }
        let found: Vec<_> = self.moments.iter().filter(|moment| moment.state == state).cloned().collect();
        assert!(
            !found.is_empty(),
            "recovered:\n{state}\nsynced:\n{}\nlatest:\n{}",
            self.moments[0].state,
            self.state()
        );
        found
    }

    /// Goes on from a recovery: after a power cut, or after a kill, which leaves what was not synced just so.
    pub fn restart(&mut self, by_power_cut: bool) {
        if by_power_cut {
            self.disk.0.borrow_mut().cut_power();
            self.disk = SimulatedDisk::holding(self.disk.clone().0.borrow_mut().wrecks.pop().unwrap());
            self.disk.0.borrow_mut().random = Some(self.random.fork());
        }
        self.rig = open(&self.disk, START).unwrap();
        assert!(!self.disk.0.borrow().has_unsynced(), "a recovery builds only on what is safe");
        self.check_wrecks();

        let mut ahead = open(&SimulatedDisk::holding(self.disk.image()), START).unwrap();
        let candidates = self.matching(&mut ahead);
        let before = ahead.bodies("later").len();
        ahead.sessions.command().advance_to(self.current.now + 3 * TTL);
        self.current = Moment {
            delayed: ahead.bodies("later").split_off(before),
            receipt: Receipt::default(),
            ..candidates[0].clone()
        };
        (self.moments, self.held, self.is_syncing) = (vec![self.current.clone()], Vec::new(), false);
        self.rig.sessions.command().advance_to(self.current.now);
        self.observe();
    }
}
