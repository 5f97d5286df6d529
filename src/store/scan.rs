//! Reading one segment from end to end, past whatever damage it has.

use std::fmt;

use super::record::{MAGIC, PREAMBLE, Place, Position, Record, VERSION};
use crate::message::Reader;

/// A stretch of the log that cannot be read.
#[derive(Debug, Clone, Copy)]
pub struct Damage {
    pub(super) start: Position,
    /// `None` where a segment, or the end of one, is missing.
    length: Option<u32>,
}

impl Damage {
    pub(super) fn missing(segment: u32, offset: usize) -> Self {
        Self { start: Position { segment, offset: offset as u32 }, length: None }
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.length {
            Some(length) => write!(f, "{length} bytes are unreadable in {}", self.start),
            None => write!(f, "data is missing from {}", self.start),
        }
    }
}

/// How a segment ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// With no end record. That counts as damage, even in the last segment, where it is only the end of the log.
    Open,
    /// The next segment was begun.
    Closed,
    /// The log was synced beyond it.
    Sealed,
}

/// The version that a segment claims, if it starts as one does.
pub fn claimed_version(bytes: &[u8]) -> Option<u32> {
    Reader(bytes.strip_prefix(MAGIC)?).u32().ok()
}

/// The version that a segment's first record was written in. That is part of its guard, so it holds even if the
/// preamble is damaged.
pub fn proven_version(segment: u32, bytes: &[u8]) -> Option<u32> {
    let (first, record) = (Position { segment, offset: PREAMBLE as u32 }, bytes.get(PREAMBLE..)?);
    (1..=VERSION).find(|&version| Record::size(version, first, record).is_some())
}

/// The version to read a segment by.
pub fn version(segment: u32, bytes: &[u8]) -> u32 {
    let claimed = claimed_version(bytes).filter(|claimed| (1..=VERSION).contains(claimed));
    proven_version(segment, bytes).or(claimed).unwrap_or(VERSION)
}

/// Shows `visit` each sound record, and adds the rest to `damage`.
pub fn scan(segment: u32, bytes: &[u8], damage: &mut Vec<Damage>, visit: &mut dyn FnMut(&Record<'_>, Place)) -> Ending {
    let at = |offset: usize| Position { segment, offset: offset as u32 };
    let version = version(segment, bytes);
    if bytes.len() >= PREAMBLE && claimed_version(bytes) != Some(version) {
        damage.push(Damage { start: at(0), length: Some(PREAMBLE as u32) });
    }
    let mut offset = PREAMBLE;
    while offset < bytes.len() {
        if let Some((record, place)) = Record::read(version, at(offset), &bytes[offset..]) {
            offset += place.size as usize;
            match record {
                Record::End if offset < bytes.len() => return Ending::Sealed,
                Record::End => return Ending::Closed,
                _ => visit(&record, place),
            }
            continue;
        }
        // A sound head is believed, so that nothing inside a torn message is taken for a record.
        let rest = &bytes[offset..];
        let length = match Record::size(version, at(offset), rest) {
            Some(size) => rest.len().min(size as usize),
            None => (1..rest.len())
                .find(|&skipped| Record::read(version, at(offset + skipped), &rest[skipped..]).is_some())
                .unwrap_or(rest.len()),
        };
        damage.push(Damage { start: at(offset), length: Some(length as u32) });
        offset += length;
        if offset == bytes.len() {
            return Ending::Open;
        }
    }
    damage.push(Damage::missing(segment, bytes.len()));
    Ending::Open
}
