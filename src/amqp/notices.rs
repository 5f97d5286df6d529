//! What the broker tells a client unasked, besides deliveries: confirms, cancels and closes.

use super::Reply;
use super::channel::Channel;
use super::connection::Connection;
use super::method::NO_METHOD;
use super::output::Frames;
use crate::context::Figure;
use crate::session::{Confirm, Ended, Sessions};

impl Connection {
    pub(super) fn write_confirms(&mut self, sessions: &Sessions) {
        self.confirming.retain(|&number| {
            let Some(Channel { id, confirms: Some(confirms), .. }) = self.channels.get_mut(&number) else {
                return false;
            };
            while let Some(Confirm { last: tag, count, is_ack }) = confirms.pop(sessions) {
                sessions.broker().connections.count(*id, if is_ack { Figure::Confirm } else { Figure::Nack }, count);
                let multiple = count > 1;
                let reply =
                    if is_ack { Reply::Ack { tag, multiple } } else { Reply::Nack { tag, multiple, requeue: false } };
                self.socket.outgoing.method(number, reply);
            }
            !confirms.is_empty()
        });
    }

    pub(super) fn report_end(&mut self, sessions: &mut Sessions, ended: Ended) {
        match ended {
            Ended::Consumer { channel, tag } if self.client_can("consumer_cancel_notify") => {
                self.socket.outgoing.method(channel, Reply::Cancel { tag: &tag, no_wait: true });
            }
            Ended::Channel { id, number, refusal } if self.channels.get(&number).is_some_and(|open| open.id == id) => {
                self.close_channel(sessions, number, &refusal, NO_METHOD);
            }
            Ended::Connection(refusal) if self.socket.is_open() => {
                // What was synced before the end is still confirmed.
                self.write_confirms(sessions);
                self.close_connection(sessions, &refusal, NO_METHOD);
            }
            _ => {}
        }
    }
}
