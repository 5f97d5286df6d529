//! Asking the audit, and telling it of refusals.

use super::Broker;
use crate::audit::{Finding, Refusee};
use crate::connection::Party;
use crate::ids::{ChannelId, ConnectionId};
use crate::refusal::Refusal;

impl Broker {
    pub fn findings(&self) -> Vec<Finding> {
        self.audit.findings(&self.topology, &self.queues, &self.connections)
    }

    /// The id of the channel's connection, if that is a client's.
    pub(super) fn client_on(&self, channel: ChannelId) -> Option<u64> {
        let channel = &self.connections[channel];
        (channel.party == Party::Client).then_some(channel.site.connection)
    }

    /// Closes a channel because of `refusal`, unless it has been closed already.
    pub fn refuse_channel(&mut self, id: ChannelId, refusal: &Refusal) {
        let Ok(channel) = self.connections.channel(id) else { return };
        let refusee = Refusee::Channel(id, channel, &self.connections[channel.connection]);
        self.audit.on_refusal(refusee, refusal, self.cx.clock.wall_time());
        self.connections[id].habits.is_meant_to_last = true;
        self.close_channel(id);
    }

    /// Closes a connection because of `refusal`, unless it has been closed already.
    pub fn refuse_connection(&mut self, id: ConnectionId, refusal: &Refusal) {
        let Ok(connection) = self.connections.connection(id) else { return };
        self.audit.on_refusal(Refusee::Connection(connection), refusal, self.cx.clock.wall_time());
        self.connections[id].habits.is_meant_to_last = true;
        self.close_connection(id);
    }

    /// For a client that is turned away before it has a connection.
    pub fn refuse_handshake(&mut self, refusal: &Refusal) {
        self.audit.on_refusal(Refusee::Handshake, refusal, self.cx.clock.wall_time());
    }
}
