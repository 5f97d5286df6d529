//! The values of a field table, with the type codes that RabbitMQ uses.

use std::fmt;

use super::{Fields, Malformed, Name, Put, Reader, text};

/// How an integer was sent. The values are the type codes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Width {
    I8 = b'b',
    U8 = b'B',
    I16 = b's',
    U16 = b'u',
    I32 = b'I',
    U32 = b'i',
    I64 = b'l',
}

/// One value, borrowed from the bytes that it arrived in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Field<'a> {
    Bool(bool),
    Integer(Width, i64),
    Float(f32),
    Double(f64),
    Decimal { places: u8, digits: u32 },
    Timestamp(u64),
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    Array(Array<'a>),
    Table(Fields<'a>),
    Void,
}

impl<'a> Field<'a> {
    /// Reads one level; what is nested stays as bytes.
    #[inline(always)]
    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self, Malformed> {
        Ok(match reader.u8()? {
            b't' => Self::Bool(reader.u8()? != 0),
            b'b' => Self::Integer(Width::I8, reader.u8()?.cast_signed().into()),
            b'B' => Self::Integer(Width::U8, reader.u8()?.into()),
            b's' => Self::Integer(Width::I16, reader.u16()?.cast_signed().into()),
            b'u' => Self::Integer(Width::U16, reader.u16()?.into()),
            b'I' => Self::Integer(Width::I32, reader.u32()?.cast_signed().into()),
            b'i' => Self::Integer(Width::U32, reader.u32()?.into()),
            b'l' | b'L' => Self::Integer(Width::I64, reader.u64()?.cast_signed()),
            b'f' => Self::Float(f32::from_bits(reader.u32()?)),
            b'd' => Self::Double(f64::from_bits(reader.u64()?)),
            b'D' => Self::Decimal { places: reader.u8()?, digits: reader.u32()? },
            b'T' => Self::Timestamp(reader.u64()?),
            b'S' => Self::Text(reader.long()?),
            b'x' => Self::Bytes(reader.long()?),
            b'A' => Self::Array(Array(reader.long()?)),
            b'F' => Self::Table(Fields(reader.long()?)),
            b'V' => Self::Void,
            code => return Err(Malformed::UnknownType(code)),
        })
    }

    /// Reads past a value, and returns its type code and its bytes. It is several times faster than `read`.
    #[inline]
    pub(super) fn skip(reader: &mut Reader<'a>) -> Result<(u8, &'a [u8]), Malformed> {
        let code = reader.u8()?;
        let length = match code {
            b'S' | b'x' | b'A' | b'F' => reader.u32()? as usize,
            b'V' => 0,
            b't' | b'b' | b'B' => 1,
            b's' | b'u' => 2,
            b'I' | b'i' | b'f' => 4,
            b'D' => 5,
            b'l' | b'L' | b'd' | b'T' => 8,
            _ => return Err(Malformed::UnknownType(code)),
        };
        Ok((code, reader.take(length)?))
    }

    /// Reads past a value and all that it holds, down to `depth` more levels.
    #[inline(always)]
    pub(super) fn validate(reader: &mut Reader<'a>, depth: u8) -> Result<(), Malformed> {
        match Self::skip(reader)? {
            (code @ (b'A' | b'F'), nested) => Self::validate_nested(Reader(nested), code == b'F', depth),
            _ => Ok(()),
        }
    }

    fn validate_nested(mut nested: Reader<'a>, keyed: bool, depth: u8) -> Result<(), Malformed> {
        let depth = depth.checked_sub(1).ok_or(Malformed::TooDeep)?;
        while !nested.is_empty() {
            if keyed {
                nested.short()?;
            }
            Self::validate(&mut nested, depth)?;
        }
        Ok(())
    }

    pub fn write(self, out: &mut Vec<u8>) {
        let mut put = |code, bytes: &[u8], long| {
            out.put_u8(code);
            if long { out.put_long(bytes) } else { out.put(bytes) }
        };
        match self {
            Self::Bool(value) => put(b't', &[value.into()], false),
            Self::Integer(width, value) => put(width as u8, &value.to_be_bytes()[8 - width.bytes()..], false),
            Self::Float(value) => put(b'f', &value.to_be_bytes(), false),
            Self::Double(value) => put(b'd', &value.to_be_bytes(), false),
            Self::Decimal { places, digits } => put(b'D', &[&[places][..], &digits.to_be_bytes()].concat(), false),
            Self::Timestamp(seconds) => put(b'T', &seconds.to_be_bytes(), false),
            Self::Text(bytes) => put(b'S', bytes, true),
            Self::Bytes(bytes) => put(b'x', bytes, true),
            Self::Array(array) => put(b'A', array.0, true),
            Self::Table(table) => put(b'F', table.0, true),
            Self::Void => put(b'V', &[], false),
        }
    }

    /// The name that RabbitMQ's reply texts give this value's type.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Bool(_) => "bool",
            Self::Integer(Width::I8, _) => "byte",
            Self::Integer(Width::U8, _) => "unsignedbyte",
            Self::Integer(Width::I16, _) => "short",
            Self::Integer(Width::U16, _) => "unsignedshort",
            Self::Integer(Width::I32, _) => "signedint",
            Self::Integer(Width::U32, _) => "unsignedint",
            Self::Integer(Width::I64, _) => "long",
            Self::Float(_) => "float",
            Self::Double(_) => "double",
            Self::Decimal { .. } => "decimal",
            Self::Timestamp(_) => "timestamp",
            Self::Text(_) => "longstr",
            Self::Bytes(_) => "binary",
            Self::Array(_) => "array",
            Self::Table(_) => "table",
            Self::Void => "void",
        }
    }

    /// The value as RabbitMQ's reply texts quote it, which is as Erlang prints it.
    pub fn term(self) -> String {
        match self {
            Self::Text(b"") | Self::Bytes(b"") => "<<>>".into(),
            Self::Text(_) | Self::Bytes(_) => format!("<<\"{self}\">>"),
            _ => self.to_string(),
        }
    }

    /// Forgets how the value was sent, as RabbitMQ does when it compares: 1 in a byte is 1 in a long, but not 1.0.
    #[inline]
    pub fn untyped(self) -> Self {
        match self {
            Self::Integer(_, value) => value.into(),
            Self::Timestamp(seconds) => seconds.cast_signed().into(),
            Self::Float(value) => Self::Double(value.into()),
            Self::Bytes(bytes) => Self::Text(bytes),
            other => other,
        }
    }

    pub fn as_bool(self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(value) } else { None }
    }

    pub fn as_integer(self) -> Option<i64> {
        if let Self::Integer(_, value) = self { Some(value) } else { None }
    }

    /// An integer that is not negative.
    pub fn as_count(self) -> Option<u64> {
        self.as_integer()?.try_into().ok()
    }

    pub fn as_text(self) -> Option<&'a [u8]> {
        if let Self::Text(bytes) = self { Some(bytes) } else { None }
    }

    pub fn as_str(self) -> Option<&'a str> {
        str::from_utf8(self.as_text()?).ok()
    }

    pub fn as_array(self) -> Option<Array<'a>> {
        if let Self::Array(array) = self { Some(array) } else { None }
    }

    pub fn as_table(self) -> Option<Fields<'a>> {
        if let Self::Table(table) = self { Some(table) } else { None }
    }
}

impl Width {
    fn bytes(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 => 4,
            Self::I64 => 8,
        }
    }
}

impl From<bool> for Field<'_> {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<i64> for Field<'_> {
    fn from(value: i64) -> Self {
        Self::Integer(Width::I64, value)
    }
}

impl<'a> From<&'a str> for Field<'a> {
    fn from(value: &'a str) -> Self {
        Self::Text(value.as_bytes())
    }
}

impl<'a> From<&'a Name> for Field<'a> {
    fn from(value: &'a Name) -> Self {
        Self::Text(value.as_bytes())
    }
}

impl<T: Into<Self>> From<Option<T>> for Field<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Void, Into::into)
    }
}

impl fmt::Display for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Integer(_, value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{:?}", f64::from(value)),
            Self::Double(value) => write!(f, "{value:?}"),
            Self::Decimal { places, digits } => write!(f, "{{{places},{digits}}}"),
            Self::Timestamp(seconds) => write!(f, "{seconds}"),
            Self::Text(bytes) | Self::Bytes(bytes) => f.write_str(&text(bytes)),
            Self::Array(array) => write!(f, "[{}]", array.map(|item| item.to_string()).collect::<Vec<_>>().join(",")),
            Self::Table(table) => {
                let fields: Vec<_> = table.map(|(key, value)| format!("{}: {value}", text(key))).collect();
                write!(f, "{{{}}}", fields.join(", "))
            }
            Self::Void => f.write_str("undefined"),
        }
    }
}

/// The items of an array field.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Array<'a>(pub(super) &'a [u8]);

impl<'a> Array<'a> {
    /// Encodes `items` into `buffer`, which the array then borrows.
    pub fn of<'b>(items: impl IntoIterator<Item = Field<'b>>, buffer: &'a mut Vec<u8>) -> Self {
        buffer.clear();
        items.into_iter().for_each(|item| item.write(buffer));
        Self(buffer)
    }
}

impl<'a> Iterator for Array<'a> {
    type Item = Field<'a>;

    fn next(&mut self) -> Option<Field<'a>> {
        let mut reader = Reader(self.0);
        let item = Field::read(&mut reader).ok()?;
        self.0 = reader.0;
        Some(item)
    }
}
