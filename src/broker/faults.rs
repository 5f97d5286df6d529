//! Things going wrong on purpose, for tests of how an application copes.

use super::Broker;

#[derive(Debug, Default)]
pub struct Faults {
    pub blocked: bool,
    pub refuse_connections: bool,
    /// How many of the next publishes are refused.
    pub nack_next: u32,
    pub(super) restarting: bool,
}

impl Broker {
    pub fn drop_connections(&mut self) {
        self.evict_where(&|connection| !connection.is_own && !connection.is_shovel, "the connection was dropped");
    }

    /// Keeps what a RabbitMQ would keep across a restart: what is durable and persistent.
    pub fn restart(&mut self) {
        // A broker that goes down has no chance to auto-delete or deliver anything.
        self.faults.restarting = true;
        let own = self.channels.iter().filter(|(_, channel)| channel.is_own);
        own.map(|(id, _)| id).collect::<Vec<_>>().into_iter().for_each(|id| self.abandon_in_order(id));
        self.evict_where(&|connection| !connection.is_own, "broker forced connection closure with reason 'shutdown'");
        self.recall_unseen();
        for id in self.queues.keys().collect::<Vec<_>>() {
            // The reply queues that are left belong to the broker's own channels, which go on.
            if self.queues[id].spec.durable || self.queues[id].is_reply_to {
                self.drop_transient_messages(id)
            } else {
                self.remove_queue(id)
            }
        }
        let transient = self.exchanges.iter().filter(|(_, exchange)| !exchange.spec.durable);
        transient.map(|(id, _)| id).collect::<Vec<_>>().into_iter().for_each(|id| self.remove_exchange(id));
        self.faults.restarting = false;
        self.stirred.extend(self.queues.keys());
        self.conclude();
    }
}
