//! The bytes that have a meaning in a frame's head, and how a header writes them.

use crate::message::Put;

/// Each with the letter that stands for it after a backslash.
const ESCAPES: [(u8, u8); 4] = [(b'\n', b'n'), (b'\r', b'r'), (b':', b'c'), (b'\\', b'\\')];

/// How many bytes come before the first that may have a meaning: a colon, a backslash, or a control character up to the
/// carriage return. It looks at eight at a time, since most of the work on a frame is this.
#[inline]
pub fn plain_length(bytes: &[u8]) -> usize {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    // The lowest bit that this sets is in the first byte that is below `limit`.
    let below = |word: u64, limit: u8| word.wrapping_sub(EACH * u64::from(limit)) & !word & (EACH << 7);
    let equal = |word: u64, byte: u8| below(word ^ (EACH * u64::from(byte)), 1);
    let mut rest = bytes;
    while let Some((word, after)) = rest.split_first_chunk() {
        let word = u64::from_le_bytes(*word);
        let found = below(word, b'\r' + 1) | equal(word, b':') | equal(word, b'\\');
        if found != 0 {
            return bytes.len() - rest.len() + found.trailing_zeros() as usize / 8;
        }
        rest = after;
    }
    bytes.len() - rest.len() + rest.iter().take_while(|byte| !matches!(byte, 0..=b'\r' | b':' | b'\\')).count()
}

pub fn unescape(letter: u8) -> Option<u8> {
    ESCAPES.into_iter().find_map(|(byte, each)| (each == letter).then_some(byte))
}

/// Writes a header's name or value.
pub fn put_escaped(out: &mut Vec<u8>, mut text: &[u8]) {
    loop {
        let (plain, rest) = text.split_at(plain_length(text));
        out.put(plain);
        let Some((&byte, rest)) = rest.split_first() else { return };
        match ESCAPES.into_iter().find(|&(each, _)| each == byte) {
            Some((_, letter)) => out.put(&[b'\\', letter]),
            // STOMP has no escape for it, and some clients would take it for the end of the frame.
            None if byte == 0 => out.put("\u{FFFD}".as_bytes()),
            None => out.push(byte),
        }
        text = rest;
    }
}

pub fn put_decimal(out: &mut Vec<u8>, number: u64) {
    if number >= 10 {
        put_decimal(out, number / 10);
    }
    out.push(b'0' + (number % 10) as u8);
}

/// An integer, which may have a sign, and spaces around it.
pub fn integer(text: &[u8]) -> Option<i64> {
    str::from_utf8(text.trim_ascii()).ok()?.parse().ok()
}
