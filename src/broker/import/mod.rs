//! From definitions to the broker's parts. A whole file is planned before any of it is applied, so that a refusal
//! changes nothing.

mod plan;
mod routes;
mod settings;
mod users;

use std::mem;

pub(super) use plan::{Change, Planner, Source};

use super::{Broker, Shovelling};
use crate::context::GUEST;
use crate::definition::{Item, Section};
use crate::exchange::Likeness;
use crate::ids::VhostId;
use crate::message::{Fields, Map, Name};
use crate::refusal::Result;
use crate::topology::{BindingSpec, DEFAULT_VHOST};

impl Broker {
    /// Adds to what is there, and returns warnings about what does not apply here. `default_vhost` is for entries that
    /// name none, as in the export of one vhost.
    pub fn import_definitions(&mut self, document: Fields<'_>, default_vhost: &str) -> Result<Vec<String>> {
        let mut planner = Planner::new(self, Source::File, default_vhost);
        let warnings = planner.read_document(Item(document))?;
        let (changes, random) = planner.finish();
        self.random = random;
        self.apply(changes)?;
        Shovelling(self).start_all();
        Ok(warnings)
    }

    /// Adds or replaces one entry, whose vhost and user must be there. `author` sent it over HTTP.
    pub fn put_definition(&mut self, section: Section, entry: Item<'_>, author: Option<&str>) -> Result<()> {
        if let Some(vhost) = entry.text("vhost")? {
            self.topology.vhost_id(vhost)?;
        }
        if let Some(user) = entry.text("user")? {
            self.access.user(user)?;
        }
        let mut planner = Planner::new(self, Source::File, DEFAULT_VHOST);
        (planner.author, planner.is_strict) = (author, true);
        planner.read(section, entry)?;
        let (changes, _) = planner.finish();
        self.apply(changes)?;
        Shovelling(self).start_all();
        Ok(())
    }

    /// A plan names only what is there or comes before it in the plan, so this fails only on a fault of the planner's.
    pub(super) fn apply(&mut self, changes: Vec<Change>) -> Result<()> {
        let mut policies = Map::<VhostId, Vec<(Name, bool)>>::default();
        for change in changes {
            if !matches!(change, Change::Policy { .. } | Change::Vhost { .. }) {
                self.reapply_policies(&mut policies);
            }
            match change {
                Change::User(user) => self.access.put_user(user, &mut self.cx),
                Change::Vhost { name, spec, welcomes_guest } => {
                    self.topology.put_vhost(&name, spec, &mut self.cx);
                    if welcomes_guest {
                        self.grant_all(GUEST, &name);
                    }
                }
                Change::Permissions(permissions) => self.put_permissions(*permissions),
                Change::TopicPermissions(topic) => self.put_topic_permissions(topic),
                Change::Parameter(parameter) => self.put_parameter(parameter),
                Change::Policy { vhost, policy } => {
                    let vhost = self.topology.vhost_id(&vhost)?;
                    policies.get_or_default(vhost).push((policy.name().clone(), policy.operator));
                    self.topology.put_policy(vhost, *policy, &mut self.cx);
                }
                Change::Exchange { vhost, name, spec } => {
                    self.topology.add_exchange(self.topology.vhost_id(&vhost)?, &name, *spec, &mut self.cx);
                }
                Change::Queue { vhost, name, spec, role } => {
                    self.add_queue(self.topology.vhost_id(&vhost)?, name, spec, role);
                }
                Change::Binding { vhost, source, target, destination, key, arguments, is_idle, likeness } => {
                    let arguments = arguments.fields();
                    let spec = BindingSpec { source: &source, target, destination: &destination, key: &key, arguments };
                    self.add_binding_once(&vhost, spec, is_idle, likeness)?;
                }
            }
        }
        self.reapply_policies(&mut policies);
        Ok(())
    }

    /// Once for all the policies of a file, since each time looks at every queue.
    fn reapply_policies(&mut self, changed: &mut Map<VhostId, Vec<(Name, bool)>>) {
        for (vhost, policies) in mem::take(changed) {
            self.on_policies_changed(vhost, policies);
        }
    }

    fn add_binding_once(
        &mut self,
        vhost: &str,
        spec: BindingSpec<'_>,
        is_idle: bool,
        likeness: Likeness,
    ) -> Result<()> {
        let binding = self.topology.resolve_binding(self.topology.vhost_id(vhost)?, spec)?;
        if self.topology[binding.source].find_binding(&binding, likeness).is_none() {
            self.topology.add_binding(binding, is_idle, &mut self.cx);
        }
        Ok(())
    }
}
