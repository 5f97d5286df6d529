//! A publish, from its checks to its outcome.

use super::REPLY_TO;
use super::routing::Repeat;
use crate::broker::Broker;
use crate::broker::access::Right;
use crate::broker::connections::Channel;
use crate::broker::observe::EventKind;
use crate::ids::{ChannelId, ExchangeId, QueueId};
use crate::message::{Field, Message, Parts, Property, Refusal, Result, refusal, text};
use crate::queue::arguments::{MAX_TTL, Rule};

/// What became of a publish that was in order.
#[derive(Debug)]
pub enum Outcome {
    /// This many queues took it. None did if it was unroutable, is delayed, or waits for a commit.
    Accepted(usize),
    /// It was mandatory and unroutable.
    Returned(Message),
    /// A queue would not take it, though others may have. This closes nothing: on the wire it is a nack.
    Refused(Refusal),
}

impl Broker {
    /// For a door that knows the size before it has the body.
    #[inline]
    pub fn check_body_size(size: u64) -> Result<()> {
        const MAX: u64 = Message::MAX_BODY as u64;
        if size > MAX {
            return Err(refusal!(PreconditionFailed, "message size {} is larger than configured max size {MAX}", {
                size
            }));
        }
        Ok(())
    }

    #[inline(always)]
    pub fn publish(&mut self, channel: ChannelId, mut message: Message, mandatory: bool) -> Result<Outcome> {
        self.channel(channel)?;
        Self::check_body_size(message.body_size() as u64)?;
        let (exchange, is_routed) = match self.routing.repeated_by(channel, &message) {
            Repeat::Route(exchange) => (exchange, self.routing.legs.is_some() || !self.traces_next_publish()),
            Repeat::Exchange(exchange) => (exchange, false),
            Repeat::Nothing => (self.accept(channel, &mut message)?, false),
        };
        self.timed |= message.may_expire() && message.expiration().is_some();
        self.published += 1;
        self.exchanges[exchange].published += 1;
        self.last_message_id += 1;
        message.set_id(self.last_message_id);
        self.trace_on(channel, &message, EventKind::Published);
        if self.faults.nack_next > 0 {
            return Ok(self.nack_on_purpose(channel, &message));
        }
        if !is_routed {
            self.route_and_trace(exchange, &message);
            self.routing.remember(channel, &message);
        } else if self.trace.is_on() {
            self.trace_route(exchange, &message);
        }
        if self.channels[channel].transaction.is_some() {
            self.defer_publish(channel, message, mandatory);
            return Ok(Outcome::Accepted(0));
        }
        let outcome = self.conclude_publish(channel, message, mandatory);
        self.conclude();
        Ok(outcome)
    }

    /// Checks a publish, and returns the exchange that it is for.
    #[inline(never)]
    fn accept(&mut self, channel: ChannelId, message: &mut Message) -> Result<ExchangeId> {
        let channel = &self.channels[channel];
        let exchange = self.writable_exchange(channel, message.exchange())?;
        if !message.is_plain() {
            *message = self.prepare(channel, message)?;
        }
        Ok(exchange)
    }

    #[cold]
    fn nack_on_purpose(&mut self, channel: ChannelId, message: &Message) -> Outcome {
        self.faults.nack_next -= 1;
        self.trace_on(channel, message, EventKind::Dropped("refused"));
        Outcome::Refused(refusal!(ResourceError, "the publish was nacked by faults.nackNext"))
    }

    /// Sends a message along the route just found.
    #[inline(always)]
    pub(super) fn conclude_publish(&mut self, channel: ChannelId, message: Message, mandatory: bool) -> Outcome {
        if self.routing.targets.is_empty() {
            self.unroutable += 1;
            return if mandatory { Outcome::Returned(message) } else { Outcome::Accepted(0) };
        }
        match self.distribute(&message, Some(channel)) {
            None => Outcome::Accepted(self.routing.targets.queues.len()),
            Some(queue) => Outcome::Refused(self.refusal_by(queue)),
        }
    }

    /// For a door that reports a returned message as an error.
    pub fn no_route(&self, channel: ChannelId, message: &Message) -> Refusal {
        let (vhost, key) = (&self.vhosts[self.channels[channel].vhost], text(message.routing_key()));
        refusal!(NoRoute, "{} has no route for key '{key}'", vhost.exchange(&text(message.exchange())))
    }

    fn refusal_by(&self, queue: QueueId) -> Refusal {
        refusal!(ResourceError, "{} is full, and refused the message", self.resource(queue))
    }

    #[inline]
    pub(in crate::broker) fn writable_exchange(&self, channel: &Channel, name: &[u8]) -> Result<ExchangeId> {
        let vhost = &self.vhosts[channel.vhost];
        if self.is_restricted(channel, Right::Write) {
            self.permit(channel, Right::Write, vhost.exchange(&text(name)))?;
        }
        let id = vhost.find_exchange(name)?;
        let exchange = &self.exchanges[id];
        if exchange.spec.internal {
            return Err(refusal!(AccessRefused, "cannot publish to internal {}", vhost.exchange(&exchange.name)));
        }
        Ok(id)
    }

    /// Checks the properties that the broker acts on, and makes the message that queues get.
    #[inline(never)]
    pub(in crate::broker) fn prepare(&self, channel: &Channel, message: &Message) -> Result<Message> {
        let parts = message.parts();
        let mut properties = parts.properties;
        if properties.get(Property::ReplyTo) == Some(REPLY_TO.as_bytes()) {
            properties = properties.with(Property::ReplyTo, Some(self.reply_address(channel)?.as_bytes()));
        }
        let expiration =
            properties.get(Property::Expiration).map(|given| parse_expiration(&text(given))).transpose()?;
        properties = properties.with(Property::Expiration, expiration.as_ref().map(String::as_bytes));

        let mut notes = parts.notes.to_table();
        for header in ["CC", "BCC"] {
            match properties.header(header) {
                Some(keys @ Field::Array(_)) => notes.push(header.as_bytes(), keys),
                Some(other) => {
                    let kind = other.type_name();
                    return Err(refusal!(
                        PreconditionFailed,
                        r#"invalid message: {{unacceptable_type_in_header,"{header}",{kind}}}"#
                    ));
                }
                None => {}
            }
        }
        let without_bcc = notes.get("BCC").map(|_| properties.headers().without("BCC"));
        if let Some(headers) = &without_bcc {
            properties = properties.with_headers(headers.fields());
        }

        if let Some(claimed) = properties.get(Property::UserId) {
            self.check_user_id(channel, claimed)?;
        }
        let is_unchanged = notes.fields() == parts.notes && properties == parts.properties;
        Ok(if is_unchanged {
            message.clone()
        } else {
            message.rewritten(&Parts { properties, notes: notes.fields(), ..parts })
        })
    }

    fn check_user_id(&self, channel: &Channel, claimed: &[u8]) -> Result<()> {
        let user = &self.connections[channel.connection].user;
        let is_own = channel.is_own || self.connections[channel.connection].is_shovel;
        if is_own || claimed == user.as_bytes() || self.tags(user).iter().any(|tag| &**tag == "impersonator") {
            return Ok(());
        }
        Err(refusal!(
            PreconditionFailed,
            "user_id property set to '{}' but authenticated user was '{user}'",
            text(claimed)
        ))
    }
}

/// Returns it as RabbitMQ passes it on, with no sign or leading zeros.
fn parse_expiration(given: &str) -> Result<String> {
    let invalid = |why: &str| refusal!(PreconditionFailed, "invalid expiration '{given}': {why}");
    let digits = given.strip_prefix(['+', '-']).unwrap_or(given);
    let leftover = digits.trim_start_matches(|each: char| each.is_ascii_digit());
    if leftover.len() == digits.len() {
        return Err(invalid("no_integer"));
    } else if !leftover.is_empty() {
        return Err(invalid(&format!("{{leftover_string,\"{leftover}\"}}")));
    }
    let ttl: i64 = given.parse().map_err(|_| invalid(&format!("{{value_too_large,{given}}}")))?;
    Rule::Between(0, MAX_TTL).check(ttl.into()).map_err(|why| invalid(&why))?;
    Ok(ttl.to_string())
}
