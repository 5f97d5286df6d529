//! What a wire connection does at moments, and at sizes, that a real socket cannot be relied on to reach.

use leveret::context::Use;
use leveret::message::{Table, text};
use leveret::session::Status;

use crate::support::Rig;
use crate::support::client::{Client, frame};

const PUBLISH_TO_Q: &[u8] = b"\0\x3c\0\x28\0\0\0\x01q\0";

fn header(body_size: u64) -> Vec<u8> {
    [&b"\0\x3c\0\0"[..], &body_size.to_be_bytes(), &[0, 0]].concat()
}

#[test]
fn an_old_connection_gets_its_close_ok_though_a_tick_comes_first() {
    let mut sessions = Rig::new().sessions;
    let mut client = Client::open(&mut sessions);
    client.sockets.tick(&mut sessions, 60_000);
    client.sockets.receive(&mut sessions, client.id, &frame(1, 0, b"\0\x0a\0\x32\0\xc8\0\0\0\0\0"));
    client.sockets.tick(&mut sessions, 250);
    assert_eq!(client.send(&mut sessions, &[]), Status::HangUp);
    assert_eq!(client.received, frame(1, 0, b"\0\x0a\0\x33"));
}

#[test]
fn a_publish_may_arrive_a_byte_at_a_time() {
    let mut rig = Rig::new();
    rig.queue("q", Table::default());
    let mut client = Client::open(&mut rig.sessions);
    for byte in [frame(1, 1, PUBLISH_TO_Q), frame(2, 1, &header(5)), frame(3, 1, b"he"), frame(3, 1, b"llo")].concat() {
        client.send(&mut rig.sessions, &[byte]);
    }
    assert_eq!(rig.bodies("q"), ["hello"]);
}

#[test]
fn a_client_that_asks_and_never_reads_is_not_read_either() {
    let mut rig = Rig::new();
    rig.queue("q", Table::default());
    (0..20).for_each(|_| rig.send("q", &"x".repeat(1 << 20)));
    let mut client = Client::open(&mut rig.sessions);
    client.sockets.set_writable(client.id, false);
    assert_eq!(client.send(&mut rig.sessions, &frame(1, 1, b"\0\x3c\0\x46\0\0\x01q\x01").repeat(20)), Status::Pause);
    assert_eq!(rig.bodies("q").len(), 16);

    client.sockets.set_writable(client.id, true);
    while client.send(&mut rig.sessions, &[]) == Status::Pause {}
    assert_eq!(rig.bodies("q").len(), 0);
}

#[test]
fn half_sent_messages_cannot_take_all_the_memory() {
    let mut rig = Rig::new();
    let mut client = Client::open(&mut rig.sessions);
    let (start, chunk) =
        ([frame(1, 1, PUBLISH_TO_Q), frame(2, 1, &header(16 << 20))].concat(), frame(3, 1, &[0; 131_000]));
    let refused = (0..64).position(|_| {
        client.reconnect(&mut rig.sessions);
        client.send(&mut rig.sessions, &start);
        (0..128).for_each(|_| _ = client.send(&mut rig.sessions, &chunk));
        text(&client.received).contains("RESOURCE_ERROR - half-received messages")
    });
    assert_eq!(refused, Some(32));
}

#[test]
fn a_large_message_that_is_arriving_takes_no_more_than_its_size() {
    let mut rig = Rig::new();
    let mut client = Client::open(&mut rig.sessions);
    let chunk = frame(3, 1, &[0; 100_000]);
    client.send(&mut rig.sessions, &[frame(1, 1, PUBLISH_TO_Q), frame(2, 1, &header(7_000_000))].concat());
    (0..69).for_each(|_| _ = client.send(&mut rig.sessions, &chunk));
    assert!((6_900_000..7_100_000).contains(&rig.broker().cx.memory.used_for(Use::Buffers)));
}

#[test]
fn a_client_that_is_closed_in_the_middle_of_a_frame_is_still_heard_out() {
    let mut sessions = Rig::new().sessions;
    let mut client = Client::open(&mut sessions);
    let publish = frame(1, 1, PUBLISH_TO_Q);
    let (start, rest) = publish.split_at(3);
    client.send(&mut sessions, start);
    sessions.command().restart();
    assert_eq!(client.send(&mut sessions, rest), Status::Read);
    assert_eq!(client.send(&mut sessions, &frame(1, 0, b"\0\x0a\0\x33")), Status::HangUp);
}

#[test]
fn small_half_sent_messages_count_too() {
    let mut rig = Rig::new();
    let mut client = Client::open(&mut rig.sessions);
    let half = [frame(1, 1, PUBLISH_TO_Q), frame(2, 1, &header(16_000)), frame(3, 1, &[0; 15_000])].concat();
    let refused = (0..40_000).any(|_| {
        client.reconnect(&mut rig.sessions);
        client.send(&mut rig.sessions, &half);
        text(&client.received).contains("RESOURCE_ERROR - half-received messages")
    });
    assert!(refused);
}

#[test]
fn an_ack_after_its_time_out_closes_only_its_channel_whatever_waits_on_another() {
    let mut rig = Rig::new();
    rig.queue("q", Table::default().with("x-consumer-timeout", 1000));
    rig.queue("b", Table::default());
    rig.send("q", "slow job");
    let mut client = Client::open(&mut rig.sessions);
    let consume =
        |channel, queue: &[u8]| frame(1, channel, &[b"\0\x3c\0\x14\0\0\x01", queue, b"\0\0\0\0\0\0"].concat());
    client.send(&mut rig.sessions, &[consume(1, b"q"), frame(1, 2, b"\0\x14\0\x0a\0"), consume(2, b"b")].concat());
    client.sockets.set_writable(client.id, false);
    rig.send("b", "unread");
    rig.advance(1000);

    client.send(&mut rig.sessions, &frame(1, 1, b"\0\x3c\0\x50\0\0\0\0\0\0\0\x01\0"));
    client.sockets.set_writable(client.id, true);
    client.send(&mut rig.sessions, &[]);
    let received = text(&client.received);
    assert!(received.contains("acknowledgement on channel 1 timed out") && received.contains("unread"));
    assert!(!received.contains("CHANNEL_ERROR"));
}

#[test]
fn a_large_delivery_leaves_no_large_buffer_behind() {
    let mut rig = Rig::new();
    rig.queue("q", Table::default());
    rig.send("q", &"x".repeat(8 << 20));
    let mut client = Client::open(&mut rig.sessions);
    client.send(&mut rig.sessions, &frame(1, 1, b"\0\x3c\0\x46\0\0\x01q\x01"));
    assert!(client.received.len() > 8 << 20);
    assert!(rig.broker().cx.memory.used_for(Use::Buffers) < 2 << 20);
}

#[test]
fn a_channel_that_there_is_no_memory_for_is_refused_by_closing_the_connection() {
    let mut sessions = Rig::new().sessions;
    let mut client = Client::open(&mut sessions);
    sessions.command().cx.memory.charge(Use::Declarations, 1 << 30);
    client.send(&mut sessions, &frame(1, 2, b"\0\x14\0\x0a\0"));
    let reason = "PRECONDITION_FAILED - there is no memory left for more names, arguments and patterns";
    let close = [b"\0\x0a\0\x32\x01\x96", &[reason.len() as u8][..], reason.as_bytes(), b"\0\x14\0\x0a"].concat();
    assert_eq!(client.received, frame(1, 0, &close));
}
