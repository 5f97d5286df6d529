//! Frames: a type, a channel, a payload after its length, and an end marker.

use std::fmt;

use super::method::MethodId;
use crate::message::{Reader, Refusal, Result, refusal, text};

pub const METHOD: u8 = 1;
pub const HEADER: u8 = 2;
pub const BODY: u8 = 3;
pub const HEARTBEAT: u8 = 8;
pub const END: u8 = 0xCE;
/// All of a frame but its payload.
pub const OVERHEAD: usize = 8;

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
