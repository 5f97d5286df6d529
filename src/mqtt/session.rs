//! A client's session: its two queues, and how long they outlive its connection.

use super::properties::{Items, SESSION_EXPIRY};
use super::subscriptions::Subscriptions;
use crate::audit::Detail;
use crate::broker::Broker;
use crate::connection::{ConsumeOptions, WILL_QUEUE};
use crate::exchange::Destination;
use crate::ids::{ChannelId, ConnectionId, QueueId};
use crate::message::{Millis, NEVER, Name, Table};
use crate::queue::{Kind, QueueSpec};
use crate::refusal::{Refusal, ReplyCode, Result, refusal};
use crate::topology::Vhost;

#[derive(Default)]
pub struct Session {
    pub connection: ConnectionId,
    pub channel: ChannelId,
    pub client_id: Name,
    /// In seconds. Zero ends it with the connection, and `u32::MAX` never does.
    pub expiry: u32,
    pub prefetch: u32,
    /// By QoS. Each is made for its first subscription.
    pub queues: [Option<QueueId>; 2],
    pub subscriptions: Subscriptions,
}

pub fn queue_name(client_id: &str, qos: u8) -> String {
    format!("mqtt-subscription-{client_id}qos{qos}")
}

impl Session {
    pub fn expiry_in_millis(&self) -> Millis {
        /// `x-expires` cannot be more than ten years.
        const AS_GOOD_AS_NEVER: u32 = 315_000_000;
        if self.expiry >= AS_GOOD_AS_NEVER { NEVER } else { Millis::from(self.expiry) * 1000 }
    }

    /// The connection must be open.
    pub fn vhost<'a>(&self, broker: &'a Broker) -> &'a Vhost {
        &broker.topology[broker.connections[self.connection].vhost]
    }

    fn has_queue(&self, broker: &Broker, name: &str) -> bool {
        self.vhost(broker).queues.contains_key(name.as_bytes())
    }

    /// It takes the permission to do so only if the queue is there.
    fn delete_queue(&self, broker: &mut Broker, name: &str) -> Result<()> {
        if self.has_queue(broker, name) {
            broker.delete_queue(self.channel, name, false, false)?;
        }
        Ok(())
    }

    /// Makes the client id this connection's. That cancels a will that is waiting out its delay.
    pub fn take_over(&self, broker: &mut Broker, cancels_will: bool) -> Result<()> {
        let client_id = &self.client_id;
        self.delete_queue(broker, &format!("{WILL_QUEUE}{client_id}"))?;
        if let Some(&holder) = self.vhost(broker).client_ids.get(client_id) {
            broker.connections[holder].will.take_if(|_| cancels_will);
            broker.force_close(holder, &refusal!(SessionTakenOver { client_id }));
        }
        broker.set_client_id(self.connection, client_id)
    }

    /// Discards what an earlier connection left, or goes on with it. Returns whether there was any to go on with.
    pub fn begin(&mut self, broker: &mut Broker, clean_start: bool, is_v5: bool) -> Result<bool> {
        for qos in [0, 1] {
            let name = queue_name(&self.client_id, qos);
            if clean_start {
                self.delete_queue(broker, &name)?;
            } else if self.has_queue(broker, &name) {
                let queue = self.consume(broker, &name, qos)?;
                let exchange = self.vhost(broker).exchanges.get(broker.cx.config.mqtt.exchange.as_bytes()).copied();
                for binding in broker.topology.bindings_to(Destination::Queue(queue)) {
                    if Some(binding.source) == exchange {
                        broker.connections.charge(
                            self.connection,
                            Subscriptions::cost(&binding.key),
                            &mut broker.cx,
                        )?;
                        self.subscriptions.insert(binding, is_v5);
                    }
                }
            }
        }
        self.apply_expiry(broker);
        Ok(self.queues != [None; 2])
    }

    /// The queue for subscriptions of this QoS, which is made if there is none yet.
    pub fn queue_for(&mut self, broker: &mut Broker, qos: u8) -> Result<QueueId> {
        if let Some(queue) = self.queues[usize::from(qos)] {
            return Ok(queue);
        }
        let (name, exclusive) = (queue_name(&self.client_id, qos), self.expiry == 0);
        let is_quorum = qos == 1 && !exclusive && broker.cx.config.mqtt.uses_quorum_queues;
        let kind = if is_quorum { Kind::Quorum } else { Kind::Classic };
        let mut arguments = Table::default().with(Kind::ARGUMENT, kind.name());
        if !exclusive && self.expiry_in_millis() != NEVER {
            arguments = arguments.with("x-expires", self.expiry_in_millis().cast_signed());
        }
        if !self.has_queue(broker, &name) {
            let spec = QueueSpec { durable: true, exclusive, auto_delete: false, arguments };
            broker.declare_queue(self.channel, &name, spec)?;
        }
        let queue = self.consume(broker, &name, qos)?;
        broker.queues[queue].drops_under_load = exclusive && qos == 0;
        Ok(queue)
    }

    fn consume(&mut self, broker: &mut Broker, name: &str, qos: u8) -> Result<QueueId> {
        let (queue, tag) = (broker.readable_queue(self.channel, name)?, format!("mqtt-qos{qos}").as_str().into());
        let options = ConsumeOptions { tag, no_ack: qos == 0, prefetch: Some(self.prefetch), ..Default::default() };
        broker.consume(self.channel, name, options)?;
        self.queues[usize::from(qos)] = Some(queue);
        Ok(queue)
    }

    /// For queues that were made under another expiry.
    fn apply_expiry(&self, broker: &mut Broker) {
        for queue in self.queues.into_iter().flatten() {
            // A queue cannot expire in no time, so one whose session ends with the connection goes as if exclusive.
            broker.queues.set_expires(queue, self.expiry_in_millis().max(1), &mut broker.cx);
            if self.expiry == 0 {
                broker.connections[self.connection].exclusive_queues.insert(queue);
            }
        }
    }

    /// For a DISCONNECT. It may change the expiry, unless that was zero. Only one that `is_normal` cancels the will.
    pub fn leave(&mut self, broker: &mut Broker, is_normal: bool, properties: Items<'_>) {
        if broker.connections.connection(self.connection).is_err() {
            return;
        }
        if let Some(expiry) = properties.number(SESSION_EXPIRY).filter(|_| self.expiry > 0) {
            self.expiry = expiry.min(broker.cx.config.mqtt.max_session_expiry);
            self.apply_expiry(broker);
        }
        match &mut broker.connections[self.connection].will {
            Some(will) if !is_normal => will.session_expiry = self.expiry_in_millis(),
            will => *will = None,
        }
    }

    /// Whether the connection goes on after `refusal`, which it can only for want of a permission, if it is set to.
    #[cold]
    pub fn tolerates(&self, broker: &mut Broker, refusal: &Refusal) -> bool {
        let goes_on = refusal.code() == ReplyCode::AccessRefused && !broker.cx.config.mqtt.disconnect_on_unauthorized;
        if goes_on {
            broker.log_refusal(self.connection, refusal);
        }
        goes_on
    }

    /// Tells the audit that the client relies on something that RabbitMQ lacks.
    #[cold]
    pub fn note_unsupported(&self, broker: &mut Broker, detail: &dyn Fn() -> Detail) {
        if let Ok(connection) = broker.connections.connection(self.connection) {
            broker.audit.on_unsupported(connection, detail);
        }
    }
}
