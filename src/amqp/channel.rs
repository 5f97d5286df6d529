//! A channel as the wire sees it: putting a publish together from its frames, and answering it.

use std::rc::Rc;

use super::Reply;
use super::draft::{Arriving, Draft};
use super::frame::{BODY, Frame, HEADER};
use super::method::BASIC;
use super::output::Frames;
use crate::broker::Outcome;
use crate::connection::OnTimeout;
use crate::context::Figure;
use crate::ids::ChannelId;
use crate::message::{Layout, Malformed, Message, Reader};
use crate::refusal::{Refusal, ReplyCode, Result, violation};
use crate::session::{Confirms, Outgoing, Sessions};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expecting {
    Method,
    Header,
    /// That many more bytes.
    Body(usize),
    /// That many more bytes of a body of this size, which is too large. They are dropped as they come.
    Excess {
        remaining: usize,
        size: u64,
    },
    /// The broker closed the channel, and ignores it until the client agrees.
    CloseOk,
}

pub struct Channel {
    pub id: ChannelId,
    pub number: u16,
    pub expecting: Expecting,
    pub confirms: Option<Confirms>,
    /// For its consumers.
    pub on_timeout: OnTimeout,
    layout: Layout,
    mandatory: bool,
    pub draft: Draft,
}

impl Channel {
    pub fn new(id: ChannelId, number: u16, on_timeout: OnTimeout, arriving: Rc<Arriving>) -> Self {
        let (layout, draft) = (Layout::default(), Draft::new(arriving));
        Self { id, number, expecting: Expecting::Method, confirms: None, on_timeout, layout, mandatory: false, draft }
    }

    #[inline]
    pub fn begin_publish(&mut self, exchange: &[u8], routing_key: &[u8], mandatory: bool) {
        self.draft.begin(exchange, routing_key);
        self.layout =
            Layout { exchange: exchange.len() as u8, routing_key: routing_key.len() as u8, ..Layout::default() };
        (self.mandatory, self.expecting) = (mandatory, Expecting::Header);
    }

    /// Takes a frame in the middle of a publish.
    #[inline]
    pub fn receive_content(&mut self, sessions: &mut Sessions, frame: Frame<'_>, out: &mut Outgoing) -> Result<()> {
        let remaining = match self.expecting {
            Expecting::Body(remaining) => {
                let remaining = after_body_frame(remaining, frame)?;
                self.draft.reserve(frame.payload.len(), remaining);
                self.draft.put(frame.payload);
                remaining
            }
            Expecting::Excess { remaining, size } => {
                let remaining = after_body_frame(remaining, frame)?;
                self.expecting = Expecting::Excess { remaining, size };
                return if remaining > 0 { Ok(()) } else { sessions.broker().check_body_size(size) };
            }
            _ => match self.receive_header(frame)? {
                size if size > sessions.broker().cx.release.max_body_size as u64 => {
                    return self.drop_body(sessions, size);
                }
                size => size as usize,
            },
        };
        if remaining > 0 {
            self.expecting = Expecting::Body(remaining);
            return Ok(());
        }
        self.expecting = Expecting::Method;
        let message = Message::new(self.layout, self.draft.bytes()).map_err(undecodable);
        self.draft.discard();
        self.publish(sessions, message?, out)
    }

    /// Returns the size of the body.
    #[inline]
    fn receive_header(&mut self, frame: Frame<'_>) -> Result<u64> {
        const WANTED: &str = "content header for class 60";
        let mut reader = Reader(frame.payload);
        match (frame.kind, reader.u16(), reader.u16(), reader.u64()) {
            (HEADER, Ok(BASIC), Ok(0), Ok(size)) => {
                self.layout.properties = reader.0.len() as u32;
                self.draft.put(reader.0);
                Ok(size)
            }
            (HEADER, Ok(class), Ok(0), _) => Err(unexpected(WANTED, &format!("one for class {class}"))),
            _ => Err(unexpected(WANTED, "non content header frame")),
        }
    }

    /// Like RabbitMQ, it refuses a body that is too large at its end, since some clients listen only once they have
    /// sent it all. One of more than twice the limit is not waited for.
    #[cold]
    fn drop_body(&mut self, sessions: &Sessions, size: u64) -> Result<()> {
        let broker = sessions.broker();
        self.draft.discard();
        if size > 2 * broker.cx.release.max_body_size as u64 {
            return broker.check_body_size(size);
        }
        self.expecting = Expecting::Excess { remaining: size as usize, size };
        Ok(())
    }

    #[inline]
    fn publish(&mut self, sessions: &mut Sessions, message: Message, out: &mut Outgoing) -> Result<()> {
        let (outcome, receipt) = sessions.publish(self.id, message, self.mandatory)?;
        let is_ack = self.report(outcome, out);
        if let Some(confirms) = &mut self.confirms {
            sessions.broker().connections.count(self.id, Figure::PublishConfirm, 1);
            confirms.push(is_ack, receipt);
        }
        Ok(())
    }

    /// Sends the message back if that is called for. Returns whether the broker has taken responsibility for it.
    #[inline]
    pub fn report(&self, outcome: Outcome, out: &mut Outgoing) -> bool {
        if let Outcome::Returned(message) = &outcome {
            let (code, text) = (ReplyCode::NoRoute as u16, ReplyCode::NoRoute.name());
            let (exchange, routing_key) = (message.exchange(), message.routing_key());
            out.content(self.number, Reply::Return { code, text, exchange, routing_key }, message);
        }
        !matches!(outcome, Outcome::Refused(_))
    }
}

/// How much of a body is still to come after `frame`.
#[inline]
fn after_body_frame(remaining: usize, frame: Frame<'_>) -> Result<usize> {
    if frame.kind != BODY {
        return Err(unexpected("content body", "non content body frame"));
    }
    remaining
        .checked_sub(frame.payload.len())
        .ok_or_else(|| violation!(FrameError, "the body is longer than its header said"))
}

fn unexpected(wanted: &str, got: &str) -> Refusal {
    violation!(UnexpectedFrame, "expected {wanted}, got {got} instead")
}

fn undecodable(why: Malformed) -> Refusal {
    violation!(FrameError, "cannot decode the message's properties: {why}")
}
