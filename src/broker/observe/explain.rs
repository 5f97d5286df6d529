//! Where a message would go and why. The verdicts are the router's own; only the words are added here.

use serde::Serialize;

use crate::broker::Broker;
use crate::broker::publishing::Hop;
use crate::exchange::{Binding, Destination};
use crate::ids::{ChannelId, ExchangeId};
use crate::message::{Message, Name, Result, Set, Table, text};

#[derive(Debug, Serialize)]
pub struct Explanation {
    pub queues: Vec<Name>,
    pub steps: Vec<Step>,
}

#[derive(Debug, Default, Serialize)]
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
    pub reason: String,
}

impl Broker {
    pub fn explain(&mut self, channel: ChannelId, message: &Message) -> Result<Explanation> {
        let channel = self.channel(channel)?;
        let start = self.writable_exchange(channel, message.exchange())?;
        let message = self.prepare(channel, message)?;
        // A delay puts routing off, but does not change it.
        let undelayed = message.with_header("x-delay", 0.into());
        let is_delayed = |broker: &Self| !broker.routing.targets.delays.is_empty();
        self.route(start, &message, true);
        if is_delayed(self) {
            self.route(start, &undelayed, true);
        }

        let matched: Set<&Binding> = self.routing.hops.iter().filter_map(|hop| hop.binding.as_deref()).collect();
        let mut steps = Vec::new();
        for &id in &self.routing.exchanges {
            let exchange = &self.exchanges[id];
            let step = |via, matched, reason| Step {
                exchange: exchange.name.clone(),
                via,
                matched,
                reason,
                ..Step::default()
            };
            if let Some(delay) = exchange.delay(&message) {
                steps.push(step("delay", true, format!("it waits {delay} ms for its `x-delay`")));
            }
            for binding in exchange.bindings() {
                let matched = matched.contains(&**binding);
                let step = self.step_to(
                    binding.destination,
                    step("binding", matched, exchange.reason(binding, &message, matched)),
                );
                steps.push(Step {
                    binding_key: Some(binding.key.clone()),
                    arguments: Some(binding.arguments.clone()),
                    ..step
                });
            }
            self.explain_unbound(id, &message, &step, &mut steps);
        }
        Ok(Explanation {
            queues: self.routing.targets.queues.iter().map(|&id| self.queues[id].name.clone()).collect(),
            steps,
        })
    }

    /// The ways out of an exchange that are not bindings.
    fn explain_unbound(
        &self,
        id: ExchangeId,
        message: &Message,
        step: &dyn Fn(&'static str, bool, String) -> Step,
        steps: &mut Vec<Step>,
    ) {
        let exchange = &self.exchanges[id];
        let hops: Vec<&Hop> = self.routing.hops.iter().filter(|hop| hop.from == id).collect();
        for hop in hops.iter().filter(|hop| hop.binding.is_none()) {
            let (via, reason) = match hop.to {
                Destination::Queue(_) => ("default", "the default exchange sends to the queue that the key names"),
                Destination::Exchange(_) => ("alternate", "no binding matched, and this is the alternate exchange"),
            };
            steps.push(self.step_to(hop.to, step(via, true, reason.into())));
        }
        if !hops.is_empty() {
            return;
        }
        if exchange.name.is_empty() {
            steps.push(step("default", false, format!("no queue is named `{}`", text(message.routing_key()))));
        } else if let Some(alternate) = &exchange.alternate {
            steps.push(step("alternate", false, format!("its alternate exchange, `{alternate}`, does not exist")));
        } else if exchange.bindings().is_empty() {
            steps.push(step("none", false, "it has no bindings".into()));
        }
    }

    fn step_to(&self, destination: Destination, step: Step) -> Step {
        Step {
            destination: Some(self.destination_name(destination).clone()),
            destination_type: Some(destination.kind()),
            ..step
        }
    }
}
