//! One client's AMQP connection: its state, and what is closed when it is refused.

use std::rc::Rc;

use super::Reply;
use super::channel::{Channel, Expecting};
use super::draft::Arriving;
use super::frame::HEARTBEAT_FRAME;
use super::handshake::Handshake;
use super::method::{MethodId, NO_METHOD};
use super::output::Frames;
use crate::connection::Offer;
use crate::message::{Map, Set, Table};
use crate::refusal::Refusal;
use crate::session::{Ended, Protocol, Sessions, Socket, Stage, write_notices};

pub(super) struct Connection {
    pub socket: Socket,
    pub handshake: Handshake,
    pub client_properties: Table,
    pub channel_max: u16,
    pub channels: Map<u16, Channel>,
    /// The channels that have confirms to send.
    pub confirming: Set<u16>,
    pub arriving: Rc<Arriving>,
    /// Whether the client has been told `connection.blocked`, and not yet the opposite.
    pub is_blocked: bool,
}

/// Speaks AMQP 0-9-1 on a new socket.
pub fn speak(socket: Socket) -> Box<dyn Protocol> {
    let (client_properties, channel_max, channels, confirming, arriving) = Default::default();
    let handshake = Handshake::Greeting;
    Box::new(Connection {
        socket,
        handshake,
        client_properties,
        channel_max,
        channels,
        confirming,
        arriving,
        is_blocked: false,
    })
}

impl Protocol for Connection {
    fn socket(&self) -> &Socket {
        &self.socket
    }

    fn socket_mut(&mut self) -> &mut Socket {
        &mut self.socket
    }

    fn read(&mut self, sessions: &mut Sessions, bytes: &[u8]) -> usize {
        write_notices(self, sessions);
        bytes.len() - self.read_frames(sessions, bytes).len()
    }

    fn write_pending(&mut self, sessions: &mut Sessions) {
        write_notices(self, sessions);
        self.write_confirms(sessions);
    }

    fn write_delivery(&mut self, offer: &Offer<'_>, channel: u16, tag: u64) {
        let &Offer { ref message, redelivered, consumer, .. } = offer;
        let (exchange, routing_key) = (message.exchange(), message.routing_key());
        let deliver = Reply::Deliver { consumer_tag: &consumer.options.tag, tag, redelivered, exchange, routing_key };
        self.socket.outgoing.content(channel, deliver, message);
    }

    fn on_ended(&mut self, sessions: &mut Sessions, ended: Ended) {
        self.report_end(sessions, ended);
    }

    fn write_heartbeat(&mut self) {
        self.socket.outgoing.heartbeat();
    }

    fn is_heartbeat(&self, bytes: &[u8]) -> bool {
        bytes.chunks(HEARTBEAT_FRAME.len()).all(|frame| frame == HEARTBEAT_FRAME)
    }

    fn close(&mut self, sessions: &mut Sessions, refusal: &Refusal) {
        self.refuse(sessions, 0, refusal, NO_METHOD);
    }

    fn awaits_confirms(&self) -> bool {
        !self.confirming.is_empty()
    }

    fn buffered(&self) -> usize {
        self.arriving.size() + if self.socket.is_open() { 0 } else { self.client_properties.size() }
    }
}

impl Connection {
    /// Closes what `refusal` calls for, at the point that the connection has reached.
    pub fn refuse(&mut self, sessions: &mut Sessions, channel: u16, refusal: &Refusal, method: MethodId) {
        self.write_pending(sessions);
        match (self.socket.stage, &self.handshake) {
            // A channel that was refused its opening cannot be closed, and its client must still get an answer.
            (Stage::Open(_), _) if !refusal.code().closes_connection() && self.channels.contains_key(&channel) => {
                self.close_channel(sessions, channel, refusal, method)
            }
            (Stage::Open(_), _) | (Stage::Handshake, Handshake::Opening(_)) => {
                self.close_connection(sessions, refusal, method)
            }
            (Stage::Closing, _) => {}
            _ => self.socket.refuse(sessions, refusal, Stage::Finished),
        }
    }

    pub fn close_channel(&mut self, sessions: &mut Sessions, number: u16, refusal: &Refusal, method: MethodId) {
        if let Some(channel) = self.channels.get_mut(&number) {
            sessions.command().refuse_channel(channel.id, refusal);
            channel.draft.discard();
            (channel.expecting, channel.confirms) = (Expecting::CloseOk, None);
            self.socket.outgoing.close(number, refusal, method);
        }
    }

    pub fn close_connection(&mut self, sessions: &mut Sessions, refusal: &Refusal, method: MethodId) {
        self.socket.refuse(sessions, refusal, Stage::Closing);
        self.disconnect(sessions, Stage::Closing);
        self.socket.outgoing.close(0, refusal, method);
    }

    pub fn disconnect(&mut self, sessions: &mut Sessions, next: Stage) {
        self.socket.disconnect(sessions, next);
        self.channels.clear();
        self.confirming.clear();
        self.is_blocked = false;
    }
}
