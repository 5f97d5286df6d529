//! The methods of an open channel, each turned into a command to the broker and a reply.

use std::task::Poll;

use super::channel::Channel;
use super::output::Frames;
use super::{Reply, Request};
use crate::connection::{ConsumeOptions, Verdict};
use crate::exchange::{ExchangeSpec, Likeness};
use crate::queue::{Got, QueueSpec};
use crate::refusal::{Result, refusal, violation};
use crate::session::{Sessions, Socket, Wait};
use crate::topology::{BindingSpec, Target};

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
    pub fn execute(&mut self, sessions: &mut Sessions, request: Request<'_>, socket: &mut Socket) -> Result<()> {
        let (tag, multiple, verdict) = match request {
            Request::Publish { immediate: true, .. } => return Err(violation!(NotImplemented, "immediate=true")),
            Request::Publish { exchange, routing_key, mandatory, .. } => {
                self.begin_publish(exchange, routing_key, mandatory);
                return Ok(());
            }
            Request::Ack { tag, multiple } => (tag, multiple, Verdict::Ack),
            Request::Nack { tag, multiple, requeue } => (tag, multiple, Verdict::of_nack(requeue)),
            Request::Reject { tag, requeue } => (tag, false, Verdict::of_reject(requeue)),
            _ => return self.call(sessions, request, socket),
        };
        sessions.command().settle(self.id, tag, multiple, verdict)
    }

    /// The methods that have a reply.
    fn call(&mut self, sessions: &mut Sessions, request: Request<'_>, socket: &mut Socket) -> Result<()> {
        use Target::{Exchange, Queue};
        let (id, mut broker, out) = (self.id, sessions.command(), &mut socket.outgoing);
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
                broker.bind(
                    id,
                    BindingSpec { source, target: Exchange, destination, key, arguments },
                    Likeness::Exact,
                )?;
                (Reply::ExchangeBindOk {}, When::of(no_wait, true))
            }
            Request::ExchangeUnbind { destination, source, key, no_wait, arguments, .. } => {
                broker.unbind(
                    id,
                    BindingSpec { source, target: Exchange, destination, key, arguments },
                    Likeness::Exact,
                )?;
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
                broker.bind(id, BindingSpec { source, target: Queue, destination, key, arguments }, Likeness::Exact)?;
                (Reply::QueueBindOk {}, When::of(no_wait, true))
            }
            Request::QueueUnbind { destination, source, key, arguments, .. } => {
                broker.unbind(
                    id,
                    BindingSpec { source, target: Queue, destination, key, arguments },
                    Likeness::Exact,
                )?;
                (Reply::QueueUnbindOk {}, When::Synced)
            }
            Request::QueuePurge { queue, no_wait, .. } => {
                (Reply::QueuePurgeOk { messages: broker.purge_queue(id, queue)? as u32 }, When::of(no_wait, true))
            }
            Request::QueueDelete { queue, if_unused, if_empty, no_wait, .. } => {
                let messages = broker.delete_queue(id, queue, if_unused, if_empty)? as u32;
                (Reply::QueueDeleteOk { messages }, When::of(no_wait, true))
            }
            Request::Qos { size: size @ 1.., .. } => {
                return Err(violation!(NotImplemented, "prefetch_size!=0 ({size})"));
            }
            Request::Qos { count, global, .. } => {
                broker.set_prefetch(id, count.into(), global)?;
                (Reply::QosOk {}, When::Now)
            }
            Request::Consume { queue, tag, no_ack, exclusive, no_wait, arguments, .. } => {
                let (tag, arguments) = (tag.into(), arguments.to_table());
                name = broker.consume(
                    id,
                    queue,
                    ConsumeOptions {
                        tag,
                        no_ack,
                        exclusive,
                        arguments,
                        on_timeout: self.on_timeout,
                        ..ConsumeOptions::default()
                    },
                )?;
                (Reply::ConsumeOk { tag: &name }, When::of(no_wait, false))
            }
            Request::Cancel { tag, no_wait } => {
                broker.cancel(id, tag)?;
                (Reply::CancelOk { tag }, When::of(no_wait, false))
            }
            // A client's answer to the cancel that tells it of a time-out.
            Request::CancelOk { tag } if broker.cx.release.queue_times_out_consumers => return broker.cancel(id, tag),
            Request::Get { queue, no_ack, .. } => match broker.get(id, queue, no_ack)? {
                Poll::Pending => {
                    socket.waits_for = Some(Wait::Slice);
                    return Ok(());
                }
                Poll::Ready(None) => (Reply::GetEmpty { cluster_id: "" }, When::Now),
                Poll::Ready(Some(Got { message, redelivered, delivery_tag: tag, message_count })) => {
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
                return Err(violation!(NotImplemented, "requeue=false"));
            }
            Request::Recover { .. } | Request::RecoverAsync { .. } => {
                broker.recover(id)?;
                (Reply::RecoverOk {}, When::of(matches!(request, Request::RecoverAsync { .. }), false))
            }
            Request::ConfirmSelect { no_wait } => {
                broker.connections.channel_mut(id)?.select_confirms()?;
                self.confirms.get_or_insert_default();
                (Reply::ConfirmSelectOk {}, When::of(no_wait, false))
            }
            Request::TxSelect {} => {
                broker.connections.channel_mut(id)?.select_transactions()?;
                (Reply::TxSelectOk {}, When::Now)
            }
            Request::TxRollback {} => broker.roll_back(id).map(|()| (Reply::TxRollbackOk {}, When::Now))?,
            Request::TxCommit {} => {
                let refused =
                    broker.commit(id)?.into_iter().map(|outcome| self.report(outcome, out)).filter(|taken| !taken);
                if refused.count() > 0 {
                    return Err(refusal!(PartialCommit));
                }
                (Reply::TxCommitOk {}, When::Synced)
            }
            Request::Flow { active: false } => return Err(violation!(NotImplemented, "active=false")),
            Request::Flow { active } => (Reply::FlowOk { active }, When::Now),
            Request::Access { .. } => (Reply::AccessOk { ticket: 1 }, When::Now),
            _ => return Err(violation!(CommandInvalid, "unimplemented method")),
        };
        drop(broker);
        if when == When::Synced {
            out.hold_until_synced(sessions);
        }
        if when != When::Never {
            out.method(self.number, reply);
        }
        Ok(())
    }
}
