//! From definitions to the broker's parts.

use super::{Item, OPERATOR_POLICY, Section};
use crate::broker::access::{GUEST, Right, Secret};
use crate::broker::topology::{BindingSpec, PolicySpec, RESERVED, Target, VhostSpec};
use crate::broker::{Broker, DEFAULT_VHOST, Options};
use crate::exchange::ExchangeSpec;
use crate::ids::VhostId;
use crate::message::{Field, Fields, Name, Refusal, Result, Set, Table, refusal, text};
use crate::queue::{Kind, QueueSpec};

/// Real exchange types that Leveret lacks. Any other unknown type is a mistake in the file.
const PLUGIN_EXCHANGES: &str = "x-federation-upstream x-jms-topic x-local-random x-lvc x-message-deduplication \
                                x-modulus-hash x-random x-recent-history x-rtopic";
/// Logs and events, which RabbitMQ's plugins publish and never export.
const SYSTEM_EXCHANGES: &str = "amq.rabbitmq.";

pub struct Import<'a> {
    broker: &'a mut Broker,
    /// For entries that name none, as in the export of one vhost.
    default_vhost: &'a str,
    /// The broker wrote these itself, so even reserved names stand.
    is_own: bool,
    /// A file with no users says nothing of access, so `guest` may use its vhosts as it may any that is added.
    welcomes_guest: bool,
    /// Queues and exchanges that were left out, whose bindings must be too.
    skipped: Set<(VhostId, Name)>,
    /// About the entry in hand.
    notes: Vec<String>,
}

impl Broker {
    /// Adds to what is there, and returns warnings about what does not apply here. A refusal changes nothing.
    pub fn import_definitions(&mut self, document: Fields<'_>, default_vhost: &str) -> Result<Vec<String>> {
        let mut rehearsal = Self::blank(Options { history: 0, ..self.options.clone() }, self.now);
        let mut copy = Import::own(&mut rehearsal);
        // Copying the topology is most of the work, and only a file that adds to it can clash with it.
        let topology = [Section::Exchanges, Section::Queues, Section::Bindings];
        let adds_topology = topology.iter().any(|section| document.get(section.name()).is_some());
        let copied = [Section::Users, Section::Vhosts, Section::Exchanges, Section::Queues];
        for section in copied.into_iter().filter(|section| adds_topology || !topology.contains(section)) {
            self.export_section(section).iter().try_for_each(|item| copy.apply(section, Item(item.fields())))?;
        }
        // What was not copied still counts toward the cap.
        rehearsal.binding_count = self.topology_size() - rehearsal.topology_size();
        Import::read(&mut rehearsal, Item(document), default_vhost)?;
        let warnings = Import::read(self, Item(document), default_vhost);
        self.conclude();
        warnings
    }
}

impl<'a> Import<'a> {
    pub fn own(broker: &'a mut Broker) -> Self {
        let (skipped, notes) = Default::default();
        Self { broker, default_vhost: DEFAULT_VHOST, is_own: true, welcomes_guest: false, skipped, notes }
    }

    fn read(broker: &'a mut Broker, document: Item<'_>, default_vhost: &'a str) -> Result<Vec<String>> {
        let others = ["rabbit_version", "rabbitmq_version", "global_parameters", "topic_permissions"];
        let mut known = Section::ALL.map(Section::name).into_iter().chain(others);
        if !document.0.is_empty() && !known.any(|key| document.0.get(key).is_some()) {
            return Err(refusal!(
                PreconditionFailed,
                "this is not a definitions file: it has no queues, exchanges or the like"
            ));
        }
        let welcomes_guest = document.list("users")?.next().is_none();
        let mut import = Self { default_vhost, is_own: false, welcomes_guest, ..Self::own(broker) };
        let mut warnings = Vec::new();
        for section in Section::ALL {
            for (index, item) in document.list(section.name())?.enumerate() {
                let item = item.as_table().map(Item);
                let place = || format!("{}[{index}]{}", section.name(), item.map(Item::label).unwrap_or_default());
                item.ok_or_else(|| refusal!(PreconditionFailed, "it must be an object"))
                    .and_then(|item| import.apply(section, item))
                    .map_err(|refusal| {
                        Refusal::new(refusal.code(), format_args!("{}: {}", place(), refusal.cause().trim()))
                    })?;
                warnings.extend(import.notes.drain(..).map(|note| format!("{}: {note}", place())));
            }
        }
        if document.list("topic_permissions")?.next().is_some() {
            warnings.push("topic_permissions: these are not enforced".into());
        }
        for parameter in document.list("global_parameters")?.filter_map(Field::as_table).map(Item) {
            if !matches!(parameter.text("name")?, Some("cluster_name" | "cluster_tags" | "internal_cluster_id")) {
                warnings.push(format!("global_parameters{}: it does not apply here", parameter.label()));
            }
        }
        Ok(warnings)
    }

    pub fn apply(&mut self, section: Section, item: Item<'_>) -> Result<()> {
        match section {
            Section::Users => self.user(item),
            Section::Vhosts => self.vhost(item),
            Section::Permissions => self.permissions(item),
            Section::Parameters => match item.name("component")? {
                OPERATOR_POLICY => self.policy(item, Item(item.table("value")?.fields()), true),
                // Its value may hold a URI with a password, so that stays out of the warning.
                component => self.note(format!("{component} does not apply here")),
            },
            Section::Policies => self.policy(item, item, false),
            Section::Exchanges => self.exchange(item),
            Section::Queues => self.queue(item),
            Section::Bindings => self.binding(item),
        }
    }

    fn note(&mut self, note: String) -> Result<()> {
        self.notes.push(note);
        Ok(())
    }

    fn user(&mut self, item: Item<'_>) -> Result<()> {
        let secret = match (item.text("password_hash")?, item.text("password")?) {
            (None | Some(""), Some(password)) => Secret::Password(password),
            (hash, _) => Secret::Hash { hash: hash.unwrap_or(""), algorithm: item.text("hashing_algorithm")? },
        };
        let mut tags = item.tags()?;
        tags.extend(item.flag("administrator", false)?.then(|| "administrator".into()));
        self.broker.add_user(item.name("name")?, secret, tags)?;
        self.note_limits(item)
    }

    fn note_limits(&mut self, item: Item<'_>) -> Result<()> {
        match item.get("limits") {
            Some(Field::Table(limits)) if !limits.is_empty() => self.note("its limits are not enforced".into()),
            _ => Ok(()),
        }
    }

    fn vhost(&mut self, item: Item<'_>) -> Result<()> {
        let metadata = item.table("metadata")?;
        let holder = |key| if item.get(key).is_some() { item } else { Item(metadata.fields()) };
        let default_queue_type = match holder("default_queue_type").text("default_queue_type")? {
            None | Some("undefined") => Kind::Classic,
            Some(name) => Kind::named(name)?,
        };
        let description = holder("description").text("description")?.unwrap_or("").into();
        self.put_vhost(
            item.name("name")?,
            VhostSpec { default_queue_type, description, tags: holder("tags").tags()? },
        )?;
        self.note_limits(item)
    }

    fn put_vhost(&mut self, name: &str, spec: VhostSpec) -> Result<()> {
        if self.welcomes_guest {
            self.broker.add_vhost(name, spec)
        } else {
            self.broker.put_vhost(name, spec).map(drop)
        }
    }

    /// The entry's vhost, which is added if the file does not list it.
    fn home<'b>(&mut self, item: Item<'b>) -> Result<(VhostId, &'b str)>
    where
        'a: 'b,
    {
        let name = item.optional_name("vhost")?.unwrap_or(self.default_vhost);
        if self.broker.vhost_id(name).is_err() {
            self.put_vhost(name, VhostSpec::default())?;
        }
        Ok((self.broker.vhost_id(name)?, name))
    }

    fn permissions(&mut self, item: Item<'_>) -> Result<()> {
        let ((_, vhost), user) = (self.home(item)?, item.name("user")?);
        let [configure, write, read] = Right::ALL.map(|right| item.text(right.name()).map(Option::unwrap_or_default));
        if !self.broker.users.contains_key(user.as_bytes()) && (self.welcomes_guest || user == GUEST) {
            return self.note("left out, as the file has no such user".into());
        }
        self.broker.set_permissions(user, vhost, [configure?, write?, read?])
    }

    fn policy(&mut self, item: Item<'_>, policy: Item<'_>, operator: bool) -> Result<()> {
        let (given, (_, vhost)) = (policy.table("definition")?, self.home(item)?);
        let spec = PolicySpec {
            name: item.name("name")?,
            pattern: policy.text("pattern")?.ok_or_else(|| refusal!(PreconditionFailed, "'pattern' is missing"))?,
            apply_to: policy.text("apply-to")?.unwrap_or("all"),
            priority: policy.integer("priority")?.unwrap_or(0),
            definition: Fields::default(),
            operator,
        };
        let definition: Table = given.fields().filter(|(key, _)| spec.recognises(key)).collect();
        let ignored: Vec<_> =
            given.fields().filter(|(key, _)| !spec.recognises(key)).map(|(key, _)| text(key)).collect();
        if !ignored.is_empty() {
            self.notes.push(format!("left out what does not apply here: {}", ignored.join(", ")));
        }
        match definition.fields() {
            definition if definition.is_empty() => self.note("left out, as nothing in it applies here".into()),
            definition => self.broker.set_policy(vhost, PolicySpec { definition, ..spec }),
        }
    }

    fn skip(&mut self, vhost: VhostId, name: &str, why: &str) -> Result<()> {
        self.skipped.insert((vhost, name.into()));
        self.note(format!("left out with its bindings, as {why}"))
    }

    /// As in RabbitMQ, an import never changes a queue or an exchange that is there.
    fn note_difference(&mut self, comparison: Result<()>) -> Result<()> {
        comparison.or_else(|refusal| self.note(format!("left as it was: {}", refusal.cause())))
    }

    fn exchange(&mut self, item: Item<'_>) -> Result<()> {
        let ((vhost, _), name) = (self.home(item)?, item.name("name")?);
        let spec = ExchangeSpec {
            kind: item.optional_name("type")?.unwrap_or("direct").into(),
            durable: item.flag("durable", true)?,
            auto_delete: item.flag("auto_delete", false)?,
            internal: item.flag("internal", false)?,
            arguments: item.table("arguments")?,
        };
        let home = &self.broker.vhosts[vhost];
        if name.is_empty() || name.starts_with(RESERVED) {
            Ok(())
        } else if let Ok(id) = home.find_exchange(name.as_bytes()) {
            self.note_difference(self.broker.exchanges[id].spec.check_redeclare(&spec, home.exchange(name)))
        } else if PLUGIN_EXCHANGES.split(' ').any(|kind| kind == &*spec.kind) {
            self.skip(vhost, name, &format!("Leveret has no {} exchange", spec.kind))
        } else {
            self.broker.add_exchange(vhost, name, spec).map(drop)
        }
    }

    fn queue(&mut self, item: Item<'_>) -> Result<()> {
        let ((vhost, _), name) = (self.home(item)?, item.name("name")?);
        let home = &self.broker.vhosts[vhost];
        let spec = QueueSpec {
            durable: item.flag("durable", true)?,
            exclusive: false,
            auto_delete: item.flag("auto_delete", false)?,
            arguments: item.table("arguments")?,
        };
        let spec = spec.with_default_kind(item.text("type")?.map_or(Ok(home.spec.default_queue_type), Kind::named)?);
        if name.is_empty() {
            Err(refusal!(PreconditionFailed, "'name' is empty"))
        } else if name.starts_with(RESERVED) && !self.is_own {
            self.skip(vhost, name, "its name is one that the broker gives")
        } else if let Some(&id) = home.queues.get(name.as_bytes()) {
            self.note_difference(self.broker.queues[id].spec.check_redeclare(&spec, home.queue(name)))
        } else {
            self.broker.add_queue(vhost, name.into(), spec).map(drop)
        }
    }

    fn binding(&mut self, item: Item<'_>) -> Result<()> {
        let ((vhost, _), arguments) = (self.home(item)?, item.table("arguments")?);
        let spec = BindingSpec {
            source: item.name("source")?,
            destination: item.name("destination")?,
            target: match item.text("destination_type")? {
                None | Some("queue") => Target::Queue,
                Some("exchange") => Target::Exchange,
                Some(_) => {
                    return Err(refusal!(PreconditionFailed, "'destination_type' must be 'queue' or 'exchange'"));
                }
            },
            key: item.optional_name("routing_key")?.unwrap_or(""),
            arguments: arguments.fields(),
        };
        let lacks_source = self.broker.vhosts[vhost].find_exchange(spec.source.as_bytes()).is_err();
        let ends = [spec.source, spec.destination];
        for &name in &ends[..if spec.target == Target::Exchange { 2 } else { 1 }] {
            if name.starts_with(SYSTEM_EXCHANGES) && self.broker.vhosts[vhost].find_exchange(name.as_bytes()).is_err() {
                let spec = ExchangeSpec { kind: "topic".into(), durable: true, internal: true, ..Default::default() };
                self.broker.add_exchange(vhost, name, spec)?;
            }
        }
        match self.broker.resolve_binding(vhost, spec) {
            // The default exchange has its bindings already.
            _ if spec.source.is_empty() => Ok(()),
            Ok(binding) => self.broker.add_binding(binding),
            Err(_) if ends.iter().any(|&name| self.skipped.contains(&(vhost, Name::from(name)))) => Ok(()),
            Err(missing)
                if spec.destination.starts_with(RESERVED) || (lacks_source && spec.source.starts_with(RESERVED)) =>
            {
                self.note(format!("left out, as there is {}", missing.cause()))
            }
            Err(missing) => Err(missing),
        }
    }
}
