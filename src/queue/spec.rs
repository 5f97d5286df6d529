//! What a client says when it declares a queue, and whether that is allowed.

use super::lanes::Lane;
use super::{Kind, arguments};
use crate::message::{Field, Resource, Table};
use crate::refusal::{Result, check_equivalent, refusal};
use crate::release::{Feature, Release, Switch};

/// How the name begins of a queue that is made for a STOMP subscription.
pub const SUBSCRIPTION_QUEUE: &str = "stomp-subscription-";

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
    pub fn with_default_kind(mut self, default: Kind, release: &Release) -> Self {
        let is_unset = match self.arguments.get(Kind::ARGUMENT) {
            None => release.queue_type_is_filled_in || default != Kind::Classic,
            Some(kind) => kind == "undefined".into() || (kind == "".into() && release.queue_type_is_filled_in),
        };
        if is_unset {
            let kind = if self.classic_property().is_some() { Kind::Classic } else { default };
            self.arguments.set(Kind::ARGUMENT, kind.name().into());
        }
        self.durable &= !self.exclusive;
        self
    }

    pub fn kind(&self) -> Kind {
        Kind::of(self.arguments.fields()).unwrap_or_default()
    }

    fn is_plain_classic(&self) -> bool {
        self.arguments.get(Kind::ARGUMENT).is_none_or(|kind| kind == Kind::Classic.name().into())
    }

    /// The first of its properties that only a classic queue can have.
    fn classic_property(&self) -> Option<&'static str> {
        let properties =
            [(self.auto_delete, "auto-delete"), (self.exclusive, "exclusive-owner"), (!self.durable, "non-durable")];
        properties.into_iter().find_map(|(has, name)| has.then_some(name))
    }

    pub fn validate(&self, queue: Resource<'_>, release: &Release) -> Result<()> {
        let kind = self.kind();
        arguments::validate(kind, self.arguments.fields(), queue, release)?;
        if !self.durable && !self.exclusive {
            check_permitted(Feature::TransientNonexclQueues, release.transient_nonexcl_queues)?;
        }
        if self.arguments.get("x-queue-master-locator").is_some() {
            check_permitted(Feature::QueueMasterLocator, release.queue_master_locator)?;
        }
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
        944 + 2 * name.len() + self.arguments.size() + usize::from(self.max_priority()) * Lane::FOOTPRINT
    }

    pub fn check_redeclare(&self, received: &Self, queue: Resource<'_>, release: &Release) -> Result<()> {
        check_equivalent("durable", queue, Some(received.durable.into()), Some(self.durable.into()))?;
        check_equivalent("auto_delete", queue, Some(received.auto_delete.into()), Some(self.auto_delete.into()))?;
        // A classic queue from 3.13 may not have its type among its arguments.
        let is_same_kind =
            |key: &&str| *key == Kind::ARGUMENT && [self, received].iter().all(|spec| spec.is_plain_classic());
        let mut keys = self.kind().arguments(release).filter(|key| !is_same_kind(key));
        keys.try_for_each(|key| check_equivalent(key, queue, received.arguments.get(key), self.arguments.get(key)))
    }
}

fn check_permitted(feature: Feature, switch: Switch) -> Result<()> {
    switch.denial().map_or(Ok(()), |denial| Err(refusal!(DeprecatedFeature { feature, denial })))
}
