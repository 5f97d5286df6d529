//! Taking what the broker has to tell a client out of its outbox, for its protocol to put into words.

use std::ops::ControlFlow::Break;

use super::{Protocol, Sessions};
use crate::connection::Notice;
use crate::ids::ChannelId;
use crate::message::Name;
use crate::refusal::Refusal;

/// Something of the client's that the broker has ended.
pub enum Ended {
    Consumer { channel: u16, tag: Name },
    Channel { id: ChannelId, number: u16, refusal: Refusal },
    Connection(Refusal),
}

/// What there is left to do about a notice.
enum Written {
    Done,
    NoRoom,
    Ends(Ended),
}

/// Takes the outbox's notices, as far as there is room for the deliveries among them.
pub fn write_notices(protocol: &mut dyn Protocol, sessions: &mut Sessions) {
    let outbox = protocol.socket().outbox;
    while sessions.broker().connections.outboxes.has_notices(outbox) {
        let (connections, has_room) =
            (&sessions.broker().connections, protocol.socket().has_room_for_delivery(sessions));
        let written = connections.preview(outbox, |notice| {
            Break(match notice {
                Notice::Delivery(_) if !has_room => Written::NoRoom,
                Notice::Delivery(offer) => {
                    protocol.write_delivery(&offer, &connections[offer.consumer.channel]);
                    Written::Done
                }
                Notice::Cancelled { channel, tag, .. } => Written::Ends(Ended::Consumer { channel, tag: tag.into() }),
                Notice::ChannelClosed { channel: id, number, refusal } => {
                    Written::Ends(Ended::Channel { id, number, refusal: refusal.clone() })
                }
                Notice::ConnectionClosed { refusal, .. } => Written::Ends(Ended::Connection(refusal.clone())),
            })
        });
        if let Some(Written::NoRoom) = written {
            return;
        }
        sessions.take_notices(outbox, 1, 0);
        if let Some(Written::Ends(ended)) = written {
            protocol.on_ended(sessions, ended);
        }
    }
}
