//! Where features meet: short, seeded runs of every protocol at once, and the faults that longer ones have found.

use leveret::connection::ConsumeOptions;
use leveret::message::Table;
use proptest::prelude::*;

use crate::support::{Rig, mixed, of_type};

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn nothing_panics_stalls_or_leaks(steps in prop::collection::vec(any::<[u8; 16]>(), 0..200)) {
        mixed::run(steps.as_flattened());
    }
}

#[test]
fn a_single_active_consumer_that_stood_down_hands_over_when_a_reset_takes_its_messages() {
    let mut rig = Rig::new();
    rig.queue("q", of_type("quorum").with("x-single-active-consumer", true));
    rig.consume("q", "low", 0);
    rig.send("q", "unseen");
    let arguments = Table::default().with("x-priority", 1);
    let options = ConsumeOptions { tag: "high".into(), arguments, ..ConsumeOptions::default() };
    rig.on(|broker, channel| broker.consume(channel, "q", options)).unwrap();
    rig.command().reset();
    rig.send("q", "next");
    assert_eq!(rig.next_delivery().map(|delivery| delivery.consumer).as_deref(), Some("high"));
}

#[test]
fn dropping_a_message_that_a_fault_has_duplicated_leaves_its_twin() {
    let mut rig = Rig::new();
    rig.queue("q", Table::default());
    ["head", "doubled"].into_iter().for_each(|body| rig.send("q", body));
    rig.get("q", false).unwrap();
    let tag = rig.get("q", false).unwrap().unwrap().delivery_tag;
    rig.on(|broker, channel| broker.queues.requeue_copy(channel, tag, &broker.connections, &mut broker.cx));
    rig.on(|broker, channel| broker.recover(channel)).unwrap();
    assert_eq!(rig.bodies("q"), ["head", "doubled", "doubled"]);

    let id = rig.broker().readable_queue(rig.channel, "q").unwrap();
    assert!(rig.on(|broker, _| broker.queues.drop_ready(id, 1, &mut broker.cx)).unwrap());
    assert_eq!((rig.count("q"), rig.bodies("q")), (2, vec!["head".into(), "doubled".into()]));
}
