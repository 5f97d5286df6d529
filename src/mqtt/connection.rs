//! One client's MQTT connection: its state, its packets in order, and how it ends.

use super::codec::{MAX_LENGTH, put_varint, varint_size};
use super::delivering::Deliveries;
use super::packet::{
    CONNECT, Connect, DISCONNECT, Filters, Header, PINGREQ, PINGRESP, PUBACK, PUBLISH, Publish, SUBSCRIBE, UNSUBSCRIBE,
    reason_and_properties,
};
use super::properties::{REASON_STRING, put_strings};
use super::reason::{Fault, Reason};
use super::session::Session;
use crate::connection::Offer;
use crate::message::{Malformed, Put, Reader};
use crate::refusal::{Cause, Refusal, ReplyCode, refusal, violation};
use crate::session::{Ended, Protocol, Sessions, Socket, Stage};

pub(super) struct Connection {
    pub socket: Socket,
    pub is_v5: bool,
    /// The largest packet that the client has agreed to take.
    pub max_packet_size: usize,
    pub session: Session,
    /// The topics that the client has given aliases to, from alias 1 on. One that it has not used is empty.
    pub aliases: Vec<Vec<u8>>,
    pub deliveries: Deliveries,
}

/// Speaks MQTT on a new socket.
pub fn speak(socket: Socket) -> Box<dyn Protocol> {
    let (session, aliases, deliveries) = Default::default();
    Box::new(Connection { socket, is_v5: false, max_packet_size: MAX_LENGTH, session, aliases, deliveries })
}

impl Protocol for Connection {
    fn socket(&self) -> &Socket {
        &self.socket
    }

    fn socket_mut(&mut self) -> &mut Socket {
        &mut self.socket
    }

    fn read(&mut self, sessions: &mut Sessions, bytes: &[u8]) -> usize {
        self.write_pending(sessions);
        let (mut rest, mut scratch) = (bytes, Vec::new());
        while self.socket.stage != Stage::Finished {
            if !self.socket.may_read(sessions) {
                return bytes.len() - rest.len();
            }
            match self.read_packet(sessions, rest, &mut scratch) {
                Ok(Some(after)) => rest = after,
                Ok(None) => return bytes.len() - rest.len(),
                Err(fault) => self.fail(sessions, &fault),
            }
        }
        bytes.len()
    }

    fn write_pending(&mut self, sessions: &mut Sessions) {
        self.write_deliveries(sessions);
    }

    fn write_delivery(&mut self, offer: &Offer<'_>, _: u16, tag: u64) {
        self.deliver(offer, tag);
    }

    fn on_ended(&mut self, sessions: &mut Sessions, ended: Ended) {
        let refusal = match ended {
            Ended::Consumer { .. } => {
                refusal!(ClosedByOperator { reason: "the queue of its session was deleted, or timed it out" })
            }
            Ended::Channel { refusal, .. } | Ended::Connection(refusal) => refusal,
        };
        self.close(sessions, &refusal);
    }

    /// Only clients send pings.
    fn write_heartbeat(&mut self) {}

    fn write_timeout(&mut self) {
        self.write_disconnect(Reason::KeepAliveTimeout, &[]);
    }

    fn is_heartbeat(&self, bytes: &[u8]) -> bool {
        bytes.chunks(2).all(|packet| matches!(packet, [PINGREQ | PINGRESP, 0]))
    }

    fn close(&mut self, sessions: &mut Sessions, refusal: &Refusal) {
        self.fail(sessions, &refusal.clone().into());
    }

    /// A PUBACK is written at once, and held back with all that follows it.
    fn awaits_confirms(&self) -> bool {
        false
    }

    fn buffered(&self) -> usize {
        /// An alias and its topic, or a subscription that waits for its retained message.
        const ENTRY: usize = 320;
        ENTRY * (self.aliases.len() + self.deliveries.aliases.len() + self.deliveries.retained.capacity())
    }
}

impl Connection {
    /// Acts on the first packet, and returns what follows it. `None` if it is not whole yet, or must wait.
    #[inline]
    fn read_packet<'a>(
        &mut self,
        sessions: &mut Sessions,
        bytes: &'a [u8],
        scratch: &mut Vec<u8>,
    ) -> Result<Option<&'a [u8]>, Fault> {
        let mut reader = Reader(bytes);
        let Header { first, length } = match Header::read(&mut reader) {
            Err(Malformed::Truncated) => return Ok(None),
            header => header?,
        };
        let (config, is_open) = (&sessions.broker().cx.config.mqtt, self.socket.is_open());
        let most = if is_open { config.max_packet_size } else { config.max_connect_size };
        if is_open == (first == CONNECT) {
            return Err(unexpected(first));
        } else if length > most {
            return Err(refusal!(BodyTooLarge { size: length.to_string(), most }).into());
        }
        let Ok(body) = reader.take(length).map(Reader) else { return Ok(None) };
        match first {
            _ if first & 0xF0 == PUBLISH => self.publish(sessions, Publish::read(first, body, self.is_v5)?, scratch)?,
            PUBACK => self.read_puback(sessions, body)?,
            _ => self.read_request(sessions, first, body)?,
        }
        Ok(self.socket.waits_for.is_none().then_some(reader.0))
    }

    #[inline(never)]
    fn read_request(&mut self, sessions: &mut Sessions, first: u8, body: Reader<'_>) -> Result<(), Fault> {
        match first {
            CONNECT => self.connect(sessions, &Connect::read(body)?),
            // MQTT 3.1 marks a request that is sent again.
            _ if first & !8 == SUBSCRIBE => self.subscribe(sessions, &Filters::read(SUBSCRIBE, body, self.is_v5)?)?,
            _ if first & !8 == UNSUBSCRIBE => {
                self.unsubscribe(sessions, &Filters::read(UNSUBSCRIBE, body, self.is_v5)?)
            }
            PINGREQ => body.finish().map(|()| self.write_packet(PINGRESP, &[]))?,
            DISCONNECT => {
                let (reason, properties) = reason_and_properties(body, self.is_v5)?;
                self.session.leave(&mut sessions.command(), reason == Reason::Success as u8, properties);
                self.socket.disconnect(sessions, Stage::Finished);
            }
            _ => return Err(unexpected(first)),
        }
        Ok(())
    }

    /// Whether the client takes a packet of this length after its header.
    #[inline]
    pub fn takes(&self, length: usize) -> bool {
        1 + varint_size(length) + length <= self.max_packet_size
    }

    /// One that is too large for the client is left out, as the standard says.
    pub fn write_packet(&mut self, first: u8, body: &[u8]) {
        if self.takes(body.len()) {
            let out = &mut self.socket.outgoing.bytes;
            out.push(first);
            put_varint(out, body.len());
            out.put(body);
        }
    }

    /// Writes a packet that has `properties` between `start` and `end`, if the client's version has any.
    pub fn write_with_properties(&mut self, first: u8, start: &[u8], properties: &[u8], end: &[u8]) {
        let mut body = start.to_vec();
        if self.is_v5 {
            put_varint(&mut body, properties.len());
            body.put(properties);
        }
        body.put(end);
        self.write_packet(first, &body);
    }

    fn write_disconnect(&mut self, reason: Reason, properties: &[u8]) {
        if self.is_v5 {
            self.write_with_properties(DISCONNECT, &[reason as u8], properties, &[]);
        }
    }

    /// Ends the connection.
    #[cold]
    pub fn fail(&mut self, sessions: &mut Sessions, fault: &Fault) {
        if let Some(reason) = fault.reason.filter(|_| self.socket.is_open()) {
            self.write_disconnect(reason, &self.explanation_of(&fault.refusal));
        }
        self.socket.refuse(sessions, &fault.refusal, Stage::Finished);
    }

    /// RabbitMQ gives no reason string. For a limit that only Leveret has, nobody could guess the cause without one.
    pub fn explanation_of(&self, refusal: &Refusal) -> Vec<u8> {
        let mut properties = Vec::new();
        if matches!(refusal.cause(), Cause::TopicTooLong { .. }) || refusal.code() == ReplyCode::SyntaxError {
            put_strings(&mut properties, REASON_STRING, &[refusal.cause().to_string().as_bytes()]);
        }
        // It must not make its packet too large to send.
        if self.takes(properties.len() + 4) { properties } else { Vec::new() }
    }
}

#[cold]
fn unexpected(first: u8) -> Fault {
    violation!(UnexpectedFrame, "an MQTT client may not send a packet that starts with {first} at this point").into()
}
