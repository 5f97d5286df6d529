//! A wire client's side of a connection, for tests and fuzzers that start after the handshake.

use leveret::amqp;
use leveret::ids::OutboxId;
use leveret::message::Put;
use leveret::session::{Origin, Protocol, Sessions, Socket, Sockets, Status, Transport};

pub fn frame(kind: u8, channel: u16, payload: &[u8]) -> Vec<u8> {
    let mut frame = vec![kind];
    frame.put_u16(channel);
    frame.put_long(payload);
    frame.put_u8(0xCE);
    frame
}

pub struct Client {
    pub sockets: Sockets,
    pub id: OutboxId,
    pub received: Vec<u8>,
}

impl Client {
    /// Logged in as `guest`, with channel 1 open.
    pub fn open(sessions: &mut Sessions) -> Self {
        let mut client = Self { sockets: Sockets::default(), id: OutboxId::default(), received: Vec::new() };
        client.reconnect(sessions);
        client
    }

    /// One that has yet to say anything.
    pub fn speaking(sessions: &mut Sessions, speak: fn(Socket) -> Box<dyn Protocol>) -> Self {
        let mut sockets = Sockets::default();
        let id = sockets.accept(sessions, Transport { origin: Origin::Loopback, ..Transport::default() }, speak);
        Self { sockets, id, received: Vec::new() }
    }

    /// Leaves the last connection as it is.
    pub fn reconnect(&mut self, sessions: &mut Sessions) {
        self.id =
            self.sockets.accept(sessions, Transport { origin: Origin::Loopback, ..Transport::default() }, amqp::speak);
        let handshake = [
            b"AMQP\0\0\x09\x01".to_vec(),
            frame(1, 0, b"\0\x0a\0\x0b\0\0\0\0\x05PLAIN\0\0\0\x0c\0guest\0guest\x05en_US"),
            frame(1, 0, b"\0\x0a\0\x1f\0\x10\0\x02\0\0\0\0"),
            frame(1, 0, b"\0\x0a\0\x28\x01/\0\0"),
            frame(1, 1, b"\0\x14\0\x0a\0"),
        ];
        assert_eq!(self.send(sessions, &handshake.concat()), Status::Read);
        self.received.clear();
    }

    pub fn send(&mut self, sessions: &mut Sessions, bytes: &[u8]) -> Status {
        self.sockets.receive(sessions, self.id, bytes);
        self.sockets.poll(sessions, self.id, |bytes| self.received.extend(bytes))
    }
}
