//! What will hurt in production, found in the topology and in what clients did.
//!
//! What is wrong with the topology is worked out when somebody asks, so it goes once it is mended. What happened to
//! messages is counted by the queue or the channel that it happened in, and becomes findings when that goes, or when
//! somebody asks. Rare things, such as a refusal, are noted as findings at once.

mod clients;
mod finding;
mod findings;
mod queues;
mod refusals;
mod routes;
mod upgrade;

use std::collections::VecDeque;

use slotmap::SecondaryMap;

pub use finding::{Detail, Finding, Level, Rule};
pub use refusals::{Refused, Refusee};
pub use upgrade::Upgrade;

use self::findings::Findings;
use crate::connection::Connections;
use crate::ids::{ChannelId, ExchangeId};
use crate::queue::Queues;
use crate::release::Release;
use crate::topology::Topology;

#[derive(Default)]
pub struct Audit {
    upgrade: Upgrade,
    /// Those that nothing else has a record of any more.
    past: Findings,
    /// Where in `past` each exchange has its `unroutable` finding.
    unroutable: SecondaryMap<ExchangeId, usize>,
    /// The latest, oldest first.
    refusals: VecDeque<Refused>,
    /// The channel whose passive declare is being refused.
    probing: Option<ChannelId>,
    /// Exchanges that have led to a temporary queue. They lead nowhere between one subscriber and the next.
    subscribed: SecondaryMap<ExchangeId, ()>,
}

impl Audit {
    pub fn new(upgrade: Upgrade) -> Self {
        Self { upgrade, ..Self::default() }
    }

    /// Errors first, and then in the order of their rules.
    pub fn findings(
        &self,
        release: &Release,
        topology: &Topology,
        queues: &Queues,
        connections: &Connections,
    ) -> Vec<Finding> {
        let mut findings = self.past.without_limit();
        for queue in queues.iter() {
            queues::judge(queue, &mut findings);
        }
        clients::judge_open(connections, &mut findings);
        routes::judge(topology, queues, &self.subscribed, &mut findings);
        upgrade::judge(&self.upgrade.to, topology, queues, &mut findings);
        findings.set_level(Rule::BreaksOnUpgrade, self.upgrade.level);
        upgrade::judge_policies(&self.upgrade, release, topology, &mut findings);
        findings.into_sorted(clients::is_habit)
    }

    /// Forgets what has happened. The topology stays, and so does what is known of it.
    pub fn clear(&mut self) {
        *self = Self { subscribed: std::mem::take(&mut self.subscribed), ..Self::new(self.upgrade) };
    }
}
