//! Users, and logging in as one.

use std::rc::Rc;

use super::{PasswordHash, Permissions, Secret};
use crate::broker::definitions::Definition;
use crate::broker::{Broker, VhostSpec};
use crate::ids::VhostId;
use crate::message::{Name, Result, refusal, text};

pub const GUEST: &str = "guest";

pub struct User {
    pub name: Name,
    pub password: PasswordHash,
    pub tags: Vec<Name>,
}

/// Proof of who a client is, to connect with.
#[derive(Debug, Clone)]
pub struct Login {
    pub(in crate::broker) user: Name,
    /// The client was taken at its word, and may do anything in any vhost.
    trusted: bool,
    pub(in crate::broker) is_shovel: bool,
}

impl Login {
    /// For the local end of one of the broker's own shovels.
    pub fn shovel() -> Self {
        Self { user: Name::default(), trusted: false, is_shovel: true }
    }
}

impl Broker {
    /// Adds a user, or replaces one's password and tags.
    pub fn add_user(&mut self, name: &str, secret: Secret<'_>, tags: Vec<Name>) -> Result<()> {
        if name.is_empty() {
            return Err(refusal!(PreconditionFailed, "a user needs a name"));
        }
        let password = PasswordHash::new(secret, self.random.u32(..).to_le_bytes())?;
        self.insert_user(User { name: name.into(), password, tags });
        Ok(())
    }

    pub(in crate::broker) fn add_guest(&mut self) {
        let password = PasswordHash::of(GUEST, self.random.u32(..).to_le_bytes());
        self.insert_user(User { name: GUEST.into(), password, tags: vec!["administrator".into()] });
    }

    /// Lets `guest`, if there is one, do anything in a vhost.
    pub(in crate::broker) fn welcome_guest(&mut self, vhost: &str) -> Result<()> {
        if self.user(GUEST).is_ok() { self.set_permissions(GUEST, vhost, [".*"; 3]) } else { Ok(()) }
    }

    fn insert_user(&mut self, user: User) {
        let name = user.name.clone();
        self.users.insert(name.clone(), user);
        self.on_defined(Definition::User(&name));
    }

    /// Closes the user's connections too.
    pub fn delete_user(&mut self, name: &str) -> Result<()> {
        let name = self.user(name)?.name.clone();
        self.evict_where(&|connection| connection.user == name, &format!("user '{name}' is deleted"));
        self.vhosts.keys().collect::<Vec<_>>().into_iter().for_each(|vhost| self.remove_permissions(&name, vhost));
        self.on_removed(Definition::User(&name));
        self.users.swap_remove(&name);
        Ok(())
    }

    pub(super) fn user(&self, name: &str) -> Result<&User> {
        self.users.get(name.as_bytes()).ok_or_else(|| refusal!(NotFound, "no user '{name}'"))
    }

    /// The user's tags, or none if there is no such user.
    pub fn tags(&self, user: &str) -> &[Name] {
        self.users.get(user.as_bytes()).map_or(&[], |user| &user.tags)
    }

    /// `guest` has a password that everyone knows, so it logs in from this machine only.
    pub fn log_in(&self, user: &[u8], password: &[u8], is_local: bool) -> Option<Login> {
        let user = self.users.get(user).filter(|user| is_local || &*user.name != GUEST)?;
        user.password.accepts(password).then(|| Login { user: user.name.clone(), trusted: false, is_shovel: false })
    }

    /// For intercepted clients, whose production credentials are checked only if the broker was given users.
    pub fn log_in_leniently(&self, user: &[u8], password: &[u8]) -> Option<Login> {
        let is_own = |user: &User| &*user.name != GUEST || !user.password.accepts(GUEST.as_bytes());
        match self.users.values().any(is_own) {
            true => self.log_in(user, password, true),
            false => Some(Login { user: (*text(user)).into(), trusted: true, is_shovel: false }),
        }
    }

    pub(in crate::broker) fn admit(
        &mut self,
        login: &Login,
        vhost: &str,
    ) -> Result<(VhostId, Option<Rc<Permissions>>)> {
        if login.trusted {
            if self.vhost_id(vhost).is_err() {
                self.add_vhost(vhost, VhostSpec::default())?;
            }
            return Ok((self.vhost_id(vhost)?, None));
        }
        let id = self.vhost_id(vhost).map_err(|_| refusal!(NotAllowed, "vhost {vhost} not found"))?;
        if login.is_shovel {
            return Ok((id, None));
        }
        let permissions = self.vhosts[id].permissions.get(&login.user);
        let refused = || refusal!(NotAllowed, "access to vhost '{vhost}' refused for user '{}'", login.user);
        Ok((id, Some(Rc::clone(permissions.ok_or_else(refused)?))))
    }
}
