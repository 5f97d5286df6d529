//! What a pattern says, or why it cannot be read.

use super::class::Class;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    #[error("{0} is not closed")]
    Unclosed(&'static str),
    #[error("a ) closes no group")]
    Unopened,
    #[error("it ends with a backslash")]
    TrailingBackslash,
    #[error("a quantifier follows nothing that can be repeated")]
    NothingToRepeat,
    #[error("the ends of a range are out of order")]
    BackwardRange,
    #[error("it refers to a group that it does not have")]
    NoSuchGroup,
    #[error("a group's name is not made of letters, digits and underscores")]
    BadGroupName,
    #[error("an escape stands for no character")]
    NoSuchCharacter,
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("its groups are nested too deeply")]
    TooDeep,
    #[error("it is too large")]
    TooLarge,
}

pub struct Tree {
    pub root: Node,
    pub classes: Vec<Class>,
    /// How many groups must be captured. Nothing but a back-reference reads them, so it is 0 without one.
    pub captures: u32,
}

pub enum Node {
    /// A character, and its other case if case is ignored, or else itself again.
    Char(char, char),
    /// An index into [`Tree::classes`].
    Class(u32),
    Anchor(Anchor),
    Sequence(Vec<Node>),
    Either(Vec<Node>),
    Repeat {
        body: Box<Node>,
        min: u32,
        max: Option<u32>,
        lazy: bool,
    },
    /// Groups are counted from 0.
    Group {
        body: Box<Node>,
        group: u32,
    },
    Look {
        body: Box<Node>,
        behind: bool,
        negated: bool,
    },
    BackReference {
        group: u32,
        ignore_case: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    Start,
    End,
    /// The end, or just before a newline that is the last character.
    LastLineEnd,
    LineStart,
    LineEnd,
    WordBoundary,
    NoWordBoundary,
}

impl Node {
    /// Drops the likes of a final `.*`, which change where a match ends but not whether there is one.
    pub fn drop_optional_end(&mut self) {
        match self {
            Self::Repeat { min: 0, .. } => *self = Self::Sequence(Vec::new()),
            Self::Group { body, .. } => body.drop_optional_end(),
            Self::Either(branches) => branches.iter_mut().for_each(Self::drop_optional_end),
            Self::Sequence(items) => {
                while matches!(items.last(), Some(Self::Repeat { min: 0, .. })) {
                    items.pop();
                }
                if let Some(last) = items.last_mut() {
                    last.drop_optional_end();
                }
            }
            _ => {}
        }
    }

    /// Whether it matches the empty text at the start of any name.
    pub fn is_found_in_every_name(&self) -> bool {
        match self {
            Self::Anchor(Anchor::Start) | Self::Repeat { min: 0, .. } => true,
            Self::Group { body, .. } => body.is_found_in_every_name(),
            Self::Either(branches) => branches.iter().any(Self::is_found_in_every_name),
            Self::Sequence(items) => items.iter().all(Self::is_found_in_every_name),
            _ => false,
        }
    }

    /// Whether a match can only begin at the start of a name.
    pub fn is_anchored(&self) -> bool {
        match self {
            Self::Anchor(Anchor::Start) => true,
            Self::Group { body, .. } => body.is_anchored(),
            Self::Either(branches) => branches.iter().all(Self::is_anchored),
            Self::Sequence(items) => items.first().is_some_and(Self::is_anchored),
            _ => false,
        }
    }
}
