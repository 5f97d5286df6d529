use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::ids::{ExchangeId, QueueId};
use crate::message::{Field, Fields, Map, Name, Set, Table};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Destination {
    Queue(QueueId),
    Exchange(ExchangeId),
}

impl Destination {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Queue(_) => "queue",
            Self::Exchange(_) => "exchange",
        }
    }
}

/// Two bindings that are equal in all of this are one binding.
#[derive(Debug, PartialEq, Eq)]
pub struct Binding {
    pub source: ExchangeId,
    pub destination: Destination,
    pub key: Name,
    /// Sorted, so that their order makes no difference.
    pub arguments: Table,
    json_digest: u64,
}

impl Binding {
    pub fn new(source: ExchangeId, destination: Destination, key: Name, arguments: Fields<'_>) -> Self {
        Self { source, destination, key, arguments: arguments.sorted(), json_digest: arguments.json_digest() }
    }

    /// About what one takes, with the indexes that it is in and its key in storage.
    pub fn footprint(key: &str, arguments: Fields<'_>) -> usize {
        const BARE: usize = 512;
        /// A node in a topic exchange's trie, or an entry in a headers exchange's index.
        const NODE: usize = 256;
        let nodes = key.matches('.').count() + arguments.count();
        BARE + 3 * key.len() + 2 * arguments.as_bytes().len() + NODE * nodes
    }

    fn identity_in_json(&self) -> (ExchangeId, Destination, &Name, u64) {
        (self.source, self.destination, &self.key, self.json_digest)
    }
}

/// Bindings that look the same in JSON have the same hash, so that a `Lookalike` finds them.
impl Hash for Binding {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.identity_in_json().hash(hasher);
    }
}

/// How closely a binding's arguments must agree with those that a caller gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    /// As on RabbitMQ's wire, where 1 in a byte and 1 in a long make two bindings.
    Exact,
    /// Only the widths of their integers and the order of their keys may differ.
    SameValues,
    /// They look the same in JSON, which is all that a file or the management API can say of them.
    SameJson,
}

pub(super) struct Lookalike<'a>(pub &'a Binding, pub Likeness);

impl Hash for Lookalike<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

impl hashbrown::Equivalent<Rc<Binding>> for Lookalike<'_> {
    fn equivalent(&self, other: &Rc<Binding>) -> bool {
        let mut pairs = self.0.arguments.fields().zip(other.arguments.fields());
        self.0.identity_in_json() == other.identity_in_json()
            && match self.1 {
                Likeness::Exact => self.0.arguments == other.arguments,
                Likeness::SameValues => pairs.all(|((_, one), (_, other))| is_same_value(one, other)),
                Likeness::SameJson => true,
            }
    }
}

fn is_same_value(one: Field<'_>, other: Field<'_>) -> bool {
    match (one, other) {
        (Field::Array(one), Field::Array(other)) => one.zip(other).all(|(one, other)| is_same_value(one, other)),
        (Field::Table(one), Field::Table(other)) => {
            one.sorted().fields().zip(other.sorted().fields()).all(|(one, other)| is_same_value(one.1, other.1))
        }
        _ => one.untyped() == other.untyped(),
    }
}

pub type Bindings = Set<Rc<Binding>>;

/// Is shown each binding that a message matches, perhaps more than once.
pub type Visit<'a> = &'a mut dyn FnMut(&Rc<Binding>);

/// Bindings filed by a key. A key with none left takes no room.
#[derive(Debug)]
pub struct Filed<K>(pub Map<K, Bindings>);

impl<K> Default for Filed<K> {
    fn default() -> Self {
        Self(Map::default())
    }
}

impl<K: Hash + Eq> Filed<K> {
    pub fn insert(&mut self, key: K, binding: &Rc<Binding>) {
        self.0.get_or_default(key).insert(Rc::clone(binding));
    }

    pub fn remove(&mut self, key: &K, binding: &Binding) {
        if self.0.get_mut(key).is_some_and(|bindings| bindings.swap_remove(binding) && bindings.is_empty()) {
            self.0.swap_remove(key);
        }
    }
}
