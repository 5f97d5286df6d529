//! Transactions. A connection may have many at once, so they are kept here and not on its channel. As in RabbitMQ,
//! nothing in one is checked or routed until the commit.

use super::connection::Connection;
use super::error::{Result, mistake, unusable};
use super::head::Head;
use crate::connection::Verdict;
use crate::ids::ChannelId;
use crate::message::{Key, Message, text};
use crate::session::Sessions;

const MAX_OPEN: usize = 1000;

pub enum Action {
    /// With the id of its receipt.
    Send(Message, Option<Vec<u8>>),
    Settle {
        tag: u64,
        multiple: bool,
        verdict: Verdict,
    },
}

impl Action {
    fn footprint(&self) -> usize {
        2 * size_of::<Self>()
            + match self {
                Self::Send(message, receipt) => message.footprint() + receipt.as_ref().map_or(0, Vec::len),
                Self::Settle { .. } => 0,
            }
    }
}

struct Transaction {
    name: Vec<u8>,
    actions: Vec<Action>,
    footprint: usize,
}

#[derive(Default)]
pub struct Transactions(Vec<Transaction>);

impl Transactions {
    /// As in RabbitMQ, one that is open under the same name starts afresh.
    pub fn begin(&mut self, sessions: &mut Sessions, channel: ChannelId, head: &Head) -> Result<()> {
        let name = name_in(head)?;
        if self.position(name).is_some() {
            self.end(sessions, channel, head)?;
        } else if self.0.len() == MAX_OPEN {
            return Err(unusable!("A connection may have at most {MAX_OPEN} transactions open"));
        }
        let footprint = 2 * size_of::<Transaction>() + name.len();
        sessions.command().charge_uncommitted(channel, footprint)?;
        self.0.push(Transaction { name: name.into(), actions: Vec::new(), footprint });
        Ok(())
    }

    pub fn add(&mut self, sessions: &mut Sessions, channel: ChannelId, name: &[u8], action: Action) -> Result<()> {
        let (index, footprint) = (self.find(name)?, action.footprint());
        sessions.command().charge_uncommitted(channel, footprint)?;
        self.0[index].footprint += footprint;
        self.0[index].actions.push(action);
        Ok(())
    }

    /// Returns what the transaction held.
    pub fn end(&mut self, sessions: &mut Sessions, channel: ChannelId, head: &Head) -> Result<Vec<Action>> {
        let Transaction { actions, footprint, .. } = self.0.swap_remove(self.find(name_in(head)?)?);
        sessions.command().refund_uncommitted(channel, footprint);
        Ok(actions)
    }

    fn position(&self, name: &[u8]) -> Option<usize> {
        self.0.iter().rposition(|transaction| Key(&transaction.name) == Key(name))
    }

    fn find(&self, name: &[u8]) -> Result<usize> {
        self.position(name)
            .ok_or_else(|| mistake!("Bad transaction", "Invalid transaction identifier: \"{}\"\n", text(name)))
    }
}

fn name_in(head: &Head) -> Result<&[u8]> {
    let missing =
        || mistake!("Missing transaction", "\"{}\" must include a 'transaction' header\n", text(head.command()));
    head.get("transaction").ok_or_else(missing)
}

impl Connection {
    pub(super) fn commit(&mut self, sessions: &mut Sessions, head: &Head) -> Result<()> {
        for action in self.transactions.end(sessions, self.channel, head)? {
            self.perform(sessions, action)?;
        }
        Ok(())
    }

    pub(super) fn perform(&mut self, sessions: &mut Sessions, action: Action) -> Result<()> {
        match action {
            Action::Send(message, receipt) => self.publish(sessions, message, receipt.as_deref()),
            Action::Settle { tag, multiple, verdict } => {
                Ok(sessions.command().settle(self.channel, tag, multiple, verdict)?)
            }
        }
    }
}
