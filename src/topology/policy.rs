//! Policies: settings given to queues and exchanges by the pattern of their names.

use std::rc::Rc;

use super::{Topology, Vhost};
use crate::context::{Context, Use};
use crate::definition::{OPERATOR_POLICY, Section, Stored};
use crate::exchange::Exchange;
use crate::ids::VhostId;
use crate::message::{Fields, Name, Table};
use crate::pattern::Pattern;
use crate::queue::{AppliedPolicies, Kind, PolicyDefinition, Queue};
use crate::refusal::{Result, refusal};
use crate::release::Release;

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

impl PolicySpec<'_> {
    fn compile(self) -> Result<Pattern> {
        let invalid = |why| refusal!(InvalidPolicyPattern { pattern: self.pattern, detail: format!("{why}") });
        Pattern::new(self.pattern).map_err(invalid)
    }

    fn validate(self, release: &Release) -> Result<()> {
        self.check_target().and_then(|()| self.check_definition(release))
    }

    fn check_target(self) -> Result<()> {
        let is_for_a_kind = Kind::ALL.into_iter().any(|kind| kind.rules().plural == self.apply_to);
        if !is_for_a_kind && !matches!(self.apply_to, "all" | "exchanges" | "queues") {
            return Err(refusal!(UnknownPolicyTarget { target: self.apply_to }));
        }
        Ok(())
    }
}

pub struct Policy {
    pub definition: Rc<PolicyDefinition>,
    pub operator: bool,
    /// The definition with the keys that do not apply here, for exports.
    given: Table,
    pattern: Pattern,
    apply_to: Name,
    priority: i64,
    /// By kind. It passes by a kind that does not support one of its keys.
    is_for_kind: [bool; 3],
}

impl Policy {
    pub fn new(spec: PolicySpec<'_>, release: &Release) -> Result<Self> {
        let pattern = spec.compile()?;
        spec.validate(release).map(|()| Self::with_pattern(spec, pattern, release))
    }

    /// For one from a file, whose keys may be those of a plugin or of another release. They are kept, and do nothing.
    pub fn imported(spec: PolicySpec<'_>, release: &Release) -> Result<Self> {
        let policy = Self::with_pattern(spec, spec.compile()?, release);
        policy.check(policy.definition.settings.fields(), release).map(|()| policy)
    }

    /// For one that was stored, and so must come back even if it would now be refused.
    pub fn lenient(spec: PolicySpec<'_>, release: &Release) -> Self {
        Self::with_pattern(spec, Pattern::new(spec.pattern).unwrap_or_else(|_| Pattern::never(spec.pattern)), release)
    }

    fn with_pattern(spec: PolicySpec<'_>, pattern: Pattern, release: &Release) -> Self {
        let given = spec.definition.sorted();
        let settings: Table = given.fields().filter(|(key, _)| spec.recognises(key, release)).collect();
        let is_for_kind = Kind::ALL.map(|kind| {
            [kind.rules().plural, "queues", "all"].contains(&spec.apply_to)
                && !settings.fields().any(|(key, _)| kind.ignores_policy_with(key, release))
        });
        let definition = Rc::new(PolicyDefinition { name: spec.name.into(), settings });
        Self {
            definition,
            operator: spec.operator,
            given,
            pattern,
            apply_to: spec.apply_to.into(),
            priority: spec.priority,
            is_for_kind,
        }
    }

    pub fn name(&self) -> &Name {
        &self.definition.name
    }

    /// Whether `release` would take it. Keys that no release knows are a plugin's, which may well be there.
    pub fn check_for(&self, release: &Release) -> Result<()> {
        let spec = self.spec(self.given.fields());
        let is_known = |key| Release::ALL.iter().any(|each| spec.recognises(key, each));
        self.check(self.given.fields().filter(|(key, _)| is_known(key)).collect::<Table>().fields(), release)
    }

    /// Checks it as if it had only these of its keys, which may be none.
    fn check(&self, definition: Fields<'_>, release: &Release) -> Result<()> {
        let spec = self.spec(definition);
        if definition.is_empty() { spec.check_target() } else { spec.validate(release) }
    }

    fn spec<'a>(&'a self, definition: Fields<'a>) -> PolicySpec<'a> {
        let (name, pattern, apply_to) = (self.name(), self.pattern.source(), &self.apply_to);
        PolicySpec { name, pattern, apply_to, priority: self.priority, definition, operator: self.operator }
    }

    /// Whether it fits a queue of this kind, or an exchange if there is no kind.
    fn fits(&self, name: &str, kind: Option<Kind>) -> bool {
        kind.map_or(matches!(&*self.apply_to, "all" | "exchanges"), |kind| self.is_for_kind[kind as usize])
            && self.pattern.matches(name)
    }

    fn outranks(&self, other: &Self) -> bool {
        (self.priority, self.name()) > (other.priority, other.name())
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.given, self.pattern.source(), &self.apply_to, self.priority)
            == (&other.given, other.pattern.source(), &other.apply_to, other.priority)
    }

    /// About how many bytes it takes.
    pub fn footprint(&self) -> usize {
        1024 + self.pattern.footprint() + 2 * self.given.size()
    }

    pub fn describe(&self, vhost: &Name) -> Stored {
        let named = Table::default().with("vhost", vhost).with("name", self.name());
        let with_policy = |table: Table| {
            let table = table.with("pattern", self.pattern.source()).with("apply-to", &self.apply_to);
            table.with("definition", &self.given).with("priority", self.priority)
        };
        if self.operator {
            let value = with_policy(Table::default());
            Stored::new(Section::Parameters, named.with("component", OPERATOR_POLICY).with("value", &value))
        } else {
            Stored::new(Section::Policies, with_policy(named))
        }
    }
}

impl Vhost {
    /// Ordinary policies, then operator policies.
    pub fn policies(&self) -> impl Iterator<Item = &Policy> {
        self.policies.iter().flat_map(|policies| policies.values())
    }

    pub fn policy(&self, name: &str, operator: bool) -> Option<&Policy> {
        self.policies[usize::from(operator)].get(name.as_bytes())
    }

    /// The one policy that governs a name. Policies are never merged with each other.
    fn policy_for(&self, name: &str, kind: Option<Kind>, operator: bool) -> Option<&Policy> {
        let mut best: Option<&Policy> = None;
        for policy in self.policies[usize::from(operator)].values() {
            if best.is_none_or(|best| policy.outranks(best)) && policy.fits(name, kind) {
                best = Some(policy);
            }
        }
        best
    }

    pub fn policies_for(&self, queue: &Queue) -> AppliedPolicies {
        let find = |operator| Some(Rc::clone(&self.policy_for(&queue.name, Some(queue.kind), operator)?.definition));
        AppliedPolicies { policy: find(false), operator: find(true) }
    }

    /// Whether a change to the policy of this name could change what applies to `queue`.
    pub fn is_concerned(&self, queue: &Queue, policy: &Name, operator: bool) -> bool {
        let applied = if operator { &queue.policies.operator } else { &queue.policies.policy };
        applied.as_ref().is_some_and(|applied| applied.name == *policy)
            || self.policy(policy, operator).is_some_and(|policy| policy.fits(&queue.name, Some(queue.kind)))
    }

    pub(super) fn apply_policy_to(&self, exchange: &mut Exchange) {
        match self.policy_for(&exchange.name, None, false).filter(|_| !exchange.name.is_empty()) {
            Some(policy) => exchange.apply_policy(Some(policy.name().clone()), policy.definition.settings.fields()),
            None => exchange.apply_policy(None, Fields::default()),
        }
    }
}

impl Topology {
    /// Adds or replaces a policy, and applies it to exchanges. Queues are the caller's to bring up to date.
    pub fn put_policy(&mut self, id: VhostId, policy: Policy, cx: &mut Context) {
        let (vhost, name, operator) = (&mut self.vhosts[id], policy.name().clone(), policy.operator);
        cx.save(&|| policy.describe(&vhost.name));
        cx.announce("policy.set", &|| policy.describe(&vhost.name).definition);
        cx.memory.charge(Use::Declarations, policy.footprint());
        if let Some(replaced) = vhost.policies[usize::from(operator)].insert(name.clone(), policy) {
            cx.memory.refund(Use::Declarations, replaced.footprint());
        }
        self.reapply_to_exchanges(id, &name);
    }

    /// Undoes `put_policy`.
    pub fn remove_policy(&mut self, id: VhostId, name: &str, operator: bool, cx: &mut Context) -> Result<()> {
        let vhost = &mut self.vhosts[id];
        let policy = vhost.policies[usize::from(operator)].swap_remove(name.as_bytes());
        let policy = policy.ok_or_else(|| refusal!(NoPolicy { policy: name, vhost: &vhost.name }))?;
        cx.erase(&|| policy.describe(&vhost.name));
        cx.announce("policy.cleared", &|| policy.describe(&vhost.name).definition);
        cx.memory.refund(Use::Declarations, policy.footprint());
        self.reapply_to_exchanges(id, policy.name());
        Ok(())
    }

    fn reapply_to_exchanges(&mut self, id: VhostId, changed: &Name) {
        let vhost = &self.vhosts[id];
        let policy = vhost.policy(changed, false);
        for &exchange in vhost.exchanges.values() {
            let exchange = &mut self.exchanges[exchange];
            if exchange.policy.as_ref() == Some(changed)
                || policy.is_some_and(|policy| policy.fits(&exchange.name, None))
            {
                vhost.apply_policy_to(exchange);
            }
        }
        self.route.forget();
    }
}
