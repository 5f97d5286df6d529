//! What only an administrator does: vhosts, users, permissions, policies and parameters, exporting, and resetting.

use std::rc::Rc;

use super::{Broker, Faults, Shovelling, Totals};
use crate::access::{Limit, Permissions, Secret, TopicPermissions, User};
use crate::context::GUEST;
use crate::definition::{Defined, OPERATOR_POLICY, SHOVEL, Section, Stored};
use crate::exchange::ExchangeSpec;
use crate::message::{Boxed, Name, Table, boxed};
use crate::queue::Role;
use crate::refusal::{Result, refusal};
use crate::topology::{
    BUILT_IN_EXCHANGES, DEFAULT_VHOST, Parameter, ParameterKey, Policy, PolicySpec, Vhost, VhostSpec,
};

impl Broker {
    /// Drops the messages that no client holds, and forgets the history, the counts, the faults and the findings.
    pub fn reset(&mut self) {
        if let Some(striker) = self.striker() {
            striker.release_slow_consumers();
        }
        // The plan of `explore` is not the test's to end.
        self.faults = Faults { plan: self.faults.plan.take().filter(|plan| plan.is_exploring), ..Faults::default() };

        for consumer in self.connections.consumers().map(|(id, _)| id).collect::<Vec<_>>() {
            self.queues.recall_unseen(consumer, &mut self.connections, &mut self.cx);
        }
        self.connections.drop_withdrawn_deliveries();
        self.queues.reset(&mut self.cx);
        self.topology.reset(&mut self.cx);

        self.connections.forget_counts();
        self.totals = Totals { last_message_id: self.totals.last_message_id, ..Totals::default() };
        self.cx.trace.clear_history();
        self.audit.clear();
    }

    pub(super) fn add_defaults(&mut self) {
        self.access.put_user(User::guest(self.random.u32(..)), &mut self.cx);
        self.topology.put_vhost(DEFAULT_VHOST, VhostSpec::default(), &mut self.cx);
        self.grant_all(GUEST, DEFAULT_VHOST);
    }

    /// Adds a vhost, or replaces the settings of one that is there. Its `creator`, if there is such a user, may do
    /// anything in a new one.
    pub fn put_vhost(&mut self, name: &str, spec: VhostSpec, creator: &str) -> Result<()> {
        Vhost::check_name(name)?;
        let is_new = self.topology.vhost_id(name).is_err();
        let (count, bytes) = if is_new { Self::cost_of_new_vhost() } else { (0, 0) };
        self.check_room_to_declare(count, bytes + spec.footprint())?;
        self.topology.put_vhost(name, spec, &mut self.cx);
        if is_new {
            self.grant_all(creator, name);
        }
        Ok(())
    }

    /// The number of its built-in exchanges, and their bytes.
    pub(super) fn cost_of_new_vhost() -> (usize, usize) {
        (BUILT_IN_EXCHANGES.len(), BUILT_IN_EXCHANGES.len() * ExchangeSpec::default().footprint(""))
    }

    /// Does nothing if there is no such user.
    pub(super) fn grant_all(&mut self, user: &str, vhost: &str) {
        if self.access.user(user).is_ok() {
            self.put_permissions(Permissions::lenient(user, vhost, [".*"; 3]));
        }
    }

    /// Deletes all that is in it, and closes its connections.
    pub fn delete_vhost(&mut self, name: &str) -> Result<()> {
        let id = self.topology.vhost_id(name)?;
        if name == DEFAULT_VHOST {
            return Err(refusal!(DefaultVhost));
        }
        self.close_connections_where(&|connection| connection.vhost == id, &refusal!(VhostDeleted { vhost: name }));
        // Twice, for the queues that stay behind to send on their dead letters, which now have nowhere to go.
        for _ in 0..2 {
            let queues: Vec<_> = self.queues.iter().filter(|queue| queue.vhost == id).map(|queue| queue.id).collect();
            for queue in queues {
                self.remove_queue(queue);
            }
        }
        self.access.remove_permissions_where(&|each| &*each.vhost == name, &mut self.cx);
        self.access.remove_topics_where(&|each| &*each.vhost == name, &mut self.cx);
        let parameters = self.topology.parameters.iter().filter(|each| &*each.key.vhost == name);
        for parameter in parameters.cloned().collect::<Vec<_>>() {
            self.clear_parameter(&parameter.key)?;
        }
        self.totals.of_deleted_vhosts.add_all(&self.topology[id].counts);
        self.topology.remove_vhost(id, &mut self.cx);
        Ok(())
    }

    /// Adds a user, or replaces one's password and tags.
    pub fn put_user(&mut self, name: &str, secret: Secret<'_>, tags: Vec<Name>) -> Result<()> {
        let limits = self.access.limits(name).to_table();
        let user = User { limits, ..User::new(name, secret, self.random.u32(..), tags)? };
        self.check_room_to_declare(0, user.footprint())?;
        self.access.put_user(user, &mut self.cx);
        Ok(())
    }

    /// Replaces all of the user's limits. What is open already stays open.
    pub fn set_user_limits(&mut self, name: &str, limits: Table) -> Result<()> {
        Limit::check(&limits, Limit::OF_USER)?;
        let user = User { limits, ..self.access.user(name)?.clone() };
        self.access.put_user(user, &mut self.cx);
        Ok(())
    }

    /// Closes the user's connections too.
    pub fn delete_user(&mut self, name: &str) -> Result<()> {
        self.access.user(name)?;
        let refusal = refusal!(UserDeleted { user: name });
        self.close_connections_where(&|connection| &*connection.identity.user == name, &refusal);
        self.access.remove_user(name, &mut self.cx);
        Ok(())
    }

    /// `grant` has a pattern of names for each right: configure, write, read.
    pub fn set_permissions(&mut self, user: &str, vhost: &str, grant: [&str; 3]) -> Result<()> {
        self.access.user(user)?;
        self.topology.vhost_id(vhost)?;
        let permissions = Permissions::new(user, vhost, grant)?;
        self.check_room_to_declare(0, permissions.footprint())?;
        self.put_permissions(permissions);
        Ok(())
    }

    pub(super) fn put_permissions(&mut self, permissions: Permissions) {
        let permissions = Rc::new(permissions);
        self.connections.enforce(&permissions);
        self.topology.route.forget();
        self.access.put_permissions(permissions, &mut self.cx);
    }

    /// The user's connections to the vhost stay open, and can do nothing more.
    pub fn clear_permissions(&mut self, user: &str, vhost: &str) -> Result<()> {
        self.access.user(user)?;
        self.topology.vhost_id(vhost)?;
        self.connections.enforce(&Rc::new(Permissions::lenient(user, vhost, [""; 3])));
        self.topology.route.forget();
        self.access.remove_permissions_where(&|each| (&*each.user, &*each.vhost) == (user, vhost), &mut self.cx);
        Ok(())
    }

    pub(super) fn put_topic_permissions(&mut self, topic: Rc<TopicPermissions>) {
        self.access.put_topic(Rc::clone(&topic), &mut self.cx);
        self.enforce_topics(&topic.user, &topic.vhost);
    }

    /// With no `exchange`, those on every exchange.
    pub fn clear_topic_permissions(&mut self, user: &str, vhost: &str, exchange: Option<&str>) -> Result<()> {
        self.access.user(user)?;
        self.topology.vhost_id(vhost)?;
        let is_chosen = |each: &TopicPermissions| {
            (&*each.user, &*each.vhost) == (user, vhost) && exchange.is_none_or(|name| name == &*each.exchange)
        };
        self.access.remove_topics_where(&is_chosen, &mut self.cx);
        self.enforce_topics(user, vhost);
        Ok(())
    }

    fn enforce_topics(&mut self, user: &str, vhost: &str) {
        self.connections.enforce_topics(user, vhost, &self.access, &mut self.cx);
        self.topology.route.forget();
    }

    /// One that is there already is left alone, so that importing a file again does not restart its shovels.
    pub(super) fn put_parameter(&mut self, parameter: Rc<Parameter>) {
        let old = self.topology.parameters.get(&parameter.key);
        if old.is_some_and(|old| old.has_value_of(&parameter) && old.is_trusted >= parameter.is_trusted) {
            return;
        }
        let replaced = self.topology.parameters.put(Rc::clone(&parameter), &mut self.cx);
        if &*parameter.key.component == SHOVEL {
            if let Some(replaced) = replaced {
                Shovelling(self).remove(&replaced.key);
            }
            Shovelling(self).add(parameter);
        }
    }

    pub fn clear_parameter(&mut self, key: &ParameterKey) -> Result<()> {
        if &*key.component == OPERATOR_POLICY {
            return self.clear_policy(&key.vhost, &key.name, true);
        }
        self.topology.parameters.remove(key, &mut self.cx).ok_or_else(|| refusal!(NoParameter { name: &key.name }))?;
        Shovelling(self).remove(key);
        Ok(())
    }

    /// Adds or replaces a policy, for queues and exchanges old and new.
    pub fn set_policy(&mut self, vhost: &str, spec: PolicySpec<'_>) -> Result<()> {
        let (vhost, policy) = (self.topology.vhost_id(vhost)?, Policy::new(spec, &self.cx.release)?);
        self.check_room_to_declare(0, policy.footprint())?;
        self.topology.put_policy(vhost, policy, &mut self.cx);
        self.on_policies_changed(vhost, vec![(spec.name.into(), spec.operator)]);
        Ok(())
    }

    pub fn clear_policy(&mut self, vhost: &str, name: &str, operator: bool) -> Result<()> {
        let vhost = self.topology.vhost_id(vhost)?;
        self.topology.remove_policy(vhost, name, operator, &mut self.cx)?;
        self.on_policies_changed(vhost, vec![(name.into(), operator)]);
        Ok(())
    }

    /// One list of a definitions file, made an entry at a time. What belongs to a connection is left out.
    pub fn describe(&self, section: Section) -> Boxed<'_, Stored> {
        let Self { access, topology, queues, .. } = self;
        let parameters = topology.parameters.in_section(section).map(|parameter| parameter.describe());
        match section {
            Section::Users => boxed(access.describe_users()),
            Section::Vhosts => boxed(topology.vhosts().map(Vhost::describe)),
            Section::Permissions => boxed(access.describe_permissions()),
            Section::TopicPermissions => boxed(access.all_topics().map(|topic| topic.describe())),
            Section::GlobalParameters => boxed(parameters),
            Section::Parameters | Section::Policies => {
                let policies = topology.vhosts().flat_map(move |vhost| {
                    let policies =
                        vhost.policies().filter(move |each| each.operator == (section == Section::Parameters));
                    policies.map(|policy| policy.describe(&vhost.name))
                });
                boxed(policies.chain(parameters))
            }
            Section::Exchanges => {
                let listed = topology.exchanges().filter(|&(id, _)| topology.is_listed(id));
                boxed(listed.map(|(id, _)| topology.describe_exchange(id)))
            }
            Section::Queues | Section::DeletedQueues => {
                let role = if section == Section::Queues { Role::Ordinary } else { Role::Deleted };
                boxed(queues.iter().filter(move |queue| queue.role == role).map(|queue| queue.describe(None)))
            }
            Section::Bindings => boxed(topology.listed_bindings().map(|binding| topology.describe_binding(binding))),
            Section::Retained => boxed(topology.vhosts().flat_map(Vhost::describe_retained)),
            Section::Clock => boxed([self.describe_clock()].into_iter()),
        }
    }
}
