//! What a user may configure, write and read in a vhost.

use std::rc::Rc;

use super::Pattern;
use crate::broker::Broker;
use crate::broker::connections::Channel;
use crate::broker::definitions::Definition;
use crate::ids::VhostId;
use crate::message::{Name, Resource, Result, refusal};

#[derive(Debug, Clone, Copy)]
pub enum Right {
    Configure,
    Write,
    Read,
}

impl Right {
    pub const ALL: [Self; 3] = [Self::Configure, Self::Write, Self::Read];

    pub fn name(self) -> &'static str {
        ["configure", "write", "read"][self as usize]
    }
}

/// A pattern of names for each right: configure, write, read.
pub type Grant<'a> = [&'a str; 3];

pub struct Permissions([Pattern; 3]);

impl Permissions {
    pub fn pattern(&self, right: Right) -> &Pattern {
        &self.0[right as usize]
    }

    /// Unlike any other empty pattern, an empty permission matches nothing.
    fn allow(&self, right: Right, name: &str) -> bool {
        let pattern = self.pattern(right);
        if pattern.source.is_empty() { name.is_empty() } else { pattern.matches_again(name) }
    }
}

impl Broker {
    pub fn set_permissions(&mut self, user: &str, vhost: &str, grant: Grant<'_>) -> Result<()> {
        let (user, vhost) = (self.user(user)?.name.clone(), self.vhost_id(vhost)?);
        let [configure, write, read] = grant.map(|source| Pattern::new(source, &*self.options.regex));
        let permissions = Rc::new(Permissions([configure?, write?, read?]));
        self.enforce(&user, vhost, &permissions);
        self.vhosts[vhost].permissions.insert(user.clone(), permissions);
        self.on_defined(Definition::Permissions(vhost, &user));
        Ok(())
    }

    /// The user's connections to the vhost stay open, and can do nothing more.
    pub fn clear_permissions(&mut self, user: &str, vhost: &str) -> Result<()> {
        self.set_permissions(user, vhost, [""; 3])?;
        self.remove_permissions(&user.into(), self.vhost_id(vhost)?);
        Ok(())
    }

    pub(in crate::broker) fn remove_permissions(&mut self, user: &Name, vhost: VhostId) {
        if self.vhosts[vhost].permissions.contains_key(user) {
            self.on_removed(Definition::Permissions(vhost, user));
            self.vhosts[vhost].permissions.swap_remove(user);
        }
    }

    /// The vhosts that a user may connect to.
    pub fn vhosts_of(&self, user: &str) -> impl Iterator<Item = &Name> {
        self.vhosts.values().filter(|vhost| vhost.permissions.contains_key(user.as_bytes())).map(|vhost| &vhost.name)
    }

    /// For a door that acts for a user without a channel.
    pub fn permits(&self, user: &str, vhost: &str, right: Right, name: &str) -> bool {
        let permissions = self.vhost_id(vhost).ok().and_then(|id| self.vhosts[id].permissions.get(user.as_bytes()));
        permissions.is_some_and(|permissions| permissions.allow(right, name))
    }

    fn enforce(&mut self, user: &Name, vhost: VhostId, permissions: &Rc<Permissions>) {
        let connections = self.connections.values_mut().filter(|each| each.vhost == vhost && each.user == *user);
        connections.flat_map(|each| &mut each.permissions).for_each(|held| *held = Rc::clone(permissions));
    }

    /// Whether `permit` could refuse, which spares a publish from checking its exchange's name for UTF-8.
    #[inline]
    pub(in crate::broker) fn is_restricted(&self, channel: &Channel, right: Right) -> bool {
        let permissions = self.connections[channel.connection].permissions.as_ref();
        permissions.is_some_and(|permissions| !permissions.pattern(right).matches_all())
    }

    pub(in crate::broker) fn permit(&self, channel: &Channel, right: Right, resource: Resource<'_>) -> Result<()> {
        let is_default_exchange = resource.name.is_empty() && resource.kind == "exchange";
        let resource = if is_default_exchange { Resource { name: "amq.default", ..resource } } else { resource };
        let connection = &self.connections[channel.connection];
        if connection.permissions.as_ref().is_none_or(|permissions| permissions.allow(right, resource.name)) {
            return Ok(());
        }
        Err(refusal!(AccessRefused, "{} access to {resource} refused for user '{}'", right.name(), connection.user))
    }
}
