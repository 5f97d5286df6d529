//! A message's basic properties: sixteen flag bits, then each property whose bit is set.

use super::{Field, Fields, Malformed, Put, Reader};

/// In wire order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Property {
    ContentType,
    ContentEncoding,
    Headers,
    DeliveryMode,
    Priority,
    CorrelationId,
    ReplyTo,
    Expiration,
    MessageId,
    Timestamp,
    Type,
    UserId,
    AppId,
    ClusterId,
}

const COUNT: usize = Property::ClusterId as usize + 1;
const HEADERS: usize = Property::Headers as usize;
const DELIVERY_MODE: usize = Property::DeliveryMode as usize;
const PRIORITY: usize = Property::Priority as usize;
const TIMESTAMP: usize = Property::Timestamp as usize;
const PERSISTENT: u8 = 2;

const fn flag(index: usize) -> u16 {
    0x8000 >> index
}

/// Each property's bytes, borrowed from the message.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Properties<'a>([Option<&'a [u8]>; COUNT]);

impl<'a> Properties<'a> {
    /// Finds where each property lies. It does not look inside the headers: `Message` validates those, once.
    #[inline]
    pub(super) fn split(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut reader = Reader(bytes);
        let mut flags = reader.u16()? & !(u16::MAX >> COUNT);
        let mut properties = Self::default();
        while flags != 0 {
            let index = flags.leading_zeros() as usize;
            flags ^= flag(index);
            properties.0[index] = Some(match index {
                HEADERS => reader.long()?,
                DELIVERY_MODE | PRIORITY => reader.take(1)?,
                TIMESTAMP => reader.take(8)?,
                _ => reader.short()?,
            });
        }
        reader.finish()?;
        Ok(properties)
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let present = || self.0.iter().enumerate().filter_map(|(index, bytes)| Some((index, (*bytes)?)));
        out.put_u16(present().fold(0, |flags, (index, _)| flags | flag(index)));
        for (index, bytes) in present() {
            match index {
                HEADERS => out.put_long(bytes),
                DELIVERY_MODE | PRIORITY | TIMESTAMP => out.put(bytes),
                _ => out.put_short(bytes),
            }
        }
    }

    #[inline]
    pub fn get(&self, property: Property) -> Option<&'a [u8]> {
        self.0[property as usize]
    }

    #[must_use]
    pub fn with(mut self, property: Property, bytes: Option<&'a [u8]>) -> Self {
        self.0[property as usize] = bytes;
        self
    }

    #[must_use]
    pub fn with_headers(self, headers: Fields<'a>) -> Self {
        self.with(Property::Headers, Some(headers.as_bytes()))
    }

    pub fn headers(&self) -> Fields<'a> {
        Fields(self.get(Property::Headers).unwrap_or_default())
    }

    pub fn header(&self, key: &str) -> Option<Field<'a>> {
        self.headers().get(key)
    }

    pub fn is_persistent(&self) -> bool {
        self.get(Property::DeliveryMode) == Some(&[PERSISTENT])
    }

    pub fn priority(&self) -> Option<u8> {
        self.get(Property::Priority)?.first().copied()
    }
}
