//! The shovel against brokers that are scripted, so that they can answer in any order, or not at all.

use std::collections::BTreeSet;

use leveret::amqp::frame::{self, Frame, HEARTBEAT, METHOD, PROTOCOL_HEADER};
use leveret::amqp::method::Long;
use leveret::amqp::{Reply, Request};
use leveret::client::End::{self, Source, Target};
use leveret::client::{Failure, Login, Route, Shovel};
use leveret::message::Fields;
use proptest::prelude::*;

const FRAME_MAX: u32 = 131_072;

fn method(channel: u16, reply: Reply<'_>) -> Vec<u8> {
    let mut bytes = Vec::new();
    frame::write(&mut bytes, METHOD, channel, |out| reply.write(out));
    bytes
}

fn with_content(reply: Reply<'_>, body: &[u8]) -> Vec<u8> {
    let mut bytes = method(1, reply);
    frame::write_content(&mut bytes, 1, FRAME_MAX as usize, |out| out.extend([0, 0]), body);
    bytes
}

fn delivery(tag: u64, body: &[u8]) -> Vec<u8> {
    with_content(Reply::Deliver { consumer_tag: "c", tag, redelivered: false, exchange: b"", routing_key: b"k" }, body)
}

/// All that a broker says until an end is ready.
fn welcome(end: End) -> Vec<u8> {
    let (mechanisms, locales) = (Long(b"AMQPLAIN PLAIN"), Long(b"en_US"));
    [
        method(0, Reply::Start { major: 0, minor: 9, properties: Fields::default(), mechanisms, locales }),
        method(0, Reply::Tune { channel_max: 2047, frame_max: FRAME_MAX, heartbeat: 60 }),
        method(0, Reply::OpenOk { known_hosts: "" }),
        method(1, Reply::ChannelOpenOk { id: Long(b"") }),
        method(1, if end == Source { Reply::ConsumeOk { tag: "c" } } else { Reply::ConfirmSelectOk {} }),
    ]
    .concat()
}

fn output(shovel: &mut Shovel, end: End) -> Vec<u8> {
    shovel.take_output(end, <[u8]>::to_vec).unwrap_or_default()
}

fn frames(mut bytes: &[u8]) -> impl Iterator<Item = Frame<'_>> {
    std::iter::from_fn(move || {
        let frame = Frame::read(bytes, FRAME_MAX as usize).unwrap()?;
        bytes = &bytes[frame.size()..];
        Some(frame)
    })
}

fn requests(bytes: &[u8]) -> impl Iterator<Item = Request<'_>> {
    frames(bytes).filter_map(Frame::method).map(|(id, arguments)| Request::read(id, arguments).unwrap())
}

/// The one-byte bodies that the target has been sent since the last look.
fn published(shovel: &mut Shovel) -> Vec<u8> {
    frames(&output(shovel, Target)).filter(|frame| frame.kind == frame::BODY).map(|frame| frame.payload[0]).collect()
}

/// Returns what the shovel said after the protocol header.
fn open(shovel: &mut Shovel, end: End, login: Login) -> Vec<u8> {
    shovel.open(end, login);
    assert_eq!(output(shovel, end), PROTOCOL_HEADER);
    shovel.receive(end, &welcome(end));
    output(shovel, end)
}

fn running() -> Shovel {
    let mut shovel = Shovel::new(Route::default());
    for end in [Target, Source] {
        open(&mut shovel, end, Login::default());
    }
    shovel.resume();
    shovel
}

#[test]
fn limits_are_agreed_as_the_url_asks() {
    for ((frame_max, heartbeat), agreed) in [
        ((None, None), (FRAME_MAX, 60)),
        ((Some(8192), Some(5)), (8192, 5)),
        ((Some(0), Some(0)), (FRAME_MAX, 0)),
        ((Some(1 << 20), Some(600)), (FRAME_MAX, 60)),
        ((Some(1), None), (4096, 60)),
    ] {
        let said = open(&mut Shovel::default(), Target, Login { frame_max, heartbeat, ..Login::default() });
        let expected = Request::TuneOk { channel_max: 2047, frame_max: agreed.0, heartbeat: agreed.1 };
        assert_eq!(requests(&said).nth(1), Some(expected));
    }
}

#[test]
fn heartbeats_are_sent_and_two_missed_ones_end_the_connection() {
    let mut shovel = running();
    shovel.tick(Target, 29_999);
    assert!(output(&mut shovel, Target).is_empty());
    shovel.tick(Target, 1);
    let beat = output(&mut shovel, Target);
    assert_eq!(frames(&beat).map(|frame| frame.kind).collect::<Vec<_>>(), [HEARTBEAT]);

    shovel.receive(Target, &beat);
    shovel.tick(Target, 120_000);
    assert!(shovel.is_ready(Target));
    shovel.tick(Target, 1);
    assert_eq!((shovel.failure(Target), shovel.is_closed(Target)), (Some(&Failure::Silent), true));
}

#[test]
fn a_source_is_not_read_while_much_is_held_and_is_not_blamed_for_the_silence() {
    let mut shovel = running();
    for tag in 1..=4 {
        assert!(shovel.wants_input(Source));
        shovel.receive(Source, &delivery(tag, &vec![0; 16 << 20]));
    }
    assert!(!shovel.wants_input(Source));
    shovel.tick(Source, 1_000_000);
    shovel.receive(Target, &method(1, Reply::Ack { tag: 1, multiple: false }));
    assert!(shovel.wants_input(Source) && shovel.is_ready(Source));
}

#[test]
fn a_returned_message_is_not_acknowledged_and_goes_alone_the_next_time() {
    let mut shovel = running();
    shovel.receive(Source, &[delivery(1, &[1]), delivery(2, &[2])].concat());
    assert_eq!(published(&mut shovel), [1, 2]);
    let returned = Reply::Return { code: 312, text: "NO_ROUTE", exchange: b"", routing_key: b"k" };
    shovel.receive(Target, &[with_content(returned, &[1]), method(1, Reply::Ack { tag: 2, multiple: true })].concat());
    assert_eq!(shovel.failure(Target).unwrap().to_string(), "exchange '' has no route for key 'k'");
    assert!(output(&mut shovel, Source).is_empty() && !shovel.awaits_confirms());

    shovel.pause();
    shovel.count_failure();
    open(&mut shovel, Target, Login::default());
    shovel.resume();
    assert_eq!(published(&mut shovel), [1]);
    shovel.receive(Target, &method(1, Reply::Ack { tag: 1, multiple: false }));
    assert_eq!(published(&mut shovel), [2]);
}

#[test]
fn what_is_not_a_broker_is_told_apart() {
    for answer in [&b"HTTP/1.1 400 Bad Request\r\n"[..], b"AMQP\0\x01\0\0", b"\x15\x03\x03\0\x02\x02\x32"] {
        let mut shovel = Shovel::default();
        shovel.open(Target, Login::default());
        shovel.receive(Target, answer);
        assert_eq!(shovel.failure(Target), Some(&Failure::NotAmqp));
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn exactly_what_the_target_confirmed_is_acknowledged(
        answers in prop::collection::vec((1..=12u64, any::<bool>(), prop::bool::weighted(0.8)), 0..16),
    ) {
        let mut shovel = running();
        shovel.receive(Source, &(1..=12).flat_map(|tag| delivery(tag, &[tag as u8])).collect::<Vec<_>>());
        published(&mut shovel);
        let all: BTreeSet<u64> = (1..=12).collect();
        let (mut unanswered, mut unconfirmed, mut unacked) = (all.clone(), all.clone(), all);
        let covers = |tag, multiple| move |&each: &u64| each == tag || multiple && each < tag;
        for (tag, multiple, is_ack) in answers {
            let answer = if is_ack { Reply::Ack { tag, multiple } } else { Reply::Nack { tag, multiple, requeue: false } };
            shovel.receive(Target, &method(1, answer));
            for answered in unanswered.extract_if(.., covers(tag, multiple)).filter(|_| is_ack) {
                unconfirmed.remove(&answered);
            }
            for request in requests(&output(&mut shovel, Source)) {
                let Request::Ack { tag, multiple } = request else { panic!("{request:?}") };
                prop_assert!(unacked.contains(&tag), "a broker closes the channel for an unknown tag");
                unacked.retain(|each| !covers(tag, multiple)(each));
            }
            prop_assert_eq!(&unacked, &unconfirmed);
        }

        shovel.pause();
        open(&mut shovel, Target, Login::default());
        shovel.resume();
        prop_assert_eq!(published(&mut shovel), unconfirmed.iter().map(|&tag| tag as u8).collect::<Vec<_>>());
    }

    #[test]
    fn damaged_input_ends_in_a_failure_or_is_waited_on(
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..4),
        chunk in 1..40usize,
    ) {
        let mut bytes = [welcome(Source), delivery(1, &[7]), delivery(2, &[8])].concat();
        for (index, byte) in &damage {
            *index.get_mut(&mut bytes) = *byte;
        }
        let mut shovel = running();
        shovel.open(Source, Login::default());
        for chunk in bytes.chunks(chunk) {
            shovel.receive(Source, chunk);
        }
        prop_assert!(!shovel.is_closed(Source) || shovel.failure(Source).is_some());
        prop_assert!(!damage.is_empty() || published(&mut shovel) == [7, 8]);
    }
}
