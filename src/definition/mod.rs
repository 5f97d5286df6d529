//! The shape of RabbitMQ's `definitions.json`. Storage and snapshots keep definitions in the same shape, so each part
//! of the broker describes itself once, and one piece of code reads them all.

mod item;

pub use item::Item;

use crate::message::{Field, Name, Table};
use crate::store::Store;

/// The `component` of each kind of parameter that applies here.
pub const OPERATOR_POLICY: &str = "operator_policy";
pub const SHOVEL: &str = "shovel";
pub const VHOST_LIMITS: &str = "vhost-limits";

/// What a stored definition has besides the fields of `definitions.json`.
pub const SECTION: &str = "section";
pub const STORE_ID: &str = "store_id";
pub const NEXT_OFFSET: &str = "next_offset";
pub const IS_IDLE: &str = "is_idle";
pub const IS_GIVEN: &str = "is_given";
pub const INHERITS_QUEUE_TYPE: &str = "inherits_queue_type";
pub const IS_TRUSTED: &str = "is_trusted";
pub const SKEW: &str = "skew";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Users,
    Vhosts,
    Permissions,
    TopicPermissions,
    GlobalParameters,
    Parameters,
    Policies,
    Exchanges,
    Queues,
    Bindings,
    /// In storage alone: queues that still had dead letters to send on when they were deleted.
    DeletedQueues,
    /// In storage alone: how far the wall clock has been stepped.
    Clock,
    /// In storage alone: MQTT's retained messages.
    Retained,
}

impl Section {
    /// Those of a file, in the order that they must be imported.
    pub const PUBLIC: [Self; 10] = {
        use Section::*;
        [
            Users,
            Vhosts,
            Permissions,
            TopicPermissions,
            GlobalParameters,
            Parameters,
            Policies,
            Exchanges,
            Queues,
            Bindings,
        ]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Users => "users",
            Self::Vhosts => "vhosts",
            Self::Permissions => "permissions",
            Self::TopicPermissions => "topic_permissions",
            Self::GlobalParameters => "global_parameters",
            Self::Parameters => "parameters",
            Self::Policies => "policies",
            Self::Exchanges => "exchanges",
            Self::Queues => "queues",
            Self::Bindings => "bindings",
            Self::DeletedQueues => "deleted_queues",
            Self::Clock => "clock",
            Self::Retained => "retained",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::PUBLIC
            .into_iter()
            .chain([Self::DeletedQueues, Self::Clock, Self::Retained])
            .find(|section| section.name() == name)
    }
}

/// Something that needs nothing else to describe itself.
pub trait Defined {
    fn vhost(&self) -> Option<&Name>;
    fn describe(&self) -> Stored;
}

/// A definition as storage keeps it.
pub struct Stored {
    section: Section,
    /// Its entry in `definitions.json`.
    pub definition: Table,
    /// What else a restart needs to know of it.
    state: Table,
}

impl Stored {
    pub fn new(section: Section, definition: Table) -> Self {
        Self { section, definition, state: Table::default() }
    }

    #[must_use]
    pub fn with_state<'a>(self, key: &str, value: impl Into<Field<'a>>) -> Self {
        Self { state: self.state.with(key, value), ..self }
    }

    /// For a queue or an exchange whose messages are filed under `store_id`.
    #[must_use]
    pub fn with_store_id(self, store_id: Option<u64>) -> Self {
        match store_id {
            Some(id) => self.with_state(STORE_ID, id.cast_signed()),
            None => self,
        }
    }

    pub fn put_in(&self, store: &mut Store) {
        let value: Table = self.definition.fields().chain(self.state.fields()).collect();
        store.put(&self.key(), value.with(SECTION, self.section.name()).fields().as_bytes());
    }

    pub fn delete_from(&self, store: &mut Store) {
        store.delete(&self.key());
    }

    /// The fields that tell it from the others.
    pub fn key(&self) -> Vec<u8> {
        let fields = self.definition.fields();
        let identity: Table = match self.section {
            Section::Bindings => fields.collect(),
            // Several may have had the same name.
            Section::DeletedQueues => self.state.fields().filter(|(key, _)| *key == STORE_ID.as_bytes()).collect(),
            _ => fields.filter(tells_apart).collect(),
        };
        identity.with(SECTION, self.section.name()).fields().as_bytes().to_vec()
    }
}

fn tells_apart(&(key, value): &(&[u8], Field<'_>)) -> bool {
    match key {
        // Operator policies were stored without it, when they were the only parameters.
        b"component" => value != OPERATOR_POLICY.into(),
        _ => matches!(key, b"vhost" | b"name" | b"user" | b"exchange"),
    }
}
