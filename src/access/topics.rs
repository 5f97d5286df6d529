//! Topic permissions: which routing keys a user may publish and bind with, on one topic exchange.

use super::Right;
use crate::definition::{Defined, Section, Stored};
use crate::message::{Name, Table};
use crate::pattern::{self, Pattern};
use crate::refusal::{Result, refusal};

const CLIENT_ID: &str = "{client_id}";

pub struct TopicPermissions {
    pub user: Name,
    pub vhost: Name,
    pub exchange: Name,
    /// For writing and for reading, as they were given.
    grant: [Name; 2],
    /// The same, with their variables filled in.
    patterns: [Pattern; 2],
}

impl TopicPermissions {
    /// `grant` has a pattern of keys to write, and one to read. One that is not valid allows nothing.
    pub fn new(user: &str, vhost: &str, exchange: &str, grant: [&str; 2]) -> Self {
        let patterns = [Pattern::never(""), Pattern::never("")];
        Self {
            user: user.into(),
            vhost: vhost.into(),
            exchange: exchange.into(),
            grant: grant.map(Name::from),
            patterns,
        }
        .for_client(None)
    }

    pub fn check(grant: [&str; 2]) -> Result<()> {
        for pattern in grant {
            Pattern::new(pattern).map_err(|why| refusal!(InvalidPattern { pattern, detail: why.to_string() }))?;
        }
        Ok(())
    }

    /// Whether each MQTT client needs a copy of its own.
    pub(super) fn mention_client(&self) -> bool {
        self.grant.iter().any(|source| source.contains(CLIENT_ID))
    }

    pub(super) fn for_client(&self, client_id: Option<&str>) -> Self {
        let Self { user, vhost, exchange, grant, .. } = self;
        let variables = [("{username}", Some(&**user)), ("{vhost}", Some(&**vhost)), (CLIENT_ID, client_id)];
        let compile = |source: &str| {
            // An empty pattern allows only the empty key.
            let expanded = if source.is_empty() { "^$".into() } else { expand(source, &variables) };
            Pattern::new(&expanded).unwrap_or_else(|_| Pattern::never(source))
        };
        let patterns = [compile(&grant[0]), compile(&grant[1])];
        Self { user: user.clone(), vhost: vhost.clone(), exchange: exchange.clone(), grant: grant.clone(), patterns }
    }

    pub(super) fn allow(&self, right: Right, key: &str) -> bool {
        self.patterns[usize::from(matches!(right, Right::Read))].matches(key)
    }

    /// About how many bytes they take.
    pub fn footprint(&self) -> usize {
        let ([write, read], names) = (&self.patterns, self.user.len() + self.vhost.len() + self.exchange.len());
        512 + 2 * names + Name::footprint_of(&self.grant) + write.footprint() + read.footprint()
    }
}

impl Defined for TopicPermissions {
    fn vhost(&self) -> Option<&Name> {
        Some(&self.vhost)
    }

    fn describe(&self) -> Stored {
        let definition = Table::default()
            .with("user", &self.user)
            .with("vhost", &self.vhost)
            .with("exchange", &self.exchange)
            .with("write", &self.grant[0])
            .with("read", &self.grant[1]);
        Stored::new(Section::TopicPermissions, definition)
    }
}

/// A value stands for itself, so that a client cannot widen its rights by calling itself `.*`.
fn expand(source: &str, variables: &[(&str, Option<&str>)]) -> String {
    let (mut expanded, mut rest) = (String::new(), source);
    while let Some(first) = rest.chars().next() {
        if let Some(&(name, Some(value))) = variables.iter().find(|(name, _)| rest.starts_with(name)) {
            pattern::push_literal(&mut expanded, value);
            rest = &rest[name.len()..];
        } else {
            expanded.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    expanded
}
