//! Reads frames from bytes that arrive in any pieces, and looks at each byte once.

use std::ffi::CStr;
use std::mem;

use super::head::{Head, Span};
use super::syntax::{integer, plain_length, unescape};
use crate::message::{Put, text};
use crate::refusal::{Refusal, Result, violation};

const MAX_HEADERS: usize = 100;
/// It leaves room for a message's properties to fit in one AMQP frame.
const MAX_HEAD: usize = 127 << 10;
/// A larger buffer is not worth keeping.
const MAX_SPARE: usize = 4 << 10;

#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    BetweenFrames,
    Command,
    Headers,
    /// It has a `content-length`.
    CountedBody(usize),
    /// It ends at the first NUL, which is not among this many bytes.
    Body(usize),
}

#[derive(Default)]
pub struct Parser {
    pub head: Head,
    stage: Stage,
    /// Where the line that is being read begins in the head's text, and its first colon.
    line: usize,
    colon: Option<usize>,
}

impl Parser {
    /// Takes the frame's head off `bytes`. Once the frame is whole it gives the body, which stays in `bytes`, so that a
    /// frame that must wait can be read again. No frame may be longer than `most`.
    #[inline]
    pub fn read<'a>(&mut self, bytes: &mut &'a [u8], most: usize) -> Result<Option<&'a [u8]>> {
        if let Stage::BetweenFrames = self.stage {
            while let [0 | b'\n' | b'\r', rest @ ..] = *bytes {
                *bytes = rest;
            }
            if bytes.is_empty() {
                return Ok(None);
            }
            self.stage = Stage::Command;
        }
        if let Stage::Command | Stage::Headers = self.stage {
            self.read_head(bytes)?;
            if self.head.text.len() > MAX_HEAD {
                return Err(too_large("a frame's headers", MAX_HEAD));
            }
        }
        let length = match &mut self.stage {
            Stage::CountedBody(length) => *length,
            Stage::Body(searched) => {
                let rest = &bytes[*searched..];
                *searched += CStr::from_bytes_until_nul(rest).map_or(rest.len(), CStr::count_bytes);
                *searched
            }
            _ if self.head.text.len() < most => return Ok(None),
            _ => 0,
        };
        match bytes.get(length) {
            _ if length >= most.saturating_sub(self.head.text.len()) => Err(too_large("a frame", most)),
            None => Ok(None),
            Some(0) => Ok(Some(&bytes[..length])),
            Some(_) => Err(violation!(FrameError, "the body does not end where its content-length says")),
        }
    }

    /// Goes on to the frame after the one whose `body` has been read.
    #[inline]
    pub fn advance(&mut self, bytes: &mut &[u8], body: &[u8]) {
        *bytes = &bytes[body.len() + 1..];
        if self.size() > MAX_SPARE {
            self.head = Head::default();
        }
        self.head.text.clear();
        self.head.spans.clear();
        self.stage = Stage::BetweenFrames;
    }

    /// The bytes that it keeps.
    pub fn size(&self) -> usize {
        self.head.text.capacity() + self.head.spans.capacity() * size_of::<Span>()
    }

    fn read_head(&mut self, bytes: &mut &[u8]) -> Result<()> {
        // Bytes are copied to the head's text as late as can be, which for most frames is once. This many are due.
        let mut due = 0;
        loop {
            due += plain_length(&bytes[due..]);
            let at = self.head.text.len() + due;
            match (&bytes[due..], self.stage) {
                ([] | [b'\r' | b'\\'], _) => break,
                ([b'\n', ..], Stage::Headers) if at == self.line => {
                    self.keep(bytes, due + 1, 0);
                    return self.end_head();
                }
                ([b'\n', ..], _) => self.end_line(at)?,
                ([b':', ..], Stage::Headers) => _ = self.colon.get_or_insert(at),
                ([b'\r', b'\n', ..], _) => {
                    self.keep(bytes, mem::take(&mut due), 1);
                    continue;
                }
                ([b'\r', ..], _) => return Err(violation!(FrameError, "a carriage return has no line feed after it")),
                (&[b'\\', letter, ..], Stage::Headers) => {
                    let unknown = || violation!(FrameError, "a header has the unknown escape \\{}", text(&[letter]));
                    self.keep(bytes, mem::take(&mut due), 2);
                    self.head.text.push(unescape(letter).ok_or_else(unknown)?);
                    continue;
                }
                _ => {}
            }
            due += 1;
        }
        self.keep(bytes, due, 0);
        Ok(())
    }

    /// Moves `length` bytes to the head's text, and drops `skipped` more.
    fn keep(&mut self, bytes: &mut &[u8], length: usize, skipped: usize) {
        self.head.text.put(&bytes[..length]);
        *bytes = &bytes[length + skipped..];
    }

    #[inline]
    fn end_line(&mut self, end: usize) -> Result<()> {
        let start = mem::replace(&mut self.line, end + 1);
        match self.colon.take() {
            _ if let Stage::Command = self.stage => (self.head.command_length, self.stage) = (end, Stage::Headers),
            // Repeated names count here, or the list would have no bound.
            Some(_) if self.head.spans.len() == MAX_HEADERS => {
                return Err(violation!(FrameError, "a frame may have at most {MAX_HEADERS} headers"));
            }
            Some(colon) => self.head.spans.push(Span { name: start..colon, value: colon + 1..end }),
            None => return Err(violation!(FrameError, "a header has no colon")),
        }
        Ok(())
    }

    fn end_head(&mut self) -> Result<()> {
        self.sort_headers();
        // As in RabbitMQ, no other frame's body is counted.
        self.stage = match self.head.get("content-length").filter(|_| self.head.command() == b"SEND") {
            None => Stage::Body(0),
            Some(given) => match integer(given) {
                Some(length @ 0..) => Stage::CountedBody(length.try_into().unwrap_or(usize::MAX)),
                _ => return Err(violation!(FrameError, "the content-length '{}' is not a length", text(given))),
            },
        };
        Ok(())
    }

    /// An insertion sort, which drops each header whose name it has had before.
    fn sort_headers(&mut self) {
        let Head { text, spans, .. } = &mut self.head;
        let mut next = 1;
        while next < spans.len() {
            let name = |span: &Span| &text[span.name.clone()];
            match spans[..next].binary_search_by(|span| name(span).cmp(name(&spans[next]))) {
                Ok(_) => _ = spans.remove(next),
                Err(place) => {
                    (place..next).rev().for_each(|at| spans.swap(at, at + 1));
                    next += 1;
                }
            }
        }
    }
}

#[cold]
fn too_large(what: &str, most: usize) -> Refusal {
    violation!(FrameError, "{what} may take at most {most} bytes")
}
