//! The buffer in which messages and notices go out to the host, many at a time. `pkg/src/engine/batch.ts` reads it.

use std::borrow::Cow;

use super::layout::{Head, Item};
use super::to_handle;
use crate::connection::Notice;
use crate::message::{Layout, Message, Put};

/// A batch ends once it has this much. It is one allocation to the host, and lives as long as any of its messages.
const SIZE: usize = 32 << 10;
/// The host copies a larger message straight from where it lies.
const LARGE: usize = 4 << 10;

#[derive(Default)]
pub struct Batch {
    pub bytes: Vec<u8>,
    /// The size of the messages that it points to and does not hold.
    elsewhere: usize,
}

impl Batch {
    #[inline]
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.bytes.shrink_to(4 * SIZE);
        self.elsewhere = 0;
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.bytes.len() + self.elsewhere >= SIZE
    }

    #[inline(always)]
    fn put_head(&mut self, item: Item, token: u32, layout: Layout, size: usize, address: usize) {
        let mut head = [0; Head::Size as usize];
        head[Head::Item as usize] = item as u8;
        head[Head::ExchangeLength as usize] = layout.exchange;
        head[Head::RoutingKeyLength as usize] = layout.routing_key;
        put_word(&mut head, Head::Token, token);
        put_word(&mut head, Head::PropertiesLength, layout.properties);
        put_word(&mut head, Head::BodyStart, layout.body_start() as u32);
        put_word(&mut head, Head::BodyEnd, size as u32);
        put_word(&mut head, Head::Address, address as u32);
        self.bytes.put_array(head);
    }

    #[inline(always)]
    pub fn put_message(&mut self, message: &Message, redelivered: bool, token: u32) {
        self.put_head(Item::of(redelivered), token, message.layout(), message.as_bytes().len(), 0);
        self.bytes.put(message.as_bytes());
    }

    /// Like `put_message`, with at most `most` bytes of the body.
    pub fn put_start_of_message(&mut self, message: &Message, most: usize) {
        let bytes = &message.as_bytes()[..message.layout().body_start() + message.body_size().min(most)];
        self.put_head(Item::Message, 0, message.layout(), bytes.len(), 0);
        self.bytes.put(bytes);
    }

    #[inline]
    pub fn put_notice(&mut self, notice: Notice<'_>) {
        match notice {
            Notice::Delivery(offer) => match offer.message {
                Cow::Borrowed(message) if message.as_bytes().len() > LARGE => {
                    let (item, parts) = (Item::of(offer.redelivered), message.as_bytes());
                    self.put_head(
                        item,
                        offer.consumer.options.token,
                        message.layout(),
                        parts.len(),
                        parts.as_ptr().addr(),
                    );
                    self.elsewhere += parts.len();
                }
                message => self.put_message(&message, offer.redelivered, offer.consumer.options.token),
            },
            Notice::Cancelled { token, .. } => self.put_bare_head(Item::Cancelled, token),
            Notice::ChannelClosed { channel, .. } => {
                self.put_close(Item::ChannelClosed, to_handle(channel));
            }
            Notice::ConnectionClosed { connection, .. } => {
                self.put_close(Item::ConnectionClosed, to_handle(connection));
            }
        }
    }

    #[cold]
    fn put_bare_head(&mut self, item: Item, token: u32) {
        self.put_head(item, token, Layout::default(), 0, 0);
    }

    #[cold]
    fn put_close(&mut self, item: Item, handle: f64) {
        self.put_bare_head(item, 0);
        self.bytes.put_u64(handle.to_bits());
    }
}

#[inline]
fn put_word(head: &mut [u8; Head::Size as usize], field: Head, word: u32) {
    head[field as usize..][..4].copy_from_slice(&word.to_le_bytes());
}

impl Item {
    fn of(redelivered: bool) -> Self {
        if redelivered { Self::Redelivered } else { Self::Message }
    }
}
