//! Checking definitions against the broker and against each other, without changing anything.

use std::rc::Rc;

use crate::access::{Permissions, TopicPermissions, User};
use crate::broker::Broker;
use crate::definition::{INHERITS_QUEUE_TYPE, Item, OPERATOR_POLICY, Section};
use crate::exchange::{Likeness, ValidSpec};
use crate::message::{Map, Name, Set, Table, phrase, text};
use crate::queue::{Kind, QueueSpec, Role};
use crate::refusal::{Cause, Refusal, Result, refusal};
use crate::release::Release;
use crate::topology::{Parameter, Policy, PolicySpec, Target, Vhost, VhostSpec};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    File,
    /// A store or a snapshot. The broker accepted all of it once, so no limit and no rule for clients keeps it out.
    Broker,
}

/// One thing to add, already checked.
pub enum Change {
    User(User),
    Vhost {
        name: Name,
        spec: VhostSpec,
        welcomes_guest: bool,
    },
    Permissions(Box<Permissions>),
    TopicPermissions(Rc<TopicPermissions>),
    Parameter(Rc<Parameter>),
    Policy {
        vhost: Name,
        policy: Box<Policy>,
    },
    Exchange {
        vhost: Name,
        name: Name,
        spec: Box<ValidSpec>,
    },
    Queue {
        vhost: Name,
        name: Name,
        spec: QueueSpec,
        role: Role,
    },
    Binding {
        vhost: Name,
        source: Name,
        target: Target,
        destination: Name,
        key: Name,
        arguments: Table,
        is_idle: bool,
        likeness: Likeness,
    },
}

/// What the plan has for one vhost. Each number is a place among the changes.
#[derive(Default)]
pub(super) struct PlannedVhost {
    pub(super) default_queue_type: Kind,
    pub(super) exchanges: Map<Name, usize>,
    pub(super) queues: Map<Name, usize>,
    policies: Set<(Name, bool)>,
    pub(super) permissions: Set<Name>,
    /// Queues and exchanges that were left out, whose bindings must be too.
    pub(super) skipped: Set<Name>,
}

pub struct Planner<'a> {
    pub(super) broker: &'a Broker,
    pub(super) source: Source,
    /// The user who sent one entry over HTTP.
    pub(super) author: Option<&'a str>,
    /// What would not run is refused, where a file would keep it with a warning.
    pub(super) is_strict: bool,
    default_vhost: &'a str,
    /// A file with no users says nothing of access, so `guest` may use its vhosts as it may any that is added.
    pub(super) welcomes_guest: bool,
    pub(super) random: fastrand::Rng,
    pub(super) changes: Vec<Change>,
    pub(super) users: Set<Name>,
    pub(super) vhosts: Map<Name, PlannedVhost>,
    /// The queues, exchanges and bindings that it adds, and the bytes of everything.
    cost: (usize, usize),
    /// About the entry in hand.
    notes: Vec<String>,
}

impl<'a> Planner<'a> {
    pub fn new(broker: &'a Broker, source: Source, default_vhost: &'a str) -> Self {
        let (changes, users, vhosts, cost, notes) = Default::default();
        let random = broker.random.clone();
        Self {
            broker,
            source,
            author: None,
            is_strict: false,
            default_vhost,
            welcomes_guest: false,
            random,
            changes,
            users,
            vhosts,
            cost,
            notes,
        }
    }

    /// The changes, and the broker's source of salts as they leave it.
    pub fn finish(self) -> (Vec<Change>, fastrand::Rng) {
        (self.changes, self.random)
    }

    /// Returns warnings about what does not apply here.
    pub fn read_document(&mut self, document: Item<'_>) -> Result<Vec<String>> {
        let others = ["rabbit_version", "rabbitmq_version"];
        let mut known = Section::PUBLIC.map(Section::name).into_iter().chain(others);
        if !document.0.is_empty() && !known.any(|key| document.0.get(key).is_some()) {
            return Err(refusal!(NotDefinitions { detail: "it has no queues, exchanges or the like" }));
        }
        self.welcomes_guest = document.list("users")?.next().is_none();
        let mut warnings = Vec::new();
        for section in Section::PUBLIC {
            for (index, item) in document.list(section.name())?.enumerate() {
                let item = item.as_table().map(Item);
                let label = || item.map(Item::label).unwrap_or_default();
                let read = item.ok_or_else(|| refusal!(EntryNotAnObject)).and_then(|item| self.read(section, item));
                read.map_err(|refusal| {
                    let code = refusal.code();
                    Refusal::with_code(
                        code,
                        phrase!(Cause::InEntry { section: section.name(), index, label: label(), refusal }),
                    )
                })?;
                warnings
                    .extend(self.notes.drain(..).map(|note| format!("{}[{index}]{}: {note}", section.name(), label())));
            }
        }
        Ok(warnings)
    }

    pub fn read(&mut self, section: Section, item: Item<'_>) -> Result<()> {
        match section {
            Section::Users => self.user(item),
            Section::Vhosts => self.vhost(item),
            Section::Permissions => self.permissions(item),
            Section::TopicPermissions => self.topic_permissions(item),
            Section::GlobalParameters => self.global_parameter(item),
            Section::Parameters => match item.name("component")? {
                OPERATOR_POLICY => self.policy(item, Item(item.table("value")?.fields()), true),
                component => self.parameter(component, item),
            },
            Section::Policies => self.policy(item, item, false),
            Section::Exchanges => self.exchange(item),
            Section::Queues => self.queue(item, Role::Ordinary),
            Section::DeletedQueues => self.queue(item, Role::Deleted),
            Section::Bindings => self.binding(item),
            Section::Clock | Section::Retained => Ok(()),
        }
    }

    /// Adds a change that makes `count` queues, exchanges or bindings and takes `bytes`. Returns its place.
    pub(super) fn add(&mut self, change: Change, count: usize, bytes: usize) -> Result<usize> {
        self.cost = (self.cost.0 + count, self.cost.1.saturating_add(bytes));
        if self.source == Source::File {
            self.broker.check_room_to_declare(self.cost.0, self.cost.1)?;
        }
        self.changes.push(change);
        Ok(self.changes.len() - 1)
    }

    pub(super) fn release(&self) -> &'a Release {
        &self.broker.cx.release
    }

    pub(super) fn note(&mut self, note: String) -> Result<()> {
        self.notes.push(note);
        Ok(())
    }

    fn vhost(&mut self, item: Item<'_>) -> Result<()> {
        let metadata = item.table("metadata")?;
        let holder = |key| if item.get(key).is_some() { item } else { Item(metadata.fields()) };
        let default_queue_type = match holder("default_queue_type").text("default_queue_type")? {
            None | Some("" | "undefined") => None,
            Some(_) if item.flag(INHERITS_QUEUE_TYPE, false)? => None,
            Some(name) => Some(Kind::named(name)?),
        };
        let description = holder("description").text("description")?.unwrap_or("").into();
        self.put_vhost(
            item.name("name")?,
            VhostSpec { default_queue_type, description, tags: holder("tags").tags()? },
        )?;
        self.vhost_limits(item)
    }

    pub(super) fn existing_vhost(&self, name: &str) -> Option<&'a Vhost> {
        self.broker.topology.vhost_id(name).ok().map(|id| &self.broker.topology[id])
    }

    fn put_vhost(&mut self, name: &str, spec: VhostSpec) -> Result<()> {
        Vhost::check_name(name)?;
        let (existing, is_planned) = (self.existing_vhost(name), self.vhosts.contains_key(name.as_bytes()));
        self.vhosts.get_or_default(name.into()).default_queue_type = self.broker.topology.default_queue_type(&spec);
        if is_planned || existing.is_none_or(|vhost| vhost.spec != spec) {
            let is_new = existing.is_none() && !is_planned;
            let (count, bytes) = if is_new { Broker::cost_of_new_vhost() } else { (0, 0) };
            let (bytes, welcomes_guest) = (bytes + spec.footprint(), is_new && self.welcomes_guest);
            self.add(Change::Vhost { name: name.into(), spec, welcomes_guest }, count, bytes)?;
        }
        Ok(())
    }

    /// The entry's vhost, which is added if the file does not list it.
    pub(super) fn home(&mut self, item: Item<'_>) -> Result<(Name, Option<&'a Vhost>)> {
        let name = item.optional_name("vhost")?.unwrap_or(self.default_vhost);
        let existing = self.existing_vhost(name);
        if !self.vhosts.contains_key(name.as_bytes()) {
            self.put_vhost(name, existing.map(|vhost| vhost.spec.clone()).unwrap_or_default())?;
        }
        Ok((name.into(), existing))
    }

    fn policy(&mut self, item: Item<'_>, policy: Item<'_>, operator: bool) -> Result<()> {
        let (given, (vhost, existing)) = (policy.table("definition")?, self.home(item)?);
        let spec = PolicySpec {
            name: item.name("name")?,
            pattern: policy.text("pattern")?.ok_or_else(|| refusal!(MissingField { key: "pattern" }))?,
            apply_to: policy.text("apply-to")?.unwrap_or("all"),
            priority: policy.integer("priority")?.unwrap_or(0),
            definition: given.fields(),
            operator,
        };
        let policy = if self.source == Source::Broker {
            Policy::lenient(spec, self.release())
        } else {
            let ignored: Vec<_> = spec
                .definition
                .filter(|(key, _)| !spec.recognises(key, self.release()))
                .map(|(key, _)| text(key))
                .collect();
            if !ignored.is_empty() {
                self.notes.push(format!("kept, but these keys do not apply here: {}", ignored.join(", ")));
            }
            if spec.definition.is_empty() {
                return self.note("left out, as its definition is empty".into());
            }
            Item::check_depth("definition", &given)?;
            Policy::imported(spec, self.release())?
        };
        let is_there =
            existing.and_then(|vhost| vhost.policy(spec.name, operator)).is_some_and(|old| old.is_same_as(&policy));
        if self.vhosts[&vhost].policies.insert((spec.name.into(), operator)) && is_there {
            return Ok(());
        }
        let bytes = policy.footprint();
        self.add(Change::Policy { vhost, policy: Box::new(policy) }, 0, bytes).map(drop)
    }
}
