//! Planning the entries that restrict or configure: topic permissions, limits and parameters.

use std::rc::Rc;

use super::plan::{Change, Planner, Source};
use crate::access::{Limit, TopicPermissions};
use crate::definition::{IS_TRUSTED, Item, NEXT_OFFSET, SHOVEL, VHOST_LIMITS};
use crate::message::{Field, Name, Table};
use crate::refusal::{Result, refusal};
use crate::shovel::Spec;
use crate::topology::{LIMITS, Parameter, ParameterKey};

impl Planner<'_> {
    pub(super) fn topic_permissions(&mut self, item: Item<'_>) -> Result<()> {
        let ((vhost, _), user, exchange) = (self.home(item)?, item.name("user")?, item.name("exchange")?);
        let grant = [item.text("write")?.unwrap_or(""), item.text("read")?.unwrap_or("")];
        if !self.has_user(user)? {
            return Ok(());
        } else if self.source == Source::File {
            TopicPermissions::check(grant)?;
        }
        let permissions = TopicPermissions::new(user, &vhost, exchange, grant);
        let bytes = permissions.footprint();
        self.add(Change::TopicPermissions(Rc::new(permissions)), 0, bytes).map(drop)
    }

    /// As in RabbitMQ, they are added to those that the user has.
    pub(super) fn user_limits(&self, item: Item<'_>) -> Result<Table> {
        let given = item.table(LIMITS)?;
        Limit::check(&given, Limit::OF_USER)?;
        let earlier = self.broker.access.limits(item.name("name")?);
        Ok(given.fields().chain(earlier).collect::<Table>().fields().sorted())
    }

    /// RabbitMQ exports a vhost's limits twice: with the vhost, and as a parameter.
    pub(super) fn vhost_limits(&mut self, item: Item<'_>) -> Result<()> {
        let limits = item.table(LIMITS)?;
        if limits.size() == 0 {
            return Ok(());
        }
        Limit::check(&limits, Limit::OF_VHOST)?;
        self.keep(ParameterKey::new(item.name("name")?, VHOST_LIMITS, LIMITS), (&limits).into(), item)
    }

    pub(super) fn parameter(&mut self, component: &str, item: Item<'_>) -> Result<()> {
        let key = ParameterKey::new(&self.home(item)?.0, component, item.name("name")?);
        match component {
            VHOST_LIMITS => {
                let limits = item.table("value")?;
                Limit::check(&limits, Limit::OF_VHOST)?;
                self.keep(key, (&limits).into(), item)
            }
            SHOVEL => self.shovel(key, item),
            _ if self.is_strict => {
                Err(refusal!(InvalidField { key: "component", wanted: "shovel, vhost-limits or operator_policy" }))
            }
            // Its value may hold a URI with a password, so that stays out of the warning.
            _ => {
                self.note(format!("kept, but {component} does not apply here"))?;
                self.keep(key, value_of(item)?, item)
            }
        }
    }

    /// A file's shovel that cannot run is kept with a warning, since the rest of the file may be all that is wanted.
    fn shovel(&mut self, key: ParameterKey, item: Item<'_>) -> Result<()> {
        let value = item.table("value")?;
        let parameter = Parameter::new(key.clone(), (&value).into(), self.is_by_administrator());
        let (spec, keys) = (Spec::read(&parameter, ""), Spec::check_keys(value.fields()));
        if self.is_strict {
            let spec = keys.and(spec)?;
            // A shovel has every right in its vhosts, so its author must at least be let into them.
            for vhost in [&spec.source.local_vhost, &spec.target.local_vhost].into_iter().flatten() {
                if let Some(user) = self.author.filter(|user| self.broker.access.permissions(user, vhost).is_none()) {
                    let detail = format!(r#"user "{user}" may not connect to vhost "{vhost}""#);
                    return Err(refusal!(InvalidShovel { detail }));
                }
            }
        } else if let Err(refusal) = spec.and_then(|spec| spec.local_vhosts().map(drop).ok_or(refusal!(RemoteShovel))) {
            self.note(format!("kept, but not started: {}", refusal.cause()))?;
        } else if let Err(refusal) = keys {
            self.note(refusal.cause().to_string())?;
        }
        self.keep(key, (&value).into(), item)
    }

    pub(super) fn global_parameter(&mut self, item: Item<'_>) -> Result<()> {
        self.keep(ParameterKey::new("", "", item.name("name")?), value_of(item)?, item)
    }

    fn is_by_administrator(&self) -> bool {
        self.author.is_some_and(|user| self.broker.access.tags(user).iter().any(|tag| &**tag == "administrator"))
    }

    fn keep(&mut self, key: ParameterKey, value: Field<'_>, item: Item<'_>) -> Result<()> {
        let is_stored = self.source == Source::Broker;
        let parameter =
            Parameter::new(key, value, self.is_by_administrator() || (is_stored && item.flag(IS_TRUSTED, false)?));
        parameter.next_offset.set(item.count(NEXT_OFFSET).filter(|_| is_stored));
        let bytes = parameter.footprint();
        self.add(Change::Parameter(Rc::new(parameter)), 0, bytes).map(drop)
    }

    /// `planned` is how many queues the plan adds to the vhost already. As in RabbitMQ, a limit that comes in the same
    /// file does not count, so that an export can always be imported into an empty broker.
    pub(super) fn check_queue_limit(&self, vhost: &Name, queue: &str, planned: usize) -> Result<()> {
        match self.broker.topology.vhost_id(vhost) {
            Ok(id) => self.broker.check_queue_limit(id, queue, planned),
            Err(_) => Ok(()),
        }
    }
}

fn value_of(item: Item<'_>) -> Result<Field<'_>> {
    item.0.get("value").ok_or_else(|| refusal!(MissingField { key: "value" }))
}
