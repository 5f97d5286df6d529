//! A frame's command and headers.

use std::ops::Range;

use super::error::{Error, Result, unusable};
use super::syntax::integer;
use crate::message::{Key, text};

/// Where a header lies in the head's text.
pub struct Span {
    pub name: Range<usize>,
    pub value: Range<usize>,
}

#[derive(Default)]
pub struct Head {
    /// Its lines, with their escapes resolved.
    pub text: Vec<u8>,
    pub command_length: usize,
    /// In the order of their names, as a message keeps them. Of a name that is repeated, only the first counts.
    pub spans: Vec<Span>,
}

impl Head {
    pub fn command(&self) -> &[u8] {
        &self.text[..self.command_length]
    }

    #[inline]
    pub fn headers(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.spans.iter().map(|span| (&self.text[span.name.clone()], &self.text[span.value.clone()]))
    }

    fn span(&self, name: &str) -> Option<&Span> {
        let is_named =
            |span: &&Span| span.name.len() == name.len() && Key(&self.text[span.name.clone()]) == Key(name.as_bytes());
        self.spans.iter().find(is_named)
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.span(name).map(|span| &self.text[span.value.clone()])
    }

    /// Whichever of two headers came later. If there is neither, the second.
    pub fn later_of<'a>(&self, one: &'a str, other: &'a str) -> &'a str {
        let start = |name| self.span(name).map(|span| span.name.start);
        if start(one) > start(other) { one } else { other }
    }

    pub fn text(&self, name: &str) -> Result<Option<&str>> {
        self.get(name).map(|value| str::from_utf8(value).map_err(|_| self.wanted(name, "UTF-8"))).transpose()
    }

    /// Anything but `true` and `false` counts as nothing, unless it is how Python writes them.
    pub fn flag(&self, name: &str) -> Option<bool> {
        match self.get(name)? {
            b"true" | b"True" => Some(true),
            b"false" | b"False" => Some(false),
            _ => None,
        }
    }

    pub fn integer(&self, name: &str) -> Result<Option<i64>> {
        self.get(name).map(|value| integer(value).ok_or_else(|| self.wanted(name, "an integer"))).transpose()
    }

    /// An integer from zero to `most`.
    pub fn count(&self, name: &str, most: i64) -> Result<Option<u64>> {
        match self.integer(name)? {
            Some(number) if !(0..=most).contains(&number) => Err(self.wanted(name, &format!("from 0 to {most}"))),
            number => Ok(number.map(i64::cast_unsigned)),
        }
    }

    /// For a header whose value cannot be used.
    #[cold]
    pub fn wanted(&self, name: &str, what: &str) -> Error {
        unusable!("The header '{name}' must be {what}, and is '{}'", text(self.get(name).unwrap_or_default()))
    }

    /// STOMP 1.0 allows spaces after the colon.
    pub fn trim_values(&mut self) {
        for Span { value, .. } in &mut self.spans {
            value.start += self.text[value.clone()].iter().take_while(|&&byte| byte == b' ').count();
        }
    }
}
