//! A message as its frames carried it. Nothing in it is decoded, so nothing can be changed by accident.

use super::Failure;
use crate::amqp::frame::{BODY, Frame};
use crate::message::{Properties, Put};
use crate::shovel::STREAM_OFFSET;

/// The highest that RabbitMQ's `max_message_size` can be set.
const MAX_BODY: u64 = 512 << 20;

/// The exchange, the routing key, the properties and the body, end to end.
#[derive(Debug, Default)]
pub struct Content {
    bytes: Vec<u8>,
    key_start: usize,
    properties_start: usize,
    body_start: usize,
}

impl Content {
    pub fn exchange(&self) -> &[u8] {
        &self.bytes[..self.key_start]
    }

    pub fn routing_key(&self) -> &[u8] {
        &self.bytes[self.key_start..self.properties_start]
    }

    pub fn properties(&self) -> &[u8] {
        &self.bytes[self.properties_start..self.body_start]
    }

    pub fn body(&self) -> &[u8] {
        &self.bytes[self.body_start..]
    }

    /// Where it was in its stream.
    pub fn stream_offset(&self) -> Option<u64> {
        Properties::split(self.properties()).ok()?.header(STREAM_OFFSET)?.as_count()
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}

/// Content whose frames are still arriving.
#[derive(Debug)]
pub struct Arriving {
    pub content: Content,
    /// How much of the body is to come, once the header has said.
    missing: Option<usize>,
}

impl Arriving {
    pub fn new(exchange: &[u8], routing_key: &[u8]) -> Self {
        let mut bytes = exchange.to_vec();
        bytes.put(routing_key);
        let content = Content { key_start: exchange.len(), properties_start: bytes.len(), body_start: 0, bytes };
        Self { content, missing: None }
    }

    /// Takes the next frame, and tells whether it was the last.
    pub fn receive(&mut self, frame: Frame<'_>) -> Result<bool, Failure> {
        let Content { bytes, body_start, .. } = &mut self.content;
        let missing = match (self.missing, frame.header()) {
            (None, Some((size, _))) if size > MAX_BODY => return Err(Failure::TooLarge(size)),
            (None, Some((size, properties))) => {
                bytes.reserve_exact(properties.len() + size as usize);
                bytes.put(properties);
                *body_start = bytes.len();
                size as usize
            }
            (Some(missing), _) if frame.kind == BODY && frame.payload.len() <= missing => {
                bytes.put(frame.payload);
                missing - frame.payload.len()
            }
            _ => return Err(Failure::OutOfTurn),
        };
        self.missing = Some(missing);
        Ok(missing == 0)
    }
}
