//! Planning exchanges, queues and the bindings between them.

use super::{Change, Planner, Source};
use crate::definition::{IS_IDLE, Item};
use crate::exchange::{Binding, ExchangeSpec, Likeness, NewBinding, ValidSpec};
use crate::message::{Name, Resource};
use crate::queue::{Kind, QueueSpec, Role};
use crate::refusal::{Result, refusal};
use crate::release::Release;
use crate::topology::{BUILT_IN_EXCHANGES, BindingSpec, RESERVED, Target};

/// Real exchange types that Leveret lacks, in some release or in all. Any other unknown type is a mistake in the file.
const PLUGIN_EXCHANGES: &str = "x-federation-upstream x-jms-topic x-local-random x-lvc x-message-deduplication \
                                x-modulus-hash x-random x-recent-history x-rtopic";
/// Logs and events, which RabbitMQ's plugins publish and never export.
const SYSTEM_EXCHANGES: &str = "amq.rabbitmq.";

impl Planner<'_> {
    pub(super) fn exchange(&mut self, item: Item<'_>) -> Result<()> {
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

    pub(super) fn queue(&mut self, item: Item<'_>, role: Role) -> Result<()> {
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

    fn queue_spec(&self, vhost: &Name, name: &str) -> Option<&QueueSpec> {
        if let Some(&id) = self.existing_vhost(vhost).and_then(|vhost| vhost.queues.get(name.as_bytes())) {
            return Some(&self.broker.queues[id]).filter(|queue| queue.is_visible()).map(|queue| &queue.spec);
        }
        match &self.changes[*self.vhosts[vhost].queues.get(name.as_bytes())?] {
            Change::Queue { spec, .. } => Some(spec),
            _ => None,
        }
    }

    pub(super) fn binding(&mut self, item: Item<'_>) -> Result<()> {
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

    /// As in RabbitMQ, an import never changes a queue or an exchange that is there.
    fn note_difference(&mut self, comparison: Result<()>) -> Result<()> {
        comparison.or_else(|refusal| self.note(format!("left as it was: {}", refusal.cause())))
    }

    fn skip(&mut self, vhost: &Name, name: &str, why: &str) -> Result<()> {
        self.vhosts[vhost].skipped.insert(name.into());
        self.note(format!("left out with its bindings, as {why}"))
    }
}
