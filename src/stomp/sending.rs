//! SEND, and the temporary queues that its `reply-to` makes.

use super::connection::Connection;
use super::destination::{Destination, Kind, TEMP_QUEUE};
use super::error::{Error, Result, mistake};
use super::head::Head;
use super::headers::Converted;
use super::subscriptions::BY_ID;
use super::transactions::Action;
use crate::broker::Outcome;
use crate::connection::ConsumeOptions;
use crate::context::Figure;
use crate::message::{Message, Name, Parts, Property};
use crate::queue::QueueSpec;
use crate::refusal::{Cause, Refusal};
use crate::session::Sessions;

impl Connection {
    #[inline]
    pub(super) fn send(&mut self, sessions: &mut Sessions, head: &Head, body: &[u8]) -> Result<()> {
        if head.get("message-id").is_some() {
            return Err(mistake!("Invalid header", "'message-id' is not allowed on 'SEND'.\n"));
        }
        let destination = Destination::of(head)?;
        if destination.kind == Kind::Queue {
            self.declared.ensure(sessions, self.channel, &destination.key, head)?;
        }
        let reply_queue = match head.text("reply-to")? {
            Some(reply_to) => self.temp_queue(sessions, head, reply_to)?,
            None => None,
        };
        let mut converted = Converted::default();
        let mut properties = converted.properties(head)?;
        if let Some(queue) = &reply_queue {
            properties = properties.with(Property::ReplyTo, Some(queue.as_bytes()));
        }
        let exchange = destination.exchange(&sessions.broker().cx.config.stomp.default_topic_exchange).as_bytes();
        let parts = Parts { exchange, routing_key: destination.key.as_bytes(), properties, body, ..Parts::default() };
        let message = parts.assemble().map_err(Refusal::malformed_message)?;
        let receipt = head.get("receipt");
        match head.get("transaction") {
            None => self.publish(sessions, message, receipt),
            Some(name) => {
                self.transactions.add(sessions, self.channel, name, Action::Send(message, receipt.map(Vec::from)))
            }
        }
    }

    /// `receipt` is the id of the one that the client has asked for.
    pub(super) fn publish(&mut self, sessions: &mut Sessions, message: Message, receipt: Option<&[u8]>) -> Result<()> {
        if receipt.is_some() && !self.is_confirming {
            sessions.command().connections.channel_mut(self.channel)?.select_confirms()?;
            self.is_confirming = true;
        }
        match (sessions.publish(self.channel, message, false)?, receipt) {
            ((Outcome::Refused(refusal), _), _) if self.is_confirming => return not_taken(&refusal),
            ((_, synced), Some(id)) => {
                sessions.broker().connections.count(self.channel, Figure::PublishConfirm, 1);
                self.receipts.push(id, synced);
            }
            _ => {}
        }
        Ok(())
    }

    /// The queue that stands for a `reply-to`, if that is a `/temp-queue`. It is made and consumed the first time.
    fn temp_queue(&self, sessions: &mut Sessions, head: &Head, reply_to: &str) -> Result<Option<Name>> {
        let destination = Destination::parse(reply_to).map_err(|_| head.wanted("reply-to", "a destination"))?;
        if destination.kind != Kind::TempQueue {
            return Ok(None);
        }
        let tag = Name::from(&*format!("{BY_ID}{TEMP_QUEUE}{}", destination.key));
        let mut broker = sessions.command();
        if let Some(&consumer) = broker.connections.channel(self.channel)?.consumers.get(&tag)
            && let Some(queue) = broker.queues.get(broker.connections[consumer].queue)
        {
            return Ok(Some(queue.name.clone()));
        }
        let spec = QueueSpec { exclusive: true, auto_delete: true, ..QueueSpec::default() };
        let queue = broker.declare_queue(self.channel, "", spec)?.queue;
        broker.consume(self.channel, &queue, ConsumeOptions { tag, no_ack: true, ..ConsumeOptions::default() })?;
        Ok(Some(queue))
    }
}

/// STOMP has no nack, so a client that relies on receipts is told by the end of its connection, as in RabbitMQ.
#[cold]
fn not_taken(refusal: &Refusal) -> Result<()> {
    match refusal.cause() {
        // The host is about to break the link, and the client must hear nothing.
        Cause::CutOnPurpose => Ok(()),
        _ => Err(Error::Fatal("Message refused", refusal.cause().to_string(), None)),
    }
}
