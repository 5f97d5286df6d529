//! A session's subscriptions. Each is a binding, which has version 5's options among its arguments.

use std::rc::Rc;

use super::packet::Filter;
use crate::exchange::{Binding, Destination, Trie};
use crate::ids::QueueId;
use crate::message::{Field, Fields, Table, Width};

const OPTIONS: &str = "x-mqtt-subscription-opts";
const ID: &str = "id";
const NO_LOCAL: &str = "no-local";
const RETAIN_AS_PUBLISHED: &str = "retain-as-published";

/// The arguments that RabbitMQ gives the binding of a version 5 subscription.
pub fn arguments_for(filter: &Filter<'_>, qos: u8, id: Option<u32>, key: &str) -> Table {
    let octet = |value: u8| Field::Integer(Width::U8, value.into());
    let options = id
        .map_or_else(Table::default, |id| Table::default().with(ID, Field::Integer(Width::U32, id.into())))
        .with(NO_LOCAL, filter.no_local)
        .with("qos", octet(qos))
        .with(RETAIN_AS_PUBLISHED, filter.retain_as_published)
        .with("retain-handling", octet(filter.retain_handling));
    Table::default().with("x-binding-key", key).with(OPTIONS, &options)
}

/// The options that matter once a subscription is made.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Options {
    pub id: Option<u32>,
    pub no_local: bool,
    pub retain_as_published: bool,
}

impl Options {
    fn of(binding: &Binding) -> Self {
        let options: Fields<'_> = binding.arguments.get(OPTIONS).and_then(Field::as_table).unwrap_or_default();
        let is_set = |key| options.get(key).and_then(Field::as_bool) == Some(true);
        let id = options.get(ID).and_then(Field::as_count).filter(|id| (1..1 << 28).contains(id));
        Self {
            id: id.map(|id| id as u32),
            no_local: is_set(NO_LOCAL),
            retain_as_published: is_set(RETAIN_AS_PUBLISHED),
        }
    }
}

#[derive(Default)]
pub struct Subscriptions {
    /// Many clients only publish, and have none.
    trie: Option<Trie>,
    /// Whether any has had options that change what is delivered, or how.
    has_options: bool,
}

impl Subscriptions {
    /// About how many bytes one takes here. Its binding is shared with the exchange.
    pub fn cost(key: &str) -> usize {
        Binding::footprint(key, Fields::default())
    }

    pub fn get(&self, key: &str) -> Option<Rc<Binding>> {
        self.trie.as_ref()?.bound_with(key).cloned()
    }

    /// A client that is not `is_v5` knows nothing of the options that an earlier one gave it.
    pub fn insert(&mut self, binding: &Rc<Binding>, is_v5: bool) {
        self.has_options |= is_v5 && Options::of(binding) != Options::default();
        self.trie.get_or_insert_default().insert(binding);
    }

    pub fn remove(&mut self, binding: &Binding) {
        if let Some(trie) = &mut self.trie {
            trie.remove(binding);
        }
    }

    #[inline]
    pub fn have_options(&self) -> bool {
        self.has_options
    }

    /// Visits the options of each subscription that leads `key` to `queue`.
    pub fn each_matching(&self, key: &[u8], queue: QueueId, visit: &mut dyn FnMut(Options)) {
        if let Some(trie) = &self.trie {
            trie.route(key, &mut |binding| {
                if binding.destination == Destination::Queue(queue) {
                    visit(Options::of(binding));
                }
            });
        }
    }
}
