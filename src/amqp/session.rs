//! One client's connection: its state, and what is closed when it is refused.

use std::mem;
use std::rc::Rc;

use super::channel::{Channel, Expecting};
use super::draft::Arriving;
use super::handshake::FRAME_MIN;
use super::method::MethodId;
use super::output::Output;
use crate::broker::{Broker, Login};
use crate::ids::{ConnectionId, OutboxId};
use crate::message::{Map, Millis, Name, Refusal, Set, Table};

/// How a client reaches the broker.
#[derive(Debug, Clone, Default)]
pub struct Transport {
    pub name: Name,
    pub is_local: bool,
    /// It is in this process, under a test's clock, so it is never timed out.
    pub is_intercepted: bool,
    /// It is a part of the broker, as a shovel is, so it needs no login and has every right.
    pub is_own: bool,
}

#[derive(Debug)]
pub(super) enum Phase {
    Greeting,
    Starting,
    Tuning(Login),
    Opening(Login),
    Running(ConnectionId),
    /// The broker has sent `connection.close`.
    Closing,
    /// The host hangs up once it has sent what is left.
    Finished,
}

pub(super) struct Session {
    pub transport: Transport,
    pub outbox: OutboxId,
    pub phase: Phase,
    pub client_properties: Table,
    pub channel_max: u16,
    pub channels: Map<u16, Channel>,
    /// The channels that have confirms to send.
    pub confirming: Set<u16>,
    pub arriving: Rc<Arriving>,

    /// Received and not yet acted on.
    pub input: Vec<u8>,
    pub output: Output,
    pub is_writable: bool,
    /// Its next frame is a publish that must wait.
    pub is_blocked: bool,
    /// Its next frame waits for the client to read.
    pub is_stalled: bool,

    pub heartbeat: Millis,
    pub since_received: Millis,
    pub since_sent: Millis,
    /// Spent in the handshake, or in closing.
    pub waited: Millis,
}

impl Session {
    pub fn new(transport: Transport, outbox: OutboxId, arriving: Rc<Arriving>) -> Self {
        Self {
            transport,
            outbox,
            phase: Phase::Greeting,
            client_properties: Table::default(),
            channel_max: 0,
            channels: Map::default(),
            confirming: Set::default(),
            arriving,
            input: Vec::new(),
            output: Output::new(FRAME_MIN as usize),
            is_writable: true,
            is_blocked: false,
            is_stalled: false,
            heartbeat: 0,
            since_received: 0,
            since_sent: 0,
            waited: 0,
        }
    }

    /// Closes what `refusal` calls for, at the point that the connection has reached.
    pub fn refuse(&mut self, broker: &mut Broker, channel: u16, refusal: &Refusal, method: MethodId) {
        self.tell(broker);
        match self.phase {
            Phase::Running(_) if !refusal.code().closes_connection() => {
                self.refuse_channel(broker, channel, refusal, method)
            }
            Phase::Running(_) | Phase::Opening(_) => self.refuse_connection(broker, refusal, method),
            Phase::Closing => {}
            _ => self.phase = Phase::Finished,
        }
    }

    pub fn refuse_channel(&mut self, broker: &mut Broker, number: u16, refusal: &Refusal, method: MethodId) {
        if let Some(channel) = self.channels.get_mut(&number) {
            broker.close_channel(channel.id);
            channel.draft.discard();
            (channel.expecting, channel.confirms) = (Expecting::CloseOk, None);
            self.output.close(number, refusal, method);
        }
    }

    pub fn refuse_connection(&mut self, broker: &mut Broker, refusal: &Refusal, method: MethodId) {
        self.disconnect(broker);
        self.output.close(0, refusal, method);
        (self.phase, self.is_blocked) = (Phase::Closing, false);
    }

    /// Gives back all that the connection holds in the broker.
    pub fn disconnect(&mut self, broker: &mut Broker) {
        if let Phase::Running(connection) = mem::replace(&mut self.phase, Phase::Finished) {
            broker.close_connection(connection);
        }
        self.channels.clear();
        self.waited = 0;
    }
}
