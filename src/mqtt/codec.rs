//! MQTT's primitive types: variable-length integers, and strings after a 16-bit length.

use crate::message::{Malformed, Put, Reader};

pub type Read<T> = Result<T, Malformed>;

/// The largest number that a variable-length integer can hold, and so the longest packet.
pub const MAX_LENGTH: usize = (1 << 28) - 1;

#[inline]
pub fn varint(reader: &mut Reader<'_>) -> Read<usize> {
    let mut value = 0;
    for shift in [0, 7, 14, 21] {
        let byte = reader.u8()?;
        value |= usize::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(Malformed::OutOfRange)
}

pub fn binary<'a>(reader: &mut Reader<'a>) -> Read<&'a [u8]> {
    let length = reader.u16()?;
    reader.take(length.into())
}

pub fn string<'a>(reader: &mut Reader<'a>) -> Read<&'a str> {
    str::from_utf8(binary(reader)?).map_err(|_| Malformed::NotUtf8)
}

/// How many bytes `put_varint` writes.
#[inline]
pub fn varint_size(value: usize) -> usize {
    1 + usize::from(value >= 1 << 7) + usize::from(value >= 1 << 14) + usize::from(value >= 1 << 21)
}

pub fn put_varint(out: &mut Vec<u8>, mut value: usize) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// `bytes` must be at most 65,535 long.
pub fn put_binary(out: &mut Vec<u8>, bytes: &[u8]) {
    out.put_u16(bytes.len() as u16);
    out.put(bytes);
}
