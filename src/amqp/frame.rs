//! Frames: a type, a channel, a payload after its length, and an end marker.

use std::collections::VecDeque;
use std::fmt;

use super::Reply;
use super::method::{BASIC, MethodId};
use crate::message::{Message, Put, Reader, Refusal, Result, refusal, text};

pub const METHOD: u8 = 1;
pub const HEADER: u8 = 2;
pub const BODY: u8 = 3;
pub const HEARTBEAT: u8 = 8;
const END: u8 = 0xCE;
/// All of a frame but its payload.
const OVERHEAD: usize = 8;

#[derive(Debug, Clone, Copy)]
pub struct Frame<'a> {
    pub kind: u8,
    pub channel: u16,
    pub payload: &'a [u8],
}

impl<'a> Frame<'a> {
    /// The frame that `bytes` start with, or `None` if it has not all come yet. One that is too large is refused on
    /// its first seven bytes. Like RabbitMQ, this lets the payload alone take up `frame_max`.
    #[inline]
    pub fn read(bytes: &'a [u8], frame_max: usize) -> Result<Option<Self>> {
        let mut reader = Reader(bytes);
        let (Ok(kind), Ok(channel), Ok(size)) = (reader.u8(), reader.u16(), reader.u32()) else { return Ok(None) };
        let frame = Self { kind, channel, payload: &[] };
        if size as usize > frame_max {
            return Err(refusal!(FrameError, "{frame}: {{frame_too_large,{size},{}}}", frame_max - OVERHEAD));
        }
        let (Ok(payload), Ok(end)) = (reader.take(size as usize), reader.u8()) else { return Ok(None) };
        let frame = Self { payload, ..frame };
        let is_known = match kind {
            METHOD => size >= 4,
            HEADER => size >= 12,
            BODY => true,
            _ => kind == HEARTBEAT && size == 0,
        };
        match end {
            END if is_known => Ok(Some(frame)),
            END => Err(refusal!(FrameError, "{frame}: unknown_frame")),
            _ => Err(refusal!(FrameError, "{frame}: {{invalid_frame_end_marker,{end}}}")),
        }
    }

    #[inline]
    pub fn size(self) -> usize {
        self.payload.len() + OVERHEAD
    }

    /// Its id and its arguments, if it is a method.
    #[inline]
    pub fn method(self) -> Option<(MethodId, &'a [u8])> {
        let mut reader = Reader(self.payload);
        (self.kind == METHOD).then_some(((reader.u16().ok()?, reader.u16().ok()?), reader.0))
    }

    pub fn unexpected(self) -> Refusal {
        refusal!(UnexpectedFrame, "{self}")
    }
}

impl fmt::Display for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 16;
        let which = if self.payload.len() > SHOWN { "first 16" } else { "all" };
        write!(f, "type {}, {which} octets = {}", self.kind, octets(&self.payload[..self.payload.len().min(SHOWN)]))
    }
}

/// Bytes as Erlang prints them.
pub fn octets(bytes: &[u8]) -> String {
    match bytes {
        [_, ..] if bytes.iter().all(|byte| (b' '..=b'~').contains(byte)) => format!("<<\"{}\">>", text(bytes)),
        _ => format!("<<{}>>", bytes.iter().take(128).map(u8::to_string).collect::<Vec<_>>().join(",")),
    }
}

/// The bytes on their way to a client.
#[derive(Debug)]
pub struct Output {
    pub bytes: Vec<u8>,
    pub frame_max: usize,
    /// Each says that nothing from this length on may leave until the store has synced that many changes.
    pub gates: VecDeque<(usize, u64)>,
}

impl Output {
    #[inline]
    fn frame(&mut self, kind: u8, channel: u16, payload: impl FnOnce(&mut Vec<u8>)) {
        let [high, low] = channel.to_be_bytes();
        self.bytes.put(&[kind, high, low]);
        self.bytes.put_nested(payload);
        self.bytes.put_u8(END);
    }

    pub fn method(&mut self, channel: u16, reply: Reply<'_>) {
        self.frame(METHOD, channel, |out| reply.write(out));
    }

    pub fn heartbeat(&mut self) {
        self.frame(HEARTBEAT, 0, |_| ());
    }

    /// `connection.close` on channel zero, `channel.close` on any other.
    pub fn close(&mut self, channel: u16, refusal: &Refusal, (class, method): MethodId) {
        let (code, mut text) = (refusal.code() as u16, refusal.to_string());
        if text.len() > u8::MAX.into() {
            text.replace_range(text.floor_char_boundary(252).., "...");
        }
        let text = &text;
        self.method(
            channel,
            if channel == 0 {
                Reply::Close { code, text, class, method }
            } else {
                Reply::ChannelClose { code, text, class, method }
            },
        );
    }

    /// A method and the message that it carries.
    #[inline]
    pub fn content(&mut self, channel: u16, reply: Reply<'_>, message: &Message) {
        self.method(channel, reply);
        self.frame(HEADER, channel, |out| {
            out.put_u32(u32::from(BASIC) << 16);
            out.put_u64(message.body_size() as u64);
            if message.has_sorted_headers() {
                out.put(message.property_bytes());
            } else {
                let properties = message.properties();
                properties.with_headers(properties.headers().sorted().fields()).write(out);
            }
        });
        for chunk in message.body().chunks(self.frame_max - OVERHEAD) {
            self.frame(BODY, channel, |out| out.put(chunk));
        }
    }

    /// What may be sent now.
    pub fn ready(&self) -> &[u8] {
        &self.bytes[..self.gates.front().map_or(self.bytes.len(), |&(length, _)| length)]
    }

    pub fn abandon(&mut self) {
        self.bytes.clear();
        self.gates.clear();
    }

    /// The host has taken `ready`.
    pub fn advance(&mut self) {
        let sent = self.ready().len();
        self.bytes.drain(..sent);
        self.gates.iter_mut().for_each(|(length, _)| *length -= sent);
    }
}
