//! Policies: settings given to queues and exchanges by the pattern of their names.

use super::Vhost;
use crate::broker::Broker;
use crate::broker::access::Pattern;
use crate::broker::definitions::Definition;
use crate::exchange::ALTERNATE;
use crate::ids::{ExchangeId, QueueId, VhostId};
use crate::message::{Field, Fields, Name, Refusal, Result, Table, refusal};
use crate::queue::arguments::{Rule, policy_rule};
use crate::queue::{Kind, Settings, stricter};

const OPERATOR_KEYS: &str = "expires message-ttl max-length max-length-bytes max-in-memory-length max-in-memory-bytes \
                             delivery-limit queue-version overflow target-group-size";

#[derive(Debug, Clone, Copy)]
pub struct PolicySpec<'a> {
    pub name: &'a str,
    pub pattern: &'a str,
    pub apply_to: &'a str,
    pub priority: i64,
    pub definition: Fields<'a>,
    /// An operator policy caps what ordinary policies and arguments ask for.
    pub operator: bool,
}

pub struct Policy {
    pub name: Name,
    pub pattern: Pattern,
    pub apply_to: Name,
    pub priority: i64,
    pub definition: Table,
}

impl PolicySpec<'_> {
    fn rule(self, key: &[u8]) -> Option<(Rule, &'static str)> {
        if self.operator && !OPERATOR_KEYS.split(' ').any(|allowed| allowed.as_bytes() == key) {
            return None;
        }
        if key == ALTERNATE.as_bytes() { Some((Rule::Text, "alternate exchange name")) } else { policy_rule(key) }
    }

    pub(in crate::broker) fn recognises(self, key: &[u8]) -> bool {
        self.rule(key).is_some()
    }

    fn validate(self) -> Result<(), String> {
        if applies(self.apply_to, None).is_none() {
            return Err(format!(
                "apply-to '{}' unrecognised; should be one of: 'queues', 'classic_queues',  'quorum_queues', 'streams', \
                 'exchanges', or 'all'",
                self.apply_to
            ));
        }
        let mut unknown = Vec::new();
        for (key, value) in self.definition {
            match self.rule(key) {
                Some((rule, noun)) => {
                    rule.check(value).map_err(|_| format!("{} is not a valid {noun}", value.term()))?
                }
                None => unknown.push(format!("{{{},{}}}", Field::Text(key).term(), value.term())),
            }
        }
        match unknown.join(",") {
            _ if self.definition.is_empty() => Err("no policy provided".into()),
            unknown if unknown.is_empty() => Ok(()),
            unknown => Err(format!("[{unknown}] are not recognised policy settings")),
        }
    }
}

/// Whether `apply_to` takes in a queue of this kind, or an exchange if there is no kind. `None` if it is unknown.
fn applies(apply_to: &str, kind: Option<Kind>) -> Option<bool> {
    Some(match apply_to {
        "all" => true,
        "exchanges" => kind.is_none(),
        "queues" => kind.is_some(),
        "classic_queues" => kind == Some(Kind::Classic),
        "quorum_queues" => kind == Some(Kind::Quorum),
        "streams" => kind == Some(Kind::Stream),
        _ => return None,
    })
}

fn invalid(why: &str) -> Refusal {
    refusal!(PreconditionFailed, "Validation failed\n\n{why}\n")
}

impl Vhost {
    /// The one policy that governs a name. Policies are never merged with each other.
    fn policy_for(&self, name: &str, kind: Option<Kind>, operator: bool) -> Option<&Policy> {
        let fits = |policy: &&Policy| {
            let is_shunned = |kind: Kind| policy.definition.fields().any(|(key, _)| kind.shuns_policy_key(key));
            applies(&policy.apply_to, kind) == Some(true)
                && policy.pattern.matches(name)
                && !kind.is_some_and(is_shunned)
        };
        let policies = self.policies[usize::from(operator)].values();
        policies.filter(fits).max_by_key(|policy| (policy.priority, &policy.name))
    }

    /// A queue's policy and operator policy, and what they say together.
    pub fn queue_policies(&self, name: &str, kind: Kind) -> ([Option<Name>; 2], Table) {
        let policies = [false, true].map(|operator| self.policy_for(name, Some(kind), operator));
        let [policy, operator] = policies.map(|policy| policy.map(|each| each.definition.fields()).unwrap_or_default());
        let capped = operator.map(|(key, cap)| match (policy.get(key).and_then(Field::as_integer), cap.as_integer()) {
            (Some(asked), Some(cap)) if key != b"queue-version" => (key, stricter(asked, cap).into()),
            _ => (key, cap),
        });
        let definition = policy.filter(|(key, _)| operator.get(key).is_none()).chain(capped).collect();
        (policies.map(|policy| policy.map(|policy| policy.name.clone())), definition)
    }
}

impl Broker {
    /// Adds or replaces a policy. It takes effect at once.
    pub fn set_policy(&mut self, vhost: &str, spec: PolicySpec<'_>) -> Result<()> {
        let vhost = self.vhost_id(vhost)?;
        let pattern = Pattern::new(spec.pattern, &*self.options.regex)
            .map_err(|why| invalid(&format!("pattern should be regular expression but is invalid: {}", why.cause())))?;
        spec.validate().map_err(|why| invalid(&why))?;
        let name = Name::from(spec.name);
        let (apply_to, definition) = (spec.apply_to.into(), spec.definition.sorted());
        let policy = Policy { name: name.clone(), pattern, apply_to, priority: spec.priority, definition };
        self.vhosts[vhost].policies[usize::from(spec.operator)].insert(name.clone(), policy);
        self.on_defined(Definition::Policy(vhost, &name, spec.operator));
        self.apply_policies(vhost);
        Ok(())
    }

    pub fn clear_policy(&mut self, vhost_name: &str, name: &str, operator: bool) -> Result<()> {
        let (vhost, name) = (self.vhost_id(vhost_name)?, Name::from(name));
        if !self.vhosts[vhost].policies[usize::from(operator)].contains_key(&name) {
            return Err(refusal!(NotFound, "no policy '{name}' in vhost '{vhost_name}'"));
        }
        self.on_removed(Definition::Policy(vhost, &name, operator));
        self.vhosts[vhost].policies[usize::from(operator)].swap_remove(&name);
        self.apply_policies(vhost);
        Ok(())
    }

    fn apply_policies(&mut self, vhost: VhostId) {
        for index in 0..self.vhosts[vhost].exchanges.len() {
            self.apply_exchange_policy(self.vhosts[vhost].exchanges[index]);
        }
        for index in 0..self.vhosts[vhost].queues.len() {
            self.apply_queue_policy(self.vhosts[vhost].queues[index]);
        }
        self.conclude();
    }

    pub(super) fn apply_exchange_policy(&mut self, id: ExchangeId) {
        let exchange = &mut self.exchanges[id];
        match self.vhosts[exchange.vhost].policy_for(&exchange.name, None, false).filter(|_| !exchange.name.is_empty())
        {
            Some(policy) => exchange.apply_policy(Some(policy.name.clone()), policy.definition.fields()),
            None => exchange.apply_policy(None, Fields::default()),
        }
    }

    pub(super) fn apply_queue_policy(&mut self, id: QueueId) {
        let queue = &mut self.queues[id];
        let (names, definition) = self.vhosts[queue.vhost].queue_policies(&queue.name, queue.kind);
        let changed = !queue.is_reply_to && (names != queue.policies || definition != queue.policy_definition);
        if changed {
            queue.settings = Settings::resolve(queue.kind, queue.spec.arguments.fields(), definition.fields());
            (queue.policies, queue.policy_definition) = (names, definition);
        }
        self.timed |= queue.kind == Kind::Stream || queue.settings.is_timed();
        if changed {
            self.renew_lease(id);
            self.stir(id);
        }
    }
}
