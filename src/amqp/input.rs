//! A client's frames, in order, each to the part of the connection that it is for.

use std::mem;

use super::channel::{Channel, Expecting};
use super::connection::Connection;
use super::frame::{Frame, HEARTBEAT, octets};
use super::handshake::Handshake;
use super::method::{Long, MethodId, NO_METHOD, PUBLISH, UPDATE_SECRET};
use super::output::Frames;
use super::{Reply, Request};
use crate::connection::OnTimeout;
use crate::ids::ConnectionId;
use crate::message::{Malformed, Map};
use crate::refusal::{Refusal, Result, refusal, violation};
use crate::session::{Confirms, Protocol, Sessions, Stage};

/// A refusal and the method that it answers.
type Fault = (Refusal, MethodId);

impl Connection {
    /// Acts on whole frames until it must wait, and returns the rest.
    pub(super) fn read_frames<'a>(&mut self, sessions: &mut Sessions, mut bytes: &'a [u8]) -> &'a [u8] {
        if let Handshake::Greeting = self.handshake {
            let Some((header, rest)) = bytes.split_first_chunk() else { return bytes };
            self.greet(sessions, header);
            bytes = rest;
        }
        while self.socket.stage != Stage::Finished {
            if !self.socket.may_read(sessions) {
                return bytes;
            }
            match Frame::read(bytes, self.socket.outgoing.frame_max) {
                Ok(Some(frame)) if !self.must_block(sessions, frame) => {
                    if let Err((refusal, method)) = self.read_frame(sessions, frame) {
                        self.refuse(sessions, frame.channel, &refusal, method);
                    }
                    // A frame whose command must wait is read again later.
                    if self.socket.waits_for.is_some() {
                        return bytes;
                    }
                    bytes = &bytes[frame.size()..];
                }
                Ok(_) => return bytes,
                Err(bad) => {
                    // With the framing lost, no answer could be understood.
                    self.refuse(sessions, 0, &violation!(FrameError, "{bad}"), NO_METHOD);
                    self.socket.stage = Stage::Finished;
                }
            }
        }
        &[]
    }

    /// Blocks the connection at a publish, if publishers must wait.
    #[inline]
    fn must_block(&mut self, sessions: &Sessions, frame: Frame<'_>) -> bool {
        let is_publish = matches!(frame.method(), Some((PUBLISH, _))) && self.socket.is_open();
        let alarm = if is_publish { self.socket.may_publish(sessions).err() } else { None };
        if mem::replace(&mut self.is_blocked, alarm.is_some()) != alarm.is_some()
            && self.client_can("connection.blocked")
        {
            let reply = alarm.map_or(Reply::Unblocked {}, |alarm| Reply::Blocked { reason: alarm.reason() });
            self.socket.outgoing.method(0, reply);
        }
        self.is_blocked
    }

    #[inline]
    fn read_frame(&mut self, sessions: &mut Sessions, frame: Frame<'_>) -> Result<(), Fault> {
        match (self.socket.stage, frame.channel, frame.kind) {
            (_, 0, HEARTBEAT) => Ok(()),
            (Stage::Open(connection), 1.., kind) if kind != HEARTBEAT => {
                self.read_on_channel(sessions, connection, frame)
            }
            _ => self.read_on_connection(sessions, frame),
        }
    }

    fn read_on_connection(&mut self, sessions: &mut Sessions, frame: Frame<'_>) -> Result<(), Fault> {
        let method = frame.method().filter(|_| frame.channel == 0);
        let (id, arguments) = method.ok_or_else(|| (violation!(UnexpectedFrame, "{frame}"), NO_METHOD))?;
        match (decode(id, arguments)?, self.socket.stage, &self.handshake) {
            (Request::Close { .. }, ..) => {
                self.write_pending(sessions);
                self.disconnect(sessions, Stage::Finished);
                self.socket.outgoing.method(0, Reply::CloseOk {});
            }
            (Request::CloseOk {}, Stage::Closing, _) => self.socket.stage = Stage::Finished,
            (request, Stage::Handshake, Handshake::Starting | Handshake::Tuning(_)) => {
                self.negotiate(sessions, request)
            }
            (Request::Open { vhost, .. }, Stage::Handshake, Handshake::Opening(login)) => {
                self.open(sessions, login.clone(), vhost, id);
            }
            // The secret is for OAuth tokens. RabbitMQ's own users, like ours, have no use for it.
            (Request::UpdateSecret { .. }, Stage::Open(connection), _) => {
                sessions.command().recheck_consumers(connection);
                self.socket.outgoing.method(0, Reply::UpdateSecretOk {})
            }
            (_, stage, _) => {
                let state = if stage == Stage::Handshake { "opening" } else { "running" };
                return Err((violation!(ChannelError, "unexpected method in connection state {state}"), id));
            }
        }
        Ok(())
    }

    #[inline]
    fn read_on_channel(
        &mut self,
        sessions: &mut Sessions,
        connection: ConnectionId,
        frame: Frame<'_>,
    ) -> Result<(), Fault> {
        let number = frame.channel;
        let channel = find(&mut self.channels, number);
        let (id, arguments) = match (frame.method(), channel) {
            (_, Some(channel))
                if matches!(channel.expecting, Expecting::Header | Expecting::Body(_) | Expecting::Excess { .. }) =>
            {
                let had_none_pending = channel.confirms.as_ref().is_some_and(Confirms::is_empty);
                channel
                    .receive_content(sessions, frame, &mut self.socket.outgoing)
                    .map_err(|refusal| (refusal, PUBLISH))?;
                if had_none_pending && channel.expecting == Expecting::Method {
                    self.confirming.insert(number);
                }
                return Ok(());
            }
            (Some(method), _) => method,
            (None, Some(Channel { expecting: Expecting::CloseOk, .. })) => return Ok(()),
            (None, _) => {
                return Err((
                    violation!(UnexpectedFrame, "expected method frame, got non method frame instead"),
                    NO_METHOD,
                ));
            }
        };
        let request = decode(id, arguments)?;
        if !matches!(request, Request::Publish { .. } | Request::Ack { .. }) {
            // What earlier methods caused comes before this one's reply.
            self.write_pending(sessions);
        }
        self.dispatch(sessions, connection, number, request).map_err(|refusal| (refusal, id))
    }

    #[inline]
    fn dispatch(
        &mut self,
        sessions: &mut Sessions,
        connection: ConnectionId,
        number: u16,
        request: Request<'_>,
    ) -> Result<()> {
        let Some(channel) = find(&mut self.channels, number) else {
            return match request {
                Request::ChannelOpen { .. } => self.open_channel(sessions, connection, number),
                _ => Err(violation!(ChannelError, "expected 'channel.open'")),
            };
        };
        match (request, channel.expecting) {
            (Request::ChannelOpen { .. }, _) => return Err(violation!(ChannelError, "second 'channel.open' seen")),
            (Request::ChannelClose { .. }, Expecting::CloseOk) => {
                self.socket.outgoing.method(number, Reply::ChannelCloseOk {})
            }
            (Request::ChannelCloseOk {}, Expecting::CloseOk) => _ = self.channels.swap_remove(&number),
            (_, Expecting::CloseOk) => {}
            (Request::ChannelClose { .. }, _) => {
                sessions.command().close_channel(channel.id);
                self.channels.swap_remove(&number);
                self.socket.outgoing.method(number, Reply::ChannelCloseOk {});
            }
            _ => channel.execute(sessions, request, &mut self.socket)?,
        }
        Ok(())
    }

    fn open_channel(&mut self, sessions: &mut Sessions, connection: ConnectionId, number: u16) -> Result<()> {
        let (open, most) = (self.channels.len(), self.channel_max);
        if open >= most.into() {
            self.close_connection(sessions, &refusal!(NegotiatedChannelLimit { open, most }), NO_METHOD);
            return Ok(());
        }
        let id = sessions.command().open_channel(connection, Some(number))?;
        let on_timeout =
            if self.client_can("consumer_cancel_notify") { OnTimeout::Suspend } else { OnTimeout::CloseChannel };
        self.channels.insert(number, Channel::new(id, number, on_timeout, self.arriving.clone()));
        self.socket.outgoing.method(number, Reply::ChannelOpenOk { id: Long(b"") });
        Ok(())
    }
}

/// Clients mostly number their channels in the order that they open them, and then no hash is needed to find one.
#[inline]
fn find(channels: &mut Map<u16, Channel>, number: u16) -> Option<&mut Channel> {
    let place = usize::from(number).wrapping_sub(1);
    match channels.entries().get(place) {
        Some(&(found, _)) if found == number => Some(channels.value_at(place)),
        _ => channels.get_mut(&number),
    }
}

#[inline]
fn decode(id: MethodId, arguments: &[u8]) -> Result<Request<'_>, Fault> {
    Request::read(id, arguments).map_err(|why| match why {
        Malformed::NotUtf8 => (violation!(FrameError, "Malformed UTF-8 in shortstr"), NO_METHOD),
        // The reply quotes the arguments, unless they are a secret.
        Malformed::Truncated | Malformed::Trailing if id != UPDATE_SECRET => {
            (violation!(FrameError, "cannot decode {}", octets(arguments)), id)
        }
        _ => (violation!(FrameError, "cannot decode the method: {why}"), id),
    })
}
