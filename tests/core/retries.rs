//! With 4.3's delayed retry, time-outs and priorities all at work, no message is lost or doubled, and no memory leaks.

use std::collections::BTreeSet;

use leveret::access::Login;
use leveret::broker::{Broker, Options};
use leveret::connection::{ConsumeOptions, OnTimeout, Peer, Verdict};
use leveret::context::Use;
use leveret::message::{Properties, Property, Table, text};
use leveret::release::Release;
use leveret::store::{Limits, MemoryDisk};
use proptest::prelude::*;

use crate::support::{Rig, START, message, of_type};

const VERDICTS: [Verdict; 5] =
    [Verdict::Ack, Verdict::Requeue, Verdict::RejectAndRequeue, Verdict::Discard, Verdict::Reject];
const CONSUMERS: [(&str, OnTimeout); 3] =
    [("a", OnTimeout::Suspend), ("b", OnTimeout::Suspend), ("c", OnTimeout::Cancel)];

#[derive(Debug, Clone, Copy)]
enum Step {
    Publish { priority: u8, expires: bool },
    Consume { consumer: usize, prefetch: u32 },
    Cancel(usize),
    Take,
    Settle { which: usize, verdict: Verdict },
    Advance(u64),
    CloseChannel,
    Reopen,
    Snapshot,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        8 => (0..6u8, any::<bool>()).prop_map(|(priority, expires)| Step::Publish { priority, expires }),
        4 => (0..CONSUMERS.len(), 0..3u32).prop_map(|(consumer, prefetch)| Step::Consume { consumer, prefetch }),
        1 => (0..CONSUMERS.len()).prop_map(Step::Cancel),
        12 => Just(Step::Take),
        8 => (any::<usize>(), prop::sample::select(&VERDICTS[..]))
            .prop_map(|(which, verdict)| Step::Settle { which, verdict }),
        6 => (0..120u64).prop_map(Step::Advance),
        1 => prop::sample::select(&[Step::CloseChannel, Step::Reopen, Step::Snapshot][..]),
    ]
}

fn options() -> Options {
    Options { release: Release::NEWEST, ..Options::default() }
}

/// Gives the rig a client's channel, since a time-out treats the broker's own differently.
fn connect(rig: &mut Rig) {
    let outbox = rig.outbox;
    let connection = rig.command().connect(Login::Trusted("guest".into()), "/", outbox, Peer::default()).unwrap();
    let channel = rig.command().open_channel(connection, None).unwrap();
    rig.channel = channel;
}

fn open(disk: &MemoryDisk, now: u64) -> Rig {
    let mut rig = Rig::around(Broker::open(options(), now, Box::new(disk.clone()), Limits::NONE).unwrap());
    connect(&mut rig);
    rig
}

/// All that both queues have once every wait is over.
fn contents(rig: &mut Rig) -> Vec<String> {
    rig.advance(1000);
    let mut bodies = [rig.bodies("q"), rig.bodies("dead")].concat();
    bodies.sort();
    bodies
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn every_message_ends_in_one_place(is_single: bool, steps in prop::collection::vec(step(), 0..150)) {
        let disk = MemoryDisk::new(Vec::new(), 1 << 20);
        let mut rig = open(&disk, START);
        let arguments = Table::default()
            .with("x-queue-type", "quorum")
            .with("x-dead-letter-exchange", "")
            .with("x-dead-letter-routing-key", "dead")
            .with("x-delivery-limit", 2_i64)
            .with("x-max-length", 12_i64)
            .with("x-consumer-timeout", 100_i64)
            .with("x-delayed-retry-type", "all")
            .with("x-delayed-retry-min", 50_i64)
            .with("x-delayed-retry-max", 150_i64)
            .with("x-single-active-consumer", is_single);
        rig.queue("q", arguments);
        rig.queue("dead", Table::default().with("x-queue-type", "quorum"));
        let mut unacknowledged = BTreeSet::new();

        for (serial, step) in steps.into_iter().enumerate() {
            match step {
                Step::Publish { priority, expires } => {
                    let priority = [priority];
                    let properties = Properties::default()
                        .with(Property::Priority, Some(&priority))
                        .with(Property::Expiration, expires.then_some(b"200"));
                    rig.publish(message("", "q", &serial.to_string(), properties));
                    unacknowledged.insert(serial.to_string());
                }
                Step::Consume { consumer, prefetch } => {
                    let (tag, on_timeout) = CONSUMERS[consumer];
                    let options = ConsumeOptions { tag: tag.into(), prefetch: Some(prefetch), on_timeout, ..Default::default() };
                    rig.on(|broker, channel| broker.cancel(channel, tag).and_then(|()| broker.consume(channel, "q", options))).unwrap();
                }
                Step::Cancel(consumer) => rig.on(|broker, channel| broker.cancel(channel, CONSUMERS[consumer].0)).unwrap(),
                Step::Take => _ = rig.next_delivery(),
                Step::Settle { which, verdict } => {
                    let unacked = &rig.broker().connections[rig.channel].unacked;
                    let Some(held) = unacked.iter().nth(which % unacked.len().max(1)) else { continue };
                    if verdict == Verdict::Ack && !held.has_timed_out() {
                        prop_assert!(unacknowledged.remove(&*text(held.entry.message.body())));
                    }
                    rig.settle(held.tag, verdict);
                }
                Step::Advance(span) => rig.advance(span),
                Step::CloseChannel => rig.on(|broker, channel| broker.close_channel(channel)),
                Step::Reopen => {
                    let store = rig.command().cx.store.take();
                    store.unwrap().begin_sync();
                    rig = open(&disk, rig.broker().now());
                }
                Step::Snapshot => {
                    let snapshot = rig.command().snapshot().unwrap();
                    let mut copy = Rig::around(Broker::restore(options(), None, snapshot).unwrap());
                    prop_assert_eq!(contents(&mut copy), Vec::from_iter(unacknowledged.clone()));
                }
            }
            // A late delivery whose consumer has gone closes its channel.
            if rig.broker().connections.channel(rig.channel).is_err() {
                connect(&mut rig);
            }
        }

        rig.on(|broker, channel| broker.close_channel(channel));
        connect(&mut rig);
        prop_assert_eq!(contents(&mut rig), Vec::from_iter(unacknowledged));
        rig.purge("q");
        rig.purge("dead");
        prop_assert_eq!((rig.memory_used(), rig.broker().cx.memory.used_for(Use::DiskOrder)), (0, 0));
    }
}

#[test]
fn a_duplicate_that_is_requeued_and_then_acked_does_not_come_back_after_a_restart() {
    let (mut rig, disk) = Rig::stored(Options::default());
    rig.queue("q", of_type("quorum").with("x-delivery-limit", -1));
    rig.send("q", "job");
    rig.consume("q", "worker", 2);
    let original = rig.next_delivery().unwrap().tag;
    rig.on(|Broker { queues, connections, cx, .. }, channel| queues.requeue_copy(channel, original, connections, cx));
    rig.settle(original, Verdict::Ack);
    for verdict in [Verdict::Requeue, Verdict::Ack] {
        let copy = rig.next_delivery().unwrap().tag;
        rig.settle(copy, verdict);
    }
    rig.sync();
    assert_eq!(Rig::reopened(&disk, Options::default(), START).count("q"), 0);
}
