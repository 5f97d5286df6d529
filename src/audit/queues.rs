//! The rules about what happened to messages in a queue.

use super::findings::Findings;
use super::{Audit, Detail, Finding, Rule, routes};
use crate::exchange::Destination;
use crate::message::death::Reason;
use crate::message::phrase;
use crate::queue::{Loop, Queue};
use crate::release::Release;
use crate::topology::Topology;

/// A client that drains a queue finds it empty once.
const POLLING_GETS: u64 = 10;

impl Audit {
    /// Keeps what is known of a queue that is about to go.
    pub fn on_queue_removed(&mut self, queue: &Queue, topology: &Topology) {
        judge(queue, &mut self.past);
        if queue.is_temporary() {
            for binding in topology.bindings_to(Destination::Queue(queue.id)) {
                self.subscribed.insert(binding.source, ());
            }
        }
    }
}

pub(super) fn judge(queue: &Queue, findings: &mut Findings) {
    let Some(tally) = &queue.tally else { return };
    if let Some((count, loss)) = &tally.dead_letters_lost {
        routes::add_loss(queue, loss, *count, findings);
    }
    let mut add = |rule, aspect: &str, count, connection, detail: &dyn Fn() -> Detail| {
        let subject = [queue.vhost_name.as_bytes(), queue.name.as_bytes(), aspect.as_bytes()];
        let describe = || Finding::new(rule, detail()).in_vhost(&queue.vhost_name).at_queue(&queue.name).by(connection);
        findings.add(rule, &subject, count, &describe);
    };
    let name = &queue.name;

    if let Some(Loop { rounds, is_rejected, .. }) =
        tally.longest_loop.filter(|each| each.is_certain(queue.counters.acked))
    {
        add(Rule::PoisonLoop, "", rounds, 0, &|| match is_rejected {
            true => phrase!(Detail::RetryLoop { queue: name }),
            false => phrase!(Detail::RequeueLoop { queue: name }),
        });
    }
    let (release, limit) = (Release::NEWEST.name, Release::NEWEST.default_delivery_limit.unwrap_or(0).unsigned_abs());
    let changes: [(_, _, &dyn Fn() -> Detail); _] = [
        ("nacks", tally.ended_by_nacks, &|| phrase!(Detail::NacksUncounted { queue: name, release })),
        ("deaths", tally.republished_deaths, &|| phrase!(Detail::DeathsUncounted { queue: name, release })),
        ("limit", tally.past_future_limit, &|| phrase!(Detail::DeliveryLimitAppears { queue: name, release, limit })),
    ];
    for (aspect, count, detail) in changes.into_iter().filter(|(_, count, _)| *count > 0) {
        add(Rule::BreaksOnUpgrade, aspect, count, 0, detail);
    }
    for (reason, count) in Reason::ALL.into_iter().zip(tally.discarded).filter(|(_, count)| *count > 0) {
        let reason = reason.name();
        add(Rule::Discarded, reason, count, 0, &|| phrase!(Detail::Discarded { queue: name, reason }));
    }
    if tally.transient.times > 0 {
        let detail = || phrase!(Detail::NotPersistent { queue: name, protocol: tally.transient.protocol });
        add(Rule::NotPersistent, "", tally.transient.times, tally.transient.connection, &detail);
    }
    if tally.empty_gets.times >= POLLING_GETS {
        let detail = || phrase!(Detail::Polling { queue: name });
        add(Rule::Polling, "", tally.empty_gets.times, tally.empty_gets.connection, &detail);
    }
}
