//! Dead letters that have to wait: for a queue to take them, or for memory.

use leveret::broker::{Broker, Options};
use leveret::connection::Verdict;
use leveret::message::{Millis, Table};
use leveret::queue::QueueSpec;

use crate::support::{Rig, START, of_type, persistent};

const RETRY: Millis = 3 * 60 * 1000;
const QUEUES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];

fn reject_one_at_least_once(rig: &mut Rig, exchange: &str) {
    let careful =
        of_type("quorum").with("x-dead-letter-strategy", "at-least-once").with("x-overflow", "reject-publish");
    rig.queue("jobs", careful.with("x-dead-letter-exchange", exchange));
    rig.send("jobs", "failed");
    let tag = rig.get("jobs", false).unwrap().unwrap().delivery_tag;
    rig.settle(tag, Verdict::Reject);
}

#[test]
fn at_least_once_repeats_only_to_the_queue_that_refused() {
    let mut rig = Rig::new();
    rig.queue("roomy", Table::default());
    rig.queue("full", Table::default().with("x-max-length", 1).with("x-overflow", "reject-publish"));
    rig.send("full", "in the way");
    ["roomy", "full"].into_iter().for_each(|queue| rig.bind(queue, "amq.fanout", ""));
    reject_one_at_least_once(&mut rig, "amq.fanout");
    rig.advance(480 * RETRY);
    rig.purge("full");
    rig.advance(480 * RETRY);
    assert_eq!([rig.bodies("roomy"), rig.bodies("full")], [["failed"], ["failed"]]);
    assert_eq!(rig.broker().next_expiry(), None);
}

#[test]
fn one_with_no_exchange_is_still_dead_after_a_reopen_a_restore_or_a_purge() {
    let (mut rig, disk) = Rig::stored(Options::default());
    reject_one_at_least_once(&mut rig, "later");
    rig.sync();
    let restored = Broker::restore(Options::default(), None, rig.command().snapshot().unwrap()).unwrap();
    let reopened = Rig::reopened(&disk, Options::default(), START);
    rig.purge("jobs");
    for mut rig in [rig, reopened, Rig::around(restored)] {
        assert_eq!(rig.count("jobs"), 0);
        rig.exchange("later", "fanout", Table::default());
        rig.queue("dead", Table::default());
        rig.bind("dead", "later", "");
        rig.advance(RETRY);
        assert_eq!(rig.bodies("dead"), ["failed"]);
    }
}

/// Eight queues share eight messages of 1 MiB, which all expire into a queue in memory that has room for half.
fn with_dead_letters_that_wait_for_memory(rig: &mut Rig) {
    rig.on(|broker, channel| broker.declare_queue(channel, "dead", QueueSpec::default())).unwrap();
    rig.bind("dead", "amq.direct", "dead");
    for queue in QUEUES {
        let route =
            Table::default().with("x-dead-letter-exchange", "amq.direct").with("x-dead-letter-routing-key", "dead");
        rig.queue(queue, route.with("x-message-ttl", 1000));
        rig.bind(queue, "amq.fanout", "");
    }
    (0..8).for_each(|_| _ = rig.publish(persistent("amq.fanout", "", &"x".repeat(1 << 20))));
    rig.advance(1000);
    assert!(rig.count("dead") < 48);
}

fn drain_dead(rig: &mut Rig) -> usize {
    std::iter::from_fn(|| rig.get("dead", true).unwrap()).count()
}

fn small() -> Options {
    Options { memory_limit: 10 << 20, ..Options::default() }
}

#[test]
fn those_that_wait_for_memory_outlive_a_purge_a_delete_and_a_snapshot() {
    let mut rig = Rig::with(small());
    with_dead_letters_that_wait_for_memory(&mut rig);
    for (index, queue) in QUEUES.into_iter().enumerate() {
        assert_eq!(if index % 2 == 0 { rig.purge(queue) } else { rig.delete_queue(queue) }, 0);
    }
    let restored = Broker::restore(Options::default(), None, rig.command().snapshot().unwrap()).unwrap();
    for mut rig in [rig, Rig::around(restored)] {
        assert_eq!((rig.count("a"), drain_dead(&mut rig), rig.memory_used()), (0, 64, 0));
        assert_eq!(rig.broker().queues.iter().count(), 5);
    }
}

#[test]
fn those_of_a_deleted_queue_outlive_a_crash() {
    let (mut rig, disk) = Rig::stored(small());
    rig.queue("kept", Table::default());
    rig.bind("kept", "amq.direct", "dead");
    with_dead_letters_that_wait_for_memory(&mut rig);
    for queue in QUEUES {
        rig.delete_queue(queue);
    }
    rig.sync();
    assert!(rig.count("kept") < 48);
    let mut reopened = Rig::reopened(&disk, small(), START + 1000);
    assert_eq!((reopened.count("kept"), reopened.broker().queues.iter().count()), (64, 1));
}
