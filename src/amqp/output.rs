//! Writing frames to a client.

use super::Reply;
use super::frame::{self, HEARTBEAT_FRAME, METHOD};
use super::method::MethodId;
use crate::message::{Message, Properties, Put};
use crate::refusal::Refusal;
use crate::session::Outgoing;

pub trait Frames {
    fn method(&mut self, channel: u16, reply: Reply<'_>);

    fn heartbeat(&mut self);

    /// `connection.close` on channel zero, `channel.close` on any other.
    fn close(&mut self, channel: u16, refusal: &Refusal, method: MethodId);

    /// A method and the message that it carries.
    fn content(&mut self, channel: u16, reply: Reply<'_>, message: &Message);
}

impl Frames for Outgoing {
    fn method(&mut self, channel: u16, reply: Reply<'_>) {
        frame::write(&mut self.bytes, METHOD, channel, |out| reply.write(out));
    }

    fn heartbeat(&mut self) {
        self.bytes.put(&HEARTBEAT_FRAME);
    }

    fn close(&mut self, channel: u16, refusal: &Refusal, (class, method): MethodId) {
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

    #[inline]
    fn content(&mut self, channel: u16, reply: Reply<'_>, message: &Message) {
        self.method(channel, reply);
        let properties = |out: &mut Vec<u8>| {
            if message.has_sorted_headers() {
                out.put(message.property_bytes());
            } else {
                Properties::write_sorted(message.property_bytes(), out);
            }
        };
        frame::write_content(&mut self.bytes, channel, self.frame_max, properties, message.body());
    }
}
