//! Opening and closing connections and channels, one at a time or all at once.

use std::mem;

use super::{Broker, Shovelling};
use crate::access::{Identity, Limit, Login, Right};
use crate::audit::Refusee;
use crate::connection::{Channel, Connection, Party, Peer, Posted};
use crate::context::{GUEST, Happening, LogEntry, LoginFailure, Use};
use crate::ids::{ChannelId, ConnectionId, OutboxId, VhostId};
use crate::message::{Message, Name, Table};
use crate::queue::Role;
use crate::refusal::{Cause, Refusal, Result, refusal};
use crate::topology::VhostSpec;

impl Broker {
    /// `is_local` is whether the client is on this machine.
    pub fn log_in(&self, user: &[u8], password: &[u8], is_local: bool) -> Option<Login> {
        self.access.log_in(user, password).filter(|_| self.cx.config.admits(user, is_local))
    }

    /// Opens a connection whose notices go to `outbox`.
    pub fn connect(&mut self, login: Login, vhost: &str, outbox: OutboxId, peer: Peer) -> Result<ConnectionId> {
        let party = if let Login::Shovel = login { Party::Shovel } else { Party::Client };
        let is_counted = matches!(login, Login::User(_) | Login::Trusted(_));
        if self.cx.is_stopping {
            return Err(refusal!(ShuttingDown));
        } else if self.faults.refuse_connections && party == Party::Client {
            return Err(refusal!(RefusingConnections));
        } else if is_counted && self.is_at_connection_limit() {
            return Err(refusal!(ConnectionLimit { most: self.cx.config.max_connections }));
        }
        self.cx.memory.check_room(Use::Declarations, peer.footprint() as u64)?;
        if matches!(login, Login::Trusted(_)) && self.topology.vhost_id(vhost).is_err() {
            self.put_vhost(vhost, VhostSpec::default(), GUEST)?;
        }
        let id = self.topology.vhost_id(vhost).map_err(|_| refusal!(VhostNotFound { vhost }))?;
        let (identity, vhost) =
            (self.access.admit(login, vhost)?, (id, self.topology[id].name.clone(), &self.topology[id].counts));
        if is_counted {
            self.check_vhost_and_user_limits(&identity.user, id)?;
        }
        Ok(self.connections.add_connection(vhost, outbox, (identity, party), peer, &mut self.cx))
    }

    pub fn is_at_connection_limit(&self) -> bool {
        self.connections.client_count() >= self.cx.config.max_connections
    }

    fn check_vhost_and_user_limits(&self, user: &Name, id: VhostId) -> Result<()> {
        let vhost = &self.topology[id].name;
        let in_vhost = || self.sum_over_clients(&|each| usize::from(each.vhost == id));
        let of_user = || self.sum_over_clients(&|each| usize::from(each.identity.user == *user));
        if let Some(most) = Limit::Connections.reached(self.topology.parameters.limits_of(vhost), &in_vhost) {
            Err(refusal!(VhostConnectionLimit { vhost, user, most }))
        } else if let Some(most) = Limit::Connections.reached(self.access.limits(user), &of_user) {
            Err(refusal!(UserConnectionLimit { user, most }))
        } else {
            Ok(())
        }
    }

    fn check_channel_limit(&self, connection: &Connection) -> Result<()> {
        let user = &connection.identity.user;
        let open = || self.sum_over_clients(&|each| if each.identity.user == *user { each.channels.len() } else { 0 });
        match Limit::Channels.reached(self.access.limits(user), &open) {
            Some(most) if connection.is_counted() => Err(refusal!(UserChannelLimit { user, most })),
            _ => Ok(()),
        }
    }

    fn sum_over_clients(&self, count: &dyn Fn(&Connection) -> usize) -> usize {
        self.connections.connections().filter(|(_, each)| each.is_counted()).map(|(_, each)| count(each)).sum()
    }

    /// Gives the connection an MQTT client id that no other has, which is `{client_id}` in its topic permissions.
    pub fn set_client_id(&mut self, id: ConnectionId, client_id: &str) -> Result<()> {
        let &Connection { identity: ref before, vhost, ref vhost_name, .. } = self.connections.connection(id)?;
        let client_id = Name::from(client_id);
        let mut identity = Identity { client_id: Some(client_id.clone()), ..before.clone() };
        if identity.permissions.is_some() {
            identity.set_topics(self.access.topics(&identity.user, vhost_name));
        }
        self.cx.memory.check_room(Use::Declarations, identity.footprint() as u64)?;
        self.cx.memory.charge(Use::Declarations, identity.footprint());
        self.cx.memory.refund(Use::Declarations, before.footprint());
        self.connections[id].identity = identity;
        self.topology.set_holder_of(vhost, &client_id, Some(id));
        self.topology.route.forget();
        Ok(())
    }

    /// Asks what a publish (`Write`) or a bind (`Read`) with this key asks of topic permissions, and does neither.
    pub fn permit_topic(&self, id: ConnectionId, right: Right, exchange: &str, key: &str) -> Result<()> {
        let Connection { identity, vhost, .. } = self.connections.connection(id)?;
        let vhost = &self.topology[*vhost];
        match vhost.exchanges.get(exchange.as_bytes()) {
            Some(&id) if &*self.topology[id].spec.kind == "topic" => {
                identity.permit_topic(right, vhost.exchange(exchange), key)
            }
            _ => Ok(()),
        }
    }

    /// Opens a channel with every right, which stays open whatever is refused on it.
    pub fn open_own_channel(&mut self, vhost: &str, outbox: OutboxId) -> Result<ChannelId> {
        let id = self.topology.vhost_id(vhost)?;
        self.check_room_to_attach()?;
        let (vhost, who) =
            ((id, self.topology[id].name.clone(), &self.topology[id].counts), (Identity::default(), Party::Broker));
        let connection = self.connections.add_connection(vhost, outbox, who, Peer::default(), &mut self.cx);
        self.open_channel(connection, None).inspect_err(|_| self.close_connection(connection))
    }

    /// With no `number`, it gets one that is free.
    pub fn open_channel(&mut self, connection: ConnectionId, number: Option<u16>) -> Result<ChannelId> {
        self.check_room_to_attach()?;
        self.check_channel_limit(self.connections.connection(connection)?)?;
        self.connections.add_channel(connection, number, &mut self.cx)
    }

    /// What it has not acknowledged goes back to its queues. A will that needs this channel is published first.
    pub fn close_channel(&mut self, id: ChannelId) {
        let Ok(&Channel { connection, .. }) = self.connections.channel(id) else { return };
        if let Some(will) = self.connections[connection].will.take_if(|will| will.channel == id) {
            // It is the broker that publishes it, so no fault that a test has planned for clients may strike it.
            let faults = mem::take(&mut self.faults);
            if let Err(refusal) = self.publish_will(connection, &will) {
                self.log_refusal(connection, &refusal);
            }
            self.faults = faults;
        }
        let channel = &mut self.connections[id];
        _ = channel.roll_back(&mut self.cx.memory);
        self.cx.memory.refund(Use::Transactions, channel.uncommitted);
        self.abandon_unacked(id);
        for consumer in mem::take(&mut self.connections[id].consumers).into_values() {
            self.remove_consumer(consumer);
        }
        let habits = mem::take(&mut self.connections[id].habits);
        self.audit.on_channel_closed(&habits, &mut self.connections[connection]);
        self.connections.remove_channel(id, &mut self.cx);
    }

    pub fn close_connection(&mut self, id: ConnectionId) {
        if self.connections.connection(id).is_err() {
            return;
        }
        if let Connection { identity: Identity { client_id: Some(client_id), .. }, vhost, .. } = &self.connections[id] {
            self.topology.set_holder_of(*vhost, client_id, None);
        }
        for channel in mem::take(&mut self.connections[id].channels) {
            self.close_channel(channel);
        }
        for queue in mem::take(&mut self.connections[id].exclusive_queues) {
            self.remove_queue(queue);
        }
        self.audit.on_connection_closed(&self.connections[id]);
        self.connections.remove_connection(id, &mut self.cx);
    }

    /// Closes what AMQP says that `refusal` closes, and leaves a notice of it.
    pub fn close_for(&mut self, id: ChannelId, refusal: &Refusal) {
        let Ok(&Channel { connection, outbox, number, party, .. }) = self.connections.channel(id) else { return };
        if party == Party::Broker {
            return;
        }
        if refusal.code().closes_connection() {
            self.force_close(connection, refusal);
        } else {
            self.refuse_channel(id, refusal);
            self.connections
                .outboxes
                .post_close(outbox, Posted::ChannelClosed(Box::new((id, number, refusal.clone()))));
        }
    }

    /// Closes a connection on the broker's initiative, and leaves a notice of it.
    pub fn force_close(&mut self, id: ConnectionId, refusal: &Refusal) {
        let Ok(&Connection { outbox, party, ref channels, .. }) = self.connections.connection(id) else { return };
        // Nobody holds the connection of the broker's own channel, so the channel is what must be told.
        if let Some(&channel) = channels.first().filter(|_| party == Party::Broker) {
            self.connections
                .outboxes
                .post_close(outbox, Posted::ChannelClosed(Box::new((channel, 1, refusal.clone()))));
        }
        self.refuse_connection(id, refusal);
        self.connections.outboxes.post_close(outbox, Posted::ConnectionClosed(Box::new((id, refusal.clone()))));
    }

    /// They all close before anything is delivered again, so that what one gives back is not counted against a
    /// message by going to the next.
    pub fn close_connections_where(&mut self, is_chosen: &dyn Fn(&Connection) -> bool, refusal: &Refusal) {
        let chosen = self.connections.connections().filter(|(_, connection)| is_chosen(connection));
        for id in chosen.map(|(id, _)| id).collect::<Vec<_>>() {
            self.force_close(id, refusal);
        }
    }

    /// Closes every connection for good. From here on, what storage has stays as a crash would have left it.
    pub fn shut_down(&mut self) {
        self.cx.is_stopping = true;
        self.close_connections_where(&|connection| connection.party != Party::Broker, &refusal!(ShuttingDown));
    }

    /// Keeps what a RabbitMQ would keep across a restart: what is durable and persistent. The broker's own channels and
    /// their consumers go on.
    pub fn restart(&mut self) {
        self.shut_down();
        if let Some(striker) = self.striker() {
            striker.release_slow_consumers();
        }
        // Under `explore`, the test's own calls must not notice, so it keeps what it holds and what it published.
        if !self.faults.plan.as_ref().is_some_and(|plan| plan.is_exploring) {
            for channel in self.connections.channels().map(|(id, _)| id).collect::<Vec<_>>() {
                self.abandon_in_order(channel);
            }
        }
        for consumer in self.connections.consumers().map(|(id, _)| id).collect::<Vec<_>>() {
            self.queues.recall_unseen(consumer, &mut self.connections, &mut self.cx);
        }
        self.connections.drop_withdrawn_deliveries();
        for id in self.queues.ids() {
            if self.queues[id].spec.durable || self.queues[id].role == Role::ReplyTo {
                let is_spared = |id| self.faults.plan.as_ref().is_some_and(|plan| plan.spares(id));
                let is_lost = |message: &Message| !message.is_persistent() && !is_spared(message.id());
                self.queues.drop_transient_messages(id, &is_lost, &mut self.cx);
            } else {
                self.remove_queue(id);
            }
        }
        let transient = self.topology.exchanges().filter(|(_, exchange)| !exchange.spec.durable);
        self.topology.remove_exchanges(transient.map(|(id, _)| id).collect(), &mut self.cx);
        self.cx.is_stopping = false;
        Shovelling(self).start_all();
    }

    /// The id of the channel's connection, if that is a client's.
    pub(super) fn client_on(&self, channel: ChannelId) -> Option<u64> {
        let channel = &self.connections[channel];
        (channel.party == Party::Client).then_some(channel.site.connection)
    }

    /// Closes a channel because of `refusal`, unless it has been closed already.
    pub fn refuse_channel(&mut self, id: ChannelId, refusal: &Refusal) {
        let Ok(channel) = self.connections.channel(id) else { return };
        let connection = &self.connections[channel.connection];
        self.audit.on_refusal(Refusee::Channel(id, channel, connection), refusal, self.cx.clock.wall_time());
        let entry = || LogEntry { channel: Some(channel.number), ..connection.log_entry(Happening::ChannelClosed) };
        self.cx.log(&|| entry().because(refusal));
        self.connections[id].habits.is_meant_to_last = true;
        self.close_channel(id);
    }

    /// Closes a connection because of `refusal`, unless it has been closed already.
    pub fn refuse_connection(&mut self, id: ConnectionId, refusal: &Refusal) {
        let Ok(connection) = self.connections.connection(id) else { return };
        self.audit.on_refusal(Refusee::Connection(connection), refusal, self.cx.clock.wall_time());
        self.connections[id].habits.is_meant_to_last = true;
        self.connections[id].ending.1 = Some(refusal.clone());
        self.close_connection(id);
    }

    /// For a client that is turned away before it has a connection.
    pub fn refuse_handshake(&mut self, refusal: &Refusal, peer: &Name, is_local: bool) {
        self.audit.on_refusal(Refusee::Handshake, refusal, self.cx.clock.wall_time());
        self.log_turned_away(refusal, peer, is_local);
        if let Cause::AuthenticationFailed { user, .. } | Cause::LoginRefused { user } = refusal.cause() {
            let headers = || Table::default().with("name", LogEntry::shorten(user)).with("connection_name", peer);
            self.cx.announce("user.authentication.failure", &headers);
        }
    }

    /// Only the log says why a login was refused.
    pub fn log_turned_away(&mut self, refusal: &Refusal, peer: &Name, is_local: bool) {
        let (access, config) = (&self.access, self.cx.config.clone());
        self.cx.log(&|| {
            let entry = LogEntry { peer: Some(peer.clone()), ..LogEntry::new(Happening::ConnectionRefused) };
            let (Cause::AuthenticationFailed { user, .. } | Cause::LoginRefused { user }) = refusal.cause() else {
                return entry.because(refusal);
            };
            let login = Some(match access.user(user) {
                Err(_) if user.is_empty() => LoginFailure::Anonymous,
                Err(_) => LoginFailure::UnknownUser,
                Ok(_) if !config.admits(user.as_bytes(), is_local) => LoginFailure::NotLoopback,
                Ok(_) => LoginFailure::WrongPassword,
            });
            LogEntry { event: Happening::LoginRefused, user: Some(LogEntry::shorten(user).into()), login, ..entry }
        });
    }

    /// For a client's mistake that costs it only the frame that it was in.
    pub fn refuse_frame(&mut self, id: ConnectionId, refusal: &Refusal) {
        if let Ok(connection) = self.connections.connection(id) {
            self.audit.on_refusal(Refusee::Frame(connection), refusal, self.cx.clock.wall_time());
        }
        self.log_refusal(id, refusal);
    }

    /// For a refusal that closes nothing.
    pub fn log_refusal(&mut self, id: ConnectionId, refusal: &Refusal) {
        if let Ok(connection) = self.connections.connection(id) {
            self.cx.log(&|| connection.log_entry(Happening::RequestRefused).because(refusal));
        }
    }
}
