//! Field tables. They stay in their wire form, so whatever a client sent comes back byte for byte.

use super::{Array, Field, Key, Malformed, Name, Put, Reader};

/// A borrowed table that has been validated, and an iterator over its keys and values.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Fields<'a>(pub(super) &'a [u8]);

impl<'a> Fields<'a> {
    /// The most levels of tables and arrays, this one included. It bounds every recursion over a table.
    pub const MAX_DEPTH: u8 = 64;

    /// A definitions file puts up to four more levels around a table of arguments.
    pub const MAX_WRAPPED_DEPTH: u8 = Self::MAX_DEPTH + 4;

    pub fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        Self::parse_with(bytes, Self::MAX_DEPTH, |_| ())
    }

    /// For a definition, whose arguments may themselves be as deep as a table may be.
    pub fn parse_wrapped(bytes: &'a [u8]) -> Result<Self, Malformed> {
        Self::parse_with(bytes, Self::MAX_WRAPPED_DEPTH, |_| ())
    }

    /// Validates, showing each top-level key to `visit` on the way.
    #[inline]
    pub(super) fn parse_with(bytes: &'a [u8], depth: u8, mut visit: impl FnMut(&'a [u8])) -> Result<Self, Malformed> {
        let mut reader = Reader(bytes);
        while !reader.is_empty() {
            visit(reader.short()?);
            Field::validate(&mut reader, depth - 1)?;
        }
        Ok(Self(bytes))
    }

    pub fn get(self, key: impl AsRef<[u8]>) -> Option<Field<'a>> {
        self.lookup(key.as_ref())
    }

    fn lookup(self, key: &[u8]) -> Option<Field<'a>> {
        let mut reader = Reader(self.0);
        while Key(reader.short().ok()?) != Key(key) {
            Field::skip(&mut reader).ok()?;
        }
        Field::read(&mut reader).ok()
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    pub fn to_table(self) -> Table {
        Table(self.0.to_vec())
    }

    pub(super) fn to_table_with_room(self, room: usize) -> Table {
        let mut bytes = Vec::with_capacity(self.0.len() + room);
        bytes.put(self.0);
        Table(bytes)
    }

    /// A copy with each key once and in order, so that the same fields always make the same bytes.
    pub fn sorted(self) -> Table {
        let mut table = Table::with_capacity(self.0.len());
        table.extend(self.in_order().flatten());
        table
    }

    /// The first field of each key, in the order of the keys. Each is a table of one, so it can be copied unread.
    pub fn in_order(self) -> impl Iterator<Item = Self> {
        const USUAL_COUNT: usize = 16;
        let (mut fields, mut reader) = (Vec::with_capacity(USUAL_COUNT), Reader(self.0));
        while let rest = reader.0
            && let Ok(key) = reader.short()
            && Field::skip(&mut reader).is_ok()
        {
            fields.push((key, Self(&rest[..rest.len() - reader.0.len()])));
        }
        // Keys mostly differ in their first byte, which is sooner seen here than by a call to `memcmp`.
        fields.sort_by(|(one, _), (other, _)| one.iter().cmp(*other));
        fields.dedup_by_key(|(key, _)| Key(key));
        fields.into_iter().map(|(_, field)| field)
    }

    pub fn without(self, key: &str) -> Table {
        self.filter(|(name, _)| *name != key.as_bytes()).collect()
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a [u8], Field<'a>);

    #[inline(never)]
    fn next(&mut self) -> Option<Self::Item> {
        let mut reader = Reader(self.0);
        let field = (reader.short().ok()?, Field::read(&mut reader).ok()?);
        self.0 = reader.0;
        Some(field)
    }
}

/// An owned table.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Table(pub(super) Vec<u8>);

impl Table {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    pub fn fields(&self) -> Fields<'_> {
        Fields(&self.0)
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, key: &str) -> Option<Field<'_>> {
        self.fields().get(key)
    }

    /// Appends a field, whether or not its key is there already.
    #[inline(never)]
    pub fn push(&mut self, key: &[u8], value: Field<'_>) {
        self.0.put_short(key);
        value.write(&mut self.0);
    }

    #[must_use]
    #[inline(never)]
    pub fn with<'a>(mut self, key: &str, value: impl Into<Field<'a>>) -> Self {
        self.push(key.as_bytes(), value.into());
        self
    }

    #[must_use]
    pub fn with_list(self, key: &str, names: &[Name]) -> Self {
        self.with(key, Field::Array(Array::of(names.iter().map(Field::from), &mut Vec::new())))
    }

    /// Replaces a field, or appends it.
    pub fn set(&mut self, key: &str, value: Field<'_>) {
        if self.get(key).is_some() {
            *self = self.fields().without(key);
        }
        self.push(key.as_bytes(), value);
    }
}

impl<'a> From<&'a Table> for Field<'a> {
    fn from(table: &'a Table) -> Self {
        Self::Table(table.fields())
    }
}

impl<'a> Extend<(&'a [u8], Field<'a>)> for Table {
    fn extend<I: IntoIterator<Item = (&'a [u8], Field<'a>)>>(&mut self, fields: I) {
        fields.into_iter().for_each(|(key, value)| self.push(key, value));
    }
}

impl<'a> FromIterator<(&'a [u8], Field<'a>)> for Table {
    fn from_iter<I: IntoIterator<Item = (&'a [u8], Field<'a>)>>(fields: I) -> Self {
        let mut table = Self::default();
        table.extend(fields);
        table
    }
}
