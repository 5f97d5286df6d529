use super::{PasswordHash, Secret};
use crate::context::GUEST;
use crate::definition::{IS_GIVEN, Section, Stored};
use crate::message::{Name, Table};
use crate::refusal::{Result, refusal};

#[derive(Clone, PartialEq, Eq)]
pub struct User {
    pub name: Name,
    pub password: PasswordHash,
    pub tags: Vec<Name>,
    pub limits: Table,
    /// Somebody asked for it, as nobody did for the `guest` that a new broker has.
    pub is_given: bool,
}

impl User {
    pub fn new(name: &str, secret: Secret<'_>, salt: u32, tags: Vec<Name>) -> Result<Self> {
        if name.is_empty() {
            return Err(refusal!(EmptyUserName));
        }
        let password = PasswordHash::new(secret, salt.to_le_bytes())?;
        Ok(Self { name: name.into(), password, tags, limits: Table::default(), is_given: true })
    }

    /// The administrator that a new RabbitMQ has.
    pub fn guest(salt: u32) -> Self {
        let password = PasswordHash::of(GUEST, salt.to_le_bytes());
        Self {
            name: GUEST.into(),
            password,
            tags: vec!["administrator".into()],
            limits: Table::default(),
            is_given: false,
        }
    }

    /// About how many bytes it takes.
    pub fn footprint(&self) -> usize {
        256 + 2 * self.name.len() + self.password.size() + Name::footprint_of(&self.tags) + self.limits.size()
    }

    pub fn describe(&self) -> Stored {
        let definition = Table::default()
            .with("name", &self.name)
            .with("password_hash", &*self.password.to_base64())
            .with("hashing_algorithm", &*self.password.algorithm())
            .with_list("tags", &self.tags);
        let definition = if self.limits.size() == 0 { definition } else { definition.with("limits", &self.limits) };
        Stored::new(Section::Users, definition).with_state(IS_GIVEN, self.is_given)
    }
}
