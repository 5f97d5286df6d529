//! Caps on how many of a thing there may be. `memory_limit` covers messages; these keep the rest within wasm's 4 GiB.

use super::Broker;
use crate::message::{Result, refusal};

#[derive(Debug, Clone, Copy)]
pub struct Caps {
    /// Queues, exchanges and bindings together.
    pub topology: usize,
    pub channels_and_consumers: usize,
    pub connections: usize,
}

impl Default for Caps {
    fn default() -> Self {
        Self { topology: 1_000_000, channels_and_consumers: 1_000_000, connections: 65_536 }
    }
}

impl Broker {
    pub(super) fn topology_size(&self) -> usize {
        self.queues.len() + self.exchanges.len() + self.binding_count
    }

    pub(super) fn check_room_to_declare(&self) -> Result<()> {
        let most = self.options.caps.topology;
        if self.topology_size() >= most {
            return Err(refusal!(PreconditionFailed, "the limit of {most} queues, exchanges and bindings is reached"));
        }
        Ok(())
    }

    pub(super) fn check_room_to_attach(&self) -> Result<()> {
        let most = self.options.caps.channels_and_consumers;
        if self.channels.len() + self.consumers.len() >= most {
            return Err(refusal!(NotAllowed, "the limit of {most} channels and consumers is reached"));
        }
        Ok(())
    }

    pub(super) fn check_room_to_connect(&self) -> Result<()> {
        let most = self.options.caps.connections;
        if self.connections.len() >= most {
            return Err(refusal!(NotAllowed, "the limit of {most} connections is reached"));
        }
        Ok(())
    }
}
