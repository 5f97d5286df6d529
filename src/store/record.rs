//! The log's format, which `FORMAT.md` describes.

use std::fmt;
use std::ops::Range;

use crate::message::death::Reason;
use crate::message::{Malformed, Message, Millis, Put, Reader, stable_hash};

pub const MAGIC: &[u8; 8] = b"LEVERET\n";
/// What is written. Each segment has its own version, so an older log is carried on and need not be rewritten.
pub const VERSION: u32 = 2;
/// The magic and the version, which start every segment.
pub const PREAMBLE: usize = MAGIC.len() + 4;
/// A record's length, guard and checksum.
pub const HEAD: usize = 12;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub segment: u32,
    pub offset: u32,
}

impl Position {
    /// Ties a record to its place. A search past damage can then dismiss a false start without a checksum, and is not
    /// misled by a copy of a log inside a message.
    fn guard(self, version: u32, length: u32) -> u32 {
        const ODD: u32 = 0x9E37_79B1;
        [version, self.segment, self.offset, length]
            .into_iter()
            .fold(ODD, |guard, word| (guard ^ word).wrapping_mul(ODD).rotate_left(15))
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:010}.log at byte {}", self.segment, self.offset)
    }
}

/// Where a whole record lies.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub start: Position,
    pub size: u32,
}

impl Place {
    pub fn end(self) -> Position {
        Position { offset: self.start.offset + self.size, ..self.start }
    }
}

/// Consecutive offsets in one queue.
#[derive(Debug, Clone, Copy, Default)]
pub struct Run {
    pub queue: u64,
    pub first: u64,
    pub count: u16,
}

impl Run {
    pub fn offsets(self) -> Range<u64> {
        self.first..self.first.saturating_add(self.count.into())
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Added {
    pub queue: u64,
    pub offset: u64,
    pub time: Millis,
    pub message_id: u64,
    pub returns: u16,
    pub lane: u8,
}

/// What has become of a message in its queue, beyond being delivered.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct State {
    pub returns: u32,
    pub failures: u32,
    /// It has left the queue for this reason, and waits to be dead-lettered.
    pub death: Option<Reason>,
    /// It is not to be delivered again before this time.
    pub retry_at: Millis,
}

#[derive(Debug, Clone, Copy)]
pub enum Content<'a> {
    Message(&'a Message),
    /// As `Message::write` left it.
    Written(&'a [u8]),
}

#[derive(Debug, Clone, Copy)]
pub enum Record<'a> {
    /// The records since the last commit take effect, all together. Everything before `synced` was known to be safe,
    /// and no segment before `first_segment` is needed.
    Commit {
        synced: Position,
        first_segment: u32,
    },
    /// A definition, which sorts among the others by `order`.
    Put {
        order: u64,
        key: &'a [u8],
        value: &'a [u8],
    },
    Delete {
        key: &'a [u8],
    },
    Add(Added, Content<'a>),
    /// A message that several queues took, which is written once.
    Share {
        id: u64,
        content: Content<'a>,
    },
    /// Like `Add`, for such a message.
    Link {
        added: Added,
        shared: u64,
        body_size: u32,
    },
    State {
        queue: u64,
        offset: u64,
        state: State,
    },
    /// If these are not removed before the next recovery, they will have come back `returns` times.
    Deliver {
        run: Run,
        returns: u16,
    },
    Remove(Run),
    /// The last of a segment. It shows that the segment is whole.
    End,
}

impl Added {
    fn write(self, out: &mut Vec<u8>) {
        for word in [self.queue, self.offset, self.time, self.message_id] {
            out.put_u64(word);
        }
        out.put_u16(self.returns);
        out.put_u8(self.lane);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        let (queue, offset, time, message_id) = (serial(reader)?, serial(reader)?, reader.u64()?, serial(reader)?);
        Ok(Self { queue, offset, time, message_id, returns: reader.u16()?, lane: reader.u8()? })
    }
}

impl State {
    fn write(self, out: &mut Vec<u8>) {
        out.put_u32(self.returns);
        out.put_u32(self.failures);
        out.put_u8(self.death.map_or(0, |reason| reason as u8));
        out.put_u64(self.retry_at);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        let (returns, failures, death) = (reader.u32()?, reader.u32()?, reader.u8()?);
        let death = Reason::ALL.into_iter().find(|&reason| reason as u8 == death);
        Ok(Self { returns, failures, death, retry_at: reader.u64()? })
    }
}

impl Content<'_> {
    fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Message(message) => message.write(out),
            Self::Written(bytes) => out.put(bytes),
        }
    }

    pub fn body_size(self) -> usize {
        match self {
            Self::Message(message) => message.body_size(),
            Self::Written(bytes) => Message::skip(&mut Reader(bytes)).unwrap_or(0),
        }
    }
}

/// XXH64, which unlike a CRC adds no tables to the wasm.
fn checksum(payload: &[u8]) -> u32 {
    stable_hash(payload) as u32
}

impl<'a> Record<'a> {
    pub fn write(&self, version: u32, position: Position, out: &mut Vec<u8>) {
        let start = out.len();
        out.put(&[0; HEAD]);
        self.write_payload(out);
        let (head, payload) = out[start..].split_at_mut(HEAD);
        let length = payload.len() as u32;
        let words = [length, position.guard(version, length), checksum(payload)];
        head.copy_from_slice(words.map(u32::to_be_bytes).as_flattened());
    }

    fn write_payload(&self, out: &mut Vec<u8>) {
        let put_run = |out: &mut Vec<u8>, run: Run| {
            out.put_u64(run.queue);
            out.put_u64(run.first);
            out.put_u16(run.count);
        };
        match *self {
            Self::Commit { synced, first_segment } => {
                out.put_u8(b'C');
                [synced.segment, synced.offset, first_segment].into_iter().for_each(|word| out.put_u32(word));
            }
            Self::Put { order, key, value } => {
                out.put_u8(b'P');
                out.put_u64(order);
                out.put_long(key);
                out.put_long(value);
            }
            Self::Delete { key } => {
                out.put_u8(b'X');
                out.put_long(key);
            }
            Self::Add(added, content) => {
                out.put_u8(b'A');
                added.write(out);
                content.write(out);
            }
            Self::Share { id, content } => {
                out.put_u8(b'M');
                out.put_u64(id);
                content.write(out);
            }
            Self::Link { added, shared, body_size } => {
                out.put_u8(b'L');
                added.write(out);
                out.put_u64(shared);
                out.put_u32(body_size);
            }
            Self::State { queue, offset, state } => {
                out.put_u8(b'S');
                out.put_u64(queue);
                out.put_u64(offset);
                state.write(out);
            }
            Self::Deliver { run, returns } => {
                out.put_u8(b'D');
                put_run(out, run);
                out.put_u16(returns);
            }
            Self::Remove(run) => {
                out.put_u8(b'R');
                put_run(out, run);
            }
            Self::End => out.put_u8(b'E'),
        }
    }

    /// The size of the record that `bytes` start with, if its head is sound.
    pub fn size(version: u32, position: Position, bytes: &[u8]) -> Option<u32> {
        let mut reader = Reader(bytes);
        let (length, guard) = (reader.u32().ok()?, reader.u32().ok()?);
        length.checked_add(HEAD as u32).filter(|_| guard == position.guard(version, length))
    }

    /// The record that `bytes` start with, if it is whole and sound.
    pub fn read(version: u32, position: Position, bytes: &'a [u8]) -> Option<(Self, Place)> {
        let size = Self::size(version, position, bytes)?;
        let (head, payload) = bytes.get(..size as usize)?.split_at(HEAD);
        // A fuzzer cannot guess checksums, and would never get past them.
        let record = (cfg!(fuzzing) || head.ends_with(&checksum(payload).to_be_bytes()))
            .then(|| Self::parse(Reader(payload)))?;
        Some((record.ok()?, Place { start: position, size }))
    }

    fn parse(mut reader: Reader<'a>) -> Result<Self, Malformed> {
        let run =
            |reader: &mut Reader<'_>| Ok(Run { queue: reader.u64()?, first: reader.u64()?, count: reader.u16()? });
        let record = match reader.u8()? {
            b'C' => Self::Commit {
                synced: Position { segment: reader.u32()?, offset: reader.u32()? },
                first_segment: reader.u32()?,
            },
            b'P' => Self::Put { order: serial(&mut reader)?, key: reader.long()?, value: reader.long()? },
            b'X' => Self::Delete { key: reader.long()? },
            b'A' => return Ok(Self::Add(Added::read(&mut reader)?, Content::Written(reader.0))),
            b'M' => return Ok(Self::Share { id: serial(&mut reader)?, content: Content::Written(reader.0) }),
            b'L' => {
                Self::Link { added: Added::read(&mut reader)?, shared: serial(&mut reader)?, body_size: reader.u32()? }
            }
            b'S' => Self::State { queue: reader.u64()?, offset: reader.u64()?, state: State::read(&mut reader)? },
            b'D' => Self::Deliver { run: run(&mut reader)?, returns: reader.u16()? },
            b'R' => Self::Remove(run(&mut reader)?),
            b'E' => Self::End,
            kind => return Err(Malformed::UnknownType(kind)),
        };
        reader.finish().map(|()| record)
    }
}

/// A number that is counted on from, and so must be far from overflowing.
fn serial(reader: &mut Reader<'_>) -> Result<u64, Malformed> {
    Some(reader.u64()?).filter(|&number| number < 1 << 62).ok_or(Malformed::OutOfRange)
}
