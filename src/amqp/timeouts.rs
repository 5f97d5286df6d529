//! Heartbeats, and how long a client may keep the broker waiting.

use super::session::{Phase, Session};
use crate::broker::Broker;
use crate::message::Millis;

const HANDSHAKE_TIMEOUT: Millis = 10_000;
const CLOSE_TIMEOUT: Millis = 3_000;

impl Session {
    /// `elapsed` real time has passed, whatever the broker's clock says.
    pub fn tick(&mut self, broker: &mut Broker, elapsed: Millis) {
        self.waited += elapsed;
        self.since_sent += elapsed;
        // A blocked connection is not read, so its silence says nothing.
        self.since_received = if self.is_blocked { 0 } else { self.since_received + elapsed };
        let is_late = match self.phase {
            Phase::Running(_) => {
                self.heartbeat > 0 && self.since_received > 2 * self.heartbeat && !self.transport.is_intercepted
            }
            Phase::Closing | Phase::Finished => self.waited >= CLOSE_TIMEOUT,
            _ => self.waited >= HANDSHAKE_TIMEOUT && !self.transport.is_intercepted,
        };
        if is_late {
            self.disconnect(broker);
            self.output.abandon();
        } else if matches!(self.phase, Phase::Running(_)) && self.heartbeat > 0 && 2 * self.since_sent >= self.heartbeat
        {
            self.output.heartbeat();
            self.since_sent = 0;
        }
    }
}
