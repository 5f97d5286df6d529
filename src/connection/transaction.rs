//! What a channel has published and settled since its last commit.

use std::mem;

use super::{Channel, Held, Verdict};
use crate::context::{Memory, Use};
use crate::ids::{ExchangeId, QueueId};
use crate::message::{Message, Millis};
use crate::refusal::{Result, refusal};

/// Where a message goes.
#[derive(Debug, Clone, Default)]
pub struct Targets {
    pub queues: Vec<QueueId>,
    /// The delayed-message exchanges that hold it, and for how long.
    pub delays: Vec<(ExchangeId, Millis)>,
}

impl Targets {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.queues.is_empty() && self.delays.is_empty()
    }

    pub fn len(&self) -> usize {
        self.queues.len() + self.delays.len()
    }
}

#[derive(Default)]
pub struct Transaction {
    /// As in RabbitMQ, each is routed when it is published. The flag is `mandatory`.
    pub publishes: Vec<(Message, Targets, bool)>,
    pub verdicts: Vec<(Held, Verdict)>,
    footprint: usize,
}

impl Transaction {
    /// What a publish will take once it is in its queues. It is charged from the start, so that the commit is sure to fit.
    pub fn cost(message: &Message, targets: &Targets) -> usize {
        message.footprint() + (targets.len() + 1) * Memory::PER_ENTRY
    }

    pub fn add_publish(&mut self, message: Message, targets: &Targets, mandatory: bool, memory: &mut Memory) {
        let cost = Self::cost(&message, targets);
        memory.charge(Use::Transactions, cost);
        self.footprint += cost;
        self.publishes.push((message, targets.clone(), mandatory));
    }
}

impl Channel {
    /// Returns what the transaction holds, and starts the next.
    pub fn end_transaction(&mut self, memory: &mut Memory) -> Result<Transaction> {
        let transaction = self.transaction.as_deref_mut().map(mem::take).ok_or_else(|| refusal!(NotTransactional))?;
        memory.refund(Use::Transactions, transaction.footprint);
        Ok(transaction)
    }

    /// What was acked is unacked again, and is not redelivered.
    pub fn roll_back(&mut self, memory: &mut Memory) -> Result<()> {
        let Transaction { verdicts, .. } = self.end_transaction(memory)?;
        if !verdicts.is_empty() {
            self.unacked.restore(verdicts.into_iter().map(|(held, _)| held));
        }
        Ok(())
    }
}
