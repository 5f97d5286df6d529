//! Planning users and their permissions.

use super::{Change, Planner, Source};
use crate::access::{Permissions, Right, Secret, User};
use crate::context::GUEST;
use crate::definition::{IS_GIVEN, Item};
use crate::refusal::Result;

impl Planner<'_> {
    pub(super) fn user(&mut self, item: Item<'_>) -> Result<()> {
        let secret = match (item.text("password_hash")?, item.text("password")?) {
            (None | Some(""), Some(password)) => Secret::Password(password),
            (hash, _) => Secret::Hash { hash: hash.unwrap_or(""), algorithm: item.text("hashing_algorithm")? },
        };
        let mut tags = item.tags()?;
        tags.extend(item.flag("administrator", false)?.then(|| "administrator".into()));
        let is_given = self.source == Source::File || item.flag(IS_GIVEN, false)?;
        let limits = self.user_limits(item)?;
        let user = User { is_given, limits, ..User::new(item.name("name")?, secret, self.random.u32(..), tags)? };
        if !self.users.insert(user.name.clone()) || self.broker.access.user(&user.name).ok() != Some(&user) {
            let bytes = user.footprint();
            self.add(Change::User(user), 0, bytes)?;
        }
        Ok(())
    }

    /// False, with a warning, for a user whom a file may mention without having.
    pub(super) fn has_user(&mut self, user: &str) -> Result<bool> {
        match self.broker.access.user(user) {
            _ if self.users.contains(user.as_bytes()) => Ok(true),
            Err(_) if self.source == Source::File && (self.welcomes_guest || user == GUEST) => {
                self.note("left out, as the file has no such user".into()).map(|()| false)
            }
            found => found.map(|_| true),
        }
    }

    pub(super) fn permissions(&mut self, item: Item<'_>) -> Result<()> {
        let ((vhost, _), user) = (self.home(item)?, item.name("user")?);
        let [configure, write, read] = Right::ALL.map(|right| item.text(right.name()).map(Option::unwrap_or_default));
        if !self.has_user(user)? {
            return Ok(());
        }
        let grant = [configure?, write?, read?];
        let is_there = self.broker.access.permissions(user, &vhost).is_some_and(|each| each.grant() == grant);
        if self.vhosts[&vhost].permissions.insert(user.into()) && is_there {
            return Ok(());
        }
        let permissions = match self.source {
            Source::File => Permissions::new(user, &vhost, grant)?,
            Source::Broker => Permissions::lenient(user, &vhost, grant),
        };
        let bytes = permissions.footprint();
        self.add(Change::Permissions(Box::new(permissions)), 0, bytes).map(drop)
    }
}
