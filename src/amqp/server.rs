//! All of a broker's wire connections, and which of them have something for the host.

use std::collections::VecDeque;
use std::rc::Rc;

use slotmap::SecondaryMap;

use super::draft::Arriving;
use super::method::NO_METHOD;
use super::session::{Phase, Session, Transport};
use crate::broker::Broker;
use crate::ids::OutboxId;
use crate::message::{Millis, Set, refusal};

/// What may be assigned to one connection's consumers and not yet written. It bounds what a stuck client costs.
const OUTBOX_LIMIT: usize = 1 << 20;

/// What the host is to do with a socket.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Read,
    Pause,
    HangUp,
}

/// A session goes by the id of its outbox.
#[derive(Default)]
pub struct Server {
    sessions: SecondaryMap<OutboxId, Box<Session>>,
    arriving: Rc<Arriving>,
    /// Those that `poll` has yet to look at.
    stirred: Set<OutboxId>,
    round: VecDeque<OutboxId>,
    blocked: Set<OutboxId>,
    syncing: Set<OutboxId>,
}

impl Server {
    pub fn accept(&mut self, broker: &mut Broker, transport: Transport) -> OutboxId {
        let id = broker.open_outbox(OUTBOX_LIMIT);
        self.sessions.insert(id, Box::new(Session::new(transport, id, self.arriving.clone())));
        id
    }

    pub fn receive(&mut self, broker: &mut Broker, id: OutboxId, bytes: &[u8]) {
        if let Some(session) = self.sessions.get_mut(id) {
            session.receive(broker, bytes);
            self.stirred.insert(id);
        }
    }

    /// Whether the socket can take more. While it cannot, its consumers get nothing.
    pub fn set_writable(&mut self, id: OutboxId, is_writable: bool) {
        if let Some(session) = self.sessions.get_mut(id) {
            session.is_writable = is_writable;
            self.stirred.extend(is_writable.then_some(id));
        }
    }

    /// Tells the client that the broker is going away.
    pub fn shut_down(&mut self, broker: &mut Broker, id: OutboxId) {
        let Some(session) = self.sessions.get_mut(id) else { return };
        session.tell(broker);
        if let Phase::Running(_) = session.phase {
            let refusal = refusal!(ConnectionForced, "broker forced connection closure with reason 'shutdown'");
            session.refuse_connection(broker, &refusal, NO_METHOD);
        } else {
            session.disconnect(broker);
        }
        self.stirred.insert(id);
    }

    /// The socket has gone.
    pub fn remove(&mut self, broker: &mut Broker, id: OutboxId) {
        if let Some(mut session) = self.sessions.remove(id) {
            session.disconnect(broker);
            broker.close_outbox(id);
            for set in [&mut self.stirred, &mut self.blocked, &mut self.syncing] {
                set.swap_remove(&id);
            }
        }
    }

    /// Heartbeats and time-outs run on real time, which the host counts.
    pub fn tick(&mut self, broker: &mut Broker, elapsed: Millis) {
        for (id, session) in &mut self.sessions {
            session.tick(broker, elapsed);
            if !session.output.bytes.is_empty() || matches!(session.phase, Phase::Finished) {
                self.stirred.insert(id);
            } else if session.since_sent >= 1000 {
                session.output.bytes.shrink_to_fit();
            }
        }
    }

    /// An open connection's heartbeat interval, or zero.
    pub fn heartbeat_of(&self, id: OutboxId) -> Millis {
        self.sessions
            .get(id)
            .filter(|session| matches!(session.phase, Phase::Running(_)))
            .map_or(0, |open| open.heartbeat)
    }

    /// For a client whose own clock is not the real one.
    pub fn send_heartbeat(&mut self, id: OutboxId) {
        if self.heartbeat_of(id) > 0 {
            self.sessions[id].output.heartbeat();
        }
    }

    /// This outbox has had a notice.
    pub fn stir(&mut self, id: OutboxId) {
        self.stirred.insert(id);
    }

    /// A sync has finished, or failed.
    pub fn stir_syncing(&mut self) {
        self.stirred.extend(self.syncing.drain(..));
    }

    #[inline]
    pub fn has_work(&self, broker: &Broker) -> bool {
        !self.stirred.is_empty()
            || !self.round.is_empty()
            || (!self.blocked.is_empty() && broker.blocked_by().is_none())
    }

    /// Whether an intercepted client has a delivery that it has yet to settle.
    pub fn intercepted_hold_unacked(&self, broker: &Broker) -> bool {
        let intercepted = self.sessions.values().filter(|session| session.transport.is_intercepted);
        intercepted.flat_map(|session| session.channels.values()).any(|channel| broker.holds_unacked(channel.id))
    }

    /// The next session to `poll`. Each has its turn before any has a second.
    pub fn next_stirred(&mut self, broker: &Broker) -> Option<OutboxId> {
        if self.round.is_empty() {
            if broker.blocked_by().is_none() {
                self.stirred.extend(self.blocked.drain(..));
            }
            self.round.extend(self.stirred.drain(..));
        }
        self.round.pop_front()
    }

    /// Has `send` write what there is for a session, if its socket can take it.
    pub fn poll(&mut self, broker: &mut Broker, id: OutboxId, send: impl FnOnce(&[u8])) -> Status {
        let Some(session) = self.sessions.get_mut(id) else { return Status::HangUp };
        if !session.wants_input() {
            session.resume(broker);
        }
        session.tell(broker);
        let is_finished = matches!(session.phase, Phase::Finished) && !session.output.is_held();
        if (session.is_writable || is_finished) && !session.output.ready().is_empty() {
            send(session.output.ready());
            session.output.advance();
            session.since_sent = 0;
            if broker.has_notices(id) || !(session.wants_input() || session.is_blocked) {
                self.stirred.insert(id);
            }
        }
        self.blocked.extend(session.is_blocked.then_some(id));
        self.syncing.extend(session.awaits_sync().then_some(id));
        match is_finished {
            true => Status::HangUp,
            false if session.wants_input() => Status::Read,
            false => Status::Pause,
        }
    }
}
