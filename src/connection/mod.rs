//! Connections, their channels and consumers, and what each is owed or holds.
//!
//! A delivery has two steps. A queue *assigns* a message to a consumer, which uses up its prefetch and leaves a notice
//! in an outbox. When that notice is *taken*, the message gets its delivery tag and is unacked. Until then nobody has
//! seen it, so a cancel can put it back as if nothing had happened.

mod channel;
mod consumer;
mod credit;
mod events;
mod habits;
mod outbox;
mod peer;
mod transaction;
mod unacked;
mod will;

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use slotmap::SlotMap;

pub use channel::Channel;
pub use consumer::{ConsumeOptions, Consumer, Cursor, OnTimeout, Presenter, Seniority, State, present};
pub use credit::{Holder, Taker};
pub use habits::Habits;
pub use outbox::{Notice, Offer, Posted, Taken};
pub use peer::{Address, Connection, Party, Peer, ProtocolFamily};
pub use transaction::{Targets, Transaction};
pub use unacked::{Held, Verdict};
pub use will::{WILL_QUEUE, Will};

use self::outbox::Outboxes;
use crate::access::{Access, Identity, Permissions};
use crate::context::{Context, Figure, Happening, Meter, Timer, Use, VhostCounts};
use crate::ids::{ChannelId, ConnectionId, ConsumerId, OutboxId, VhostId};
use crate::message::{Map, Millis, NEVER, Name, Set};
use crate::refusal::{Result, refusal};

#[derive(Default)]
pub struct Connections {
    /// Boxed, since the map doubles as it grows, and a connection is large.
    connections: SlotMap<ConnectionId, Box<Connection>>,
    channels: SlotMap<ChannelId, Channel>,
    consumers: SlotMap<ConsumerId, Consumer>,
    /// For each consumer that had a time-out of its own and has gone: that, and how many deliveries it still holds.
    outlasting_timeouts: Map<ConsumerId, (Millis, u32)>,
    pub outboxes: Outboxes,
    /// Consumers whose outbox has room again.
    unblocked: VecDeque<ConsumerId>,
    /// Channels that may have room again under their global prefetch limit.
    relieved: Vec<ChannelId>,
    /// Numbers consumers and connections in their order of arrival.
    arrivals: u64,
    /// How many of the connections are clients'.
    clients: usize,
}

impl Connections {
    pub fn next_arrival(&mut self) -> u64 {
        self.arrivals += 1;
        self.arrivals
    }

    pub fn client_count(&self) -> usize {
        self.clients
    }

    pub fn connections(&self) -> impl ExactSizeIterator<Item = (ConnectionId, &Connection)> {
        self.connections.iter().map(|(id, connection)| (id, &**connection))
    }

    pub fn channels(&self) -> impl ExactSizeIterator<Item = (ChannelId, &Channel)> {
        self.channels.iter()
    }

    pub fn consumers(&self) -> impl ExactSizeIterator<Item = (ConsumerId, &Consumer)> {
        self.consumers.iter()
    }

    pub fn connection(&self, id: ConnectionId) -> Result<&Connection> {
        self.connections.get(id).map(Box::as_ref).ok_or_else(|| refusal!(ConnectionClosed))
    }

    #[inline]
    pub fn channel(&self, id: ChannelId) -> Result<&Channel> {
        self.channels.get(id).ok_or_else(|| refusal!(ChannelClosed))
    }

    #[inline]
    pub fn channel_mut(&mut self, id: ChannelId) -> Result<&mut Channel> {
        self.channels.get_mut(id).ok_or_else(|| refusal!(ChannelClosed))
    }

    pub fn is_open(&self, channel: ChannelId) -> bool {
        self.channels.contains_key(channel)
    }

    #[inline]
    pub fn consumer(&self, id: ConsumerId) -> Option<&Consumer> {
        self.consumers.get(id)
    }

    /// The time-out that a consumer has of its own. It holds for the consumer's deliveries after a cancel too.
    #[inline]
    pub fn ack_timeout_of(&self, id: ConsumerId) -> Option<Millis> {
        self.consumer(id).map_or_else(|| Some(self.outlasting_timeouts.get(&id)?.0), |consumer| consumer.ack_timeout)
    }

    /// It does nothing for a channel that has closed.
    #[inline]
    pub fn count(&self, channel: ChannelId, figure: Figure, amount: u64) {
        if let Some(channel) = self.channels.get(channel) {
            channel.meter.add(figure, amount);
        }
    }

    /// Who is using a channel.
    #[inline]
    pub fn identity(&self, channel: &Channel) -> &Identity {
        &self.connections[channel.connection].identity
    }

    pub fn add_connection(
        &mut self,
        (vhost, vhost_name, counts): (VhostId, Name, &Rc<VhostCounts>),
        outbox: OutboxId,
        (identity, party): (Identity, Party),
        peer: Peer,
        cx: &mut Context,
    ) -> ConnectionId {
        cx.memory.charge(Use::Declarations, peer.footprint() + identity.footprint());
        let serial = self.next_arrival();
        let connection = Connection {
            serial,
            vhost,
            vhost_name,
            outbox,
            identity,
            party,
            peer,
            opened_at: cx.clock.wall_time(),
            channels: Set::default(),
            exclusive_queues: Set::default(),
            will: None,
            charged: 0,
            habits: Habits::default(),
            meter: Meter::new(counts),
            single_use_channels: 0,
            ending: (Happening::ConnectionClosed, None),
        };
        if party == Party::Client {
            self.clients += 1;
            counts.add(Figure::ConnectionCreated, 1);
            cx.log(&|| connection.log_entry(Happening::ConnectionOpened));
        }
        connection.announce("connection.created", cx);
        self.connections.insert(Box::new(connection))
    }

    /// Its channels must be gone.
    pub fn remove_connection(&mut self, id: ConnectionId, cx: &mut Context) {
        if let Some(connection) = self.connections.remove(id) {
            cx.memory.refund(Use::Declarations, connection.peer.footprint() + connection.identity.footprint());
            cx.memory.refund(Use::Declarations, connection.charged);
            connection.announce("connection.closed", cx);
            if connection.party == Party::Client {
                self.clients -= 1;
                connection.meter.vhost.add(Figure::ConnectionClosed, 1);
                cx.log(&|| match &connection.ending {
                    (event, Some(refusal)) => connection.log_entry(*event).because(refusal),
                    (event, None) => connection.log_entry(*event),
                });
            }
        }
    }

    /// Counts bytes that a connection's protocol is about to keep, until `refund` or the connection's end.
    pub fn charge(&mut self, id: ConnectionId, bytes: usize, cx: &mut Context) -> Result<()> {
        cx.memory.check_room(Use::Declarations, bytes as u64)?;
        cx.memory.charge(Use::Declarations, bytes);
        self.connections[id].charged += bytes;
        Ok(())
    }

    pub fn refund(&mut self, id: ConnectionId, bytes: usize, cx: &mut Context) {
        cx.memory.refund(Use::Declarations, bytes);
        self.connections[id].charged -= bytes;
    }

    pub fn forget_counts(&mut self) {
        for connection in self.connections.values_mut() {
            connection.habits.clear();
            connection.meter.own.clear();
            connection.single_use_channels = 0;
        }
        for channel in self.channels.values_mut() {
            channel.habits.clear();
            channel.meter.own.clear();
        }
    }

    /// For a policy that has changed how long deliveries may be held.
    pub fn review_ack_timeouts(&mut self, cx: &mut Context) {
        for (id, channel) in &mut self.channels {
            channel.review_ack_timeout(id, cx);
        }
    }

    /// Holds the user's open connections to permissions that have just changed.
    pub fn enforce(&mut self, permissions: &Rc<Permissions>) {
        for Connection { vhost_name, identity, .. } in self.connections.values_mut().map(Box::as_mut) {
            if *vhost_name == permissions.vhost
                && identity.user == permissions.user
                && let Some(held) = &mut identity.permissions
            {
                *held = Rc::clone(permissions);
            }
        }
    }

    /// The same for topic permissions.
    pub fn enforce_topics(&mut self, user: &str, vhost: &str, access: &Access, cx: &mut Context) {
        for Connection { vhost_name, identity, .. } in self.connections.values_mut().map(Box::as_mut) {
            if &**vhost_name == vhost && &*identity.user == user && identity.permissions.is_some() {
                cx.memory.refund(Use::Declarations, identity.footprint());
                identity.set_topics(access.topics(user, vhost));
                cx.memory.charge(Use::Declarations, identity.footprint());
            }
        }
    }

    /// With no `number`, it gets one that is free.
    pub fn add_channel(
        &mut self,
        connection_id: ConnectionId,
        number: Option<u16>,
        cx: &mut Context,
    ) -> Result<ChannelId> {
        let connection = self.connection(connection_id)?;
        let most = cx.config.channel_max;
        if connection.channels.len() >= most.into() {
            return Err(refusal!(ChannelLimit { most }));
        }
        cx.memory.check_room(Use::Declarations, Channel::FOOTPRINT as u64)?;
        cx.memory.charge(Use::Declarations, Channel::FOOTPRINT);
        connection.meter.vhost.add(Figure::ChannelCreated, u64::from(connection.party == Party::Client));
        let number = number.unwrap_or_else(|| self.free_number(connection));
        let id = self.channels.insert(Channel::new(connection_id, connection, number, cx.config.consumer_timeout));
        self.connections[connection_id].channels.insert(id);
        self.announce_channel("channel.created", &self.channels[id], cx);
        Ok(id)
    }

    fn free_number(&self, connection: &Connection) -> u16 {
        let taken: Set<u16> = connection.channels.iter().map(|&id| self.channels[id].number).collect();
        (1..u16::MAX).find(|number| !taken.contains(number)).unwrap_or(u16::MAX)
    }

    /// It must have no consumers left, and hold nothing.
    pub fn remove_channel(&mut self, id: ChannelId, cx: &mut Context) {
        if let Some(mut channel) = self.channels.remove(id) {
            cx.timers.set(Timer::Ack(id), &mut channel.ack_due, NEVER);
            cx.memory.refund(Use::Declarations, Channel::FOOTPRINT);
            channel.meter.vhost.add(Figure::ChannelClosed, u64::from(channel.party == Party::Client));
            let connection = &mut self.connections[channel.connection];
            connection.meter.own.add_all(&channel.meter.own);
            connection.channels.swap_remove(&id);
            self.announce_channel("channel.closed", &channel, cx);
        }
    }

    pub fn add_consumer(&mut self, make: impl FnOnce(ConsumerId) -> Consumer, cx: &mut Context) -> ConsumerId {
        let id = self.consumers.insert_with_key(make);
        let consumer = &self.consumers[id];
        cx.memory.charge(Use::Declarations, consumer.options.footprint());
        self.announce_consumer("consumer.created", consumer, cx);
        let channel = &mut self.channels[consumer.channel];
        channel.consumers.insert(consumer.options.tag.clone(), id);
        // Those that ended while they waited are swept out once they are the majority.
        if channel.parked.len() > 2 * channel.consumers.len() {
            channel.parked.retain(|&each| self.consumers.contains_key(each));
        }
        id
    }

    /// It must have nothing assigned, and be off its queue.
    pub fn remove_consumer(&mut self, id: ConsumerId, cx: &mut Context) {
        let Some(consumer) = self.consumers.remove(id) else { return };
        cx.memory.refund(Use::Declarations, consumer.options.footprint());
        if let Some(timeout) = consumer.ack_timeout.filter(|_| consumer.unacked > 0) {
            self.outlasting_timeouts.insert(id, (timeout, consumer.unacked));
        }
        self.announce_consumer("consumer.deleted", &consumer, cx);
        self.channels[consumer.channel].consumers.swap_remove(consumer.alias.as_ref().unwrap_or(&consumer.options.tag));
        self.outboxes.drop_void_notices(consumer.outbox, &self.consumers);
    }
}

macro_rules! index_by {
    ($($id:ty => $field:ident: $part:ty,)*) => {$(
        impl Index<$id> for Connections {
            type Output = $part;

            #[inline]
            fn index(&self, id: $id) -> &$part {
                &self.$field[id]
            }
        }

        impl IndexMut<$id> for Connections {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $part {
                &mut self.$field[id]
            }
        }
    )*};
}

index_by! {
    ConnectionId => connections: Connection,
    ChannelId => channels: Channel,
    ConsumerId => consumers: Consumer,
}
