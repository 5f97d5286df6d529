//! Reading one entry of a definitions file, in all the ways that RabbitMQ's versions and people's editors write it.

use crate::message::{Field, Fields, Name, Table};
use crate::refusal::{Result, refusal};

#[derive(Debug, Clone, Copy)]
pub struct Item<'a>(pub Fields<'a>);

impl<'a> Item<'a> {
    /// `null` is the same as leaving it out.
    #[inline(never)]
    pub fn get(self, key: &str) -> Option<Field<'a>> {
        self.0.get(key).filter(|value| !matches!(value, Field::Void))
    }

    fn read<T>(self, key: &str, wanted: &str, read: impl FnOnce(Field<'a>) -> Option<T>) -> Result<Option<T>> {
        self.get(key).map(|value| read(value).ok_or_else(|| refusal!(InvalidField { key, wanted }))).transpose()
    }

    pub fn text(self, key: &str) -> Result<Option<&'a str>> {
        self.read(key, "a string", Field::as_str)
    }

    pub fn optional_name(self, key: &str) -> Result<Option<&'a str>> {
        self.read(key, "a string of at most 255 bytes", |value| {
            value.as_str().filter(|name| name.len() <= u8::MAX.into())
        })
    }

    pub fn name(self, key: &str) -> Result<&'a str> {
        self.optional_name(key)?.ok_or_else(|| refusal!(MissingField { key }))
    }

    pub fn flag(self, key: &str, default: bool) -> Result<bool> {
        let flag = self.read(key, "true or false", |value| value.as_bool().or_else(|| value.as_str()?.parse().ok()));
        Ok(flag?.unwrap_or(default))
    }

    pub fn integer(self, key: &str) -> Result<Option<i64>> {
        self.read(key, "a whole number", |value| value.as_integer().or_else(|| value.as_str()?.parse().ok()))
    }

    /// Erlang writes an empty map as `[]`, and sometimes a full one as a list of pairs.
    pub fn table(self, key: &str) -> Result<Table> {
        let pair = |pair: Field<'a>| {
            let mut pair = pair.as_array()?;
            Some((pair.next()?.as_text().filter(|key| key.len() <= u8::MAX.into())?, pair.next()?))
        };
        let table = self.read(key, "an object", |value| match value {
            Field::Array(pairs) => pairs.map(pair).collect(),
            _ => value.as_table().map(Fields::to_table),
        });
        Ok(table?.unwrap_or_default())
    }

    pub fn arguments(self) -> Result<Table> {
        let arguments = self.table("arguments")?;
        Self::check_depth("arguments", &arguments).map(|()| arguments)
    }

    /// Refuses a table that no client could have sent. A whole file may nest a little deeper than that.
    pub fn check_depth(key: &str, table: &Table) -> Result<()> {
        let too_deep = |_| refusal!(InvalidField { key, wanted: "nested at most 64 deep" });
        Fields::parse(table.fields().as_bytes()).map(drop).map_err(too_deep)
    }

    /// Before RabbitMQ 3.9 they were one string, with commas.
    pub fn tags(self) -> Result<Vec<Name>> {
        let tags = self.read("tags", "a string or a list of strings", |value| match value {
            Field::Array(tags) => tags.map(|tag| tag.as_str().map(Name::from)).collect(),
            _ => {
                Some(value.as_str()?.split(',').map(str::trim).filter(|tag| !tag.is_empty()).map(Name::from).collect())
            }
        });
        Ok(tags?.unwrap_or_default())
    }

    /// One of the numbers that storage adds to a definition.
    pub fn count(self, key: &str) -> Option<u64> {
        self.get(key)?.as_count()
    }

    pub fn list(self, key: &str) -> Result<impl Iterator<Item = Field<'a>> + use<'a>> {
        Ok(self.read(key, "a list", Field::as_array)?.unwrap_or_default())
    }

    /// How to point a person to it.
    pub fn label(self) -> String {
        match ["name", "user", "source", "destination"].map(|key| self.get(key)) {
            [Some(name), ..] | [_, Some(name), ..] => format!(" '{name}'"),
            [.., Some(source), Some(destination)] => format!(" from '{source}' to '{destination}'"),
            _ => String::new(),
        }
    }
}
