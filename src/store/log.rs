//! The segments: appending records at the end, and reading them back from anywhere.

use std::collections::VecDeque;
use std::mem;

use super::record::{HEAD, MAGIC, PREAMBLE, Place, Position, Record, VERSION};
use super::{Disk, DiskResult};
use crate::message::Put;

/// How much may wait in memory before it goes to the disk without waiting for a sync.
const WRITE_BUFFER: usize = 1 << 20;
const READ_AHEAD: u32 = 64 << 10;
/// Enough for several queues to be drained at once, each from its own part of the log.
const CACHED_BLOCKS: usize = 16;
/// Goes after a segment's end once the log is synced beyond it, so that losing the newest segments does not go unseen.
const SEAL: &[u8] = b"\n";

#[derive(Debug, Clone, Copy, Default)]
pub struct Segment {
    pub version: u32,
    pub length: u32,
    /// The bytes of its records that are still needed.
    pub live: u32,
}

pub struct Log {
    pub disk: Box<dyn Disk>,
    segment_size: u32,
    /// The number of `segments[0]`.
    pub first: u32,
    pub segments: VecDeque<Segment>,
    /// The oldest segment on the disk. Those from here to `first` are retired, and go once that is synced.
    oldest: u32,
    /// The oldest segment with no seal.
    unsealed: u32,
    /// The end of the last segment, which the disk does not have yet.
    unwritten: Vec<u8>,
    blocks: VecDeque<(Position, Vec<u8>)>,
    pub live: u64,
    /// The bytes that `segments` have ever held, and those of them that were retired.
    pub appended: u64,
    retired: u64,
    /// After a failure nothing more is written: what the disk holds is no longer known.
    pub failure: Option<String>,
}

impl Log {
    pub fn new(disk: Box<dyn Disk>, segment_size: u32) -> Self {
        Self {
            disk,
            segment_size,
            first: 1,
            segments: VecDeque::new(),
            oldest: 1,
            unsealed: 1,
            unwritten: Vec::new(),
            blocks: VecDeque::new(),
            live: 0,
            appended: 0,
            retired: 0,
            failure: None,
        }
    }

    /// Goes on from `end`, having made sure of all since `synced`: after a `kill` it may be in memory alone.
    pub fn resume(&mut self, synced: Position, mut end: Position) -> DiskResult<()> {
        if self.segments.is_empty() {
            self.disk.append(1, &[])?;
            self.disk.truncate(1, 0)?;
            self.roll();
            self.flush();
            end = self.end();
        }
        (self.oldest, self.unsealed) = (self.first, self.first.max(synced.segment));
        self.segments.truncate((end.segment - self.first + 1) as usize);
        self.segments[(end.segment - self.first) as usize].length = end.offset;
        self.appended = self.segments.iter().map(|segment| u64::from(segment.length)).sum();
        self.failure.take().map_or(Ok(()), Err)?;
        (self.unsealed..end.segment).try_for_each(|segment| self.disk.append(segment, &[]))?;
        self.disk.truncate(end.segment, end.offset)
    }

    pub fn segment_size(&self) -> u64 {
        self.segment_size.into()
    }

    pub fn end(&self) -> Position {
        let offset = self.segments.back().map_or(0, |last| last.length);
        Position { segment: self.first + self.segments.len() as u32 - 1, offset }
    }

    pub fn garbage(&self) -> u64 {
        self.appended - self.retired - self.live
    }

    pub fn append(&mut self, record: &Record<'_>) -> Place {
        let is_over = |last: &Segment| last.length >= self.segment_size || last.version != VERSION;
        if self.segments.back().is_some_and(is_over) && self.failure.is_none() {
            self.roll();
        }
        let place = self.write(record);
        if self.unwritten.len() >= WRITE_BUFFER {
            self.flush();
        }
        place
    }

    fn write(&mut self, record: &Record<'_>) -> Place {
        let (start, before) = (self.end(), self.unwritten.len());
        let last = &mut self.segments[(start.segment - self.first) as usize];
        record.write(last.version, start, &mut self.unwritten);
        let size = (self.unwritten.len() - before) as u32;
        last.length += size;
        self.appended += u64::from(size);
        Place { start, size }
    }

    /// Starts a new segment.
    pub fn roll(&mut self) {
        if !self.segments.is_empty() {
            self.write(&Record::End);
            self.flush();
        }
        if self.failure.is_none() {
            self.unwritten.put(MAGIC);
            self.unwritten.put_u32(VERSION);
            self.segments.push_back(Segment { version: VERSION, length: PREAMBLE as u32, live: 0 });
            self.appended += PREAMBLE as u64;
        }
    }

    pub fn retire_oldest(&mut self) {
        self.retired += self.segments.pop_front().map_or(0, |oldest| u64::from(oldest.length));
        self.first += 1;
    }

    /// Removes the segments before `first`, and seals those that end before `synced`.
    pub fn note_synced(&mut self, first: u32, synced: Position) -> DiskResult<()> {
        (mem::replace(&mut self.oldest, first)..first).try_for_each(|segment| self.disk.remove(segment))?;
        let unsealed = mem::replace(&mut self.unsealed, synced.segment).max(first);
        (unsealed..synced.segment).try_for_each(|segment| self.disk.append(segment, SEAL))
    }

    pub fn flush(&mut self) {
        if self.failure.is_none() && !self.unwritten.is_empty() {
            match self.disk.append(self.end().segment, &self.unwritten) {
                Ok(()) => self.unwritten.clear(),
                Err(failure) => self.failure = Some(failure),
            }
            self.unwritten.shrink_to(2 * WRITE_BUFFER);
        }
    }

    pub fn count_live(&mut self, place: Place) {
        self.segments[(place.start.segment - self.first) as usize].live += place.size;
        self.live += u64::from(place.size);
    }

    pub fn count_dead(&mut self, place: Place) {
        self.segments[(place.start.segment - self.first) as usize].live -= place.size;
        self.live -= u64::from(place.size);
    }

    /// The record at `position`, checked again, since it may have been on the disk for long.
    pub fn read(&mut self, position: Position) -> DiskResult<(Record<'_>, Place)> {
        let damaged = || format!("the record in {position} is damaged");
        let version = self.segments[(position.segment - self.first) as usize].version;
        let size = Record::size(version, position, self.bytes_at(position, HEAD as u32)?).ok_or_else(damaged)?;
        Record::read(version, position, self.bytes_at(position, size)?).ok_or_else(damaged)
    }

    /// At least `wanted` bytes, if the segment has them.
    fn bytes_at(&mut self, position: Position, wanted: u32) -> DiskResult<&[u8]> {
        let mut written = self.segments[(position.segment - self.first) as usize].length;
        if position.segment == self.end().segment {
            written -= self.unwritten.len() as u32;
            if let Some(start) = position.offset.checked_sub(written) {
                return Ok(&self.unwritten[start as usize..]);
            }
        }
        let covers = |(start, bytes): &(Position, Vec<u8>)| {
            let end = u64::from(start.offset) + bytes.len() as u64;
            start.segment == position.segment
                && *start <= position
                && u64::from(position.offset) + u64::from(wanted) <= end
        };
        let index = match self.blocks.iter().position(covers) {
            Some(index) => index,
            None => self.read_block(position, wanted.max(READ_AHEAD).min(written - position.offset))?,
        };
        let (start, bytes) = &self.blocks[index];
        Ok(&bytes[(position.offset - start.offset) as usize..])
    }

    fn read_block(&mut self, position: Position, length: u32) -> DiskResult<usize> {
        // A block that grew for one large message is not worth its memory.
        self.blocks.retain(|(_, bytes)| bytes.len() <= READ_AHEAD as usize);
        let is_full = self.blocks.len() == CACHED_BLOCKS;
        let (_, mut bytes) = self.blocks.pop_back_if(|_| is_full).unwrap_or_default();
        bytes.resize(length as usize, 0);
        self.disk.read(position.segment, position.offset, &mut bytes)?;
        self.blocks.push_front((position, bytes));
        Ok(0)
    }
}
