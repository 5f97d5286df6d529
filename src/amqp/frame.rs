//! Frames: a type, a channel, a payload after its length, and an end marker.

use std::fmt;

use super::method::{BASIC, MethodId};
use crate::message::{Put, Reader, text};

/// What a client sends before any frame.
pub const PROTOCOL_HEADER: &[u8; 8] = b"AMQP\x00\x00\x09\x01";

pub const METHOD: u8 = 1;
pub const HEADER: u8 = 2;
pub const BODY: u8 = 3;
pub const HEARTBEAT: u8 = 8;
pub const HEARTBEAT_FRAME: [u8; OVERHEAD] = [HEARTBEAT, 0, 0, 0, 0, 0, 0, END];
const END: u8 = 0xCE;
/// All of a frame but its payload.
pub const OVERHEAD: usize = 8;

/// Bytes that are no frame, in RabbitMQ's words. Nothing that follows them can be understood.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum BadFrame<'a> {
    #[error("{frame}: {{frame_too_large,{size},{limit}}}")]
    TooLarge { frame: Frame<'a>, size: u32, limit: usize },
    #[error("{0}: unknown_frame")]
    Unknown(Frame<'a>),
    #[error("{0}: {{invalid_frame_end_marker,{1}}}")]
    WrongEnd(Frame<'a>, u8),
}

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
    pub fn read(bytes: &'a [u8], frame_max: usize) -> Result<Option<Self>, BadFrame<'a>> {
        let mut reader = Reader(bytes);
        let (Ok(kind), Ok(channel), Ok(size)) = (reader.u8(), reader.u16(), reader.u32()) else { return Ok(None) };
        let frame = Self { kind, channel, payload: &[] };
        if size as usize > frame_max {
            return Err(BadFrame::TooLarge { frame, size, limit: frame_max - OVERHEAD });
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
            END => Err(BadFrame::Unknown(frame)),
            _ => Err(BadFrame::WrongEnd(frame, end)),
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

    /// The size of a message's body and the bytes of its properties, if it is a message's header.
    #[inline]
    pub fn header(self) -> Option<(u64, &'a [u8])> {
        let mut reader = Reader(self.payload);
        let is_header = (self.kind, reader.u16(), reader.u16()) == (HEADER, Ok(BASIC), Ok(0));
        is_header.then_some((reader.u64().ok()?, reader.0))
    }
}

#[inline]
pub fn write(out: &mut Vec<u8>, kind: u8, channel: u16, payload: impl FnOnce(&mut Vec<u8>)) {
    let [high, low] = channel.to_be_bytes();
    out.put_array([kind, high, low]);
    out.put_nested(payload);
    out.put_u8(END);
}

/// Writes the frames that follow a method which carries a message.
#[inline]
pub fn write_content(
    out: &mut Vec<u8>,
    channel: u16,
    frame_max: usize,
    properties: impl FnOnce(&mut Vec<u8>),
    body: &[u8],
) {
    write(out, HEADER, channel, |out| {
        out.put_u32(u32::from(BASIC) << 16);
        out.put_u64(body.len() as u64);
        properties(out);
    });
    for chunk in body.chunks(frame_max - OVERHEAD) {
        write(out, BODY, channel, |out| out.put(chunk));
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
