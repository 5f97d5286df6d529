//! What the fuzzers run. Each takes any bytes at all, and panics only on a fault of ours.

use leveret::broker::{Broker, Options};
use leveret::context::Use;
use leveret::definition::{Item, Section};
use leveret::message::{Field, Fields, Properties, Reader, Table};
use leveret::session::Sessions;
use leveret::store::{Limits, MemoryDisk};
use leveret::{mqtt, stomp};

use super::client::{Client, frame};
use super::device::packet;
use super::{Rig, START, message, mixed};

pub const HARNESSES: [fn(&[u8]); 7] = [frames, table, log, snapshot, stomp_frames, mqtt_packets, mixed::run];

/// A queue of each kind, with the features that meet each other, and messages in them.
pub fn furnished() -> Rig {
    let mut rig = Rig::new();
    let dead_lettering = || Table::default().with("x-dead-letter-exchange", "amq.fanout").with("x-max-length", 3);
    rig.queue("c", dead_lettering().with("x-max-priority", 2).with("x-message-ttl", 5000));
    rig.queue("q", dead_lettering().with("x-queue-type", "quorum").with("x-delivery-limit", 1));
    rig.queue("s", Table::default().with("x-queue-type", "stream").with("x-max-age", "9s"));
    rig.exchange("d", "x-delayed-message", Table::default().with("x-delayed-type", "topic"));
    for queue in ["c", "q", "s"] {
        rig.bind(queue, "amq.fanout", "");
        rig.bind(queue, "d", "#.k");
        rig.send(queue, "first");
    }
    rig.publish(message(
        "d",
        "k",
        "later",
        Properties::default().with_headers(Table::default().with("x-delay", 70).fields()),
    ));
    rig
}

/// Frames, each after a byte for its type and channel and one for its length. A type of zero is raw bytes.
pub fn frames(data: &[u8]) {
    let (mut rig, mut reader) = (furnished(), Reader(data));
    let mut client = Client::open(&mut rig.sessions);
    while let (Ok(head), Ok(payload)) = (reader.u8(), reader.short()) {
        let bytes = if head & 3 == 0 { payload.to_vec() } else { frame(head & 3, (head >> 2 & 3).into(), payload) };
        client.send(&mut rig.sessions, &bytes);
        rig.advance(u64::from(head >> 4).pow(6));
    }
    client.sockets.remove(&mut rig.sessions, client.id);
    drain(rig);
}

/// A STOMP client's bytes. They come in pieces whose length the first byte gives.
pub fn stomp_frames(data: &[u8]) {
    let Some((&piece, data)) = data.split_first() else { return };
    let mut rig = furnished();
    let mut client = Client::speaking(&mut rig.sessions, stomp::speak);
    client.send(&mut rig.sessions, b"CONNECT\naccept-version:1.2\n\n\0");
    for bytes in data.chunks(usize::from(piece) + 1) {
        client.send(&mut rig.sessions, bytes);
    }
    client.sockets.remove(&mut rig.sessions, client.id);
    drain(rig);
}

/// MQTT packets, each after its first byte and a byte for its length. The first bytes that no packet has are for raw
/// bytes, another socket, hanging up, and waiting.
pub fn mqtt_packets(data: &[u8]) {
    let (mut rig, mut reader) = (furnished(), Reader(data));
    rig.bind("q", "amq.topic", "q.#");
    let declared = rig.broker().cx.memory.used_for(Use::Declarations);
    let mut clients = vec![Client::speaking(&mut rig.sessions, mqtt::speak)];
    while let (Ok(first), Ok(body), Some(client)) = (reader.u8(), reader.short(), clients.last_mut()) {
        match first {
            0 => _ = client.send(&mut rig.sessions, body),
            1 => clients.push(Client::speaking(&mut rig.sessions, mqtt::speak)),
            2 => {
                client.sockets.remove(&mut rig.sessions, client.id);
                clients.pop();
            }
            3..16 => rig.advance(u64::from(first).pow(5)),
            _ => _ = client.send(&mut rig.sessions, &packet(first, body)),
        }
    }
    for mut client in clients {
        client.sockets.remove(&mut rig.sessions, client.id);
    }
    // Sessions last a day at most, and only retained messages outlast them.
    rig.advance(2 * 24 * 60 * 60 * 1000);
    rig.command().reset();
    assert_eq!(rig.broker().cx.memory.used_for(Use::Declarations), declared);
    assert_eq!(rig.broker().cx.memory.used_for(Use::Buffers), 0);
    drain(rig);
}

pub fn table(data: &[u8]) {
    let Ok(fields) = Fields::parse(data) else { return };
    assert!(fields.sorted().fields().is_sorted_by(|(before, _), (after, _)| before < after));
    assert!(Field::Table(fields).to_string().starts_with('{'));
    let mut rig = furnished();
    _ = rig.publish_on(rig.channel, message("d", "k", "", Properties::default().with_headers(fields)));
    _ = rig.command().import_definitions(fields, "/");
    drain(rig);
}

pub fn snapshot(data: &[u8]) {
    Broker::restore(Options::default(), None, data.to_vec()).map(run).ok();
}

pub fn log(data: &[u8]) {
    let disk = || Box::new(MemoryDisk::new(data.to_vec(), 1 << 24));
    _ = Broker::repair(Options::default(), disk(), Box::new(MemoryDisk::new(Vec::new(), 1 << 24)), Limits::NONE);
    Broker::open(Options::default(), START, disk(), Limits::NONE).map(run).ok();
}

fn run(broker: Broker) {
    let mut sessions = Sessions::new(broker, None);
    let later = sessions.broker().now().saturating_add(60_000);
    sessions.command().advance_to(later);
    sessions.command().restart();
    _ = sessions.command().snapshot();
}

/// Once its queues and exchanges have gone, a broker holds no message.
fn drain(mut rig: Rig) {
    rig.advance(60_000);
    for section in [Section::Queues, Section::Exchanges] {
        for stored in rig.broker().describe(section).collect::<Vec<_>>() {
            let [vhost, name] = ["vhost", "name"].map(|key| Item(stored.definition.fields()).name(key).unwrap());
            let channel = rig.sessions.command().open_own_channel(vhost, rig.outbox).unwrap();
            match section {
                Section::Queues => rig.command().delete_queue(channel, name, false, false).map(drop).unwrap(),
                _ => rig.command().delete_exchange(channel, name, false).unwrap(),
            }
        }
    }
    assert_eq!(rig.memory_used(), 0);
}

const STOMP_SESSION: &[u8] = b"\x02\
    SUBSCRIBE\nid:a\ndestination:/amq/queue/q\nack:client\nprefetch-count:2\nx-priority:1\n\n\0\
    SUBSCRIBE\nid:b\ndestination:/amq/queue/s\nack:client-individual\nx-stream-offset:offset=0\nx-stream-filter:a,b\n\n\0\
    SUBSCRIBE\r\nid:c\r\ndestination:/topic/#\r\ndurable:true\r\nauto-delete:false\r\nx-max-length:1\r\n\r\n\0\n\
    BEGIN\ntransaction:t\n\n\0\
    SEND\ndestination:/exchange/d/k\ntransaction:t\nreceipt:r\nreply-to:/temp-queue/t\nkey:a\\cb\n\nhi\0\
    NACK\nid:T_a@@session@@1\nrequeue:false\ntransaction:t\n\n\0\
    COMMIT\ntransaction:t\n\n\0\
    SEND\ndestination:/queue/a%2Fb\npersistent:true\npriority:1\ntimestamp:9\ncontent-length:2\n\n\0\0\0\
    UNSUBSCRIBE\nid:c\ndurable:true\nreceipt:r\n\n\0\
    BEGIN\ntransaction:u\n\n\0\
    SEND\ndestination:/topic/k\ntransaction:u\n\nleft open\0";

fn mqtt_session() -> Vec<u8> {
    let packets: [(u8, &[u8]); 17] = [
        (
            0x10,
            b"\0\x04MQTT\x05\x2c\0\x09\x0b\x11\0\0\0\x3c\x21\0\x02\x22\0\x02\0\x01a\x05\x18\0\0\0\x01\0\x01w\0\x01!",
        ),
        (0x33, b"\0\x03q/r\0\x01\x14\x02\0\0\0\x09\x08\0\x01t\x09\0\x01\xff\x26\0\x01k\0\x01vkept"),
        (0x82, b"\0\x02\x02\x0b\x07\0\x03q/r\x09\0\x01#\x04\0\x03+/+\x11"),
        (0x32, b"\0\x03a/b\0\x03\x03\x23\0\x01one"),
        (0x30, b"\0\0\x03\x23\0\x01two"),
        (0x40, b"\0\x02\x80"),
        (1, b""),
        (0x10, b"\0\x06MQIsdp\x03\xc4\0\0\0\x01a\0\x01w\0\0\0\x07/:guest\0\x05guest"),
        (0x40, b"\0\x01"),
        (0xA2, b"\0\x04\0\x01#"),
        (0x35, b"\0\x01x\0\x05kept"),
        (5, b""),
        (2, b""),
        (1, b""),
        (0x10, b"\0\x04MQTT\x05\0\0\0\x0a\x11\0\0\0\x05\x27\0\0\0\x20\0\x01a"),
        (0xC0, b""),
        (0xE0, b"\x04\x05\x11\0\0\0\0"),
    ];
    packets.map(|(first, body)| [&[first, body.len() as u8], body].concat()).concat()
}

/// A valid input for each harness, to start from.
pub fn samples() -> [Vec<u8>; 7] {
    let (method, header, body) = (5, 6, 7);
    let session: [(u8, &[u8]); 14] = [
        (method, b"\0\x55\0\x0a\0"),
        (method, b"\0\x32\0\x0a\0\0\x01n\x02\0\0\0\x10\x0dx-message-ttlb\x05"),
        (method, b"\0\x32\0\x14\0\0\x01n\x01d\x01#\0\0\0\0\0"),
        (method, b"\0\x3c\0\x0a\0\0\0\0\0\x02\0"),
        (method, b"\0\x3c\0\x14\0\0\x01q\x01a\0\0\0\0\0"),
        (method, b"\0\x3c\0\x14\0\0\x01s\x01b\0\0\0\0\x12\x0fx-stream-offsetb\0"),
        (method, b"\0\x3c\0\x28\0\0\x01d\x01k\x01"),
        (header, b"\0\x3c\0\0\0\0\0\0\0\0\0\x02\x29\0\0\0\0\x0e\x02CCA\0\0\0\x06S\0\0\0\x01c\x01\x019"),
        (body, b"hi"),
        (method + 0x30, b"\0\x3c\0\x46\0\0\x01c\0"),
        (method, b"\0\x3c\0\x78\0\0\0\0\0\0\0\x01\x02"),
        (method, b"\0\x3c\0\x50\0\0\0\0\0\0\0\0\x01"),
        (method, b"\0\x3c\0\x1e\x01a\0"),
        (method, b"\0\x32\0\x28\0\0\x01s\0"),
    ];
    let session = session.map(|(head, payload)| [&[head, payload.len() as u8], payload].concat()).concat();
    let mut rig = furnished();
    rig.on(|broker, channel| broker.retain(channel, message("amq.topic", "k", "retained", Properties::default())));
    let (definitions, snapshot) = (rig.export().fields().as_bytes().to_vec(), rig.command().snapshot().unwrap());
    [session, definitions, snapshot.clone(), snapshot, STOMP_SESSION.to_vec(), mqtt_session(), (0..=u8::MAX).collect()]
}
