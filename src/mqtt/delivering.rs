//! The PUBLISH packets that a client is sent, and its PUBACKs.

use std::collections::VecDeque;
use std::mem;
use std::rc::Rc;

use super::codec::{put_varint, varint_size};
use super::connection::Connection;
use super::convert::{put_properties, put_topic};
use super::packet::{PUBLISH, reason_and_properties};
use super::properties::{SUBSCRIPTION_ID, TOPIC_ALIAS, put_short_number};
use super::reason::{Fault, Reason};
use crate::connection::{Offer, Verdict};
use crate::exchange::Binding;
use crate::message::{Key, Map, Message, Millis, Put, Reader, mqtt};
use crate::session::{Sessions, write_notices};

const RETAIN: u8 = 1;
const QOS_ONE: u8 = 2;
const DUPLICATE: u8 = 8;

#[derive(Default)]
pub struct Deliveries {
    /// The delivery tags that wait for a PUBACK, by packet id.
    in_flight: Map<u64, u64>,
    last_id: u16,
    /// The tags of deliveries from the QoS 1 queue that will get no PUBACK, and whether each was sent.
    unanswered: Vec<(u64, bool)>,
    /// New subscriptions whose retained messages have yet to be sent.
    pub retained: VecDeque<Rc<Binding>>,
    /// The routing keys that the broker has given aliases to, from alias 1 on.
    pub aliases: Vec<Vec<u8>>,
    pub max_aliases: usize,
    /// The broker's time, for as long as deliveries are being written.
    now: Millis,
    /// Those of the packet in hand.
    properties: Vec<u8>,
}

impl Deliveries {
    /// The prefetch limit leaves one free.
    #[inline]
    fn next_id(&mut self) -> u16 {
        loop {
            self.last_id = self.last_id.wrapping_add(1);
            if self.last_id != 0 && !self.in_flight.contains_key(&u64::from(self.last_id)) {
                return self.last_id;
            }
        }
    }
}

impl Connection {
    pub(super) fn write_deliveries(&mut self, sessions: &mut Sessions) {
        self.deliveries.now = sessions.broker().cx.clock.now;
        if !self.deliveries.retained.is_empty() {
            self.write_retained(sessions);
        }
        loop {
            let written = self.socket.outgoing.bytes.len();
            write_notices(self, sessions);
            if self.deliveries.unanswered.is_empty() {
                break;
            }
            let mut broker = sessions.command();
            for (tag, is_sent) in mem::take(&mut self.deliveries.unanswered) {
                _ = broker.settle(self.session.channel, tag, false, verdict_for(is_sent));
            }
            // Only what is written fills the socket, so a run of messages that are all too large must end itself.
            if self.socket.outgoing.bytes.len() == written {
                break;
            }
        }
        self.deliveries.properties = Vec::new();
    }

    /// As in RabbitMQ they pass no queue, so none is sent again, and the prefetch limit does not count them.
    #[inline(never)]
    fn write_retained(&mut self, sessions: &Sessions) {
        let broker = sessions.broker();
        while broker.connections.is_open(self.session.channel) && self.socket.has_room_for_delivery(sessions) {
            let Some(binding) = self.deliveries.retained.pop_front() else {
                return self.deliveries.retained = VecDeque::new();
            };
            if let Some(retained) = self.session.vhost(broker).retained(binding.key.as_bytes())
                && retained.expires_at > self.deliveries.now
            {
                let is_acked = self.session.qos_of(&binding) == 1 && retained.message.is_persistent();
                self.deliveries.properties.clear();
                self.write_publish(&retained.message, retained.expires_at, RETAIN | if is_acked { QOS_ONE } else { 0 });
            }
        }
    }

    /// A message's QoS is the lower of its queue's and its own, which is 1 if it is persistent.
    #[inline]
    pub(super) fn deliver(&mut self, offer: &Offer<'_>, tag: u64) {
        let (message, is_from_qos_one) = (&*offer.message, !offer.consumer.options.no_ack);
        let is_acked = is_from_qos_one && message.is_persistent();
        let mut flags = if is_acked { QOS_ONE | if offer.redelivered { DUPLICATE } else { 0 } } else { 0 };
        self.deliveries.properties.clear();
        if self.session.subscriptions.have_options() {
            flags |= self.apply_options(offer);
        }
        // At QoS 0 nothing may arrive twice.
        let is_sent = (offer.redelivered && !is_acked) || self.write_publish(message, offer.entry.time, flags);
        if is_acked && is_sent {
            self.deliveries.in_flight.insert(self.deliveries.last_id.into(), tag);
        } else if is_from_qos_one {
            self.deliveries.unanswered.push((tag, is_sent));
        }
    }

    /// Starts the properties with the ids of the subscriptions that match, and returns the retain flag.
    #[inline(never)]
    fn apply_options(&mut self, offer: &Offer<'_>) -> u8 {
        let (properties, mut keeps_retain) = (&mut self.deliveries.properties, false);
        self.session.subscriptions.each_matching(offer.message.routing_key(), offer.consumer.queue, &mut |options| {
            keeps_retain |= options.retain_as_published;
            if let Some(id) = options.id {
                properties.push(SUBSCRIPTION_ID);
                put_varint(properties, id as usize);
            }
        });
        if keeps_retain && mqtt::is_retained(&offer.message) { RETAIN } else { 0 }
    }

    /// Returns false, and writes nothing, if the packet would be too large for the client.
    fn write_publish(&mut self, message: &Message, expires_at: Millis, flags: u8) -> bool {
        let (key, body, is_acked) = (message.routing_key(), message.body(), flags & QOS_ONE != 0);
        let (mut topic, mut is_new_alias, mut length) = (key, false, 2 + 2 * usize::from(is_acked) + body.len());
        if self.is_v5 {
            let Deliveries { properties, aliases, max_aliases, now, .. } = &mut self.deliveries;
            put_properties(properties, message, expires_at.saturating_sub(*now));
            let known = aliases.iter().position(|known| Key(known) == Key(key));
            // An alias takes as many bytes as a topic of one.
            is_new_alias = known.is_none() && aliases.len() < *max_aliases && key.len() > 1;
            if let Some(index) = known.or(is_new_alias.then_some(aliases.len())) {
                put_short_number(properties, TOPIC_ALIAS, index as u16 + 1);
                topic = if is_new_alias { key } else { &[] };
            }
            length += varint_size(properties.len()) + properties.len();
        }
        length += topic.len();
        if !self.takes(length) {
            return false;
        } else if is_new_alias {
            self.deliveries.aliases.push(key.to_vec());
        }

        let out = &mut self.socket.outgoing.bytes;
        out.push(PUBLISH | flags);
        put_varint(out, length);
        out.put_u16(topic.len() as u16);
        put_topic(out, topic);
        if is_acked {
            out.put_u16(self.deliveries.next_id());
        }
        if self.is_v5 {
            put_varint(out, self.deliveries.properties.len());
            out.put(&self.deliveries.properties);
        }
        out.put(body);
        true
    }

    /// One for a packet that is not in flight is no error: it may be for a retained message.
    #[inline]
    pub(super) fn read_puback(&mut self, sessions: &mut Sessions, mut body: Reader<'_>) -> Result<(), Fault> {
        let (id, (reason, _)) = (body.u16()?, reason_and_properties(body, self.is_v5)?);
        if let Some(tag) = self.deliveries.in_flight.swap_remove(&u64::from(id)) {
            let verdict = verdict_for(reason < Reason::Unspecified as u8);
            sessions.command().settle(self.session.channel, tag, false, verdict)?;
        }
        Ok(())
    }
}

/// What a client could not take is dead-lettered, and never sent again.
#[inline]
fn verdict_for(is_taken: bool) -> Verdict {
    if is_taken { Verdict::Ack } else { Verdict::Reject }
}
