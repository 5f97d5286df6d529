//! Taking what the broker has to tell a client out of its outbox, for its protocol to put into words.

use std::ops::ControlFlow::{Break, Continue};

use super::{Protocol, Sessions};
use crate::broker::Broker;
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

/// What a run of deliveries stopped at.
enum Stop {
    /// A notice that must wait until those before it have been taken.
    Next,
    NoRoom,
    End(Ended),
}

/// Takes the outbox's notices, as far as there is room for the deliveries among them.
pub fn write_notices(protocol: &mut dyn Protocol, sessions: &mut Sessions) {
    let outbox = protocol.socket().outbox;
    while sessions.broker().connections.outboxes.has_notices(outbox) {
        match write_run(protocol, sessions) {
            (0, Some(Stop::NoRoom)) => return,
            (_, Some(Stop::End(ended))) => {
                sessions.take_notices(outbox, 1, 0);
                protocol.on_ended(sessions, ended);
            }
            // If none was written, all are void, and taking one clears them.
            (written, _) => sessions.take_notices(outbox, written.max(1), 0),
        }
    }
}

/// Writes the first deliveries that are for one channel, and returns how many. It takes none of them.
fn write_run(protocol: &mut dyn Protocol, sessions: &Sessions) -> (u32, Option<Stop>) {
    let Broker { connections, faults, .. } = sessions.broker();
    let (mut written, mut last_channel) = (0, None);
    let stop = connections.preview(protocol.socket().outbox, |notice| {
        Break(match notice {
            Notice::Delivery(offer)
                if *last_channel.get_or_insert(offer.consumer.channel) == offer.consumer.channel =>
            {
                if !protocol.socket().has_room_for_delivery(sessions) {
                    return Break(Stop::NoRoom);
                }
                let channel = &connections[offer.consumer.channel];
                protocol.write_delivery(&offer, channel.number, channel.unacked.upcoming_tag() + u64::from(written));
                written += 1;
                // A fault may strike at any delivery, and then the next must not have been written.
                return if faults.plan.is_some() { Break(Stop::Next) } else { Continue(()) };
            }
            Notice::Cancelled { channel, tag, .. } if written == 0 => {
                Stop::End(Ended::Consumer { channel, tag: tag.into() })
            }
            Notice::ChannelClosed { channel: id, number, refusal } if written == 0 => {
                Stop::End(Ended::Channel { id, number, refusal: refusal.clone() })
            }
            Notice::ConnectionClosed { refusal, .. } if written == 0 => Stop::End(Ended::Connection(refusal.clone())),
            _ => Stop::Next,
        })
    });
    (written, stop)
}
