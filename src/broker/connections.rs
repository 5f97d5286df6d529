//! Connections and channels: opening them, and what closing them gives back.

use std::collections::VecDeque;
use std::mem;
use std::rc::Rc;

use super::Broker;
use super::access::{Login, Permissions};
use super::delivery::{Posted, Unacked};
use super::publishing::Transaction;
use super::timers::Timer;
use crate::ids::{ChannelId, ConnectionId, ConsumerId, OutboxId, QueueId, VhostId};
use crate::message::{Map, Millis, NEVER, Name, Refusal, Result, Set, Table, refusal};

/// Who is at the other end of a connection.
#[derive(Debug, Clone, Default)]
pub struct Peer {
    /// As RabbitMQ names connections: `127.0.0.1:50000 -> 127.0.0.1:5672`. Empty for one in this process.
    pub name: Name,
    pub client_properties: Table,
}

pub struct Connection {
    pub serial: u64,
    pub vhost: VhostId,
    pub outbox: OutboxId,
    pub user: Name,
    /// `None` lifts every check.
    pub permissions: Option<Rc<Permissions>>,
    /// It is the broker's own, so it is not listed and a refusal closes nothing.
    pub is_own: bool,
    /// It is not listed, may send any `user_id`, and has no ack time-out unless a queue asks for one.
    pub is_shovel: bool,
    pub peer: Peer,
    pub opened_at: Millis,
    pub channels: Set<ChannelId>,
    pub exclusive_queues: Set<QueueId>,
}

impl Connection {
    /// Its serial, or zero for the broker's own.
    pub fn public_id(&self) -> u64 {
        if self.is_own { 0 } else { self.serial }
    }
}

pub struct Channel {
    pub connection: ConnectionId,
    pub vhost: VhostId,
    pub outbox: OutboxId,
    pub number: u16,
    pub is_own: bool,
    /// What an empty queue name stands for.
    pub last_queue: Option<Name>,

    pub consumers: Map<Name, ConsumerId>,
    pub reply_queue: Option<QueueId>,
    /// For each consumer started from now on. Zero is no limit.
    pub prefetch: u32,
    /// For all of its consumers together.
    pub global_prefetch: u32,
    pub global_unacked: u32,
    pub global_held_by_get: u32,
    /// The consumers that wait for room under `global_prefetch`.
    pub parked: VecDeque<ConsumerId>,
    pub unacked: Unacked,
    pub ack_due: Millis,

    pub confirms: bool,
    pub transaction: Option<Box<Transaction>>,
}

impl Broker {
    /// Opens a connection whose notices go to `outbox`.
    pub fn connect(&mut self, login: Login, vhost: &str, outbox: OutboxId, peer: Peer) -> Result<ConnectionId> {
        if self.faults.refuse_connections && !login.is_shovel {
            return Err(refusal!(ConnectionForced, "the broker is refusing connections"));
        }
        self.check_room_to_connect()?;
        let (vhost, permissions) = self.admit(&login, vhost)?;
        let id = self.add_connection(vhost, outbox, login.user);
        let connection = &mut self.connections[id];
        (connection.permissions, connection.peer, connection.is_shovel) = (permissions, peer, login.is_shovel);
        Ok(id)
    }

    /// Opens a channel with every right, which stays open whatever is refused on it.
    pub fn open_own_channel(&mut self, vhost: &str, outbox: OutboxId) -> Result<ChannelId> {
        let id = self.add_connection(self.vhost_id(vhost)?, outbox, Name::default());
        self.connections[id].is_own = true;
        self.open_channel(id, 1)
    }

    fn add_connection(&mut self, vhost: VhostId, outbox: OutboxId, user: Name) -> ConnectionId {
        let serial = self.next_arrival();
        self.connections.insert(Connection {
            serial,
            vhost,
            outbox,
            user,
            permissions: None,
            is_own: false,
            is_shovel: false,
            peer: Peer::default(),
            opened_at: self.now,
            channels: Set::default(),
            exclusive_queues: Set::default(),
        })
    }

    pub fn open_channel(&mut self, connection_id: ConnectionId, number: u16) -> Result<ChannelId> {
        self.check_room_to_attach()?;
        let connection = self.connections.get_mut(connection_id);
        let connection = connection.ok_or_else(|| refusal!(ChannelError, "the connection is closed"))?;
        let id = self.channels.insert(Channel {
            connection: connection_id,
            vhost: connection.vhost,
            outbox: connection.outbox,
            number,
            is_own: connection.is_own,
            last_queue: None,
            consumers: Map::default(),
            reply_queue: None,
            prefetch: 0,
            global_prefetch: 0,
            global_unacked: 0,
            global_held_by_get: 0,
            parked: VecDeque::new(),
            unacked: Unacked::default(),
            ack_due: NEVER,
            confirms: false,
            transaction: None,
        });
        connection.channels.insert(id);
        Ok(id)
    }

    #[inline(always)]
    pub(super) fn channel(&self, id: ChannelId) -> Result<&Channel> {
        self.channels.get(id).ok_or_else(channel_closed)
    }

    #[inline(always)]
    pub(super) fn channel_mut(&mut self, id: ChannelId) -> Result<&mut Channel> {
        self.channels.get_mut(id).ok_or_else(channel_closed)
    }

    pub fn is_open(&self, channel: ChannelId) -> bool {
        self.channels.contains_key(channel)
    }

    pub fn is_own(&self, channel: ChannelId) -> bool {
        self.channels.get(channel).is_some_and(|channel| channel.is_own)
    }

    pub fn holds_unacked(&self, channel: ChannelId) -> bool {
        self.channels.get(channel).is_some_and(|channel| channel.unacked.len() > 0)
    }

    pub fn is_connected(&self, connection: ConnectionId) -> bool {
        self.connections.contains_key(connection)
    }

    /// Hands what it has not acknowledged to the next consumer.
    pub fn close_channel(&mut self, id: ChannelId) {
        self.remove_channel(id);
        self.conclude();
    }

    pub fn close_connection(&mut self, id: ConnectionId) {
        self.remove_connection(id);
        self.conclude();
    }

    /// Closes what AMQP says that `refusal` closes, and tells the channel's door.
    pub fn close_for(&mut self, channel: ChannelId, refusal: &Refusal) {
        let Some(&Channel { connection, outbox, number, is_own: false, .. }) = self.channels.get(channel) else {
            return;
        };
        if refusal.code().closes_connection() {
            self.evict(connection, refusal.clone());
        } else {
            self.remove_channel(channel);
            self.post(outbox, Posted::ChannelClosed(Box::new((channel, number, refusal.clone()))));
        }
        self.conclude();
    }

    /// Closes the connection that `inspect` lists under `serial`.
    pub fn force_close(&mut self, serial: u64, reason: &str) {
        self.evict_where(&|connection| connection.serial == serial && !connection.is_own, reason);
    }

    pub(super) fn evict_where(&mut self, chosen: &dyn Fn(&Connection) -> bool, reason: &str) {
        let ids: Vec<_> = self.connections.iter().filter(|(_, each)| chosen(each)).map(|(id, _)| id).collect();
        ids.into_iter().for_each(|id| self.evict(id, refusal!(ConnectionForced, "{reason}")));
        self.conclude();
    }

    fn evict(&mut self, id: ConnectionId, refusal: Refusal) {
        let outbox = self.connections[id].outbox;
        if let Some(&channel) = self.connections[id].channels.first().filter(|_| self.connections[id].is_own) {
            self.post(outbox, Posted::ChannelClosed(Box::new((channel, 1, refusal.clone()))));
        }
        self.remove_connection(id);
        self.post(outbox, Posted::ConnectionClosed(Box::new((id, refusal))));
    }

    fn remove_connection(&mut self, id: ConnectionId) {
        let Some(connection) = self.connections.get_mut(id) else { return };
        let (channels, queues) = (mem::take(&mut connection.channels), mem::take(&mut connection.exclusive_queues));
        channels.into_iter().for_each(|channel| self.remove_channel(channel));
        queues.into_iter().for_each(|queue| self.remove_queue(queue));
        self.connections.remove(id);
    }

    fn remove_channel(&mut self, id: ChannelId) {
        if !self.is_open(id) {
            return;
        }
        if self.channels[id].transaction.is_some() {
            self.rollback(id).ok();
        }
        self.abandon_unacked(id);
        mem::take(&mut self.channels[id].consumers).into_values().for_each(|consumer| self.remove_consumer(consumer));
        if let Some(mut channel) = self.channels.remove(id) {
            self.timers.set(Timer::Ack(id), &mut channel.ack_due, NEVER);
            self.connections[channel.connection].channels.swap_remove(&id);
        }
    }
}

#[cold]
fn channel_closed() -> Refusal {
    refusal!(ChannelError, "the channel is closed")
}
