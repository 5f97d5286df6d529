//! Whatever a client can make the broker keep is counted, and is refused or waits.

use leveret::broker::Options;
use leveret::connection::Verdict;
use leveret::context::Use;
use leveret::message::{Field, Properties, Table};
use leveret::queue::QueueSpec;
use leveret::refusal::Cause;

use crate::support::{Rig, START, message, of_type, persistent};

const MIB: u64 = 1 << 20;

fn limited(memory_limit: u64) -> Options {
    Options { memory_limit, ..Options::default() }
}

fn fan_out(rig: &mut Rig, queues: usize, arguments: &Table) {
    for number in 0..queues {
        rig.queue(&number.to_string(), arguments.clone());
        rig.bind(&number.to_string(), "amq.fanout", "");
    }
}

fn megabyte() -> String {
    "x".repeat(1 << 20)
}

#[test]
fn streams_share_a_message() {
    let mut rig = Rig::new();
    fan_out(&mut rig, 300, &of_type("stream"));
    rig.publish(persistent("amq.fanout", "", &megabyte()));
    assert!(rig.memory_used() < 2 * MIB);
}

#[test]
fn a_fan_out_is_stored_once_and_stays_on_disk_when_it_is_reopened() {
    let (mut rig, disk) = Rig::stored(limited(64 * MIB));
    fan_out(&mut rig, 200, &Table::default().with("x-message-ttl", 60_000));
    rig.publish(persistent("amq.fanout", "", &megabyte()));
    rig.sync();
    assert!(disk.bytes.borrow().len() < 2 << 20);
    let mut reopened = Rig::reopened(&disk, limited(64 * MIB), START);
    assert_eq!(reopened.memory_used(), 0);
    assert_eq!([reopened.bodies("0"), reopened.bodies("199")], [[megabyte()], [megabyte()]]);
}

#[test]
fn consumers_of_many_stored_queues_wait_for_room_and_all_get_their_message() {
    let (mut rig, disk) = Rig::stored(limited(MIB));
    fan_out(&mut rig, 100, &Table::default());
    rig.publish(persistent("amq.fanout", "", &megabyte()));
    rig.sync();
    let mut rig = Rig::reopened(&disk, limited(MIB), START);
    (0..100).for_each(|number| rig.consume(&number.to_string(), "", 1));
    assert!(rig.memory_used() < 68 * MIB);
    for _ in 0..100 {
        let tag = rig.next_delivery().unwrap().tag;
        rig.settle(tag, Verdict::Ack);
    }
    assert_eq!(rig.memory_used(), 0);
}

#[test]
fn a_small_limit_pages_to_disk() {
    let (mut rig, _) = Rig::stored(limited(2 * MIB));
    rig.queue("q", Table::default());
    for _ in 0..100 {
        rig.publish(persistent("", "q", &"x".repeat(100_000)));
        assert_eq!(rig.broker().alarm(), None);
    }
}

#[test]
fn a_transaction_is_charged_for_its_commit_and_blocks_nobody() {
    let mut rig = Rig::with(limited(MIB));
    fan_out(&mut rig, 1000, &Table::default());
    let channel = rig.client_channel();
    rig.command().connections[channel].select_transactions().unwrap();
    let refusal =
        (0..100).find_map(|_| rig.publish_on(channel, message("amq.fanout", "", "", Properties::default())).err());
    assert_eq!(refusal.unwrap().cause(), &Cause::TransactionTooLarge { limit: MIB });
    assert_eq!(rig.broker().alarm(), None);

    let charged = rig.memory_used();
    rig.command().commit(channel).unwrap();
    assert!((MIB..=charged).contains(&rig.memory_used()));
}

#[test]
fn dead_letters_into_a_wide_fan_out_wait_for_room() {
    let mut rig = Rig::with(limited(MIB));
    fan_out(&mut rig, 1000, &Table::default());
    rig.queue("q", Table::default().with("x-dead-letter-exchange", "amq.fanout").with("x-message-ttl", 1));
    (0..700).for_each(|_| rig.send("q", ""));
    rig.advance(1);
    assert!(rig.memory_used() < 34 * MIB && rig.count("999") < 700);
    let purged: usize = (0..1000).chain(0..1000).map(|number| rig.purge(&number.to_string())).sum();
    assert_eq!(purged, 700 * 1000);
}

#[test]
fn arguments_are_counted_and_given_back() {
    let mut rig = Rig::new();
    let declared = |rig: &Rig| rig.broker().cx.memory.used_for(Use::Declarations);
    let (before, arguments) = (declared(&rig), Table::default().with("note", Field::Bytes(&[0; 130_000])));
    // As if other declarations had taken nearly all that there is for them.
    let others = (1 << 30) - (1 << 20);
    rig.command().cx.memory.charge(Use::Declarations, others);
    let spec = QueueSpec { arguments, ..QueueSpec::default() };
    let refused = (0..10).find_map(|number| {
        let declared = rig.on(|broker, channel| broker.declare_queue(channel, &number.to_string(), spec.clone()));
        declared.err().map(|refusal| (number, refusal.cause().clone()))
    });
    assert_eq!(refused, Some((7, Cause::NoMemoryToDeclare)));
    (0..7).for_each(|number| _ = rig.delete_queue(&number.to_string()));
    assert_eq!(declared(&rig), before + others as u64);
}

#[test]
fn consumers_that_come_and_go_under_a_full_global_prefetch_leave_nothing_behind() {
    let mut rig = Rig::new();
    rig.queue("q", Table::default());
    rig.on(|broker, channel| broker.set_prefetch(channel, 1, true)).unwrap();
    rig.send("q", "first");
    rig.send("q", "second");
    rig.consume("q", "stays", 0);
    for _ in 0..1000 {
        rig.consume("q", "goes", 0);
        rig.on(|broker, channel| broker.cancel(channel, "goes")).unwrap();
    }
    assert!(rig.broker().connections[rig.channel].parked.len() < 10);
    let first = rig.next_delivery().unwrap();
    rig.settle(first.tag, Verdict::Ack);
    assert_eq!(rig.next_delivery().unwrap().body, "second");
}
