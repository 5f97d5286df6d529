//! A client's PUBLISH, and the PUBACK that answers it.

use super::connection::Connection;
use super::convert::{check_length, key_of};
use super::packet::{PUBACK, Publish};
use super::properties::TOPIC_ALIAS;
use super::reason::{Fault, Reason};
use crate::audit::Detail;
use crate::broker::Outcome;
use crate::context::{Figure, Use};
use crate::ids::QueueId;
use crate::message::{Message, Put};
use crate::refusal::{Alarm, Cause, Result, violation};
use crate::session::Sessions;
use crate::store::Receipt;
use crate::topology::Retained;

pub fn qos_two_refused() -> Fault {
    Reason::QosNotSupported.because(violation!(NotImplemented, "MQTT's QoS 2 is not supported"))
}

impl Connection {
    /// If publishers are blocked it does nothing, and the packet is read again later.
    #[inline]
    pub(super) fn publish(
        &mut self,
        sessions: &mut Sessions,
        publish: Publish<'_>,
        scratch: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        if !(publish.retain && self.frees_memory(sessions, &publish)) && self.socket.may_publish(sessions).is_err() {
            return Ok(());
        }
        if publish.qos == 2 {
            self.session.note_unsupported(&mut sessions.command(), &|| Detail::QosTwo);
            if self.is_v5 {
                return Err(qos_two_refused());
            }
        }
        let broker = sessions.broker();
        let alias = if publish.properties.is_empty() { None } else { publish.properties.number(TOPIC_ALIAS) };
        let topic = match alias {
            Some(alias) => self.resolve(alias, publish.topic, broker.cx.config.mqtt.topic_alias_maximum)?,
            None => publish.topic,
        };
        let message =
            Publish { topic, ..publish }.to_message(&broker.cx.config.mqtt.exchange, broker.now(), scratch)?;
        let reason = match self.send_on(sessions, &publish, message) {
            Ok((outcome, receipt)) => {
                if publish.qos > 0 {
                    self.socket.outgoing.hold_until(receipt, sessions);
                    let answer = if let Outcome::Refused(_) = outcome { Figure::Nack } else { Figure::Confirm };
                    for figure in [Figure::PublishConfirm, answer] {
                        sessions.broker().connections.count(self.session.channel, figure, 1);
                    }
                }
                match outcome {
                    Outcome::Accepted(_) => Reason::Success,
                    Outcome::Returned(_) => Reason::NoMatchingSubscribers,
                    Outcome::Refused(_) if self.is_v5 => Reason::ImplementationSpecific,
                    // Before version 5, the only way to refuse a message is not to answer.
                    Outcome::Refused(_) => return Ok(()),
                }
            }
            Err(refusal) if self.session.tolerates(&mut sessions.command(), &refusal) => Reason::NotAuthorized,
            Err(refusal) => return Err(refusal.into()),
        };
        let [high, low] = publish.id.to_be_bytes();
        match (publish.qos, reason) {
            (0, _) => {}
            _ if reason == Reason::Success || !self.is_v5 => {
                self.socket.outgoing.bytes.put_array([PUBACK, 2, high, low])
            }
            _ => self.write_packet(PUBACK, &[high, low, reason as u8]),
        }
        Ok(())
    }

    #[inline]
    fn send_on(&self, sessions: &mut Sessions, publish: &Publish<'_>, message: Message) -> Result<(Outcome, Receipt)> {
        let (channel, has_options) = (self.session.channel, self.session.subscriptions.have_options());
        let spared = if has_options { self.queues_to_spare(message.routing_key()) } else { Vec::new() };
        // The audit counts a message as lost if it reaches no queue, unless it is kept, or its publisher is told.
        let is_mandatory = publish.retain || (self.is_v5 && publish.qos > 0) || !spared.is_empty();
        if !publish.retain {
            return sessions.publish_except(channel, message, is_mandatory, &spared);
        }
        if !publish.payload.is_empty() {
            let size = Retained::footprint(message.routing_key());
            sessions.broker().cx.memory.check_room(Use::Declarations, size as u64)?;
        }
        let (outcome, _) = sessions.publish_except(channel, message.clone(), is_mandatory, &spared)?;
        if !matches!(&outcome, Outcome::Refused(refusal) if matches!(refusal.cause(), Cause::CutOnPurpose)) {
            sessions.command().retain(channel, message);
        }
        Ok((outcome, sessions.receipt_for_all()))
    }

    /// Whether it removes a retained message while those may be what has filled the memory. It must not wait then.
    #[cold]
    fn frees_memory(&self, sessions: &Sessions, publish: &Publish<'_>) -> bool {
        let broker = sessions.broker();
        publish.payload.is_empty()
            && matches!(broker.alarm(), Some(Alarm::Memory | Alarm::Disk))
            && broker.connections.is_open(self.session.channel)
            && self.session.vhost(broker).retained(key_of(publish.topic).as_bytes()).is_some()
    }

    /// The client's own queues that `key` reaches only by subscriptions that ask for no local messages.
    #[inline(never)]
    fn queues_to_spare(&self, key: &[u8]) -> Vec<QueueId> {
        let is_spared = |&queue: &QueueId| {
            let (mut is_matched, mut is_wanted) = (false, false);
            self.session.subscriptions.each_matching(key, queue, &mut |options| {
                is_matched = true;
                is_wanted |= !options.no_local;
            });
            is_matched && !is_wanted
        };
        self.session.queues.into_iter().flatten().filter(is_spared).collect()
    }

    /// The topic that `alias` stands for, which from now on is `topic` unless that is empty.
    #[inline(never)]
    fn resolve(&mut self, alias: u32, topic: &[u8], most: u16) -> Result<&[u8], Fault> {
        let unknown = || violation!(CommandInvalid, "the MQTT topic alias {alias} stands for no topic");
        if !(1..=most.into()).contains(&alias) {
            return Err(Reason::TopicAliasInvalid.because(unknown()));
        }
        let index = alias as usize - 1;
        if !topic.is_empty() {
            check_length(topic, Reason::TopicNameInvalid)?;
            while self.aliases.len() <= index {
                self.aliases.push(Vec::new());
            }
            self.aliases[index] = topic.to_vec();
        }
        let known = self.aliases.get(index).filter(|topic| !topic.is_empty());
        known.map(Vec::as_slice).ok_or_else(|| Reason::ProtocolError.because(unknown()))
    }
}
