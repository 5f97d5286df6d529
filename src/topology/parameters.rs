//! Parameters: named values that configure shovels, limits and plugins. Each is kept as it came, whether or not anything
//! here acts on it. Operator policies are parameters to RabbitMQ, but are kept with the other policies.

use std::cell::Cell;
use std::rc::Rc;

use crate::context::{Context, Use};
use crate::definition::{Defined, IS_TRUSTED, NEXT_OFFSET, Section, Stored, VHOST_LIMITS};
use crate::message::{Field, Fields, Map, Name, Table};

/// The name of the one parameter that holds a vhost's limits.
pub const LIMITS: &str = "limits";

/// A global parameter has an empty vhost and component.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ParameterKey {
    pub vhost: Name,
    pub component: Name,
    pub name: Name,
}

impl ParameterKey {
    pub fn new(vhost: &str, component: &str, name: &str) -> Self {
        Self { vhost: vhost.into(), component: component.into(), name: name.into() }
    }
}

pub struct Parameter {
    pub key: ParameterKey,
    /// Has the one field, `value`.
    holder: Table,
    /// An administrator made it over HTTP, so a shovel may reach other hosts.
    pub is_trusted: bool,
    /// Where a shovel has got to in its stream.
    pub next_offset: Cell<Option<u64>>,
}

impl Parameter {
    pub fn new(key: ParameterKey, value: Field<'_>, is_trusted: bool) -> Self {
        Self { key, holder: Table::default().with("value", value), is_trusted, next_offset: Cell::new(None) }
    }

    fn section(&self) -> Section {
        if self.key.vhost.is_empty() { Section::GlobalParameters } else { Section::Parameters }
    }

    pub fn value(&self) -> Field<'_> {
        self.holder.get("value").unwrap_or(Field::Void)
    }

    /// Empty if its value is not an object.
    pub fn fields(&self) -> Fields<'_> {
        self.value().as_table().unwrap_or_default()
    }

    pub fn save(&self, cx: &mut Context) {
        cx.save(&|| self.describe());
    }

    /// Its value is left out, as it may hold a password.
    fn announce(&self, key: &str, cx: &mut Context) {
        cx.announce(key, &|| self.describe().definition.fields().without("value"));
    }

    /// Whatever the order of their keys.
    pub fn has_value_of(&self, other: &Self) -> bool {
        self.holder.fields().json_digest() == other.holder.fields().json_digest()
    }

    /// About how many bytes it takes, with what a shovel makes of it.
    pub fn footprint(&self) -> usize {
        2048 + 3 * self.holder.size()
    }
}

impl Defined for Parameter {
    fn vhost(&self) -> Option<&Name> {
        Some(&self.key.vhost).filter(|vhost| !vhost.is_empty())
    }

    fn describe(&self) -> Stored {
        let ParameterKey { vhost, component, name } = &self.key;
        let owner = match self.vhost() {
            Some(_) => Table::default().with("vhost", vhost).with("component", component),
            None => Table::default(),
        };
        Stored::new(self.section(), owner.with("name", name).with("value", self.value()))
            .with_state(IS_TRUSTED, self.is_trusted)
            .with_state(NEXT_OFFSET, self.next_offset.get().map_or(-1, u64::cast_signed))
    }
}

#[derive(Default)]
pub struct Parameters(Map<ParameterKey, Rc<Parameter>>);

impl Parameters {
    pub fn get(&self, key: &ParameterKey) -> Option<&Rc<Parameter>> {
        self.0.get(key)
    }

    pub fn global(&self, name: &str) -> Option<&Rc<Parameter>> {
        self.get(&ParameterKey::new("", "", name))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Rc<Parameter>> {
        self.0.values()
    }

    pub fn in_section(&self, section: Section) -> impl Iterator<Item = &Rc<Parameter>> {
        self.iter().filter(move |each| each.section() == section)
    }

    pub fn cluster_name(&self) -> &str {
        self.global("cluster_name").and_then(|name| name.value().as_str()).unwrap_or("leveret@localhost")
    }

    pub fn limits_of(&self, vhost: &str) -> Fields<'_> {
        if self.0.is_empty() {
            return Fields::default();
        }
        self.get(&ParameterKey::new(vhost, VHOST_LIMITS, LIMITS)).map(|limits| limits.fields()).unwrap_or_default()
    }

    /// Returns the one that it replaces.
    pub fn put(&mut self, parameter: Rc<Parameter>, cx: &mut Context) -> Option<Rc<Parameter>> {
        parameter.save(cx);
        parameter.announce("parameter.set", cx);
        cx.memory.charge(Use::Declarations, parameter.footprint());
        let replaced = self.0.insert(parameter.key.clone(), parameter)?;
        cx.memory.refund(Use::Declarations, replaced.footprint());
        Some(replaced)
    }

    pub fn remove(&mut self, key: &ParameterKey, cx: &mut Context) -> Option<Rc<Parameter>> {
        let parameter = self.0.swap_remove(key)?;
        cx.erase(&|| parameter.describe());
        parameter.announce("parameter.cleared", cx);
        cx.memory.refund(Use::Declarations, parameter.footprint());
        Some(parameter)
    }
}
