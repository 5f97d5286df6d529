//! A step of the wall clock is not time that has passed.

use leveret::broker::Options;
use leveret::message::{Millis, Table};
use leveret::observe::Inspector;

use crate::support::{Rig, START, persistent};

const HOUR: Millis = 3_600_000;

fn with_a_minute_to_live(rig: &mut Rig) {
    rig.queue("q", Table::default().with("x-message-ttl", 60_000));
    rig.publish(persistent("", "q", "job"));
}

#[test]
fn an_hour_forward_expires_nothing() {
    let mut rig = Rig::new();
    with_a_minute_to_live(&mut rig);
    rig.command().follow_clock((START + HOUR, HOUR.cast_signed()));
    assert_eq!((rig.count("q"), rig.broker().now()), (1, START + HOUR));
    rig.advance(60_000);
    assert_eq!(rig.count("q"), 0);
}

#[test]
fn an_hour_back_stalls_nothing() {
    let mut rig = Rig::new();
    with_a_minute_to_live(&mut rig);
    rig.command().advance_to(START - HOUR);
    assert_eq!(rig.broker().next_deadline(), START - HOUR + 60_000);
    rig.advance(60_000);
    assert_eq!(rig.count("q"), 0);
}

#[test]
fn stored_deadlines_are_not_moved_by_a_step_before_a_restart() {
    let (mut rig, disk) = Rig::stored(Options::default());
    with_a_minute_to_live(&mut rig);
    rig.command().follow_clock((START + HOUR, HOUR.cast_signed()));
    rig.sync();
    let counts =
        [59_000, 60_000].map(|later| Rig::reopened(&disk, Options::default(), START + HOUR + later).count("q"));
    assert_eq!(counts, [1, 0]);
}

#[test]
fn a_delivery_is_shown_as_held_since_a_time_on_the_wall_clock() {
    let mut rig = Rig::new();
    rig.command().follow_clock((START + HOUR, HOUR.cast_signed()));
    with_a_minute_to_live(&mut rig);
    rig.consume("q", "worker", 1);
    rig.next_delivery().unwrap();
    let consumer = serde_json::to_value(Inspector(rig.broker()).consumers().next()).unwrap();
    assert_eq!(consumer["unackedSince"], START + HOUR);
}
