//! From the broker's parts to their definitions.

use super::{OPERATOR_POLICY, Section};
use crate::broker::Broker;
use crate::broker::access::Right;
use crate::broker::topology::RESERVED;
use crate::exchange::Binding;
use crate::exchange::Destination;
use crate::ids::{ExchangeId, QueueId, VhostId};
use crate::message::{Array, Field, Name, Table};

/// The RabbitMQ whose behaviour and file format these are.
pub const RABBITMQ_VERSION: &str = "4.2.0";

#[derive(Debug, Clone, Copy)]
pub enum Definition<'a> {
    User(&'a Name),
    Vhost(VhostId),
    Permissions(VhostId, &'a Name),
    /// The flag is for an operator policy.
    Policy(VhostId, &'a Name, bool),
    Exchange(ExchangeId),
    Queue(QueueId),
    Binding(&'a Binding),
}

impl Definition<'_> {
    pub fn section(self) -> Section {
        match self {
            Self::User(_) => Section::Users,
            Self::Vhost(_) => Section::Vhosts,
            Self::Permissions(..) => Section::Permissions,
            Self::Policy(.., true) => Section::Parameters,
            Self::Policy(.., false) => Section::Policies,
            Self::Exchange(_) => Section::Exchanges,
            Self::Queue(_) => Section::Queues,
            Self::Binding(_) => Section::Bindings,
        }
    }
}

fn with_list(table: Table, key: &str, names: &[Name]) -> Table {
    table.with(key, Field::Array(Array::of(names.iter().map(Field::from), &mut Vec::new())))
}

impl Broker {
    pub fn export_definitions(&self) -> Table {
        let versions =
            Table::default().with("rabbit_version", RABBITMQ_VERSION).with("rabbitmq_version", RABBITMQ_VERSION);
        let mut document = versions.with("product_name", "Leveret").with("product_version", env!("CARGO_PKG_VERSION"));
        for section in Section::ALL {
            let items = self.export_section(section);
            let mut buffer = Vec::new();
            document =
                document.with(section.name(), Field::Array(Array::of(items.iter().map(Field::from), &mut buffer)));
        }
        document
            .with("topic_permissions", Field::Array(Array::default()))
            .with("global_parameters", Field::Array(Array::default()))
    }

    pub fn export_section(&self, section: Section) -> Vec<Table> {
        self.definitions_in(section).into_iter().map(|definition| self.describe(definition)).collect()
    }

    /// All that does not belong to a connection, each after what it depends on.
    pub(in crate::broker) fn definitions(&self) -> Vec<Definition<'_>> {
        Section::ALL.map(|section| self.definitions_in(section)).concat()
    }

    fn definitions_in(&self, section: Section) -> Vec<Definition<'_>> {
        let mut all = Vec::new();
        let add: &mut dyn FnMut(_) = &mut |definition| all.extend(self.is_listed(definition).then_some(definition));
        let operator = section == Section::Parameters;
        match section {
            Section::Users => self.users.keys().map(Definition::User).for_each(add),
            Section::Vhosts => self.vhosts.keys().map(Definition::Vhost).for_each(add),
            Section::Permissions => self.vhosts.iter().for_each(|(id, vhost)| {
                vhost.permissions.keys().for_each(|user| add(Definition::Permissions(id, user)));
            }),
            Section::Parameters | Section::Policies => self.vhosts.iter().for_each(|(id, vhost)| {
                vhost.policies[usize::from(operator)]
                    .keys()
                    .for_each(|name| add(Definition::Policy(id, name, operator)));
            }),
            Section::Exchanges => self.exchanges.keys().map(Definition::Exchange).for_each(add),
            Section::Queues => self.queues.keys().map(Definition::Queue).for_each(add),
            Section::Bindings => self.exchanges.values().for_each(|exchange| {
                exchange.bindings().iter().for_each(|binding| add(Definition::Binding(binding)));
            }),
        }
        all
    }

    /// Built-in exchanges come with their vhost, and exclusive queues go with their connection.
    pub(in crate::broker) fn is_listed(&self, definition: Definition<'_>) -> bool {
        match definition {
            Definition::Exchange(id) => {
                !self.exchanges[id].name.is_empty() && !self.exchanges[id].name.starts_with(RESERVED)
            }
            Definition::Queue(id) | Definition::Binding(&Binding { destination: Destination::Queue(id), .. }) => {
                !self.queues[id].spec.exclusive && !self.queues[id].is_reply_to
            }
            _ => true,
        }
    }

    pub(in crate::broker) fn describe(&self, definition: Definition<'_>) -> Table {
        let in_vhost = |id: VhostId| Table::default().with("vhost", &self.vhosts[id].name);
        match definition {
            Definition::User(name) => {
                let user = &self.users[name];
                let item = Table::default().with("name", name).with("password_hash", &*user.password.to_base64());
                with_list(item.with("hashing_algorithm", &*user.password.algorithm()), "tags", &user.tags)
            }
            Definition::Vhost(id) => {
                let (name, spec) = (&self.vhosts[id].name, &self.vhosts[id].spec);
                let metadata = with_list(Table::default().with("description", &spec.description), "tags", &spec.tags);
                let kind = spec.default_queue_type.name();
                let item = Table::default().with("name", name).with("default_queue_type", kind);
                item.with("metadata", &metadata.with("default_queue_type", kind))
            }
            Definition::Permissions(id, user) => {
                Right::ALL.into_iter().fold(in_vhost(id).with("user", user), |item, right| {
                    item.with(right.name(), &self.vhosts[id].permissions[user].pattern(right).source)
                })
            }
            Definition::Policy(id, name, operator) => {
                let (policy, item) =
                    (&self.vhosts[id].policies[usize::from(operator)][name], in_vhost(id).with("name", name));
                let with_policy = |table: Table| {
                    let table = table.with("pattern", &policy.pattern.source).with("apply-to", &policy.apply_to);
                    table.with("definition", &policy.definition).with("priority", policy.priority)
                };
                match operator {
                    true => item.with("component", OPERATOR_POLICY).with("value", &with_policy(Table::default())),
                    false => with_policy(item),
                }
            }
            Definition::Exchange(id) => {
                let (exchange, spec) = (&self.exchanges[id], &self.exchanges[id].spec);
                let item = in_vhost(exchange.vhost).with("name", &exchange.name).with("type", &spec.kind);
                let item = item.with("durable", spec.durable).with("auto_delete", spec.auto_delete);
                item.with("internal", spec.internal).with("arguments", &spec.arguments)
            }
            Definition::Queue(id) => {
                let (queue, spec) = (&self.queues[id], &self.queues[id].spec);
                let item = in_vhost(queue.vhost).with("name", &queue.name).with("type", queue.kind.name());
                item.with("durable", spec.durable)
                    .with("auto_delete", spec.auto_delete)
                    .with("arguments", &spec.arguments)
            }
            Definition::Binding(binding) => in_vhost(self.exchanges[binding.source].vhost)
                .with("source", &self.exchanges[binding.source].name)
                .with("destination", self.destination_name(binding.destination))
                .with("destination_type", binding.destination.kind())
                .with("routing_key", &binding.key)
                .with("arguments", &binding.arguments),
        }
    }
}
