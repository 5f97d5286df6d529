//! What a user may configure, write and read in a vhost.

use std::rc::Rc;

use super::TopicPermissions;
use crate::definition::{Section, Stored};
use crate::message::{Name, Resource, Table};
use crate::pattern::Pattern;
use crate::refusal::{Result, refusal};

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

pub struct Permissions {
    pub user: Name,
    pub vhost: Name,
    /// By right.
    patterns: [Pattern; 3],
}

impl Permissions {
    /// `grant` has a pattern of names for each right: configure, write, read.
    pub fn new(user: &str, vhost: &str, grant: [&str; 3]) -> Result<Self> {
        let [configure, write, read] = grant.map(|pattern| {
            Pattern::new(pattern).map_err(|why| refusal!(InvalidPattern { pattern, detail: why.to_string() }))
        });
        Ok(Self { user: user.into(), vhost: vhost.into(), patterns: [configure?, write?, read?] })
    }

    /// Like `new`, but a pattern that is not valid allows nothing.
    pub fn lenient(user: &str, vhost: &str, grant: [&str; 3]) -> Self {
        let patterns = grant.map(|pattern| Pattern::new(pattern).unwrap_or_else(|_| Pattern::never(pattern)));
        Self { user: user.into(), vhost: vhost.into(), patterns }
    }

    pub fn grant(&self) -> [&str; 3] {
        self.patterns.each_ref().map(|pattern| &**pattern.source())
    }

    /// Unlike any other empty pattern, an empty permission matches nothing.
    pub(super) fn allow(&self, right: Right, name: &str) -> bool {
        let pattern = &self.patterns[right as usize];
        if pattern.source().is_empty() { name.is_empty() } else { pattern.matches(name) }
    }

    #[inline]
    fn allow_all(&self, right: Right) -> bool {
        let pattern = &self.patterns[right as usize];
        pattern.matches_all() && !pattern.source().is_empty()
    }

    /// About how many bytes they take.
    pub fn footprint(&self) -> usize {
        512 + 2 * (self.user.len() + self.vhost.len()) + self.patterns.iter().map(Pattern::footprint).sum::<usize>()
    }

    pub fn describe(&self) -> Stored {
        let mut definition = Table::default().with("vhost", &self.vhost).with("user", &self.user);
        for (right, pattern) in Right::ALL.into_iter().zip(self.grant()) {
            definition = definition.with(right.name(), pattern);
        }
        Stored::new(Section::Permissions, definition)
    }
}

/// Who is connected, and what they may do.
#[derive(Clone, Default)]
pub struct Identity {
    pub user: Name,
    /// `None` lifts every check.
    pub permissions: Option<Rc<Permissions>>,
    pub topics: Vec<Rc<TopicPermissions>>,
    /// An MQTT client's, which topic permissions may mention.
    pub client_id: Option<Name>,
    /// It carries one request of the management API, so limits do not count it.
    pub is_management: bool,
}

impl Identity {
    /// Whether `permit` could refuse, which spares a publish from checking its exchange's name for UTF-8.
    #[inline]
    pub fn is_restricted(&self, right: Right) -> bool {
        self.permissions.as_ref().is_some_and(|permissions| !permissions.allow_all(right))
    }

    pub fn permit(&self, right: Right, resource: Resource<'_>) -> Result<()> {
        let is_default_exchange = resource.name.is_empty() && resource.kind == "exchange";
        let resource = if is_default_exchange { Resource { name: "amq.default", ..resource } } else { resource };
        if self.permissions.as_ref().is_none_or(|permissions| permissions.allow(right, resource.name)) {
            return Ok(());
        }
        Err(refusal!(NotPermitted { right: right.name(), resource, user: &self.user }))
    }

    /// For a topic exchange. Every key is allowed on one that the user has no topic permissions for.
    pub fn permit_topic(&self, right: Right, exchange: Resource<'_>, key: &str) -> Result<()> {
        if self.topics.iter().all(|topic| &*topic.exchange != exchange.name || topic.allow(right, key)) {
            return Ok(());
        }
        Err(refusal!(TopicNotPermitted { right: right.name(), key, exchange, user: &self.user }))
    }

    /// Holds it to these, with its client id filled in where they mention that.
    pub fn set_topics(&mut self, topics: &[Rc<TopicPermissions>]) {
        self.topics = topics.to_vec();
        for topic in self.topics.iter_mut().filter(|topic| self.client_id.is_some() && topic.mention_client()) {
            *topic = Rc::new(topic.for_client(self.client_id.as_deref()));
        }
    }

    /// About how many bytes it takes that it does not share.
    pub fn footprint(&self) -> usize {
        let Some(client_id) = &self.client_id else { return 8 * self.topics.len() };
        let size = |topic: &Rc<TopicPermissions>| if topic.mention_client() { topic.footprint() } else { 8 };
        client_id.len() + self.topics.iter().map(size).sum::<usize>()
    }
}
