//! The regular expressions of permissions, policies and filters, read as RabbitMQ's PCRE reads them.
//!
//! A pattern is parsed into a tree (`parse`), laid out as a program (`compile`) and run against a name
//! (`search`). The libraries that have look-around are each as large as the rest of the core, and can take
//! exponential time on patterns that people do write.

mod class;
mod compile;
mod parse;
mod search;
mod tree;

use compile::Program;
pub use tree::Invalid;

use crate::message::Name;

/// Adds to the source of a pattern what matches `text` and nothing else.
pub fn push_literal(source: &mut String, text: &str) {
    for character in text.chars() {
        if character.is_ascii_punctuation() {
            source.push('\\');
        }
        source.push(character);
    }
}

#[derive(Debug, Clone)]
pub struct Pattern {
    source: Name,
    accepts: Accepts,
}

#[derive(Debug, Clone)]
enum Accepts {
    Nothing,
    Everything,
    Found(Program),
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, Invalid> {
        let mut tree = parse::parse(source)?;
        tree.root.drop_optional_end();
        let accepts = if tree.root.is_found_in_every_name() {
            Accepts::Everything
        } else {
            Accepts::Found(compile::compile(tree)?)
        };
        Ok(Self { source: source.into(), accepts })
    }

    /// Keeps the source and matches nothing: for a stored pattern that no longer compiles.
    pub fn never(source: &str) -> Self {
        Self { source: source.into(), accepts: Accepts::Nothing }
    }

    pub fn source(&self) -> &Name {
        &self.source
    }

    /// Whether the pattern is found anywhere in `name`. A search that runs out of steps finds nothing.
    #[inline]
    pub fn matches(&self, name: &str) -> bool {
        match &self.accepts {
            Accepts::Nothing => false,
            Accepts::Everything => true,
            Accepts::Found(program) => search::search(program, name),
        }
    }

    /// Whether it is plain that every name matches, as with `.*`.
    #[inline]
    pub fn matches_all(&self) -> bool {
        matches!(self.accepts, Accepts::Everything)
    }

    /// The bytes that it keeps on the heap.
    pub fn footprint(&self) -> usize {
        match &self.accepts {
            Accepts::Found(program) => self.source.len() + program.footprint(),
            Accepts::Nothing | Accepts::Everything => self.source.len(),
        }
    }
}
