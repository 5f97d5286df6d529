//! A delivery times out on time, whatever happens to its consumer, its queue or its ack meanwhile.

use leveret::broker::Options;
use leveret::connection::{ConsumeOptions, Verdict};
use leveret::message::{Millis, Table};
use leveret::release::Release;
use leveret::topology::PolicySpec;

use crate::support::{Rig, of_type};

/// The rig's channel becomes a client's, which holds the queue's one message. Returns its tag.
fn hold_as_client(rig: &mut Rig) -> u64 {
    rig.send("q", "job");
    rig.channel = rig.client_channel();
    rig.get("q", false).unwrap().unwrap().delivery_tag
}

#[track_caller]
fn assert_closes_after(rig: &mut Rig, span: Millis) {
    let is_open = [span - 1, 1].map(|step| {
        rig.advance(step);
        rig.broker().connections.is_open(rig.channel)
    });
    assert_eq!(is_open, [true, false]);
}

#[test]
fn an_ack_that_is_rolled_back_is_waited_for_again() {
    let mut rig = Rig::new();
    rig.queue("q", Table::default().with("x-consumer-timeout", 1000));
    let tag = hold_as_client(&mut rig);
    rig.on(|broker, channel| broker.connections[channel].select_transactions()).unwrap();
    rig.settle(tag, Verdict::Ack);
    rig.advance(2000);
    rig.on(|broker, channel| broker.roll_back(channel)).unwrap();
    rig.advance(0);
    assert!(!rig.broker().connections.is_open(rig.channel));
}

#[test]
fn a_policy_that_shortens_it_holds_for_what_is_out_already() {
    let mut rig = Rig::new();
    rig.queue("q", Table::default());
    hold_as_client(&mut rig);
    rig.advance(400);
    let timeout = Table::default().with("consumer-timeout", 1000);
    let definition = timeout.fields();
    let policy = PolicySpec { name: "p", pattern: ".*", apply_to: "queues", priority: 0, definition, operator: false };
    rig.command().set_policy("/", policy).unwrap();
    assert_closes_after(&mut rig, 600);
}

/// In 4.3, with a consumer that has a time-out of a second, on a queue that has `of_queue`.
fn with_own_timeout(of_queue: i64, is_client: bool) -> Rig {
    let mut rig = Rig::with(Options { release: Release::NEWEST, ..Options::default() });
    rig.queue("q", of_type("quorum").with("x-consumer-timeout", of_queue));
    if is_client {
        rig.channel = rig.client_channel();
    }
    let arguments = Table::default().with("x-consumer-timeout", 1000);
    let options = ConsumeOptions { tag: "worker".into(), arguments, ..ConsumeOptions::default() };
    rig.on(|broker, channel| broker.consume(channel, "q", options)).unwrap();
    rig
}

#[test]
fn a_consumer_that_cancels_keeps_its_own_time_out_for_what_it_holds() {
    for of_queue in [10, 60_000] {
        let mut rig = with_own_timeout(of_queue, true);
        let [first, _] = ["first", "second"].map(|body| {
            rig.send("q", body);
            rig.next_delivery().unwrap().tag
        });
        rig.on(|broker, channel| broker.cancel(channel, "worker")).unwrap();
        rig.settle(first, Verdict::Ack);
        assert_closes_after(&mut rig, 1000);
    }
}

#[test]
fn a_consumer_that_is_cancelled_for_one_delivery_loses_the_next_on_time() {
    let mut rig = with_own_timeout(60_000, false);
    for body in ["first", "second"] {
        rig.send("q", body);
        rig.next_delivery().unwrap();
        rig.advance(500);
    }
    assert_eq!((rig.next_delivery(), rig.count("q")), (None, 1));
    rig.advance(500);
    assert_eq!(rig.bodies("q"), ["first", "second"]);
}
