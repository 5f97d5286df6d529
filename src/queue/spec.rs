//! What a client says when it declares a queue, and whether that is allowed.

use super::lanes::Lane;
use super::{Kind, arguments};
use crate::message::{Field, Resource, Table};
use crate::refusal::{Result, check_equivalent, refusal};

#[derive(Debug, Clone, Default)]
pub struct QueueSpec {
    pub durable: bool,
    pub exclusive: bool,
    pub auto_delete: bool,
    pub arguments: Table,
}

impl QueueSpec {
    /// Writes the type into the arguments, as RabbitMQ does, so that a later change of default alters nothing.
    #[must_use]
    pub fn with_default_kind(mut self, default: Kind) -> Self {
        if self.arguments.get(Kind::ARGUMENT).is_none_or(|kind| kind == "undefined".into()) {
            let kind = if self.classic_property().is_some() { Kind::Classic } else { default };
            self.arguments.set(Kind::ARGUMENT, kind.name().into());
        }
        self.durable &= !self.exclusive;
        self
    }

    pub fn kind(&self) -> Kind {
        Kind::of(self.arguments.fields()).unwrap_or_default()
    }

    /// The first of its properties that only a classic queue can have.
    fn classic_property(&self) -> Option<&'static str> {
        let properties =
            [(self.auto_delete, "auto-delete"), (self.exclusive, "exclusive-owner"), (!self.durable, "non-durable")];
        properties.into_iter().find_map(|(has, name)| has.then_some(name))
    }

    pub fn validate(&self, queue: Resource<'_>) -> Result<()> {
        let kind = self.kind();
        arguments::validate(kind, self.arguments.fields(), queue)?;
        if let Some(property) = self.classic_property().filter(|_| kind.rules().is_always_durable) {
            return Err(refusal!(ClassicOnlyProperty { property, queue }));
        }
        (kind.rules().check_arguments)(self.arguments.fields())
    }

    /// Zero if it has no priorities.
    pub(super) fn max_priority(&self) -> u8 {
        self.arguments.get("x-max-priority").and_then(Field::as_count).map_or(0, |most| most.max(1) as u8)
    }

    /// About how many bytes its queue takes while it is empty.
    pub fn footprint(&self, name: &str) -> usize {
        896 + 2 * name.len() + self.arguments.size() + usize::from(self.max_priority()) * Lane::FOOTPRINT
    }

    pub fn check_redeclare(&self, received: &Self, queue: Resource<'_>) -> Result<()> {
        check_equivalent("durable", queue, Some(received.durable.into()), Some(self.durable.into()))?;
        check_equivalent("auto_delete", queue, Some(received.auto_delete.into()), Some(self.auto_delete.into()))?;
        let mut keys = self.kind().arguments();
        keys.try_for_each(|key| check_equivalent(key, queue, received.arguments.get(key), self.arguments.get(key)))
    }
}
