//! What the broker tells a client unasked: deliveries, cancels, closes and confirms.

use std::ops::ControlFlow::Break;

use super::Reply;
use super::connection::Connection;
use super::method::NO_METHOD;
use super::output::Frames;
use crate::connection::{Connections, Notice, Offer};
use crate::refusal::Refusal;
use crate::session::{Confirm, Sessions};

/// What there is left to do about a notice.
enum Written {
    Done,
    NoRoom,
    ClosesChannel(u16, Refusal),
    ClosesConnection(Refusal),
}

impl Connection {
    pub(super) fn write_confirms(&mut self, sessions: &Sessions) {
        self.confirming.retain(|&number| {
            let Some(confirms) = self.channels.get_mut(&number).and_then(|channel| channel.confirms.as_mut()) else {
                return false;
            };
            while let Some(Confirm { last: tag, count, is_ack }) = confirms.pop(sessions) {
                let multiple = count > 1;
                let reply =
                    if is_ack { Reply::Ack { tag, multiple } } else { Reply::Nack { tag, multiple, requeue: false } };
                self.socket.outgoing.method(number, reply);
            }
            !confirms.is_empty()
        });
    }

    /// Takes the outbox's notices, as far as there is room for the deliveries among them.
    pub(super) fn write_notices(&mut self, sessions: &mut Sessions) {
        let outbox = self.socket.outbox;
        while sessions.broker().connections.outboxes.has_notices(outbox) {
            let (connections, has_room) = (&sessions.broker().connections, self.socket.has_room_for_delivery(sessions));
            let written = connections.preview(outbox, |notice| Break(self.write_notice(notice, has_room, connections)));
            if let Some(Written::NoRoom) = written {
                return;
            }
            sessions.take_notice(outbox, false);
            match written {
                Some(Written::ClosesChannel(number, refusal)) => {
                    self.close_channel(sessions, number, &refusal, NO_METHOD)
                }
                Some(Written::ClosesConnection(refusal)) if self.socket.is_open() => {
                    // What was synced before the end is still confirmed.
                    self.write_confirms(sessions);
                    self.close_connection(sessions, &refusal, NO_METHOD);
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn write_notice(&mut self, notice: Notice<'_>, has_room: bool, connections: &Connections) -> Written {
        match notice {
            Notice::Delivery(_) if !has_room => return Written::NoRoom,
            Notice::Delivery(Offer { message, redelivered, consumer, .. }) => {
                let (channel, consumer_tag) = (&connections[consumer.channel], &*consumer.options.tag);
                let (tag, exchange, routing_key) =
                    (channel.unacked.upcoming_tag(), message.exchange(), message.routing_key());
                let deliver = Reply::Deliver { consumer_tag, tag, redelivered, exchange, routing_key };
                self.socket.outgoing.content(channel.number, deliver, &message);
            }
            Notice::Cancelled { channel, tag, .. } if self.client_can("consumer_cancel_notify") => {
                self.socket.outgoing.method(channel, Reply::Cancel { tag, no_wait: true });
            }
            Notice::ChannelClosed { channel, number, refusal }
                if self.channels.get(&number).is_some_and(|open| open.id == channel) =>
            {
                return Written::ClosesChannel(number, refusal.clone());
            }
            Notice::ConnectionClosed { refusal, .. } => return Written::ClosesConnection(refusal.clone()),
            Notice::Cancelled { .. } | Notice::ChannelClosed { .. } => {}
        }
        Written::Done
    }
}
