//! Checking definitions against the broker and against each other, without changing anything.

use std::rc::Rc;

use crate::access::{GUEST, Permissions, Right, Secret, TopicPermissions, User};
use crate::broker::Broker;
use crate::definition::{INHERITS_QUEUE_TYPE, IS_GIVEN, IS_IDLE, Item, OPERATOR_POLICY, Section};
use crate::exchange::{Binding, ExchangeSpec, Likeness, NewBinding, ValidSpec};
use crate::message::{Map, Name, Resource, Set, Table, phrase, text};
use crate::queue::{Kind, QueueSpec, Role};
use crate::refusal::{Cause, Refusal, Result, refusal};
use crate::release::Release;
use crate::topology::{
    BUILT_IN_EXCHANGES, BindingSpec, Parameter, Policy, PolicySpec, RESERVED, Target, Vhost, VhostSpec,
};

/// Real exchange types that Leveret lacks, in some release or in all. Any other unknown type is a mistake in the file.
const PLUGIN_EXCHANGES: &str = "x-federation-upstream x-jms-topic x-local-random x-lvc x-message-deduplication \
                                x-modulus-hash x-random x-recent-history x-rtopic";
/// Logs and events, which RabbitMQ's plugins publish and never export.
const SYSTEM_EXCHANGES: &str = "amq.rabbitmq.";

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
struct PlannedVhost {
    default_queue_type: Kind,
    exchanges: Map<Name, usize>,
    queues: Map<Name, usize>,
    policies: Set<(Name, bool)>,
    permissions: Set<Name>,
    /// Queues and exchanges that were left out, whose bindings must be too.
    skipped: Set<Name>,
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
    welcomes_guest: bool,
    random: fastrand::Rng,
    changes: Vec<Change>,
    users: Set<Name>,
    vhosts: Map<Name, PlannedVhost>,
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

    fn release(&self) -> &'a Release {
        &self.broker.cx.release
    }

    pub(super) fn note(&mut self, note: String) -> Result<()> {
        self.notes.push(note);
        Ok(())
    }

    /// As in RabbitMQ, an import never changes a queue or an exchange that is there.
    fn note_difference(&mut self, comparison: Result<()>) -> Result<()> {
        comparison.or_else(|refusal| self.note(format!("left as it was: {}", refusal.cause())))
    }

    fn skip(&mut self, vhost: &Name, name: &str, why: &str) -> Result<()> {
        self.vhosts[vhost].skipped.insert(name.into());
        self.note(format!("left out with its bindings, as {why}"))
    }

    fn user(&mut self, item: Item<'_>) -> Result<()> {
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

    fn existing_vhost(&self, name: &str) -> Option<&'a Vhost> {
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

    fn permissions(&mut self, item: Item<'_>) -> Result<()> {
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

    fn planned_exchange(&self, vhost: &Name, name: &str) -> Option<&ValidSpec> {
        match &self.changes[*self.vhosts[vhost].exchanges.get(name.as_bytes())?] {
            Change::Exchange { spec, .. } => Some(spec),
            _ => None,
        }
    }

    fn add_exchange(&mut self, vhost: &Name, name: &str, spec: ValidSpec) -> Result<()> {
        let bytes = spec.spec.footprint(name);
        let place =
            self.add(Change::Exchange { vhost: vhost.clone(), name: name.into(), spec: Box::new(spec) }, 1, bytes)?;
        self.vhosts[vhost].exchanges.insert(name.into(), place);
        Ok(())
    }

    fn exchange(&mut self, item: Item<'_>) -> Result<()> {
        let ((vhost, existing), name) = (self.home(item)?, item.name("name")?);
        let spec = ExchangeSpec {
            kind: item.optional_name("type")?.unwrap_or("direct").into(),
            durable: item.flag("durable", true)?,
            auto_delete: item.flag("auto_delete", false)?,
            internal: item.flag("internal", false)?,
            arguments: item.arguments()?,
        };
        let resource = Resource::exchange(name, &vhost);
        let there =
            existing.and_then(|vhost| vhost.exchanges.get(name.as_bytes())).map(|&id| &self.broker.topology[id].spec);
        if name.is_empty() || name.starts_with(RESERVED) {
            Ok(())
        } else if let Some(there) = there.or_else(|| Some(&self.planned_exchange(&vhost, name)?.spec)) {
            self.note_difference(there.check_redeclare(&spec, resource))
        } else {
            match ExchangeSpec::check_kind(&spec.kind, self.release()) {
                Err(_) if self.source == Source::Broker => {}
                Err(_) if PLUGIN_EXCHANGES.split(' ').any(|kind| kind == &*spec.kind) => {
                    let is_later = ExchangeSpec::check_kind(&spec.kind, &Release::NEWEST).is_ok();
                    let who = if is_later { format!("RabbitMQ {}", self.release().name) } else { "Leveret".into() };
                    return self.skip(&vhost, name, &format!("{who} has no {} exchange", spec.kind));
                }
                checked => checked?,
            }
            self.add_exchange(&vhost, name, spec.validate(resource)?)
        }
    }

    fn queue_spec(&self, vhost: &Name, name: &str) -> Option<&QueueSpec> {
        if let Some(&id) = self.existing_vhost(vhost).and_then(|vhost| vhost.queues.get(name.as_bytes())) {
            return Some(&self.broker.queues[id]).filter(|queue| queue.is_visible()).map(|queue| &queue.spec);
        }
        match &self.changes[*self.vhosts[vhost].queues.get(name.as_bytes())?] {
            Change::Queue { spec, .. } => Some(spec),
            _ => None,
        }
    }

    fn queue(&mut self, item: Item<'_>, role: Role) -> Result<()> {
        let ((vhost, _), name) = (self.home(item)?, item.name("name")?);
        let spec = QueueSpec {
            durable: item.flag("durable", true)?,
            exclusive: false,
            auto_delete: item.flag("auto_delete", false)?,
            arguments: item.arguments()?,
        };
        let spec = spec.with_default_kind(
            item.text("type")?.map_or(Ok(self.vhosts[&vhost].default_queue_type), Kind::named)?,
            self.release(),
        );
        let resource = Resource::queue(name, &vhost);
        if name.is_empty() {
            return Err(refusal!(EmptyField { key: "name" }));
        } else if name.starts_with(RESERVED) && self.source == Source::File {
            return self.skip(&vhost, name, "its name is one that the broker gives");
        } else if let Some(there) = self.queue_spec(&vhost, name).filter(|_| role == Role::Ordinary) {
            return self.note_difference(there.check_redeclare(&spec, resource, self.release()));
        } else if self.source == Source::File {
            spec.validate(resource, self.release())?;
            self.check_queue_limit(&vhost, name, self.vhosts[&vhost].queues.len())?;
        }
        let bytes = spec.footprint(name);
        let place = self.add(Change::Queue { vhost: vhost.clone(), name: name.into(), spec, role }, 1, bytes)?;
        self.vhosts[&vhost].queues.insert(name.into(), place);
        Ok(())
    }

    /// Whether an exchange is or will be there, and if so whether it allows the binding.
    fn check_source(&self, vhost: &Name, name: &str, binding: NewBinding<'_>) -> Option<Result<()>> {
        if let Some(&id) = self.existing_vhost(vhost).and_then(|vhost| vhost.exchanges.get(name.as_bytes())) {
            Some(self.broker.topology[id].check_binding(binding, self.release()))
        } else if let Some(spec) = self.planned_exchange(vhost, name) {
            Some(spec.check_binding(binding, self.release()))
        } else {
            let (_, kind, internal) = BUILT_IN_EXCHANGES.into_iter().find(|&(built_in, ..)| built_in == name)?;
            Some(ExchangeSpec::built_in(kind, internal).check_binding(binding, self.release()))
        }
    }

    fn has_exchange(&self, vhost: &Name, name: &str) -> bool {
        self.check_source(vhost, name, NewBinding::default()).is_some()
    }

    fn binding(&mut self, item: Item<'_>) -> Result<()> {
        let ((vhost, _), arguments) = (self.home(item)?, item.arguments()?);
        let (source, destination) = (item.name("source")?, item.name("destination")?);
        let target = match item.text("destination_type")? {
            None | Some("queue") => Target::Queue,
            Some("exchange") => Target::Exchange,
            Some(_) => return Err(refusal!(InvalidField { key: "destination_type", wanted: "'queue' or 'exchange'" })),
        };
        let key = item.optional_name("routing_key")?.unwrap_or("");
        let lacks_source = !self.has_exchange(&vhost, source);
        for name in [Some(source), (target == Target::Exchange).then_some(destination)].into_iter().flatten() {
            if name.starts_with(SYSTEM_EXCHANGES) && !self.has_exchange(&vhost, name) {
                self.add_exchange(&vhost, name, ExchangeSpec::built_in("topic", true))?;
            }
        }
        // The default exchange has its bindings already.
        if source.is_empty() {
            return Ok(());
        }

        let missing = match target {
            _ if !self.has_exchange(&vhost, source) => Some(Resource::exchange(source, &vhost)),
            Target::Queue => {
                self.queue_spec(&vhost, destination).is_none().then(|| Resource::queue(destination, &vhost))
            }
            Target::Exchange => {
                (!self.has_exchange(&vhost, destination)).then(|| Resource::exchange(destination, &vhost))
            }
        };
        if let Some(resource) = missing {
            let missing = refusal!(NotFound { resource });
            return if [source, destination].iter().any(|name| self.vhosts[&vhost].skipped.contains(name.as_bytes())) {
                Ok(())
            } else if destination.starts_with(RESERVED) || (lacks_source && source.starts_with(RESERVED)) {
                self.note(format!("left out, as there is {}", missing.cause()))
            } else {
                Err(missing)
            };
        }

        let (topology, spec) =
            (&self.broker.topology, BindingSpec { source, target, destination, key, arguments: arguments.fields() });
        let likeness = if self.source == Source::File { Likeness::SameJson } else { Likeness::Exact };
        let resolved = topology.vhost_id(&vhost).and_then(|id| topology.resolve_binding(id, spec));
        if resolved.is_ok_and(|binding| topology[binding.source].find_binding(&binding, likeness).is_some()) {
            return Ok(());
        }
        if self.source == Source::File {
            let queue = self.queue_spec(&vhost, destination).filter(|_| target == Target::Queue);
            let queue_type = queue.map(|queue| queue.kind().name());
            self.check_source(&vhost, source, NewBinding { key, arguments: spec.arguments, queue_type }).transpose()?;
        }
        let (bytes, is_idle) =
            (Binding::footprint(key, spec.arguments), self.source == Source::Broker && item.flag(IS_IDLE, false)?);
        let (source, destination, key) = (source.into(), destination.into(), key.into());
        self.add(Change::Binding { vhost, source, target, destination, key, arguments, is_idle, likeness }, 1, bytes)
            .map(drop)
    }
}
