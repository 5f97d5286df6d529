//! Where a message would go and why. The router decides; this only reports what it did.

use serde::Serialize;

use crate::broker::Broker;
use crate::exchange::{Binding, Destination, Exchange, Why};
use crate::ids::{ChannelId, ExchangeId};
use crate::message::{Message, Name, Set, Table, phrase, text};
use crate::refusal::Result;
use crate::topology::{Hop, Topology};

#[derive(Debug, Serialize)]
pub struct Explanation {
    pub queues: Vec<Name>,
    pub steps: Vec<Step>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub exchange: Name,
    /// `binding`, `default`, `alternate` or `delay`; `none` for an exchange with no bindings.
    pub via: &'static str,
    pub destination: Option<Name>,
    pub destination_type: Option<&'static str>,
    pub binding_key: Option<Name>,
    pub arguments: Option<Table>,
    pub matched: bool,
    /// `why`, in English.
    pub reason: String,
    pub why: Why,
}

impl Step {
    fn new(exchange: &Exchange, via: &'static str, matched: bool, why: Why) -> Self {
        let (destination, destination_type, binding_key, arguments) = Default::default();
        let (exchange, reason) = (exchange.name.clone(), why.to_string());
        Self { exchange, via, destination, destination_type, binding_key, arguments, matched, reason, why }
    }

    fn to(self, destination: Destination, topology: &Topology) -> Self {
        Self {
            destination: Some(topology.name_of(destination).clone()),
            destination_type: Some(destination.kind()),
            ..self
        }
    }
}

pub fn explain(broker: &mut Broker, channel: ChannelId, message: &Message) -> Result<Explanation> {
    let (start, message) = broker.check_and_prepare(channel, message)?;
    broker.topology.find_route(start, &message, true);
    if !broker.topology.route.targets.delays.is_empty() {
        // A delay puts routing off, but does not change it.
        broker.topology.find_route(start, &message.with_header("x-delay", 0.into()), true);
    }

    let (topology, route) = (&broker.topology, &broker.topology.route);
    let matched: Set<&Binding> = route.hops.iter().filter_map(|hop| hop.binding.as_deref()).collect();
    let mut steps = Vec::new();
    for &id in &route.exchanges {
        let exchange = &topology[id];
        steps.extend(exchange.delay(&message).map(|delay| Step::new(exchange, "delay", true, Why::Delayed { delay })));
        for binding in exchange.bindings() {
            let matched = matched.contains(&**binding);
            let step = Step::new(exchange, "binding", matched, exchange.explain(binding, &message, matched));
            let (binding_key, arguments) = (Some(binding.key.clone()), Some(binding.arguments.clone()));
            steps.push(Step { binding_key, arguments, ..step.to(binding.destination, topology) });
        }
        explain_unbound(topology, id, &message, &mut steps);
    }
    let queues = route.targets.queues.iter().map(|&id| topology.name_of(Destination::Queue(id)).clone()).collect();
    Ok(Explanation { queues, steps })
}

/// The ways out of an exchange that are not bindings.
fn explain_unbound(topology: &Topology, id: ExchangeId, message: &Message, steps: &mut Vec<Step>) {
    let exchange = &topology[id];
    let hops: Vec<&Hop> = topology.route.hops.iter().filter(|hop| hop.from == id).collect();
    for hop in hops.iter().filter(|hop| hop.binding.is_none()) {
        let (via, why) = match hop.to {
            Destination::Queue(_) => ("default", Why::QueueNamedByKey),
            Destination::Exchange(_) => ("alternate", Why::Alternate),
        };
        steps.push(Step::new(exchange, via, true, why).to(hop.to, topology));
    }
    let (via, why) = match &exchange.alternate {
        _ if !hops.is_empty() => return,
        _ if exchange.name.is_empty() => ("default", phrase!(Why::NoQueueNamed { key: text(message.routing_key()) })),
        Some(alternate) => ("alternate", phrase!(Why::AlternateMissing { alternate })),
        None if exchange.bindings().is_empty() => ("none", Why::NoBindings),
        None => return,
    };
    steps.push(Step::new(exchange, via, false, why));
}
