//! A publish, from its checks to its outcome, at once or at a commit.

use super::Broker;
use super::consuming::REPLY_TO;
use crate::access::Right;
use crate::connection::{Channel, Party, Transaction, WILL_QUEUE, Will};
use crate::context::{Dropped, EventKind, Figure, Use};
use crate::exchange::Destination;
use crate::fault::Fate;
use crate::ids::{ChannelId, ConnectionId, ExchangeId, QueueId};
use crate::message::{Field, Message, Parts, Property, mqtt, phrase, text};
use crate::queue::arguments::{MAX_TTL, Rule};
use crate::queue::{Arrival, QueueSpec, Role};
use crate::refusal::{Alarm, Complaint, Refusal, Result, refusal};
use crate::topology::Repeat;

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

/// A publish that has been checked, and whose route is the one in hand. Nothing has changed yet.
pub struct Routed {
    exchange: ExchangeId,
    /// The message as queues get it, if that differs from what was published.
    rewritten: Option<Message>,
}

impl Broker {
    /// For a protocol that knows the size before it has the body.
    #[inline]
    pub fn check_body_size(&self, size: u64) -> Result<()> {
        let most = self.cx.release.max_body_size;
        if size > most as u64 { Err(refusal!(BodyTooLarge { size: size.to_string(), most })) } else { Ok(()) }
    }

    /// The first half of a publish.
    #[inline(always)]
    pub fn route(&mut self, channel: ChannelId, message: &Message) -> Result<Routed> {
        self.connections.channel(channel)?;
        self.check_body_size(message.body_size() as u64)?;
        let is_traced = self.cx.trace.is_on() && self.cx.trace.wants(self.totals.last_message_id + 1);
        let mut is_repeatable = true;
        let routed = match self.topology.route.repeated_by(channel, message) {
            Repeat::Route(exchange) if !is_traced || self.topology.route.is_detailed() => {
                return Ok(Routed { exchange, rewritten: None });
            }
            Repeat::Route(exchange) | Repeat::Exchange(exchange) => Routed { exchange, rewritten: None },
            Repeat::Nothing => {
                // A remembered route skips the checks even when the key has changed, and topic permissions go by the key.
                is_repeatable = self.connections.identity(&self.connections[channel]).topics.is_empty();
                self.check_publish(channel, message)?
            }
        };
        let message = routed.rewritten.as_ref().unwrap_or(message);
        self.topology.find_route(routed.exchange, message, is_traced);
        if routed.rewritten.is_none() && is_repeatable {
            self.topology.route.remember(channel, message);
        }
        Ok(routed)
    }

    /// Both halves of a publish, which leaves out the `spared` queues.
    #[inline(never)]
    pub fn route_and_publish(
        &mut self,
        channel: ChannelId,
        message: Message,
        mandatory: bool,
        spared: &[QueueId],
    ) -> Result<Outcome> {
        let routed = self.route(channel, &message)?;
        if !spared.is_empty() {
            self.topology.route.leave_out(spared);
        }
        self.publish(channel, message, routed, mandatory)
    }

    /// Whether the publish just routed could turn out otherwise if the broker's time were behind.
    #[inline]
    pub fn publish_depends_on_time(&self, message: &Message) -> bool {
        let targets = &self.topology.route.targets;
        self.cx.trace.is_on()
            || message.may_expire()
            || !targets.delays.is_empty()
            || targets.queues.iter().any(|&id| self.queues[id].depends_on_time())
    }

    /// The second half of a publish.
    #[inline(always)]
    pub fn publish(
        &mut self,
        channel: ChannelId,
        message: Message,
        routed: Routed,
        mandatory: bool,
    ) -> Result<Outcome> {
        let (message, publisher) = (routed.rewritten.unwrap_or(message), &mut self.connections[channel]);
        let is_transactional = publisher.transaction.is_some();
        publisher.meter.add(Figure::Publish, 1);
        publisher.meter.vhost.add(Figure::PublishOut, self.topology.route.targets.queues.len() as u64);
        if publisher.party == Party::Client {
            self.audit.on_publish(publisher, &message, &self.topology.route.targets.queues, &mut self.queues);
        }
        if is_transactional {
            let cost = Transaction::cost(&message, &self.topology.route.targets);
            self.cx.memory.check_room(Use::Transactions, cost as u64)?;
        }
        let id = self.totals.last_message_id + 1;
        if let Some(striker) = self.striker() {
            match striker.on_publish(channel, &message, id, message.routing_key().starts_with(REPLY_TO.as_bytes())) {
                Fate::Normal => {}
                Fate::Nacked => self.faults.nack_next += 1,
                Fate::Lost => return Ok(Outcome::Refused(refusal!(CutOnPurpose))),
            }
        }
        self.totals.published += 1;
        self.totals.last_message_id += 1;
        self.topology.count_publish(routed.exchange);
        message.set_id(self.totals.last_message_id);
        if self.cx.trace.is_on() || self.faults.nack_next > 0 {
            let site = || self.connections[channel].site.clone();
            self.cx.record(EventKind::Published, &message, &site);
            if self.faults.nack_next > 0 {
                self.faults.nack_next -= 1;
                self.cx.record(EventKind::Dropped(Dropped::Refused), &message, &site);
                return Ok(Outcome::Refused(refusal!(NackedOnPurpose)));
            }
            self.topology.record_route(routed.exchange, &message, &mut self.cx);
        }
        if is_transactional && let Some(transaction) = &mut self.connections[channel].transaction {
            transaction.add_publish(message, &self.topology.route.targets, mandatory, &mut self.cx.memory);
            return Ok(Outcome::Accepted(0));
        }
        Ok(self.send_along_route(channel, Some(routed.exchange), message, mandatory))
    }

    #[inline(always)]
    fn send_along_route(
        &mut self,
        channel: ChannelId,
        exchange: Option<ExchangeId>,
        message: Message,
        mandatory: bool,
    ) -> Outcome {
        if self.topology.route.targets.is_empty() {
            self.totals.unroutable += 1;
            let figure = if mandatory { Figure::ReturnUnroutable } else { Figure::DropUnroutable };
            self.connections.count(channel, figure, 1);
            if mandatory {
                return Outcome::Returned(message);
            }
            let site = &self.connections[channel].site;
            self.audit.on_unroutable(&site.vhost, exchange, &message, site.connection);
            return Outcome::Accepted(0);
        }
        match self.distribute(&message, Some(channel), None) {
            None if mandatory && self.reaches_no_real_queue() => Outcome::Returned(message),
            None => Outcome::Accepted(self.topology.route.targets.queues.len()),
            Some(queue) => Outcome::Refused(refusal!(QueueFull { queue: self.queues[queue].resource() })),
        }
    }

    /// Whether the route in hand leads only to reply addresses, in a release that does not count them as queues.
    fn reaches_no_real_queue(&self) -> bool {
        let targets = &self.topology.route.targets;
        !self.cx.release.reply_address_is_queue
            && targets.delays.is_empty()
            && targets.queues.iter().all(|&id| self.queues[id].role == Role::ReplyTo)
    }

    /// Offers a message to each target of the route in hand, and adds those that take it to `takers`. Returns a queue
    /// that refused it, if any did.
    pub(super) fn distribute(
        &mut self,
        message: &Message,
        publisher: Option<ChannelId>,
        mut takers: Option<&mut Vec<Destination>>,
    ) -> Option<QueueId> {
        let Self { topology, queues, connections, cx, .. } = self;
        let (mut arrival, mut refuser) = (Arrival::new(message, publisher, topology.route.targets.queues.len()), None);
        for &id in &topology.route.targets.queues {
            if !queues.accept(id, &mut arrival, connections, cx) {
                refuser = Some(id);
            } else if let Some(takers) = &mut takers {
                takers.push(Destination::Queue(id));
            }
        }
        while let Some((id, delay)) = topology.route.targets.delays.pop() {
            topology.record(EventKind::Delayed, id, message, cx);
            if let Some(delayed) = topology.delayed_mut(id) {
                delayed.add(id, message.clone(), delay, cx);
            }
            if let Some(takers) = &mut takers {
                takers.push(Destination::Exchange(id));
            }
        }
        refuser
    }

    /// Returns what became of each publish.
    pub fn commit(&mut self, id: ChannelId) -> Result<Vec<Outcome>> {
        let Transaction { publishes, verdicts, .. } =
            self.connections.channel_mut(id)?.end_transaction(&mut self.cx.memory)?;
        let mut outcomes = Vec::new();
        for (message, mut targets, mandatory) in publishes {
            let was_routed = !targets.is_empty();
            targets.queues.retain(|&queue| self.queues.get(queue).is_some());
            targets.delays.retain(|&(exchange, _)| self.topology.delayed(exchange).is_some());
            self.topology.route.forget();
            self.topology.route.targets = targets;
            outcomes.push(self.send_along_route(id, None, message, mandatory && !was_routed));
        }
        for (held, verdict) in verdicts {
            self.settle_now(id, held, verdict);
        }
        Ok(outcomes)
    }

    /// For a protocol that keeps transactions itself. What it has not had refunded goes back when the channel closes.
    pub fn charge_uncommitted(&mut self, id: ChannelId, bytes: usize) -> Result<()> {
        self.cx.memory.check_room(Use::Transactions, bytes as u64)?;
        self.connections.channel_mut(id)?.uncommitted += bytes;
        self.cx.memory.charge(Use::Transactions, bytes);
        Ok(())
    }

    pub fn refund_uncommitted(&mut self, id: ChannelId, bytes: usize) {
        if let Ok(channel) = self.connections.channel_mut(id) {
            channel.uncommitted -= bytes;
            self.cx.memory.refund(Use::Transactions, bytes);
        }
    }

    /// Keeps a message that has just been published on `channel` for those who subscribe to its MQTT topic later.
    pub fn retain(&mut self, channel: ChannelId, message: Message) {
        if let Ok(channel) = self.connections.channel(channel) {
            self.topology.retain(channel.vhost, message, &mut self.cx);
        }
    }

    /// One with a delay waits in a queue, and as in RabbitMQ is then not retained.
    #[cold]
    pub(super) fn publish_will(&mut self, id: ConnectionId, will: &Will) -> Result<()> {
        // Nobody can be blocked for a will, and a crowd that leaves together can make any number of copies.
        if !self.cx.memory.has_room_to_copy() {
            return Err(refusal!(Blocked { alarm: Alarm::Memory, failure: None }));
        }
        let mut message = will.at(self.now());
        if will.is_delayed() {
            let queue =
                format!("{WILL_QUEUE}{}", self.connections[id].identity.client_id.as_deref().unwrap_or_default());
            self.check_and_prepare(will.channel, &message)?;
            let spec = QueueSpec { durable: true, arguments: will.queue_arguments(), ..QueueSpec::default() };
            self.declare_queue(will.channel, &queue, spec)?;
            message = will.waiting_in(&queue, &message);
        }
        self.route_and_publish(will.channel, message.clone(), true, &[])?;
        if mqtt::is_retained(&message) && !will.is_delayed() {
            self.retain(will.channel, message);
        }
        Ok(())
    }

    /// For a caller that reports a returned message as an error.
    pub fn no_route(&self, channel: ChannelId, message: &Message) -> Refusal {
        let vhost = &self.topology[self.connections[channel].vhost];
        refusal!(NoRoute { exchange: vhost.exchange(&text(message.exchange())), key: text(message.routing_key()) })
    }

    /// Checks a publish without routing it. Returns its exchange, and the message as queues would get it.
    pub fn check_and_prepare(&self, channel: ChannelId, message: &Message) -> Result<(ExchangeId, Message)> {
        self.connections.channel(channel)?;
        let Routed { exchange, rewritten } = self.check_publish(channel, message)?;
        Ok((exchange, rewritten.unwrap_or_else(|| message.clone())))
    }

    #[inline(never)]
    fn check_publish(&self, channel: ChannelId, message: &Message) -> Result<Routed> {
        let channel = &self.connections[channel];
        let (vhost, identity) = (&self.topology[channel.vhost], self.connections.identity(channel));
        if identity.is_restricted(Right::Write) {
            identity.permit(Right::Write, vhost.exchange(&text(message.exchange())))?;
        }
        let exchange = vhost.find_exchange(message.exchange())?;
        if self.topology[exchange].spec.internal {
            return Err(refusal!(InternalExchange { exchange: vhost.exchange(&self.topology[exchange].name) }));
        }
        let rewritten = if message.is_plain() { None } else { self.prepare(channel, message)? };
        if !identity.topics.is_empty() {
            self.permit_keys(channel, rewritten.as_ref().unwrap_or(message))?;
        }
        Ok(Routed { exchange, rewritten })
    }

    /// Those in `CC` and `BCC` route it too, so each must be allowed.
    #[cold]
    fn permit_keys(&self, channel: &Channel, message: &Message) -> Result<()> {
        let (exchange, mut verdict) = (text(message.exchange()), Ok(()));
        message.each_key(|key| {
            if verdict.is_ok() {
                verdict = self.permit_topic(channel.connection, Right::Write, &exchange, &text(key));
            }
        });
        verdict
    }

    /// Checks the properties that the broker acts on, and rewrites the message if they call for it.
    fn prepare(&self, channel: &Channel, message: &Message) -> Result<Option<Message>> {
        // In MQTT, `CC` is a user property like any other, and a message may take more than ten years to expire.
        if mqtt::properties(message).is_some() {
            return Ok(None);
        }
        let parts = message.parts();
        let mut properties = parts.properties;
        if properties.get(Property::ReplyTo) == Some(REPLY_TO.as_bytes()) {
            properties = properties.with(Property::ReplyTo, Some(self.reply_address(channel)?.as_bytes()));
        }
        let check_user_id =
            || parts.properties.get(Property::UserId).map_or(Ok(()), |claimed| self.check_user_id(channel, claimed));
        if self.cx.release.user_id_is_checked_first {
            check_user_id()?;
        }
        let expiration =
            properties.get(Property::Expiration).map(|given| parse_expiration(&text(given))).transpose()?;
        properties = properties.with(Property::Expiration, expiration.as_ref().map(String::as_bytes));

        let mut notes = parts.notes.to_table();
        for header in ["CC", "BCC"] {
            match properties.header(header) {
                Some(keys @ Field::Array(_)) => notes.push(header.as_bytes(), keys),
                Some(other) => return Err(refusal!(RoutingHeaderNotAnArray { header, given: other.type_name() })),
                None => {}
            }
        }
        let without_bcc = notes.get("BCC").map(|_| properties.headers().without("BCC"));
        if let Some(headers) = &without_bcc {
            properties = properties.with_headers(headers.fields());
        }

        check_user_id()?;
        let is_changed = notes.fields() != parts.notes || properties != parts.properties;
        Ok(is_changed.then(|| message.rewritten(&Parts { properties, notes: notes.fields(), ..parts })))
    }

    fn check_user_id(&self, channel: &Channel, claimed: &[u8]) -> Result<()> {
        let user = &self.connections.identity(channel).user;
        let may_impersonate = || self.access.tags(user).iter().any(|tag| &**tag == "impersonator");
        if channel.party != Party::Client || claimed == user.as_bytes() || may_impersonate() {
            return Ok(());
        }
        Err(refusal!(WrongUserId { claimed: text(claimed), user }))
    }
}

/// Returns it as RabbitMQ passes it on, with no sign or leading zeros.
fn parse_expiration(expiration: &str) -> Result<String> {
    let invalid = |complaint: Complaint| refusal!(InvalidExpiration { expiration, complaint });
    let digits = expiration.strip_prefix(['+', '-']).unwrap_or(expiration);
    let leftover = digits.trim_start_matches(|each: char| each.is_ascii_digit());
    if leftover.len() == digits.len() {
        return Err(invalid(Complaint::NoDigits));
    } else if !leftover.is_empty() {
        return Err(invalid(phrase!(Complaint::TextAfterDigits { leftover })));
    }
    let ttl: i64 = expiration.parse().map_err(|_| invalid(phrase!(Complaint::OverTenYears { value: expiration })))?;
    Rule::Between(0, MAX_TTL).check(ttl.into()).map_err(invalid)?;
    Ok(ttl.to_string())
}
