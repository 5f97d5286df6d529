//! Long work is done a slice at a time, and comes to the same in the end.

use leveret::broker::{Broker, Options};
use leveret::connection::ConsumeOptions;
use leveret::message::{Properties, Table, text};
use leveret::session::Status;
use leveret::topology::PolicySpec;

use crate::support::client::{Client, frame};
use crate::support::{Rig, START, message, of_type};

fn rig() -> Rig {
    Rig::sliced(Broker::new(Options::default(), START), Some(200))
}

fn fill(rig: &mut Rig, queue: &str) {
    (0..1000).for_each(|number| rig.send(queue, &number.to_string()));
}

/// Returns how many slices it took.
fn finish(rig: &mut Rig) -> usize {
    std::iter::from_fn(|| rig.sessions.work().then_some(())).count()
}

fn set_policy(rig: &mut Rig, definition: &Table) {
    let spec = PolicySpec {
        name: "p",
        pattern: ".*",
        apply_to: "all",
        priority: 0,
        definition: definition.fields(),
        operator: false,
    };
    rig.command().set_policy("/", spec).unwrap();
}

#[test]
fn a_backlog_expires_in_slices_and_in_order() {
    let mut rig = rig();
    rig.queue("dead", Table::default());
    let route = Table::default().with("x-dead-letter-exchange", "").with("x-dead-letter-routing-key", "dead");
    rig.queue("q", route.with("x-message-ttl", 10));
    fill(&mut rig, "q");
    rig.advance(10);
    assert!(rig.count("q") > 500 && finish(&mut rig) > 50);
    assert!(rig.bodies("dead").into_iter().eq((0..1000).map(|number| number.to_string())));
}

#[test]
fn a_get_on_the_wire_waits_for_the_expired_messages_in_front_of_its_own() {
    let mut rig = rig();
    rig.queue("q", Table::default().with("x-message-ttl", 10));
    fill(&mut rig, "q");
    rig.advance(5);
    rig.send("q", "still alive");
    rig.advance(5);
    let mut client = Client::open(&mut rig.sessions);
    assert_eq!(client.send(&mut rig.sessions, &frame(1, 1, b"\0\x3c\0\x46\0\0\x01q\x01")), Status::Pause);
    finish(&mut rig);
    assert_eq!(client.send(&mut rig.sessions, &[]), Status::Read);
    assert!(text(&client.received).contains("still alive"));
}

#[test]
fn a_filter_that_matches_little_reads_in_slices() {
    let mut rig = rig();
    rig.queue("s", of_type("stream"));
    fill(&mut rig, "s");
    let wanted = Table::default().with("x-stream-filter-value", "eu");
    rig.publish(message("", "s", "found", Properties::default().with_headers(wanted.fields())));
    let arguments = Table::default().with("x-stream-offset", "first").with("x-stream-filter", "eu");
    let options = ConsumeOptions { prefetch: Some(1), arguments, ..ConsumeOptions::default() };
    rig.on(|broker, channel| broker.consume(channel, "s", options)).unwrap();
    assert!(rig.next_delivery().is_none() && finish(&mut rig) >= 4);
    assert_eq!(rig.next_delivery().unwrap().body, "found");
}

#[test]
fn retention_trims_in_slices() {
    let mut rig = rig();
    rig.queue("s", of_type("stream"));
    fill(&mut rig, "s");
    set_policy(&mut rig, &Table::default().with("max-length-bytes", 3));
    assert!(rig.count("s") > 500 && finish(&mut rig) >= 4);
    assert_eq!(rig.bodies("s"), ["999"]);
}

#[test]
fn a_policy_reaches_many_queues_in_slices_and_their_timers_fire_in_slices() {
    let mut rig = rig();
    (0..200).for_each(|number| rig.queue(&number.to_string(), Table::default()));
    set_policy(&mut rig, &Table::default().with("expires", 10));
    assert!(finish(&mut rig) > 10);
    rig.advance(10);
    assert!(rig.broker().queues.iter().count() > 100 && finish(&mut rig) > 10);
    assert_eq!(rig.broker().queues.iter().count(), 0);
}

#[test]
fn importing_what_is_there_writes_nothing() {
    let (mut rig, _) = Rig::stored(Options::default());
    rig.queue("q", Table::default());
    rig.bind("q", "amq.topic", "#");
    set_policy(&mut rig, &Table::default().with("max-length", 3));
    let export = rig.export();
    // The first time, it records that `guest` was asked for.
    rig.command().import_definitions(export.fields(), "/").unwrap();
    let before = rig.store().receipt();
    rig.command().import_definitions(export.fields(), "/").unwrap();
    assert_eq!(rig.store().receipt(), before);
}
