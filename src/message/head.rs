//! What the broker asks of every message, worked out once from its bytes.

use std::cell::Cell;

use super::properties::PERSISTENT;
use super::{Fields, Malformed, Properties, Property, Reader};

/// The lengths of a message's parts, which lie end to end in this order. The body takes the rest.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, packed(2))]
pub struct Layout {
    pub exchange: u8,
    pub routing_key: u8,
    pub properties: u32,
    pub notes: u32,
}

impl Layout {
    #[inline]
    pub(super) fn properties_start(self) -> usize {
        usize::from(self.exchange) + usize::from(self.routing_key)
    }

    #[inline]
    pub(super) fn notes_start(self) -> usize {
        self.properties_start() + self.properties as usize
    }

    #[inline]
    pub fn body_start(self) -> usize {
        self.notes_start() + self.notes as usize
    }
}

/// Packed tight, since a backlog has one for each message.
#[derive(Debug, Default)]
pub struct Head {
    /// In two halves, because a `u64` would raise the alignment.
    pub id: Cell<[u32; 2]>,
    /// How many queue entries hold the message, so that it counts toward the memory limit only once.
    pub holders: Cell<u32>,
    pub layout: Layout,
    pub traits: Traits,
}

/// What its properties come to.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, packed(2))]
pub struct Traits {
    /// Its `expiration`, if it is `EXPIRES`.
    pub(super) ttl: u32,
    pub(super) priority: u8,
    flags: u8,
}

impl Traits {
    pub(super) const PERSISTENT: u8 = 1;
    /// It has an `expiration` that needs no checking or rewriting.
    pub(super) const EXPIRES: u8 = 2;
    pub(super) const SPECIAL: u8 = 4;
    pub(super) const UNSORTED_HEADERS: u8 = 8;
    pub(super) const HAS_PRIORITY: u8 = 16;

    #[inline]
    pub(super) fn has(self, flags: u8) -> bool {
        self.flags & flags != 0
    }

    /// Checks a message's properties.
    #[inline]
    pub fn of(layout: Layout, bytes: &[u8]) -> Result<Self, Malformed> {
        // No properties, or only an empty table of headers.
        let properties = bytes.get(layout.properties_start()..).and_then(|rest| rest.get(..layout.properties as usize));
        let is_bare = layout.notes == 0 && matches!(properties, Some([0, 0] | [0x20, 0, 0, 0, 0, 0]));
        if is_bare { Ok(Self::default()) } else { Self::parse(layout, bytes) }
    }

    fn set(&mut self, flag: u8, is_so: bool) {
        self.flags |= if is_so { flag } else { 0 };
    }

    #[inline(never)]
    fn parse(layout: Layout, bytes: &[u8]) -> Result<Self, Malformed> {
        let mut reader = Reader(bytes);
        reader.take(layout.properties_start())?;
        let (properties, notes) = (reader.take(layout.properties as usize)?, reader.take(layout.notes as usize)?);
        let (mut traits, mut headers) = (Self::default(), &[][..]);
        Fields::parse_with(notes, Fields::MAX_DEPTH, |key| traits.set(Self::SPECIAL, matches!(key, b"CC" | b"BCC")))?;
        Properties::scan(properties, |property, value| match property {
            Property::Headers => headers = value,
            Property::DeliveryMode => traits.set(Self::PERSISTENT, value[0] == PERSISTENT),
            Property::Priority => {
                traits.priority = value[0];
                traits.set(Self::HAS_PRIORITY, true);
            }
            Property::Expiration if let Some(ttl) = plain_number(value) => {
                traits.ttl = ttl;
                traits.set(Self::EXPIRES, true);
            }
            Property::Expiration | Property::ReplyTo | Property::UserId => traits.set(Self::SPECIAL, true),
            _ => {}
        })?;
        let mut previous = None;
        Fields::parse_with(headers, Fields::MAX_DEPTH, |key| {
            traits.set(Self::SPECIAL, matches!(key, b"CC" | b"BCC"));
            traits.set(Self::UNSORTED_HEADERS, previous.replace(key).is_some_and(|previous| key.iter().le(previous)));
        })?;
        Ok(traits)
    }
}

/// With no sign and no leading zero.
fn plain_number(digits: &[u8]) -> Option<u32> {
    matches!(digits, [b'0'] | [b'1'..=b'9', ..]).then(|| str::from_utf8(digits).ok()?.parse().ok())?
}
