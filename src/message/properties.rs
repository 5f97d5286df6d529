//! A message's basic properties: sixteen flag bits, then each property whose bit is set.

use super::{Field, Fields, Malformed, Put, Reader};

macro_rules! properties {
    ($($name:ident)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Property {
            $($name,)*
        }

        impl Property {
            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }
    };
}

// In wire order.
properties! {
    ContentType ContentEncoding Headers DeliveryMode Priority CorrelationId ReplyTo
    Expiration MessageId Timestamp Type UserId AppId ClusterId
}

const COUNT: usize = Property::ALL.len();
/// The delivery mode of a persistent message.
pub(super) const PERSISTENT: u8 = 2;

impl Property {
    fn flag(self) -> u16 {
        0x8000 >> self as u16
    }
}

/// Each property's bytes, borrowed from the message.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Properties<'a>([Option<&'a [u8]>; COUNT]);

impl<'a> Properties<'a> {
    /// It does not look inside the headers: `Message` validates those, once.
    pub fn split(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut properties = Self::default();
        Self::scan(bytes, |property, value| properties.0[property as usize] = Some(value)).map(|()| properties)
    }

    /// Finds the headers alone, which is several times faster than `split`.
    #[inline]
    pub(super) fn headers_in(bytes: &'a [u8]) -> Fields<'a> {
        let mut headers = &[][..];
        _ = Self::scan(bytes, |property, value| headers = if property == Property::Headers { value } else { headers });
        Fields(headers)
    }

    /// Shows `visit` each property that is there.
    #[inline]
    pub(super) fn scan(bytes: &'a [u8], mut visit: impl FnMut(Property, &'a [u8])) -> Result<(), Malformed> {
        let mut reader = Reader(bytes);
        let mut flags = reader.u16()? & !(u16::MAX >> COUNT);
        while let Some(&property) = Property::ALL.get(flags.leading_zeros() as usize) {
            flags ^= property.flag();
            let length = match property {
                Property::Headers => reader.u32()? as usize,
                Property::DeliveryMode | Property::Priority => 1,
                Property::Timestamp => 8,
                _ => reader.u8()?.into(),
            };
            visit(property, reader.take(length)?);
        }
        reader.finish()
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let (start, mut flags) = (out.len(), 0);
        out.put_u16(0);
        for (&property, bytes) in Property::ALL.iter().zip(&self.0) {
            let Some(bytes) = bytes else { continue };
            flags |= property.flag();
            match property {
                Property::Headers => out.put_long(bytes),
                Property::DeliveryMode | Property::Priority | Property::Timestamp => out.put(bytes),
                _ => out.put_short(bytes),
            }
        }
        out[start..start + 2].copy_from_slice(&flags.to_be_bytes());
    }

    /// Copies properties that are in their wire form, with their headers put in order.
    pub fn write_sorted(bytes: &[u8], out: &mut Vec<u8>) {
        let headers = Properties::headers_in(bytes);
        let Some(start) = headers.0.first().and_then(|first| bytes.element_offset(first)) else {
            return out.put(bytes);
        };
        out.put_few(&bytes[..start - size_of::<u32>()]);
        out.put_nested(|out| headers.in_order().for_each(|field| out.put_few(field.0)));
        out.put_few(&bytes[start + headers.0.len()..]);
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
}
