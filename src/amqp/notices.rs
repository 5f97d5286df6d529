//! What the broker tells a client unasked: deliveries, cancels, closes and confirms.

use std::ops::ControlFlow::Break;

use super::Reply;
use super::method::NO_METHOD;
use super::session::{Phase, Session};
use crate::broker::{Broker, Notice, Offer};
use crate::message::{Refusal, refusal};

/// Deliveries are written until this much is unsent. The rest wait unseen, and can still go to another consumer.
const DELIVERY_BATCH: usize = 256 << 10;

impl Session {
    /// Writes all that can be written now.
    pub(super) fn tell(&mut self, broker: &mut Broker) {
        self.hear(broker);
        let is_safe = |changes| broker.store().is_none_or(|store| store.has_synced(changes));
        self.output.release(is_safe);
        self.confirming.retain(|&number| {
            let Some(confirms) = self.channels.get_mut(&number).and_then(|channel| channel.confirms.as_mut()) else {
                return false;
            };
            while let Some(confirm) = confirms.pop(is_safe) {
                self.output.method(number, confirm);
            }
            !confirms.is_empty()
        });
        if let Some(failure) = broker.store().and_then(|store| store.failure()).filter(|_| self.awaits_sync()) {
            let refusal = refusal!(InternalError, "storage has failed: {failure}");
            self.output.drop_held();
            self.confirming.clear();
            self.refuse_connection(broker, &refusal, NO_METHOD);
        }
    }

    pub(super) fn awaits_sync(&self) -> bool {
        !self.confirming.is_empty() || self.output.is_held()
    }

    pub(super) fn has_room(&self) -> bool {
        self.is_writable && self.output.bytes.len() < DELIVERY_BATCH
    }

    /// Takes the outbox's notices, as far as there is room for the deliveries among them.
    pub(super) fn hear(&mut self, broker: &mut Broker) {
        while self.has_room() || !broker.starts_with_delivery(self.outbox) {
            let Some(closed) = broker.preview(self.outbox, |notice| Break(self.write_notice(broker, notice))) else {
                break;
            };
            broker.take_notice(self.outbox, false);
            match closed {
                Some((0, refusal)) if matches!(self.phase, Phase::Running(_)) => {
                    self.refuse_connection(broker, &refusal, NO_METHOD)
                }
                Some((0, _)) | None => {}
                Some((number, refusal)) => self.refuse_channel(broker, number, &refusal, NO_METHOD),
            }
        }
    }

    /// Returns what the notice closes, if anything: a channel by its number, or the connection as zero.
    #[inline]
    fn write_notice(&mut self, broker: &Broker, notice: Notice<'_>) -> Option<(u16, Refusal)> {
        match notice {
            Notice::Delivery(Offer { message, redelivered, consumer_tag, channel, .. }) => {
                let (number, tag) = broker.upcoming_delivery(channel);
                let (exchange, routing_key) = (message.exchange(), message.routing_key());
                self.output.content(
                    number,
                    Reply::Deliver { consumer_tag, tag, redelivered, exchange, routing_key },
                    &message,
                );
            }
            Notice::Cancelled { channel, tag, .. } if self.client_can("consumer_cancel_notify") => {
                self.output.method(channel, Reply::Cancel { tag, no_wait: true });
            }
            Notice::ChannelClosed { channel, number, refusal }
                if self.channels.get(&number).is_some_and(|open| open.id == channel) =>
            {
                return Some((number, refusal.clone()));
            }
            Notice::ConnectionClosed { refusal, .. } => return Some((0, refusal.clone())),
            _ => {}
        }
        None
    }
}
