//! A channel's two modes beyond the plain one: confirms and transactions.

use std::mem;

use super::Outcome;
use super::routing::Targets;
use crate::broker::Broker;
use crate::broker::delivery::{Held, Verdict};
use crate::ids::ChannelId;
use crate::message::{Message, Result, refusal};

#[derive(Default)]
pub struct Transaction {
    /// As in RabbitMQ, each is routed when it is published. The flag is `mandatory`.
    publishes: Vec<(Message, Targets, bool)>,
    pub verdicts: Vec<(Held, Verdict)>,
}

impl Broker {
    pub fn select_confirms(&mut self, id: ChannelId) -> Result<()> {
        let channel = self.channel_mut(id)?;
        if channel.transaction.is_some() {
            return Err(refusal!(PreconditionFailed, "cannot switch from tx to confirm mode"));
        }
        channel.confirms = true;
        Ok(())
    }

    pub fn select_transactions(&mut self, id: ChannelId) -> Result<()> {
        let channel = self.channel_mut(id)?;
        if channel.confirms {
            return Err(refusal!(PreconditionFailed, "cannot switch from confirm to tx mode"));
        }
        channel.transaction.get_or_insert_default();
        Ok(())
    }

    pub(super) fn defer_publish(&mut self, id: ChannelId, message: Message, mandatory: bool) {
        if let Some(transaction) = &mut self.channels[id].transaction {
            self.memory.hold(&message);
            transaction.publishes.push((message, self.routing.targets.clone(), mandatory));
        }
    }

    /// Returns what became of each publish.
    pub fn commit(&mut self, id: ChannelId) -> Result<Vec<Outcome>> {
        let Transaction { publishes, verdicts } = self.end_transaction(id)?;
        let mut outcomes = Vec::new();
        for (message, mut targets, mandatory) in publishes {
            self.memory.release(&message);
            let was_routed = !targets.is_empty();
            targets.queues.retain(|&queue| self.queues.contains_key(queue));
            targets.delays.retain(|(exchange, _)| self.delayed.contains_key(exchange));
            self.routing.forget();
            self.routing.targets = targets;
            outcomes.push(self.conclude_publish(id, message, mandatory && !was_routed));
        }
        verdicts.into_iter().for_each(|(held, verdict)| self.resolve(id, held, verdict));
        self.conclude();
        Ok(outcomes)
    }

    /// What was acked is unacked again, and is not redelivered.
    pub fn rollback(&mut self, id: ChannelId) -> Result<()> {
        let Transaction { publishes, verdicts } = self.end_transaction(id)?;
        publishes.iter().for_each(|(message, ..)| self.memory.release(message));
        verdicts.into_iter().rev().for_each(|(held, _)| self.channels[id].unacked.restore(held));
        self.conclude();
        Ok(())
    }

    fn end_transaction(&mut self, id: ChannelId) -> Result<Transaction> {
        let transaction = self.channel_mut(id)?.transaction.as_deref_mut();
        transaction.map(mem::take).ok_or_else(|| refusal!(PreconditionFailed, "channel is not transactional"))
    }
}
