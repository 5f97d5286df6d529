//! A client's frames, in order, each to the part of the connection that it is for.

use std::mem;

use super::channel::{Channel, Expecting};
use super::confirms::Confirms;
use super::frame::{Frame, HEARTBEAT, octets};
use super::method::{Long, MethodId, NO_METHOD, PUBLISH, UPDATE_SECRET};
use super::session::{Phase, Session};
use super::{Reply, Request};
use crate::broker::Broker;
use crate::ids::ConnectionId;
use crate::message::{Malformed, Refusal, Result, refusal};

/// With this much unsent, a client that asks and does not read the answers is not read either.
const MAX_UNSENT: usize = 4 << 20;

/// A refusal and the method that it answers.
type Fault = (Refusal, MethodId);

impl Session {
    pub fn wants_input(&self) -> bool {
        !self.is_blocked && !self.is_stalled
    }

    /// Goes on from where it had to wait, if it can.
    pub fn resume(&mut self, broker: &mut Broker) {
        self.receive(broker, &[]);
    }

    /// Acts on every whole frame, and keeps the rest.
    pub fn receive(&mut self, broker: &mut Broker, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.since_received = 0;
        }
        self.hear(broker);
        let mut kept = mem::take(&mut self.input);
        if kept.is_empty() {
            self.input = self.read_frames(broker, bytes).to_vec();
        } else {
            kept.extend_from_slice(bytes);
            let rest = self.read_frames(broker, &kept).len();
            // Where no frame was whole, nothing moves, so a large one is not copied again with each read.
            self.input = if rest == kept.len() { kept } else { kept[kept.len() - rest..].to_vec() };
        }
    }

    fn read_frames<'a>(&mut self, broker: &mut Broker, mut bytes: &'a [u8]) -> &'a [u8] {
        if let Phase::Greeting = self.phase {
            let Some((header, rest)) = bytes.split_first_chunk() else { return bytes };
            self.greet(header);
            bytes = rest;
        }
        while !matches!(self.phase, Phase::Finished) {
            self.is_stalled = self.output.bytes.len() > MAX_UNSENT;
            match Frame::read(bytes, self.output.frame_max) {
                Ok(Some(frame)) if !self.is_stalled && !self.must_wait(broker, frame) => {
                    bytes = &bytes[frame.size()..];
                    if let Err((refusal, method)) = self.read_frame(broker, frame) {
                        self.refuse(broker, frame.channel, &refusal, method);
                    }
                }
                Ok(_) => return bytes,
                Err(bad) => {
                    // With the framing lost, no answer could be understood.
                    self.refuse(broker, 0, &refusal!(FrameError, "{bad}"), NO_METHOD);
                    self.phase = Phase::Finished;
                }
            }
        }
        (self.is_stalled, self.is_blocked) = (false, false);
        &[]
    }

    /// Blocks the connection at a publish, if publishers must wait.
    #[inline]
    fn must_wait(&mut self, broker: &Broker, frame: Frame<'_>) -> bool {
        let is_publish = || matches!((frame.method(), &self.phase), (Some((PUBLISH, _)), Phase::Running(_)));
        let reason = broker.blocked_by().filter(|_| is_publish());
        if mem::replace(&mut self.is_blocked, reason.is_some()) != reason.is_some()
            && self.client_can("connection.blocked")
        {
            self.output.method(0, reason.map_or(Reply::Unblocked {}, |reason| Reply::Blocked { reason }));
        }
        self.is_blocked
    }

    #[inline]
    fn read_frame(&mut self, broker: &mut Broker, frame: Frame<'_>) -> Result<(), Fault> {
        match (&self.phase, frame.channel, frame.kind) {
            (_, 0, HEARTBEAT) => Ok(()),
            (&Phase::Running(connection), 1.., kind) if kind != HEARTBEAT => {
                self.read_on_channel(broker, connection, frame)
            }
            _ => self.read_on_connection(broker, frame),
        }
    }

    fn read_on_connection(&mut self, broker: &mut Broker, frame: Frame<'_>) -> Result<(), Fault> {
        let method = frame.method().filter(|_| frame.channel == 0);
        let (id, arguments) = method.ok_or_else(|| (refusal!(UnexpectedFrame, "{frame}"), NO_METHOD))?;
        match (decode(id, arguments)?, &self.phase) {
            (Request::Close { .. }, _) => {
                self.tell(broker);
                self.disconnect(broker);
                self.output.method(0, Reply::CloseOk {});
            }
            (Request::CloseOk {}, Phase::Closing) => self.phase = Phase::Finished,
            (request, Phase::Starting | Phase::Tuning(_)) => self.negotiate(broker, request),
            (Request::Open { vhost, .. }, Phase::Opening(login)) => self.open(broker, login.clone(), vhost, id),
            // The secret is for OAuth tokens. RabbitMQ's own users, like ours, have no use for it.
            (Request::UpdateSecret { .. }, Phase::Running(_)) => self.output.method(0, Reply::UpdateSecretOk {}),
            (_, phase) => {
                let state = if let Phase::Opening(_) = phase { "opening" } else { "running" };
                return Err((refusal!(ChannelError, "unexpected method in connection state {state}"), id));
            }
        }
        Ok(())
    }

    #[inline]
    fn read_on_channel(
        &mut self,
        broker: &mut Broker,
        connection: ConnectionId,
        frame: Frame<'_>,
    ) -> Result<(), Fault> {
        let number = frame.channel;
        let channel = self.channels.get_mut(&number);
        let (id, arguments) = match (frame.method(), channel) {
            (_, Some(channel)) if matches!(channel.expecting, Expecting::Header | Expecting::Body(_)) => {
                let had_none_pending = channel.confirms.as_ref().is_some_and(Confirms::is_empty);
                channel.receive_content(broker, frame, &mut self.output).map_err(|refusal| (refusal, PUBLISH))?;
                if had_none_pending && channel.expecting == Expecting::Method {
                    self.confirming.insert(number);
                }
                return Ok(());
            }
            (Some(method), _) => method,
            (None, Some(Channel { expecting: Expecting::CloseOk, .. })) => return Ok(()),
            (None, _) => {
                return Err((
                    refusal!(UnexpectedFrame, "expected method frame, got non method frame instead"),
                    NO_METHOD,
                ));
            }
        };
        let request = decode(id, arguments)?;
        if !matches!(request, Request::Publish { .. } | Request::Ack { .. }) {
            // What earlier methods caused comes before this one's reply.
            self.tell(broker);
        }
        self.dispatch(broker, connection, number, request).map_err(|refusal| (refusal, id))
    }

    #[inline]
    fn dispatch(
        &mut self,
        broker: &mut Broker,
        connection: ConnectionId,
        number: u16,
        request: Request<'_>,
    ) -> Result<()> {
        let Some(channel) = self.channels.get_mut(&number) else {
            return match request {
                Request::ChannelOpen { .. } => self.open_channel(broker, connection, number),
                _ => Err(refusal!(ChannelError, "expected 'channel.open'")),
            };
        };
        match (request, channel.expecting) {
            (Request::ChannelOpen { .. }, _) => return Err(refusal!(ChannelError, "second 'channel.open' seen")),
            (Request::ChannelClose { .. }, Expecting::CloseOk) => self.output.method(number, Reply::ChannelCloseOk {}),
            (Request::ChannelCloseOk {}, Expecting::CloseOk) => _ = self.channels.swap_remove(&number),
            (_, Expecting::CloseOk) => {}
            (Request::ChannelClose { .. }, _) => {
                broker.close_channel(channel.id);
                self.channels.swap_remove(&number);
                self.output.method(number, Reply::ChannelCloseOk {});
            }
            _ => channel.execute(broker, request, &mut self.output)?,
        }
        Ok(())
    }

    fn open_channel(&mut self, broker: &mut Broker, connection: ConnectionId, number: u16) -> Result<()> {
        let (count, most) = (self.channels.len(), self.channel_max);
        if count >= most.into() {
            let refusal = refusal!(
                NotAllowed,
                "number of channels opened ({count}) has reached the negotiated channel_max ({most})"
            );
            self.refuse_connection(broker, &refusal, NO_METHOD);
            return Ok(());
        }
        self.channels
            .insert(number, Channel::new(broker.open_channel(connection, number)?, number, self.arriving.clone()));
        self.output.method(number, Reply::ChannelOpenOk { id: Long(b"") });
        Ok(())
    }
}

#[inline]
fn decode(id: MethodId, arguments: &[u8]) -> Result<Request<'_>, Fault> {
    Request::read(id, arguments).map_err(|why| match why {
        Malformed::NotUtf8 => (refusal!(FrameError, "Malformed UTF-8 in shortstr"), NO_METHOD),
        // The reply quotes the arguments, unless they are a secret.
        Malformed::Truncated | Malformed::Trailing if id != UPDATE_SECRET => {
            (refusal!(FrameError, "cannot decode {}", octets(arguments)), id)
        }
        _ => (refusal!(FrameError, "cannot decode the method: {why}"), id),
    })
}
