//! Closing many connections at once, and what a restart leaves.

use leveret::broker::{Broker, Options};
use leveret::connection::ConsumeOptions;
use leveret::message::Table;
use leveret::queue::QueueSpec;

use crate::support::client::{Client, frame};
use crate::support::{Rig, START, of_type, persistent};

#[test]
fn closing_a_listeners_clients_costs_a_message_one_delivery() {
    let mut rig = Rig::new();
    rig.queue("q", of_type("quorum"));
    rig.send("q", "job");
    let mut client = Client::open(&mut rig.sessions);
    let ids = [(); 25].map(|()| {
        client.reconnect(&mut rig.sessions);
        client.send(&mut rig.sessions, &frame(1, 1, b"\0\x3c\0\x14\0\0\x01q\0\0\0\0\0\0"));
        client.id
    });
    client.sockets.shut_down(&mut rig.sessions, &ids);
    for id in ids {
        client.sockets.poll(&mut rig.sessions, id, |_| ());
    }
    let job = rig.get("q", true).unwrap().unwrap();
    assert_eq!(job.message.headers().get("x-delivery-count"), Some(1.into()));
}

#[test]
fn shutting_down_deletes_no_auto_delete_queue() {
    let (mut rig, disk) = Rig::stored(Options::default());
    let (channel, spec) =
        (rig.client_channel(), QueueSpec { durable: true, auto_delete: true, ..QueueSpec::default() });
    rig.command().declare_queue(channel, "q", spec).unwrap();
    rig.command().consume(channel, "q", ConsumeOptions::default()).unwrap();
    rig.publish(persistent("", "q", "job"));
    rig.command().shut_down();
    rig.sync();
    assert_eq!(Rig::reopened(&disk, Options::default(), START).bodies("q"), ["job"]);
}

#[test]
fn a_restart_loses_a_transient_message_that_was_on_its_way_to_a_consumer_whose_queue_has_gone() {
    let mut rig = Rig::new();
    rig.queue("q", Table::default());
    rig.consume("q", "own", 0);
    rig.send("q", "transient");
    rig.delete_queue("q");
    rig.command().restart();
    assert_eq!((rig.next_delivery(), rig.memory_used()), (None, 0));
}

#[test]
fn a_restored_broker_with_the_same_seed_makes_new_names() {
    let declare = |rig: &mut Rig| {
        rig.on(|broker, channel| broker.declare_queue(channel, "", QueueSpec::default())).unwrap().queue
    };
    let mut rig = Rig::new();
    for _ in 0..3 {
        declare(&mut rig);
        let snapshot = rig.command().snapshot().unwrap();
        rig = Rig::around(Broker::restore(Options::default(), None, snapshot).unwrap());
    }
    assert_eq!(rig.broker().queues.iter().count(), 3);
}
