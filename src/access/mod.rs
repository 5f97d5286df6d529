//! Who may connect, and what they may do.

mod limits;
mod password;
mod permissions;
mod topics;
mod user;

use std::rc::Rc;

pub use limits::Limit;
pub use password::{PasswordHash, Secret};
pub use permissions::{Identity, Permissions, Right};
pub use topics::TopicPermissions;
pub use user::User;

use crate::context::{Context, GUEST, Use};
use crate::definition::{Defined, Stored};
use crate::message::{Fields, Map, Name, Table, text};
use crate::refusal::{Result, refusal};

/// Proof of who a client is, to connect with.
#[derive(Debug, Clone)]
pub enum Login {
    User(Name),
    /// The same, for one request of the management API.
    Management(Name),
    /// The client was taken at its word. It may do anything, in any vhost that it names.
    Trusted(Name),
    /// The local end of one of the broker's shovels, which may do anything in a vhost that is there.
    Shovel,
}

impl Login {
    pub fn user(&self) -> &str {
        match self {
            Self::User(user) | Self::Management(user) | Self::Trusted(user) => user,
            Self::Shovel => "",
        }
    }
}

#[derive(Default)]
pub struct Access {
    users: Map<Name, User>,
    /// By vhost and user.
    permissions: Map<(Name, Name), Rc<Permissions>>,
    /// By vhost and user, one for each exchange.
    topics: Map<(Name, Name), Vec<Rc<TopicPermissions>>>,
}

impl Access {
    pub fn has_users(&self) -> bool {
        !self.users.is_empty()
    }

    pub fn user(&self, name: &str) -> Result<&User> {
        self.users.get(name.as_bytes()).ok_or_else(|| refusal!(NoUser { user: name }))
    }

    /// The user's tags, or none if there is no such user.
    pub fn tags(&self, user: &str) -> &[Name] {
        self.users.get(user.as_bytes()).map_or(&[], |user| &user.tags)
    }

    /// The user's limits, or none if there is no such user.
    pub fn limits(&self, user: &str) -> Fields<'_> {
        self.users.get(user.as_bytes()).map(|user| user.limits.fields()).unwrap_or_default()
    }

    /// Adds a user, or replaces the one of that name.
    pub fn put_user(&mut self, user: User, cx: &mut Context) {
        cx.save(&|| user.describe());
        if !self.users.contains_key(&user.name) {
            cx.announce("user.created", &|| Table::default().with("name", &user.name));
        }
        cx.memory.charge(Use::Declarations, user.footprint());
        if let Some(replaced) = self.users.insert(user.name.clone(), user) {
            cx.memory.refund(Use::Declarations, replaced.footprint());
        }
    }

    /// The user's permissions go too.
    pub fn remove_user(&mut self, name: &str, cx: &mut Context) {
        self.remove_permissions_where(&|each| &*each.user == name, cx);
        self.remove_topics_where(&|each| &*each.user == name, cx);
        if let Some(user) = self.users.swap_remove(name.as_bytes()) {
            cx.erase(&|| user.describe());
            cx.announce("user.deleted", &|| Table::default().with("name", name));
            cx.memory.refund(Use::Declarations, user.footprint());
        }
    }

    pub fn permissions(&self, user: &str, vhost: &str) -> Option<&Rc<Permissions>> {
        self.permissions.get(&(Name::from(vhost), Name::from(user)))
    }

    /// Adds them, or replaces those of the same user in the same vhost.
    pub fn put_permissions(&mut self, permissions: Rc<Permissions>, cx: &mut Context) {
        cx.save(&|| permissions.describe());
        cx.announce("permission.created", &|| permissions.describe().definition);
        cx.memory.charge(Use::Declarations, permissions.footprint());
        let key = (permissions.vhost.clone(), permissions.user.clone());
        if let Some(replaced) = self.permissions.insert(key, permissions) {
            cx.memory.refund(Use::Declarations, replaced.footprint());
        }
    }

    pub fn remove_permissions_where(&mut self, is_chosen: &dyn Fn(&Permissions) -> bool, cx: &mut Context) {
        self.permissions.retain(|_, permissions| {
            let is_kept = !is_chosen(permissions);
            if !is_kept {
                cx.erase(&|| permissions.describe());
                cx.announce("permission.deleted", &|| permissions.describe().definition);
                cx.memory.refund(Use::Declarations, permissions.footprint());
            }
            is_kept
        });
    }

    pub fn topics(&self, user: &str, vhost: &str) -> &[Rc<TopicPermissions>] {
        self.topics.get(&(Name::from(vhost), Name::from(user))).map_or(&[], Vec::as_slice)
    }

    /// Adds them, or replaces those of the same user on the same exchange.
    pub fn put_topic(&mut self, topic: Rc<TopicPermissions>, cx: &mut Context) {
        cx.save(&|| topic.describe());
        cx.announce("topic.permission.created", &|| topic.describe().definition);
        cx.memory.charge(Use::Declarations, topic.footprint());
        let topics = self.topics.get_or_default((topic.vhost.clone(), topic.user.clone()));
        match topics.iter_mut().find(|each| each.exchange == topic.exchange) {
            Some(old) => cx.memory.refund(Use::Declarations, std::mem::replace(old, topic).footprint()),
            None => topics.push(topic),
        }
    }

    pub fn remove_topics_where(&mut self, is_chosen: &dyn Fn(&TopicPermissions) -> bool, cx: &mut Context) {
        self.topics.retain(|_, topics| {
            for topic in topics.extract_if(.., |topic| is_chosen(topic)) {
                cx.erase(&|| topic.describe());
                cx.announce("topic.permission.deleted", &|| topic.describe().definition);
                cx.memory.refund(Use::Declarations, topic.footprint());
            }
            !topics.is_empty()
        });
    }

    /// The vhosts that a user may connect to.
    pub fn vhosts_of(&self, user: &str) -> impl Iterator<Item = &Name> {
        self.permissions.values().filter(move |each| &*each.user == user).map(|each| &each.vhost)
    }

    /// For a protocol that acts for a user without a channel.
    pub fn permits(&self, user: &str, vhost: &str, right: Right, name: &str) -> bool {
        self.permissions(user, vhost).is_some_and(|permissions| permissions.allow(right, name))
    }

    pub fn log_in(&self, user: &[u8], password: &[u8]) -> Option<Login> {
        let user = self.users.get(user)?;
        user.password.accepts(password).then(|| Login::User(user.name.clone()))
    }

    /// For intercepted clients, whose production credentials are checked only if the broker was given users.
    pub fn log_in_leniently(&self, user: &[u8], password: &[u8]) -> Option<Login> {
        // The first format of storage did not say which users were given, so the name and the password count too.
        let is_default =
            |user: &User| !user.is_given && &*user.name == GUEST && user.password.accepts(GUEST.as_bytes());
        match self.users.values().all(is_default) {
            true => Some(Login::Trusted((*text(user)).into())),
            false => self.log_in(user, password),
        }
    }

    /// Who a client will be in `vhost`, if it may connect there.
    pub fn admit(&self, login: Login, vhost: &str) -> Result<Identity> {
        let is_management = matches!(login, Login::Management(_));
        match login {
            Login::User(user) | Login::Management(user) => {
                let refused = || refusal!(VhostNotPermitted { vhost, user: &user });
                let permissions = Some(Rc::clone(self.permissions(&user, vhost).ok_or_else(refused)?));
                let topics = self.topics(&user, vhost).to_vec();
                Ok(Identity { user, permissions, topics, client_id: None, is_management })
            }
            Login::Trusted(user) => Ok(Identity { user, ..Identity::default() }),
            Login::Shovel => Ok(Identity::default()),
        }
    }

    pub fn users(&self) -> impl Iterator<Item = &User> {
        self.users.values()
    }

    pub fn all_permissions(&self) -> impl Iterator<Item = &Rc<Permissions>> {
        self.permissions.values()
    }

    pub fn all_topics(&self) -> impl Iterator<Item = &Rc<TopicPermissions>> {
        self.topics.values().flatten()
    }

    pub fn describe_users(&self) -> impl Iterator<Item = Stored> {
        self.users.values().map(User::describe)
    }

    pub fn describe_permissions(&self) -> impl Iterator<Item = Stored> {
        self.permissions.values().map(|permissions| permissions.describe())
    }
}
