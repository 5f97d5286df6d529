//! AMQP's primitive types: big-endian numbers, and strings after an 8-bit ("short") or 32-bit ("long") length.

/// Bytes that do not follow the format they claim to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    #[error("it ends too soon")]
    Truncated,
    #[error("it has bytes left over")]
    Trailing,
    #[error("a name in it is not UTF-8")]
    NotUtf8,
    #[error("it has an unknown type, {0}")]
    UnknownType(u8),
    #[error("its tables are nested too deeply")]
    TooDeep,
    #[error("a length or a number in it is out of range")]
    OutOfRange,
}

type Read<T> = Result<T, Malformed>;

/// Takes values off the front of a slice, without copying.
#[derive(Debug, Clone, Copy)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub fn take(&mut self, length: usize) -> Read<&'a [u8]> {
        self.0.split_off(..length).ok_or(Malformed::Truncated)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Read<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or(Malformed::Truncated)?;
        self.0 = rest;
        Ok(*array)
    }

    #[inline]
    pub fn u8(&mut self) -> Read<u8> {
        self.array().map(u8::from_be_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Read<u16> {
        self.array().map(u16::from_be_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Read<u32> {
        self.array().map(u32::from_be_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Read<u64> {
        self.array().map(u64::from_be_bytes)
    }

    #[inline]
    pub fn short(&mut self) -> Read<&'a [u8]> {
        let length = self.u8()?;
        self.take(length.into())
    }

    #[inline]
    pub fn long(&mut self) -> Read<&'a [u8]> {
        let length = self.u32()?;
        self.take(length as usize)
    }

    pub fn name(&mut self) -> Read<&'a str> {
        str::from_utf8(self.short()?).map_err(|_| Malformed::NotUtf8)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn finish(self) -> Read<()> {
        if self.is_empty() { Ok(()) } else { Err(Malformed::Trailing) }
    }
}

/// Appends the same values to a buffer.
pub trait Put {
    fn put(&mut self, bytes: &[u8]);

    /// A copy of unknown size is a call out of wasm. One of a known size is a store or two.
    fn put_array<const N: usize>(&mut self, bytes: [u8; N]);

    /// Like `put`, for a name or the like, which is mostly short enough to be copied in a few words.
    fn put_few(&mut self, bytes: &[u8]);

    /// Writes a long string whose length is known only once `contents` has run.
    fn put_nested(&mut self, contents: impl FnOnce(&mut Self));

    #[inline]
    fn put_u8(&mut self, value: u8) {
        self.put_array([value]);
    }

    #[inline]
    fn put_u16(&mut self, value: u16) {
        self.put_array(value.to_be_bytes());
    }

    #[inline]
    fn put_u32(&mut self, value: u32) {
        self.put_array(value.to_be_bytes());
    }

    #[inline]
    fn put_u64(&mut self, value: u64) {
        self.put_array(value.to_be_bytes());
    }

    /// Cuts at 255 bytes, so that the length can never disagree with what follows it.
    #[inline]
    fn put_short(&mut self, bytes: &[u8]) {
        let length = u8::try_from(bytes.len()).unwrap_or(u8::MAX);
        self.put_u8(length);
        self.put_few(&bytes[..length.into()]);
    }

    #[inline(never)]
    fn put_long(&mut self, bytes: &[u8]) {
        self.put_u32(bytes.len() as u32);
        self.put(bytes);
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn put_array<const N: usize>(&mut self, bytes: [u8; N]) {
        self.extend(bytes);
    }

    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }

    #[inline(never)]
    fn put_few(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks::<4>();
        let (Some(&last), ..=8) = (bytes.last_chunk::<4>(), words.len()) else { return self.put(bytes) };
        for &word in words {
            self.put_array(word);
        }
        // The last word overlaps the one before it.
        self.truncate(self.len() + rest.len() - 4);
        self.put_array(last);
    }

    #[inline]
    fn put_nested(&mut self, contents: impl FnOnce(&mut Self)) {
        self.put_u32(0);
        let start = self.len();
        contents(self);
        let length = (self.len() - start) as u32;
        self[start - 4..start].copy_from_slice(&length.to_be_bytes());
    }
}
