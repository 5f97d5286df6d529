//! The frames on their way to a client.

use std::collections::VecDeque;

use super::Reply;
use super::frame::{self, HEARTBEAT, METHOD};
use super::method::MethodId;
use crate::message::{Message, Put, Refusal};

#[derive(Debug)]
pub struct Output {
    pub bytes: Vec<u8>,
    pub frame_max: usize,
    /// Each says that nothing from this length on may leave until the store has synced that many changes.
    gates: VecDeque<(usize, u64)>,
}

impl Output {
    pub fn new(frame_max: usize) -> Self {
        Self { bytes: Vec::new(), frame_max, gates: VecDeque::new() }
    }

    pub fn method(&mut self, channel: u16, reply: Reply<'_>) {
        frame::write(&mut self.bytes, METHOD, channel, |out| reply.write(out));
    }

    pub fn heartbeat(&mut self) {
        frame::write(&mut self.bytes, HEARTBEAT, 0, |_| ());
    }

    /// `connection.close` on channel zero, `channel.close` on any other.
    pub fn close(&mut self, channel: u16, refusal: &Refusal, (class, method): MethodId) {
        let (code, mut text) = (refusal.code() as u16, refusal.to_string());
        if text.len() > u8::MAX.into() {
            text.replace_range(text.floor_char_boundary(252).., "...");
        }
        let text = &text;
        self.method(
            channel,
            if channel == 0 {
                Reply::Close { code, text, class, method }
            } else {
                Reply::ChannelClose { code, text, class, method }
            },
        );
    }

    /// A method and the message that it carries.
    #[inline]
    pub fn content(&mut self, channel: u16, reply: Reply<'_>, message: &Message) {
        self.method(channel, reply);
        let properties = |out: &mut Vec<u8>| {
            if message.has_sorted_headers() {
                out.put(message.property_bytes());
            } else {
                let properties = message.properties();
                properties.with_headers(properties.headers().sorted().fields()).write(out);
            }
        };
        frame::write_content(&mut self.bytes, channel, self.frame_max, properties, message.body());
    }

    /// Holds back all that is written from now on, until the store has synced that many changes.
    pub fn hold_until(&mut self, changes: u64) {
        self.gates.push_back((self.bytes.len(), changes));
    }

    pub fn release(&mut self, is_safe: impl Fn(u64) -> bool) {
        while self.gates.pop_front_if(|&mut (_, changes)| is_safe(changes)).is_some() {}
    }

    pub fn is_held(&self) -> bool {
        !self.gates.is_empty()
    }

    /// For a sync that will never come.
    pub fn drop_held(&mut self) {
        self.bytes.truncate(self.ready().len());
        self.gates.clear();
    }

    /// What may be sent now.
    pub fn ready(&self) -> &[u8] {
        &self.bytes[..self.gates.front().map_or(self.bytes.len(), |&(length, _)| length)]
    }

    pub fn abandon(&mut self) {
        self.bytes.clear();
        self.gates.clear();
    }

    /// The host has taken `ready`.
    pub fn advance(&mut self) {
        let sent = self.ready().len();
        self.bytes.drain(..sent);
        self.gates.iter_mut().for_each(|(length, _)| *length -= sent);
    }
}
