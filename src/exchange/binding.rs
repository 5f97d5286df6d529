use std::hash::Hash;
use std::rc::Rc;

use crate::ids::{ExchangeId, QueueId};
use crate::message::{Map, Name, Set, Table};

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
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub source: ExchangeId,
    pub destination: Destination,
    pub key: Name,
    /// Sorted, so that their order makes no difference.
    pub arguments: Table,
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
        self.0.entry(key).or_default().insert(Rc::clone(binding));
    }

    pub fn remove(&mut self, key: &K, binding: &Binding) {
        if self.0.get_mut(key).is_some_and(|bindings| bindings.swap_remove(binding) && bindings.is_empty()) {
            self.0.swap_remove(key);
        }
    }
}
