//! The properties of an MQTT 5 packet: each is a byte that says which it is, and a value whose type follows from that.

use super::codec::{Read, binary, put_binary, varint};
use super::reason::Fault;
use crate::message::{Malformed, Put, Reader};

pub const PAYLOAD_FORMAT: u8 = 0x01;
pub const MESSAGE_EXPIRY: u8 = 0x02;
pub const CONTENT_TYPE: u8 = 0x03;
pub const RESPONSE_TOPIC: u8 = 0x08;
pub const CORRELATION_DATA: u8 = 0x09;
pub const SUBSCRIPTION_ID: u8 = 0x0B;
pub const SESSION_EXPIRY: u8 = 0x11;
pub const ASSIGNED_CLIENT_ID: u8 = 0x12;
pub const AUTHENTICATION_METHOD: u8 = 0x15;
pub const WILL_DELAY: u8 = 0x18;
pub const REASON_STRING: u8 = 0x1F;
pub const RECEIVE_MAXIMUM: u8 = 0x21;
pub const TOPIC_ALIAS_MAXIMUM: u8 = 0x22;
pub const TOPIC_ALIAS: u8 = 0x23;
pub const MAXIMUM_QOS: u8 = 0x24;
pub const USER_PROPERTY: u8 = 0x26;
pub const MAXIMUM_PACKET_SIZE: u8 = 0x27;
pub const SHARED_SUBSCRIPTIONS: u8 = 0x2A;

/// One property, borrowed from its packet.
#[derive(Debug, Clone, Copy, Default)]
pub struct Item<'a> {
    pub id: u8,
    pub number: u32,
    /// Of a user property.
    pub name: &'a [u8],
    pub bytes: &'a [u8],
    /// All of it, as it came.
    pub encoded: &'a [u8],
}

impl<'a> Item<'a> {
    fn read(reader: &mut Reader<'a>) -> Read<Self> {
        let start = reader.0;
        let mut item = Self { id: reader.u8()?, ..Self::default() };
        match item.id {
            0x01 | 0x17 | 0x19 | 0x24 | 0x25 | 0x28..=0x2A => item.number = reader.u8()?.into(),
            0x13 | 0x21..=0x23 => item.number = reader.u16()?.into(),
            0x02 | 0x11 | 0x18 | 0x27 => item.number = reader.u32()?,
            0x03 | 0x08 | 0x09 | 0x12 | 0x15 | 0x16 | 0x1A | 0x1C | 0x1F => item.bytes = binary(reader)?,
            SUBSCRIPTION_ID => item.number = varint(reader)? as u32,
            USER_PROPERTY => (item.name, item.bytes) = (binary(reader)?, binary(reader)?),
            unknown => return Err(Malformed::UnknownType(unknown)),
        }
        if item.number == 0 && matches!(item.id, RECEIVE_MAXIMUM | MAXIMUM_PACKET_SIZE) {
            return Err(Malformed::OutOfRange);
        }
        item.encoded = &start[..start.len() - reader.0.len()];
        Ok(item)
    }
}

/// Properties that have been checked, and an iterator over them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Items<'a>(&'a [u8]);

impl<'a> Items<'a> {
    /// In bytes. They become headers, which must be sorted, so their number has to be bounded.
    const MAX_SIZE: usize = 256 << 10;

    /// Before version 5 a packet has none.
    #[inline]
    pub fn read(reader: &mut Reader<'a>, is_v5: bool) -> Result<Self, Fault> {
        match if is_v5 { varint(reader)? } else { 0 } {
            0 => Ok(Self::default()),
            length @ ..=Self::MAX_SIZE => Ok(Self::check(reader.take(length)?)?),
            _ => Err(Fault::over_limit(Self::MAX_SIZE, "bytes of properties")),
        }
    }

    fn check(bytes: &'a [u8]) -> Read<Self> {
        let mut reader = Reader(bytes);
        while !reader.is_empty() {
            Item::read(&mut reader)?;
        }
        Ok(Self(bytes))
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn number(mut self, id: u8) -> Option<u32> {
        self.find(|item| item.id == id).map(|item| item.number)
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Item<'a>;

    #[inline(never)]
    fn next(&mut self) -> Option<Item<'a>> {
        let mut reader = Reader(self.0);
        let item = Item::read(&mut reader).ok()?;
        self.0 = reader.0;
        Some(item)
    }
}

pub fn put_short_number(out: &mut Vec<u8>, id: u8, number: u16) {
    out.push(id);
    out.put_u16(number);
}

pub fn put_long_number(out: &mut Vec<u8>, id: u8, number: u32) {
    out.push(id);
    out.put_u32(number);
}

/// Writes a property of one string, or of two. It is left out if MQTT has no room for one of them.
pub fn put_strings(out: &mut Vec<u8>, id: u8, strings: &[&[u8]]) {
    if strings.iter().all(|string| string.len() <= u16::MAX.into()) {
        out.push(id);
        for string in strings {
            put_binary(out, string);
        }
    }
}
