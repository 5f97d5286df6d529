//! Declaring and deleting: vhosts, exchanges, queues, bindings and policies.

mod bindings;
mod exchanges;
mod policies;
mod queues;
mod vhosts;

use std::borrow::Cow;

pub use bindings::{BindingSpec, Target};
pub use policies::{Policy, PolicySpec};
pub use queues::Declared;
pub use vhosts::{Vhost, VhostSpec};

use super::Broker;
use super::definitions::Definition;
use crate::message::{Field, Resource, Result, Table, refusal};

/// Names that start with this are the broker's to give.
pub const RESERVED: &str = "amq.";

/// Every change to what exists, what is bound or what is permitted passes through one of these.
impl Broker {
    /// It is new, or has changed.
    pub(super) fn on_defined(&mut self, definition: Definition<'_>) {
        self.routing.forget();
        self.keep(definition);
    }

    /// It is about to go.
    pub(super) fn on_removed(&mut self, definition: Definition<'_>) {
        self.routing.forget();
        self.unkeep(definition);
    }
}

/// RabbitMQ drops line breaks from the names in declarations, deletions and bindings.
fn without_line_breaks(name: &str) -> Cow<'_, str> {
    const BREAKS: [char; 2] = ['\r', '\n'];
    if name.contains(BREAKS) { name.replace(BREAKS, "").into() } else { name.into() }
}

fn check_not_reserved(resource: Resource<'_>) -> Result<()> {
    let Resource { kind, name, .. } = resource;
    if name.starts_with(RESERVED) {
        return Err(refusal!(AccessRefused, "{kind} name '{name}' contains reserved prefix 'amq.*'"));
    }
    Ok(())
}

/// The exchange that an argument such as `alternate-exchange` names.
fn exchange_argument<'a>(arguments: &'a Table, key: &str, owner: Resource<'_>) -> Result<Option<&'a str>> {
    let invalid = |value: Field<'_>| {
        refusal!(PreconditionFailed, "invalid type '{}' for arg '{key}' in {owner}", value.type_name())
    };
    arguments.get(key).map(|value| value.as_str().ok_or_else(|| invalid(value))).transpose()
}
