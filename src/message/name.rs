//! The names of things, and how refusals show them.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use serde::Serialize;

/// A shared string that is looked up by its bytes, since a publish need not carry valid UTF-8.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Name(Rc<str>);

impl Name {
    /// About how many bytes a list of them takes.
    pub fn footprint_of(names: &[Self]) -> usize {
        names.iter().map(|name| 32 + name.len()).sum()
    }
}

impl From<&str> for Name {
    #[inline(never)]
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl From<&Name> for String {
    fn from(name: &Name) -> Self {
        String::from(&**name)
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<[u8]> for Name {
    fn borrow(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.as_bytes().hash(hasher);
    }
}

/// Bytes to look a `Name` up by, where it is done for each message.
#[derive(Debug, Clone, Copy, Eq)]
pub struct Key<'a>(pub &'a [u8]);

impl PartialEq for Key<'_> {
    /// Eight bytes at a time. In wasm, the `==` of slices is a call that goes byte by byte.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self.0.last_chunk::<8>(), other.0.last_chunk::<8>()) {
            _ if self.0.len() != other.0.len() => false,
            (Some(end), Some(other_end)) => {
                let mut words = self.0.as_chunks::<8>().0.iter().zip(other.0.as_chunks::<8>().0);
                end == other_end && words.all(|(word, other)| word == other)
            }
            _ => self.0.iter().zip(other.0).all(|(byte, other)| byte == other),
        }
    }
}

impl Hash for Key<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

impl hashbrown::Equivalent<Name> for Key<'_> {
    #[inline]
    fn equivalent(&self, name: &Name) -> bool {
        *self == Key(name.as_bytes())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

/// A queue or an exchange, by the names that a client knows.
#[derive(Debug, Clone, Copy)]
pub struct Resource<'a> {
    pub kind: &'static str,
    pub name: &'a str,
    pub vhost: &'a str,
}

impl<'a> Resource<'a> {
    pub fn queue(name: &'a str, vhost: &'a str) -> Self {
        Self { kind: "queue", name, vhost }
    }

    pub fn exchange(name: &'a str, vhost: &'a str) -> Self {
        Self { kind: "exchange", name, vhost }
    }
}

/// Bytes from a client, as text for a person to read.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}
