//! The segments: appending records at the end, and reading them back from anywhere.

use std::collections::VecDeque;

use super::record::{HEAD, MAGIC, Place, Position, Record, VERSION};
use super::{Disk, DiskResult};
use crate::message::Put;

/// How much may wait in memory before it goes to the disk without waiting for a sync.
const WRITE_BUFFER: usize = 1 << 20;
const READ_AHEAD: u32 = 64 << 10;
/// Enough for several queues to be drained at once, each from its own part of the log.
const CACHED_BLOCKS: usize = 16;

#[derive(Debug, Clone, Copy, Default)]
pub struct Segment {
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
    /// The end of the last segment, which the disk does not have yet.
    unwritten: Vec<u8>,
    blocks: VecDeque<(Position, Vec<u8>)>,
    pub live: u64,
    /// After a failure nothing more is written: what the disk holds is no longer known.
    pub failure: Option<String>,
}

impl Log {
    pub fn new(disk: Box<dyn Disk>, segment_size: u32) -> Self {
        let (segments, blocks) = Default::default();
        Self { disk, segment_size, first: 1, segments, unwritten: Vec::new(), blocks, live: 0, failure: None }
    }

    pub fn segment_size(&self) -> u32 {
        self.segment_size
    }

    pub fn end(&self) -> Position {
        let offset = self.segments.back().map_or(0, |last| last.length);
        Position { segment: self.first + self.segments.len() as u32 - 1, offset }
    }

    pub fn length(&self) -> u64 {
        self.segments.iter().map(|segment| u64::from(segment.length)).sum()
    }

    pub fn append(&mut self, record: &Record<'_>) -> Place {
        if self.segments.back().is_none_or(|last| last.length >= self.segment_size) {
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
        record.write(start, &mut self.unwritten);
        let size = (self.unwritten.len() - before) as u32;
        self.segments.back_mut().into_iter().for_each(|last| last.length += size);
        Place { start, size }
    }

    /// Starts a new segment.
    pub fn roll(&mut self) {
        self.flush();
        if self.failure.is_none() {
            let previous_length = self.end().offset;
            self.unwritten.put(MAGIC);
            self.unwritten.put_u32(VERSION);
            self.segments.push_back(Segment { length: self.unwritten.len() as u32, live: 0 });
            self.write(&Record::Start { previous_length });
        }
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
        let size = Record::size(position, self.bytes_at(position, HEAD as u32)?).ok_or_else(damaged)?;
        Record::read(position, self.bytes_at(position, size)?).ok_or_else(damaged)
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
