//! The methods of an open channel, each turned into a command to the broker and a reply.

use super::channel::Channel;
use super::output::Output;
use super::{Reply, Request};
use crate::broker::{BindingSpec, Broker, ConsumeOptions, Got, Target, Verdict};
use crate::exchange::ExchangeSpec;
use crate::message::{Result, refusal};
use crate::queue::QueueSpec;

/// When a reply goes out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum When {
    Never,
    Now,
    /// Once storage has what the reply vouches for.
    Synced,
}

impl When {
    fn of(no_wait: bool, is_durable: bool) -> Self {
        match (no_wait, is_durable) {
            (true, _) => Self::Never,
            (false, false) => Self::Now,
            (false, true) => Self::Synced,
        }
    }
}

impl Channel {
    #[inline]
    pub fn execute(&mut self, broker: &mut Broker, request: Request<'_>, out: &mut Output) -> Result<()> {
        match request {
            Request::Publish { immediate: true, .. } => Err(refusal!(NotImplemented, "immediate=true")),
            Request::Publish { exchange, routing_key, mandatory, .. } => {
                self.begin_publish(exchange, routing_key, mandatory)
            }
            Request::Ack { tag, multiple } => broker.settle(self.id, tag, multiple, Verdict::Ack),
            Request::Nack { tag, multiple, requeue } => {
                broker.settle(self.id, tag, multiple, Verdict::negative(requeue))
            }
            Request::Reject { tag, requeue } => broker.settle(self.id, tag, false, Verdict::negative(requeue)),
            _ => self.call(broker, request, out),
        }
    }

    /// The methods that have a reply.
    fn call(&mut self, broker: &mut Broker, request: Request<'_>, out: &mut Output) -> Result<()> {
        use Target::{Exchange, Queue};
        let id = self.id;
        let name;
        let (reply, when) = match request {
            Request::ExchangeDeclare { exchange, passive: true, no_wait, .. } => {
                broker.check_exchange(id, exchange)?;
                (Reply::ExchangeDeclareOk {}, When::of(no_wait, false))
            }
            Request::ExchangeDeclare { exchange, kind, durable, auto_delete, internal, no_wait, arguments, .. } => {
                let spec =
                    ExchangeSpec { kind: kind.into(), durable, auto_delete, internal, arguments: arguments.to_table() };
                broker.declare_exchange(id, exchange, spec)?;
                (Reply::ExchangeDeclareOk {}, When::of(no_wait, durable))
            }
            Request::ExchangeDelete { exchange, if_unused, no_wait, .. } => {
                broker.delete_exchange(id, exchange, if_unused)?;
                (Reply::ExchangeDeleteOk {}, When::of(no_wait, true))
            }
            Request::ExchangeBind { destination, source, key, no_wait, arguments, .. } => {
                broker.bind(id, BindingSpec { source, target: Exchange, destination, key, arguments })?;
                (Reply::ExchangeBindOk {}, When::of(no_wait, true))
            }
            Request::ExchangeUnbind { destination, source, key, no_wait, arguments, .. } => {
                broker.unbind(id, BindingSpec { source, target: Exchange, destination, key, arguments })?;
                (Reply::ExchangeUnbindOk {}, When::of(no_wait, true))
            }
            Request::QueueDeclare { queue, passive, durable, exclusive, auto_delete, no_wait, arguments, .. } => {
                let spec = QueueSpec { durable, exclusive, auto_delete, arguments: arguments.to_table() };
                let declared =
                    if passive { broker.check_queue(id, queue) } else { broker.declare_queue(id, queue, spec) }?;
                let (messages, consumers) = (declared.message_count as u32, declared.consumer_count as u32);
                name = declared.queue;
                (Reply::QueueDeclareOk { queue: &name, messages, consumers }, When::of(no_wait, durable && !passive))
            }
            Request::QueueBind { destination, source, key, no_wait, arguments, .. } => {
                broker.bind(id, BindingSpec { source, target: Queue, destination, key, arguments })?;
                (Reply::QueueBindOk {}, When::of(no_wait, true))
            }
            Request::QueueUnbind { destination, source, key, arguments, .. } => {
                broker.unbind(id, BindingSpec { source, target: Queue, destination, key, arguments })?;
                (Reply::QueueUnbindOk {}, When::Synced)
            }
            Request::QueuePurge { queue, no_wait, .. } => {
                (Reply::QueuePurgeOk { messages: broker.purge_queue(id, queue)? as u32 }, When::of(no_wait, true))
            }
            Request::QueueDelete { queue, if_unused, if_empty, no_wait, .. } => {
                let messages = broker.delete_queue(id, queue, if_unused, if_empty)? as u32;
                (Reply::QueueDeleteOk { messages }, When::of(no_wait, true))
            }
            Request::Qos { size: size @ 1.., .. } => return Err(refusal!(NotImplemented, "prefetch_size!=0 ({size})")),
            Request::Qos { count, global, .. } => {
                broker.set_prefetch(id, count.into(), global)?;
                (Reply::QosOk {}, When::Now)
            }
            Request::Consume { queue, tag, no_ack, exclusive, no_wait, arguments, .. } => {
                let (tag, arguments) = (tag.into(), arguments.to_table());
                name = broker.consume(
                    id,
                    queue,
                    ConsumeOptions { tag, no_ack, exclusive, arguments, ..ConsumeOptions::default() },
                )?;
                (Reply::ConsumeOk { tag: &name }, When::of(no_wait, false))
            }
            Request::Cancel { tag, no_wait } => {
                broker.cancel(id, tag)?;
                (Reply::CancelOk { tag }, When::of(no_wait, false))
            }
            Request::Get { queue, no_ack, .. } => match broker.get(id, queue, no_ack)? {
                None => (Reply::GetEmpty { cluster_id: "" }, When::Now),
                Some(Got { message, redelivered, delivery_tag: tag, message_count }) => {
                    let (exchange, routing_key, messages) =
                        (message.exchange(), message.routing_key(), message_count as u32);
                    out.content(
                        self.number,
                        Reply::GetOk { tag, redelivered, exchange, routing_key, messages },
                        &message,
                    );
                    return Ok(());
                }
            },
            Request::Recover { requeue: false } | Request::RecoverAsync { requeue: false } => {
                return Err(refusal!(NotImplemented, "requeue=false"));
            }
            Request::Recover { .. } | Request::RecoverAsync { .. } => {
                broker.recover(id)?;
                (Reply::RecoverOk {}, When::of(matches!(request, Request::RecoverAsync { .. }), false))
            }
            Request::ConfirmSelect { no_wait } => {
                broker.select_confirms(id)?;
                self.confirms.get_or_insert_default();
                (Reply::ConfirmSelectOk {}, When::of(no_wait, false))
            }
            Request::TxSelect {} => broker.select_transactions(id).map(|()| (Reply::TxSelectOk {}, When::Now))?,
            Request::TxRollback {} => broker.rollback(id).map(|()| (Reply::TxRollbackOk {}, When::Now))?,
            Request::TxCommit {} => {
                let refused =
                    broker.commit(id)?.into_iter().map(|outcome| self.report(outcome, out)).filter(|taken| !taken);
                if refused.count() > 0 {
                    return Err(refusal!(PreconditionFailed, "partial tx completion"));
                }
                (Reply::TxCommitOk {}, When::Synced)
            }
            Request::Flow { active: false } => return Err(refusal!(NotImplemented, "active=false")),
            Request::Flow { active } => (Reply::FlowOk { active }, When::Now),
            Request::Access { .. } => (Reply::AccessOk { ticket: 1 }, When::Now),
            _ => return Err(refusal!(CommandInvalid, "unimplemented method")),
        };
        if let Some(store) = broker.store_mut().filter(|_| when == When::Synced) {
            out.hold_until(store.insist());
        }
        if when != When::Never {
            out.method(self.number, reply);
        }
        Ok(())
    }
}
