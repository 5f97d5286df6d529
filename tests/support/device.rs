//! An MQTT 3.1.1 client with no socket, for tests that choose when the broker syncs.

use std::mem;

use leveret::message::{Put, Reader, text};
use leveret::mqtt;
use leveret::session::Sessions;

use super::client::Client;

pub fn packet(first: u8, body: &[u8]) -> Vec<u8> {
    let (mut packet, mut length) = (vec![first], body.len());
    while length >= 0x80 {
        packet.push(length as u8 | 0x80);
        length >>= 7;
    }
    [&packet, &[length as u8][..], body].concat()
}

pub fn string(value: &str) -> Vec<u8> {
    [&(value.len() as u16).to_be_bytes(), value.as_bytes()].concat()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Heard {
    Connack { is_resumed: bool },
    Publish { id: u16, topic: String, payload: String, is_retained: bool },
    Puback(u16),
    Suback(u16),
}

/// It publishes and subscribes at QoS 1, and its session outlives it.
pub struct Device(Client);

impl Device {
    pub fn connect(sessions: &mut Sessions, client_id: &str) -> Self {
        let mut device = Self(Client::speaking(sessions, mqtt::speak));
        device.send(sessions, 0x10, &[b"\0\x04MQTT\x04\0\0\0", &string(client_id)]);
        device
    }

    fn send(&mut self, sessions: &mut Sessions, first: u8, parts: &[&[u8]]) {
        self.0.send(sessions, &packet(first, &parts.concat()));
    }

    pub fn publish(&mut self, sessions: &mut Sessions, id: u16, topic: &str, payload: &str, retain: bool) {
        self.send(sessions, 0x32 | u8::from(retain), &[&string(topic), &id.to_be_bytes(), payload.as_bytes()]);
    }

    pub fn subscribe(&mut self, sessions: &mut Sessions, id: u16, filter: &str) {
        self.send(sessions, 0x82, &[&id.to_be_bytes(), &string(filter), &[1]]);
    }

    pub fn acknowledge(&mut self, sessions: &mut Sessions, id: u16) {
        let mut body = Vec::new();
        body.put_u16(id);
        self.send(sessions, 0x40, &[&body]);
    }

    pub fn hang_up(mut self, sessions: &mut Sessions) {
        self.0.sockets.remove(sessions, self.0.id);
    }

    /// What the broker has let out since this was last asked.
    pub fn listen(&mut self, sessions: &mut Sessions) -> Vec<Heard> {
        self.0.send(sessions, &[]);
        let (received, mut heard) = (mem::take(&mut self.0.received), Vec::new());
        let mut reader = Reader(&received);
        while let Ok(first) = reader.u8() {
            let low = usize::from(reader.u8().unwrap());
            let length = if low < 0x80 { low } else { low - 0x80 + (usize::from(reader.u8().unwrap()) << 7) };
            let mut body = Reader(reader.take(length).unwrap());
            let number = body.u16().unwrap();
            heard.push(match first & 0xF0 {
                0x20 => Heard::Connack { is_resumed: number == 0x100 },
                0x40 => Heard::Puback(number),
                0x90 => Heard::Suback(number),
                _ => Heard::Publish {
                    topic: text(body.take(number.into()).unwrap()).into(),
                    id: body.u16().unwrap(),
                    payload: text(body.0).into(),
                    is_retained: first & 1 != 0,
                },
            });
        }
        heard
    }
}
