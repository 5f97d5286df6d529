//! The packets that clients send, borrowed from the bytes that they came in.

use super::codec::{Read, binary, string, varint};
use super::properties::Items;
use super::reason::Fault;
use crate::message::{Malformed, Reader};
use crate::refusal::violation;

// A packet's first byte. That of a PUBLISH has its flags added.
pub const CONNECT: u8 = 0x10;
pub const CONNACK: u8 = 0x20;
pub const PUBLISH: u8 = 0x30;
pub const PUBACK: u8 = 0x40;
pub const SUBSCRIBE: u8 = 0x82;
pub const SUBACK: u8 = 0x90;
pub const UNSUBSCRIBE: u8 = 0xA2;
pub const UNSUBACK: u8 = 0xB0;
pub const PINGREQ: u8 = 0xC0;
pub const PINGRESP: u8 = 0xD0;
pub const DISCONNECT: u8 = 0xE0;

/// The start of every packet.
#[derive(Debug, Clone, Copy)]
pub struct Header {
    pub first: u8,
    /// Of the rest of the packet.
    pub length: usize,
}

impl Header {
    #[inline]
    pub fn read(reader: &mut Reader<'_>) -> Read<Self> {
        Ok(Self { first: reader.u8()?, length: varint(reader)? })
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Publish<'a> {
    pub qos: u8,
    pub retain: bool,
    /// Zero at QoS 0, and in a will.
    pub id: u16,
    pub topic: &'a [u8],
    pub properties: Items<'a>,
    pub payload: &'a [u8],
}

impl<'a> Publish<'a> {
    #[inline]
    pub fn read(first: u8, mut reader: Reader<'a>, is_v5: bool) -> Result<Self, Fault> {
        let (qos, topic) = (qos_in(first >> 1)?, binary(&mut reader)?);
        let id = if qos > 0 { reader.u16()? } else { 0 };
        let properties = Items::read(&mut reader, is_v5)?;
        Ok(Self { qos, retain: first & 1 != 0, id, topic, properties, payload: reader.0 })
    }
}

#[inline]
fn qos_in(bits: u8) -> Read<u8> {
    if bits & 3 < 3 { Ok(bits & 3) } else { Err(Malformed::OutOfRange) }
}

#[derive(Debug, Clone, Copy)]
pub struct Connect<'a> {
    /// 3 is MQTT 3.1, and 4 is 3.1.1.
    pub level: u8,
    pub clean_start: bool,
    /// In seconds.
    pub keep_alive: u16,
    pub properties: Items<'a>,
    pub client_id: &'a [u8],
    pub will: Option<Publish<'a>>,
    pub user: Option<&'a [u8]>,
    pub password: Option<&'a [u8]>,
}

impl<'a> Connect<'a> {
    pub fn read(mut reader: Reader<'a>) -> Result<Self, Fault> {
        let reader = &mut reader;
        let level = match (binary(reader)?, reader.u8()?) {
            (b"MQIsdp", level @ 3) | (b"MQTT", level @ (4 | 5)) => level,
            (_, level) => {
                return Err(violation!(FrameError, "the client speaks no known MQTT: its level is {level}").into());
            }
        };
        let (flags, keep_alive) = (reader.u8()?, reader.u16()?);
        let has = |bit: u8| flags >> bit & 1 != 0;
        let (properties, client_id) = (Items::read(reader, level == 5)?, binary(reader)?);
        let mut will = None;
        if has(2) {
            let (properties, topic, payload) = (Items::read(reader, level == 5)?, binary(reader)?, binary(reader)?);
            will = Some(Publish { qos: qos_in(flags >> 3)?, retain: has(5), id: 0, topic, properties, payload });
        }
        let user = has(7).then(|| binary(reader)).transpose()?;
        let password = has(6).then(|| binary(reader)).transpose()?;
        reader.finish()?;
        Ok(Self { level, clean_start: has(1), keep_alive, properties, client_id, will, user, password })
    }
}

/// A topic filter, and what a SUBSCRIBE asks of it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Filter<'a> {
    pub topic: &'a str,
    pub qos: u8,
    pub no_local: bool,
    pub retain_as_published: bool,
    /// 0 asks for the retained message, 1 does so only for a new subscription, and 2 never does.
    pub retain_handling: u8,
}

/// A SUBSCRIBE or an UNSUBSCRIBE.
#[derive(Debug)]
pub struct Filters<'a> {
    pub id: u16,
    pub properties: Items<'a>,
    pub filters: Vec<Filter<'a>>,
}

impl<'a> Filters<'a> {
    /// One packet is acted on at once, so this bounds how long that takes.
    const MAX_COUNT: usize = 4096;

    pub fn read(first: u8, mut reader: Reader<'a>, is_v5: bool) -> Result<Self, Fault> {
        let (id, properties, mut filters) = (reader.u16()?, Items::read(&mut reader, is_v5)?, Vec::new());
        while filters.is_empty() || !reader.is_empty() {
            if filters.len() == Self::MAX_COUNT {
                return Err(Fault::over_limit(Self::MAX_COUNT, "filters"));
            }
            let (topic, options) = (string(&mut reader)?, if first == SUBSCRIBE { reader.u8()? } else { 0 });
            filters.push(Filter {
                topic,
                qos: qos_in(options)?,
                no_local: options & 4 != 0,
                retain_as_published: options & 8 != 0,
                retain_handling: options >> 4 & 3,
            });
        }
        Ok(Self { id, properties, filters })
    }
}

/// The end of a PUBACK or a DISCONNECT. Version 5 may have a reason code there, and properties after that.
#[inline]
pub fn reason_and_properties(mut reader: Reader<'_>, is_v5: bool) -> Result<(u8, Items<'_>), Fault> {
    let reason = if is_v5 { reader.u8().unwrap_or(0) } else { 0 };
    let has_properties = is_v5 && !reader.is_empty();
    let properties = Items::read(&mut reader, has_properties)?;
    reader.finish()?;
    Ok((reason, properties))
}
