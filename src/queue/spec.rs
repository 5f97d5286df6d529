//! What a client says when it declares a queue, and whether that is allowed.

use super::Kind;
use super::arguments::{self, MAX_SEGMENT_SIZE};
use crate::message::{Field, Resource, Result, Table, check_equivalent, refusal};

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
        if let Some(property) = self.classic_property().filter(|_| kind != Kind::Classic) {
            return Err(refusal!(PreconditionFailed, "invalid property '{property}' for {queue}"));
        }
        let of_stream = |key| self.arguments.get(key).and_then(Field::as_integer).filter(|_| kind == Kind::Stream);
        if of_stream("x-stream-max-segment-size-bytes").is_some_and(|size| size > MAX_SEGMENT_SIZE) {
            return Err(refusal!(PreconditionFailed, "Exceeded max value for x-stream-max-segment-size-bytes"));
        }
        if of_stream("x-stream-filter-size-bytes").is_some_and(|size| !(16..=255).contains(&size)) {
            return Err(refusal!(PreconditionFailed, "Invalid value for  x-stream-filter-size-bytes"));
        }
        Ok(())
    }

    pub fn check_redeclare(&self, received: &Self, queue: Resource<'_>) -> Result<()> {
        check_equivalent("durable", queue, Some(received.durable.into()), Some(self.durable.into()))?;
        check_equivalent("auto_delete", queue, Some(received.auto_delete.into()), Some(self.auto_delete.into()))?;
        let mut keys = self.kind().arguments();
        keys.try_for_each(|key| check_equivalent(key, queue, received.arguments.get(key), self.arguments.get(key)))
    }
}
