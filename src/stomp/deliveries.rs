//! MESSAGE, ACK and NACK. A message's id is its consumer's tag, the session and the delivery tag, with `@@` between.

use super::connection::Connection;
use super::destination::put_destination;
use super::error::{Result, mistake};
use super::handshake::Version;
use super::head::Head;
use super::headers::put_properties;
use super::output::Frames;
use super::subscriptions::{BY_ID, IS_CUMULATIVE};
use super::syntax::{integer, put_decimal, put_escaped};
use super::transactions::Action;
use crate::connection::{Offer, Verdict};
use crate::message::{Key, Put, text};
use crate::session::Sessions;

const SEPARATOR: [u8; 2] = *b"@@";

impl Connection {
    #[inline]
    pub(super) fn write_message(&mut self, offer: &Offer<'_>, delivery_tag: u64) {
        let (out, message, options) = (&mut self.socket.outgoing.bytes, &*offer.message, &offer.consumer.options);
        out.put_array(*b"MESSAGE\n");
        if let Some(id) = options.tag.strip_prefix(BY_ID) {
            out.header("subscription", id.as_bytes());
        }
        out.put(b"destination:");
        put_destination(out, message);
        out.put(b"\nmessage-id:");
        let start = out.len();
        put_escaped(out, options.tag.as_bytes());
        out.put_array(SEPARATOR);
        out.put(self.session.as_bytes());
        out.put_array(SEPARATOR);
        put_decimal(out, delivery_tag);
        out.push(b'\n');
        let id = start..out.len();
        out.put(if offer.redelivered { b"redelivered:true\n" } else { b"redelivered:false\n" });
        if !options.no_ack && self.version == Version::V12 {
            out.put_array(*b"ack:");
            out.extend_from_within(id);
        }
        put_properties(out, message);
        out.body(message.body());
    }

    /// For an ACK or a NACK.
    #[inline]
    pub(super) fn settle(&mut self, sessions: &mut Sessions, head: &Head) -> Result<()> {
        let (name, command) = (if self.version == Version::V12 { "id" } else { "message-id" }, || text(head.command()));
        let missing = || mistake!("Missing header", "\"{}\" must include the \"{name}\" header\n", command());
        let invalid = || mistake!("Invalid header", "\"{}\" must include a valid \"{name}\" header\n", command());
        let id = head.get(name).ok_or_else(missing)?;
        let (rest, digits) = split_last_part(id).ok_or_else(invalid)?;
        let (consumer_tag, _session) = split_last_part(rest).ok_or_else(invalid)?;
        let tag = integer(digits).ok_or_else(|| head.wanted(name, "the id of a message"))?.cast_unsigned();

        let broker = sessions.broker();
        let Some(&consumer) = broker.connections.channel(self.channel)?.consumers.get(&Key(consumer_tag)) else {
            return Err(mistake!("Subscription not found", "Message with id \"{}\" has no subscription", text(id)));
        };
        // As in RabbitMQ, it covers the earlier deliveries of the whole connection, and not only of this subscription.
        let multiple = broker.connections[consumer].options.token & IS_CUMULATIVE != 0;
        let verdict = match head.command() {
            b"ACK" => Verdict::Ack,
            _ => Verdict::of_nack(head.flag("requeue").unwrap_or(broker.cx.config.stomp.default_nack_requeue)),
        };
        let action = Action::Settle { tag, multiple, verdict };
        match head.get("transaction") {
            None => self.perform(sessions, action),
            Some(name) => self.transactions.add(sessions, self.channel, name, action),
        }
    }
}

/// From the end, since the subscription's id at the start may have the separator in it.
fn split_last_part(id: &[u8]) -> Option<(&[u8], &[u8])> {
    let last = id.iter().rposition(|&byte| byte == b'@')?;
    let (before, part) = id.split_at(last + 1);
    Some((before.strip_suffix(&SEPARATOR)?, part))
}
