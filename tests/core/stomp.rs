//! What a STOMP connection does at moments, and at sizes, that a real socket cannot be relied on to reach.

use leveret::broker::{Broker, Options};
use leveret::context::Use;
use leveret::message::{Field, Table, text};
use leveret::session::{SLICE, Status};
use leveret::stomp;
use proptest::prelude::*;

use crate::support::client::Client;
use crate::support::{Rig, START};

fn connected(rig: &mut Rig) -> Client {
    let mut client = Client::speaking(&mut rig.sessions, stomp::speak);
    exchange(rig, &mut client, "CONNECT\naccept-version:1.2\n\n\0");
    client
}

/// Sends frames, and returns the answer.
fn exchange(rig: &mut Rig, client: &mut Client, frames: &str) -> String {
    client.send(&mut rig.sessions, frames.as_bytes());
    text(&std::mem::take(&mut client.received)).into()
}

fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace(':', "\\c").replace('\n', "\\n").replace('\r', "\\r")
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_frame_means_the_same_however_it_is_cut(
        headers in prop::collection::vec(("[ab:\\\\\n]{0,2}", "[aé:\\\\\n\r\t ]{0,20}"), 0..8),
        body in "[a\0\n\\\\]{0,20}",
        line_end in "\r?\n",
        piece in 1..40usize,
    ) {
        let lines = headers.iter().map(|(name, value)| format!("{}:{}{line_end}", escaped(name), escaped(value)));
        let length = body.len().to_string();
        let frame = format!("SEND\n{}destination:q\ncontent-length:{length}\n{line_end}{body}\0\n", String::from_iter(lines));
        let mut rig = Rig::new();
        let mut client = connected(&mut rig);
        for bytes in frame.repeat(2).as_bytes().chunks(piece) {
            client.send(&mut rig.sessions, bytes);
        }

        let given = headers.iter().map(|(name, value)| (name.as_bytes(), Field::from(&**value)));
        let expected = Table::from_iter(given).with("content-length", &*length).fields().sorted();
        let found = Vec::from_iter(rig.peek("q").unwrap().iter().map(|got| got.message.headers().to_table()));
        prop_assert_eq!(found, [expected.clone(), expected]);
        prop_assert_eq!(rig.bodies("q"), [&*body, &*body]);
    }
}

#[test]
fn a_receipt_waits_for_the_sync_and_deliveries_do_not() {
    let (mut rig, _disk) = Rig::stored(Options::default());
    let mut client = connected(&mut rig);
    exchange(&mut rig, &mut client, "SUBSCRIBE\ndestination:q\nack:client\n\n\0");
    rig.sync();
    let sends = "SEND\ndestination:q\npersistent:true\nreceipt:1\n\n\0SEND\ndestination:q\nreceipt:2\n\n\0";
    let answer = exchange(&mut rig, &mut client, sends);
    assert_eq!((answer.matches("MESSAGE\n").count(), answer.contains("RECEIPT")), (2, false));
    rig.sync();
    assert_eq!(exchange(&mut rig, &mut client, ""), "RECEIPT\nreceipt-id:1\n\n\0\nRECEIPT\nreceipt-id:2\n\n\0\n");
}

#[test]
fn the_receipt_of_a_disconnect_vouches_for_all_before_it() {
    let (mut rig, _disk) = Rig::stored(Options::default());
    let mut client = connected(&mut rig);
    let frames = b"SEND\ndestination:q\npersistent:true\nreceipt:1\n\n\0DISCONNECT\nreceipt:2\n\n\0";
    assert_eq!((client.send(&mut rig.sessions, frames), client.received.len()), (Status::Read, 0));
    rig.sync();
    assert_eq!(client.send(&mut rig.sessions, &[]), Status::HangUp);
    assert_eq!(client.received, b"RECEIPT\nreceipt-id:1\n\n\0\nRECEIPT\nreceipt-id:2\n\n\0\n");
}

#[test]
fn a_send_that_is_not_synced_when_the_connection_ends_gets_no_receipt() {
    let (mut rig, _disk) = Rig::stored(Options::default());
    let mut client = connected(&mut rig);
    let frames = "SEND\ndestination:q\npersistent:true\nreceipt:1\n\n\0SEND\ndestination:/exchange/absent\n\n\0";
    assert!(exchange(&mut rig, &mut client, frames).starts_with("ERROR\nmessage:not_found\n"));
    rig.sync();
    assert_eq!(exchange(&mut rig, &mut client, ""), "");
}

#[test]
fn a_blocked_send_is_taken_once_when_publishers_may_go_on() {
    let mut rig = Rig::new();
    let mut client = connected(&mut rig);
    rig.command().faults.blocked = true;
    let frames = b"SEND\ndestination:q\n\none\0SEND\ndestination:q\ncontent-length:3\n\ntwo\0";
    assert_eq!(client.send(&mut rig.sessions, frames), Status::Pause);
    assert_eq!(client.send(&mut rig.sessions, &[]), Status::Pause);
    rig.command().faults.blocked = false;
    assert_eq!(client.send(&mut rig.sessions, &[]), Status::Read);
    assert_eq!(rig.bodies("q"), ["one", "two"]);
}

#[test]
fn transactions_are_held_to_the_memory_limit_and_give_it_all_back() {
    let mut rig = Rig::with(Options { memory_limit: 1 << 20, ..Options::default() });
    let uncommitted = |rig: &Rig| rig.broker().cx.memory.used_for(Use::Transactions);
    let mut client = connected(&mut rig);
    let begin = "BEGIN\ntransaction:t\n\n\0";
    let send = format!("SEND\ndestination:/topic/k\ntransaction:t\n\n{}\0", "x".repeat(100_000));
    for end in ["ABORT", "COMMIT"] {
        exchange(&mut rig, &mut client, &[begin, &send, begin, &send].concat());
        assert!((100_000..101_000).contains(&uncommitted(&rig)));
        exchange(&mut rig, &mut client, &format!("{end}\ntransaction:t\n\n\0"));
        assert_eq!(uncommitted(&rig), 0);
    }
    let answer = exchange(&mut rig, &mut client, &[begin, &send.repeat(12)].concat());
    assert!(answer.contains("uncommitted publishes take the whole memory limit"));
    assert_eq!(uncommitted(&rig), 0);
}

#[test]
fn what_passes_a_limit_is_refused_by_name_before_it_is_whole() {
    let headers = String::from_iter((0..101).map(|index| format!("{index}:\n")));
    for (start, complaint) in [
        ("SEND\ncontent-length:4194304\n\n".into(), "a frame may take at most 4194304 bytes"),
        ("SEND\ncontent-length:9223372036854775807\n\n".into(), "a frame may take at most 4194304 bytes"),
        (format!("SEND\n\n{}", "x".repeat(4 << 20)), "a frame may take at most 4194304 bytes"),
        (format!("SEND\nkey:{}", "x".repeat(127 << 10)), "a frame's headers may take at most 130048 bytes"),
        (format!("SEND\n{headers}"), "a frame may have at most 100 headers"),
    ] {
        let mut rig = Rig::new();
        let mut client = connected(&mut rig);
        assert_eq!(client.send(&mut rig.sessions, start.as_bytes()), Status::HangUp);
        assert!(text(&client.received).contains(complaint), "{complaint}");
    }

    let mut rig = Rig::new();
    let mut stranger = Client::speaking(&mut rig.sessions, stomp::speak);
    assert!(exchange(&mut rig, &mut stranger, &"x".repeat(64 << 10)).contains("at most 65536 bytes"));
}

#[test]
fn a_client_that_does_not_log_in_cannot_have_errors_pile_up() {
    let mut rig = Rig::new();
    let mut stranger = Client::speaking(&mut rig.sessions, stomp::speak);
    assert_eq!(stranger.send(&mut rig.sessions, &b"x\n\n\0".repeat(1000)), Status::HangUp);
    assert_eq!(text(&stranger.received).matches("Illegal command").count(), 11);
}

#[test]
fn a_flood_of_mistakes_is_read_a_slice_at_a_time() {
    let mut rig = Rig::sliced(Broker::new(Options::default(), START), Some(SLICE));
    let mut client = connected(&mut rig);
    assert_eq!(client.send(&mut rig.sessions, &b"x\n\n\0".repeat(16_000)), Status::Pause);
    assert_eq!(text(&client.received).matches("Bad command").count(), 1000);
}

#[test]
fn what_amqp_could_not_carry_costs_only_its_frame() {
    let (mut rig, long) = (Rig::new(), "x".repeat(256));
    let mut client = connected(&mut rig);
    let transactions = String::from_iter((0..=1000).map(|index| format!("BEGIN\ntransaction:{index}\n\n\0")));
    for (frames, complaint) in [
        (format!("SEND\ndestination:/topic/{long}\n\n\0"), "The name in a destination may take at most 255 bytes"),
        (format!("SEND\ndestination:q\n{long}:\n\n\0"), "The name of a header may take at most 255 bytes"),
        (format!("SEND\ndestination:q\ntype:{long}\n\n\0"), "The type may take at most 255 bytes"),
        (format!("SUBSCRIBE\ndestination:/topic/k\nx-queue-name:{long}\n\n\0"), "The x-queue-name may take at most"),
        ("SEND\ndestination:q\npriority:256\n\n\0".into(), "'priority' must be from 0 to 255, and is '256'"),
        (transactions, "at most 1000 transactions open"),
    ] {
        assert_eq!(exchange(&mut rig, &mut client, &frames).matches(complaint).count(), 1, "{complaint}");
    }
    exchange(&mut rig, &mut client, "SEND\ndestination:q\n\nfits\0");
    assert_eq!(rig.bodies("q"), ["fits"]);
}

#[test]
fn a_header_cannot_end_the_frame_that_it_is_in() {
    let mut rig = Rig::new();
    let mut client = connected(&mut rig);
    let answer = exchange(&mut rig, &mut client, "SUBSCRIBE\ndestination:q\n\n\0SEND\ndestination:q\nk:\0ERROR\n\n\0");
    assert!(answer.ends_with("\nk:\u{FFFD}ERROR\n\n\0\n"));
}

#[test]
fn a_subscription_whose_id_has_the_separator_in_it_can_ack() {
    let mut rig = Rig::new();
    let mut client = connected(&mut rig);
    let frames = "SUBSCRIBE\ndestination:q\nid:a@@b@\nack:client\n\n\0SEND\ndestination:q\n\n\0";
    let message = exchange(&mut rig, &mut client, frames);
    let id = message.lines().find_map(|line| line.strip_prefix("ack:")).unwrap();
    assert_eq!(exchange(&mut rig, &mut client, &format!("ACK\nid:{id}\n\n\0")), "");
    assert_eq!(rig.memory_used(), 0);
}
