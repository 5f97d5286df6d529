//! What the newest release of RabbitMQ refuses, or treats so that messages loop or are lost. This knows no difference
//! between releases itself: it gives the newest to the checks that every command passes.

use super::findings::Findings;
use super::refusals::shortened;
use super::{Audit, Detail, Finding, Level, Rule};
use crate::context::Site;
use crate::exchange::{Binding, Destination, Exchange, ExchangeSpec, NewBinding};
use crate::message::{Message, phrase, text};
use crate::queue::{Queue, Queues, SUBSCRIPTION_QUEUE};
use crate::refusal::{Result, refusal};
use crate::release::Release;
use crate::topology::Topology;

#[derive(Debug, Clone, Copy)]
pub struct Upgrade {
    /// The newest release, with the deprecated features that the user permits.
    pub to: Release,
    /// It is only advice to one who has chosen a release.
    pub level: Level,
}

impl Default for Upgrade {
    fn default() -> Self {
        Self { to: Release::NEWEST, level: Rule::BreaksOnUpgrade.level() }
    }
}

/// What a client declares is noted at once, since it may have gone by the time that anyone asks.
impl Audit {
    pub fn on_queue_declared(&mut self, queue: &Queue, connection: u64) {
        self.checker(connection).queue(queue);
    }

    pub fn on_exchange_declared(&mut self, exchange: &Exchange, topology: &Topology, connection: u64) {
        self.checker(connection).exchange(exchange, topology);
    }

    pub fn on_bound(&mut self, binding: &Binding, topology: &Topology, queues: &Queues, connection: u64) {
        self.checker(connection).binding(binding, topology, queues);
    }

    #[cold]
    pub(super) fn on_large_body(&mut self, message: &Message, Site { vhost, connection, .. }: &Site) {
        let refusal =
            refusal!(BodyTooLarge { size: message.body_size().to_string(), most: self.upgrade.to.max_body_size });
        let (exchange, key) = (text(message.exchange()), text(message.routing_key()));
        let place = |finding: Finding| finding.in_vhost(vhost).at_exchange(&exchange);
        self.checker(*connection).add(["message", &key], [vhost, &exchange], Err(refusal), &place);
    }

    /// `check` is the protocol's own, for what a client has asked for in its handshake.
    pub fn on_handshake(&mut self, user: &str, check: &dyn Fn(&Release) -> Result<()>) {
        let outcome = check(&self.upgrade.to);
        self.checker(0).add(["connection", user], ["", user], outcome, &|finding| finding);
    }

    fn checker(&mut self, connection: u64) -> Checker<'_> {
        Checker { newest: &self.upgrade.to, findings: &mut self.past, count: 1, connection }
    }
}

pub(super) fn judge(newest: &Release, topology: &Topology, queues: &Queues, findings: &mut Findings) {
    let mut checker = Checker { newest, findings, count: 0, connection: 0 };
    for queue in queues.iter().filter(|queue| queue.is_visible()) {
        checker.queue(queue);
    }
    for (_, exchange) in topology.exchanges() {
        checker.exchange(exchange, topology);
        for binding in exchange.bindings() {
            checker.binding(binding, topology, queues);
        }
    }
}

/// An import keeps a policy that even the `chosen` release refuses. That is an error whichever was chosen.
pub(super) fn judge_policies(upgrade: &Upgrade, chosen: &Release, topology: &Topology, findings: &mut Findings) {
    let newest = &upgrade.to;
    let mut checker = Checker { newest, findings, count: 0, connection: 0 };
    for vhost in topology.vhosts() {
        for policy in vhost.policies() {
            let level = if policy.check_for(chosen).is_ok() { upgrade.level } else { Level::Error };
            let place = |finding: Finding| Finding { level, ..finding.in_vhost(&vhost.name) };
            checker.add(["policy", policy.name()], [&vhost.name, policy.name()], policy.check_for(newest), &place);
        }
    }
}

struct Checker<'a> {
    newest: &'a Release,
    findings: &'a mut Findings,
    count: u64,
    connection: u64,
}

impl Checker<'_> {
    fn queue(&mut self, queue: &Queue) {
        let (vhost, name) = (&*queue.vhost_name, &*queue.name);
        // The broker chose this queue's properties, and the newest release would choose others.
        if self.newest.stomp_avoids_transient_queues && name.starts_with(SUBSCRIPTION_QUEUE) && !queue.spec.durable {
            return;
        }
        let outcome = queue.spec.validate(queue.resource(), self.newest);
        self.add(["queue", name], [vhost, name], outcome, &|finding| finding.in_vhost(vhost).at_queue(name));
    }

    fn exchange(&mut self, exchange: &Exchange, topology: &Topology) {
        let (vhost, name) = (&*topology[exchange.vhost].name, &*exchange.name);
        let outcome = ExchangeSpec::check_kind(&exchange.spec.kind, self.newest);
        self.add(["exchange", name], [vhost, name], outcome, &|finding| finding.in_vhost(vhost).at_exchange(name));
    }

    fn binding(&mut self, binding: &Binding, topology: &Topology, queues: &Queues) {
        let queue = if let Destination::Queue(id) = binding.destination { Some(&queues[id]) } else { None };
        let (source, key, queue_type) =
            (&topology[binding.source], &*binding.key, queue.map(|queue| queue.kind.name()));
        let outcome =
            source.check_binding(NewBinding { key, arguments: binding.arguments.fields(), queue_type }, self.newest);
        let vhost = &*topology[source.vhost].name;
        self.add(["binding", key], [vhost, &source.name], outcome, &|finding| Finding {
            queue: queue.map(|queue| queue.name.clone()),
            ..finding.in_vhost(vhost).at_exchange(&source.name)
        });
    }

    /// One finding covers all things of a kind that have the same `subject`.
    fn add(
        &mut self,
        [what, name]: [&str; 2],
        subject: [&str; 2],
        outcome: Result<()>,
        place: &dyn Fn(Finding) -> Finding,
    ) {
        let Err(refusal) = outcome else { return };
        let describe = || {
            let (release, refusal) = (self.newest.name, shortened(&refusal));
            let detail = phrase!(Detail::RefusedByNewest { what, name, release, refusal });
            place(Finding::new(Rule::BreaksOnUpgrade, detail).by(self.connection))
        };
        let subject = [what, subject[0], subject[1]].map(str::as_bytes);
        self.findings.add(Rule::BreaksOnUpgrade, &subject, self.count, &describe);
    }
}
