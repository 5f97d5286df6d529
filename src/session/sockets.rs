//! All of a broker's sockets, of whatever protocol, and which of them have something for the host.

use std::collections::VecDeque;
use std::mem;

use slotmap::SecondaryMap;

use super::socket::{DELIVERY_BATCH, are_buffers_tight};
use super::{Protocol, Sessions, Socket, Stage, Transport, Wait};
use crate::context::{Figure, Happening, Use};
use crate::ids::OutboxId;
use crate::message::{Millis, Set};
use crate::refusal::{refusal, violation};

/// What may be assigned to one socket's consumers and not yet written. It bounds what a stuck client costs.
const OUTBOX_LIMIT: usize = 1 << 20;
/// The most that a host may keep of a WebSocket message from a client that has not logged in.
const MAX_WITHHELD_IN_HANDSHAKE: usize = 1 << 20;

/// What the host is to do with a socket.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Read,
    Pause,
    HangUp,
}

struct Client {
    protocol: Box<dyn Protocol>,
    /// Received, and not yet acted on.
    unread: Vec<u8>,
    /// What the host has received and keeps, until a WebSocket message is whole.
    withheld: usize,
    /// What memory has been charged for its buffers.
    charged: usize,
    /// The work that its publishes may cause before it waits for the next slice.
    allowance: u64,
}

impl Client {
    /// Acts on what it kept and then on `bytes`, and keeps the rest.
    fn read(&mut self, sessions: &mut Sessions, bytes: &[u8]) {
        let before = self.arriving();
        sessions.reader_allowance = self.allowance;
        if self.unread.is_empty() {
            let used = self.protocol.read(sessions, bytes);
            self.unread = bytes[used..].to_vec();
        } else {
            self.unread.extend_from_slice(bytes);
            // Where no frame was whole, nothing moves, so a large one is not copied again with each read.
            if let used @ 1.. = self.protocol.read(sessions, &self.unread) {
                self.unread = self.unread[used..].to_vec();
            }
        }
        self.allowance = sessions.reader_allowance;
        if let Some(growth @ 1..) = self.arriving().checked_sub(before)
            && let Err(refusal) = sessions.broker().cx.memory.check_room(Use::Buffers, growth as u64)
        {
            self.protocol.close(sessions, &refusal);
        }
        if self.protocol.socket().stage == Stage::Finished {
            self.unread = Vec::new();
        }
    }

    fn arriving(&self) -> usize {
        self.withheld + self.unread.capacity() + self.protocol.buffered()
    }

    /// Brings the memory account up to date with its buffers.
    fn recharge(&mut self, sessions: &mut Sessions) {
        let size = self.arriving() + self.protocol.socket().outgoing.bytes.capacity();
        if size != self.charged {
            let memory = &mut sessions.broker.cx.memory;
            memory.refund(Use::Buffers, mem::replace(&mut self.charged, size));
            memory.charge(Use::Buffers, size);
        }
    }

    fn awaits_sync(&self) -> bool {
        self.protocol.awaits_confirms() || self.protocol.socket().outgoing.is_held()
    }

    /// Writes all that can be written now.
    fn write(&mut self, sessions: &mut Sessions) {
        self.protocol.socket_mut().outgoing.release_synced(sessions);
        self.protocol.write_pending(sessions);
        if let Some(failure) = sessions.storage_failure().filter(|_| self.awaits_sync()) {
            let refusal = refusal!(StorageFailed { failure });
            self.protocol.socket_mut().outgoing.drop_held();
            self.protocol.close(sessions, &refusal);
        }
    }
}

/// A socket goes by the id of its outbox.
#[derive(Default)]
pub struct Sockets {
    clients: SecondaryMap<OutboxId, Client>,
    /// Those that `poll` has yet to look at: in the next round, and in this one.
    ready: Set<OutboxId>,
    round: VecDeque<OutboxId>,
    awaiting_unblock: Set<OutboxId>,
    awaiting_sync: Set<OutboxId>,
    awaiting_slice: Set<OutboxId>,
    has_traffic: bool,
}

impl Sockets {
    /// `speak` gives the socket its protocol.
    pub fn accept(
        &mut self,
        sessions: &mut Sessions,
        transport: Transport,
        speak: fn(Socket) -> Box<dyn Protocol>,
    ) -> OutboxId {
        let id = sessions.command().connections.outboxes.open(OUTBOX_LIMIT);
        let protocol = speak(Socket::new(transport, id));
        let client = Client { protocol, unread: Vec::new(), withheld: 0, charged: 0, allowance: sessions.slice };
        self.clients.insert(id, client);
        id
    }

    pub fn receive(&mut self, sessions: &mut Sessions, id: OutboxId, bytes: &[u8]) {
        let Some(client) = self.clients.get_mut(id) else { return };
        client.protocol.socket_mut().since_received = 0;
        self.has_traffic |= !client.protocol.is_heartbeat(bytes);
        client.withheld = 0;
        client.read(sessions, bytes);
        client.protocol.socket().count(sessions, Figure::BytesReceived, bytes.len());
        client.recharge(sessions);
        self.ready.insert(id);
    }

    /// The host keeps `size` bytes for the next `receive`. If it may not, this closes the connection and returns false.
    pub fn withhold(&mut self, sessions: &mut Sessions, id: OutboxId, size: usize) -> bool {
        let Some(client) = self.clients.get_mut(id) else { return false };
        let socket = client.protocol.socket_mut();
        socket.since_received = 0;
        let room = if socket.is_open() || size <= MAX_WITHHELD_IN_HANDSHAKE {
            sessions.broker().cx.memory.check_room(Use::Buffers, size.saturating_sub(client.withheld) as u64)
        } else {
            Err(violation!(FrameError, "a WebSocket message before the login is too large"))
        };
        match &room {
            Ok(()) => client.withheld = size,
            Err(refusal) => {
                client.protocol.close(sessions, refusal);
                self.ready.insert(id);
            }
        }
        client.recharge(sessions);
        room.is_ok()
    }

    /// Whether more than heartbeats has crossed a socket since this was last asked.
    pub fn take_traffic(&mut self) -> bool {
        mem::take(&mut self.has_traffic)
    }

    /// Whether the socket can take more. While it cannot, its consumers get nothing.
    pub fn set_writable(&mut self, id: OutboxId, is_writable: bool) {
        if let Some(client) = self.clients.get_mut(id) {
            client.protocol.socket_mut().is_writable = is_writable;
            self.ready.extend(is_writable.then_some(id));
        }
    }

    /// Tells these clients that the broker is going away. They all close in one command, so that what one of them
    /// gives back is not delivered to another, and counted against the message.
    pub fn shut_down(&mut self, sessions: &mut Sessions, ids: &[OutboxId]) {
        let (refusal, mut broker) = (refusal!(ShuttingDown), sessions.command());
        for &id in ids {
            let Some(client) = self.clients.get_mut(id) else { continue };
            let socket = client.protocol.socket_mut();
            match socket.stage {
                Stage::Open(connection) => broker.force_close(connection, &refusal),
                _ => socket.stage = Stage::Finished,
            }
            self.ready.insert(id);
        }
    }

    /// The socket has gone.
    pub fn remove(&mut self, sessions: &mut Sessions, id: OutboxId) {
        let Some(mut client) = self.clients.remove(id) else { return };
        // A client that sends and hangs up loses nothing by having been made to take turns.
        if client.protocol.socket().waits_for == Some(Wait::Slice) {
            client.allowance = u64::MAX;
            client.read(sessions, &[]);
        }
        client.protocol.socket().note_ending(sessions, Happening::ConnectionLost);
        client.protocol.socket_mut().disconnect(sessions, Stage::Finished);
        let mut broker = sessions.command();
        broker.connections.outboxes.close(id);
        broker.cx.memory.refund(Use::Buffers, client.charged);
        for set in [&mut self.ready, &mut self.awaiting_unblock, &mut self.awaiting_sync, &mut self.awaiting_slice] {
            set.swap_remove(&id);
        }
    }

    /// Heartbeats and time-outs run on real time, which the host counts.
    pub fn tick(&mut self, sessions: &mut Sessions, elapsed: Millis) {
        for (id, client) in &mut self.clients {
            let socket = client.protocol.socket_mut();
            if socket.is_late_after(elapsed) {
                let is_told = socket.is_open() && socket.outgoing.bytes.is_empty();
                socket.note_lateness(sessions);
                socket.disconnect(sessions, Stage::Finished);
                socket.outgoing.clear();
                if is_told {
                    client.protocol.write_timeout();
                }
            } else if socket.is_heartbeat_due() {
                socket.since_sent = 0;
                client.protocol.write_heartbeat();
            }
            let socket = client.protocol.socket_mut();
            if !socket.outgoing.bytes.is_empty()
                || socket.stage == Stage::Finished
                || socket.waits_for == Some(Wait::Reader)
            {
                self.ready.insert(id);
            } else if socket.since_sent >= 1000 {
                socket.outgoing.bytes.shrink_to_fit();
            }
            client.recharge(sessions);
        }
    }

    /// An open connection's heartbeat interval, or zero.
    pub fn heartbeat_of(&self, id: OutboxId) -> Millis {
        self.clients
            .get(id)
            .map(|client| client.protocol.socket())
            .filter(|socket| socket.is_open())
            .map_or(0, |socket| socket.heartbeat)
    }

    /// How long a client may say nothing, or zero for no limit.
    pub fn silence_limit_of(&self, id: OutboxId) -> Millis {
        self.clients.get(id).map_or(0, |client| client.protocol.socket().silence_limit)
    }

    /// For a client whose own clock is not the real one.
    pub fn send_heartbeat(&mut self, id: OutboxId) {
        if self.heartbeat_of(id) > 0 {
            self.clients[id].protocol.write_heartbeat();
        }
    }

    /// This outbox has had a notice.
    pub fn on_notice(&mut self, id: OutboxId) {
        self.ready.insert(id);
    }

    /// A sync has finished, or failed.
    pub fn on_synced(&mut self) {
        self.ready.extend(self.awaiting_sync.drain(..));
    }

    #[inline]
    pub fn await_slice(&self) -> bool {
        !self.awaiting_slice.is_empty()
    }

    /// The broker has done another slice of work.
    pub fn on_slice(&mut self, sessions: &Sessions) {
        for id in self.awaiting_slice.drain(..) {
            self.clients[id].allowance = sessions.slice;
            self.ready.insert(id);
        }
    }

    #[inline]
    pub fn has_work(&self, sessions: &Sessions) -> bool {
        !self.ready.is_empty()
            || !self.round.is_empty()
            || self.await_slice()
            || (!self.awaiting_unblock.is_empty() && sessions.broker().alarm().is_none())
    }

    /// The next socket to `poll`. Each has its turn before any has a second.
    pub fn next_ready(&mut self, sessions: &Sessions) -> Option<OutboxId> {
        if self.round.is_empty() {
            if sessions.broker().alarm().is_none() {
                self.ready.extend(self.awaiting_unblock.drain(..));
            }
            self.round.extend(self.ready.drain(..));
        }
        self.round.pop_front()
    }

    /// Has `send` write what there is for a socket, if it can take it.
    pub fn poll(&mut self, sessions: &mut Sessions, id: OutboxId, send: impl FnOnce(&[u8])) -> Status {
        let Some(client) = self.clients.get_mut(id) else { return Status::HangUp };
        client.protocol.socket_mut().is_being_polled = true;
        if client.protocol.socket_mut().waits_for.take().is_some() {
            client.read(sessions, &[]);
        }
        client.write(sessions);
        let is_traffic = !client.protocol.is_heartbeat(client.protocol.socket().outgoing.ready());

        let socket = client.protocol.socket_mut();
        let is_finished = socket.stage == Stage::Finished && !socket.outgoing.is_held();
        if (socket.is_writable || is_finished) && !socket.outgoing.ready().is_empty() {
            sessions.store_deliveries();
            send(socket.outgoing.ready());
            self.has_traffic |= is_traffic;
            socket.count(sessions, Figure::BytesSent, socket.outgoing.ready().len());
            socket.outgoing.advance();
            socket.outgoing.bytes.shrink_to(if are_buffers_tight(sessions) { 0 } else { 4 * DELIVERY_BATCH });
            socket.since_sent = 0;
            if sessions.broker().connections.outboxes.has_notices(id) || socket.waits_for == Some(Wait::Reader) {
                self.ready.insert(id);
            }
        }
        socket.is_being_polled = false;
        let waits_for = socket.waits_for;
        self.awaiting_unblock.extend((waits_for == Some(Wait::Unblock)).then_some(id));
        self.awaiting_slice.extend((waits_for == Some(Wait::Slice)).then_some(id));
        self.awaiting_sync.extend(client.awaits_sync().then_some(id));
        client.recharge(sessions);
        match waits_for {
            _ if is_finished => Status::HangUp,
            None => Status::Read,
            Some(_) => Status::Pause,
        }
    }
}
