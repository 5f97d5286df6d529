//! Destinations, to and from exchanges, routing keys and queues.

use std::borrow::Cow;

use super::error::{Error, Result, check_short, mistake};
use super::head::Head;
use super::syntax::put_escaped;
use crate::message::{Message, Put, text};

pub const TEMP_QUEUE: &str = "/temp-queue/";
pub const REPLY_QUEUE: &str = "/reply-queue/";
const TOPIC_EXCHANGE: &str = "amq.topic";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A queue that is declared when it is first used.
    Queue,
    ExistingQueue,
    TempQueue,
    Topic,
    Exchange,
}

pub struct Destination<'a> {
    pub kind: Kind,
    exchange: Cow<'a, str>,
    /// The routing key, which for a queue is its name.
    pub key: Cow<'a, str>,
}

impl<'a> Destination<'a> {
    /// That of a SEND or a SUBSCRIBE.
    #[inline]
    pub fn of(head: &'a Head) -> Result<Self> {
        let command = || text(head.command());
        let missing = || mistake!("Missing destination", "\"{}\" must include a 'destination' header\n", command());
        let given = head.text("destination")?.ok_or_else(missing)?;
        if given.is_empty() {
            return Err(mistake!("Invalid destination", "Destination cannot be blank"));
        }
        let destination = Self::parse(given)?;
        if destination.kind == Kind::TempQueue {
            return Err(mistake!("Invalid destination", "'{given}' is not a valid destination for '{}'\n", command()));
        }
        Ok(destination)
    }

    pub fn parse(given: &'a str) -> Result<Self> {
        let (kind, exchange, key) = if let Some(path) = after(given, "/queue") {
            (Kind::Queue, "", one_name(path, "queue")?)
        } else if let Some(path) = after(given, "/topic") {
            (Kind::Topic, TOPIC_EXCHANGE, one_name(path, "topic")?)
        } else if let Some(path) = after(given, "/exchange") {
            match split_path(path) {
                (exchange @ 1.., rest) if split_path(rest).1.is_empty() => {
                    (Kind::Exchange, &path[1..=exchange], rest.get(1..).unwrap_or_default())
                }
                _ => return Err(invalid(path, "exchange")),
            }
        } else if let Some(path) = after(given, "/amq/queue") {
            (Kind::ExistingQueue, "", one_name(path, "amqqueue")?)
        } else if let Some(path) = after(given, "/temp-queue") {
            (Kind::TempQueue, "", one_name(path, "temp_queue")?)
        } else if let Some(name) = given.strip_prefix(REPLY_QUEUE) {
            // This name may have slashes in it.
            (Kind::ExistingQueue, "", if name.is_empty() { return Err(invalid("/", "reply_queue")) } else { name })
        } else if !given.as_bytes().contains(&b'/') {
            (Kind::Queue, "", given)
        } else {
            return Err(mistake!(
                "Unknown destination",
                "'{given}' is not a valid destination.\n\
                 Valid destination types are: /temp-queue, /exchange, /topic, /queue, /amq/queue, /reply-queue/.\n"
            ));
        };
        Ok(Self { kind, exchange: name(exchange)?, key: name(key)? })
    }

    /// `topic_exchange` is the one that has been set to stand in for `amq.topic`.
    #[inline]
    pub fn exchange<'b>(&'b self, topic_exchange: &'b str) -> &'b str {
        if self.exchange == TOPIC_EXCHANGE { topic_exchange } else { &self.exchange }
    }
}

/// The rest of a path that begins with these whole segments.
#[inline]
fn after<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    path.strip_prefix(prefix).filter(|rest| matches!(rest.as_bytes(), [] | [b'/', ..]))
}

/// The length of a path's first segment, and the path after it.
fn split_path(path: &str) -> (usize, &str) {
    let length = path.bytes().skip(1).take_while(|&byte| byte != b'/').count();
    (length, path.get(1 + length..).unwrap_or_default())
}

fn one_name<'a>(path: &'a str, kind: &str) -> Result<&'a str> {
    match split_path(path) {
        (1.., "") => Ok(&path[1..]),
        _ => Err(invalid(path, kind)),
    }
}

/// A slash is the only character that RabbitMQ decodes.
fn name(given: &str) -> Result<Cow<'_, str>> {
    let name = if given.as_bytes().contains(&b'%') { given.replace("%2F", "/").into() } else { Cow::Borrowed(given) };
    check_short(b"name in a destination", name.as_bytes()).map(|()| name)
}

#[cold]
fn invalid(path: &str, kind: &str) -> Error {
    mistake!("Invalid destination", "'{path}' is not a valid {kind} destination\n")
}

/// Writes the destination that a message was sent to, as a header's value.
pub fn put_destination(out: &mut Vec<u8>, message: &Message) {
    let (exchange, key) = (message.exchange(), message.routing_key());
    if exchange.is_empty() {
        out.put(b"/queue/");
    } else if exchange == TOPIC_EXCHANGE.as_bytes() {
        out.put(b"/topic/");
    } else {
        out.put(b"/exchange/");
        put_segment(out, exchange);
        out.extend((!key.is_empty()).then_some(b'/'));
    }
    put_segment(out, key);
}

fn put_segment(out: &mut Vec<u8>, name: &[u8]) {
    let digit = |value: u8| b"0123456789ABCDEF"[usize::from(value)];
    for &byte in name {
        match byte {
            ..b' ' | b'/' | b'%' | 128.. => out.put(&[b'%', digit(byte >> 4), digit(byte & 15)]),
            b':' | b'\\' => put_escaped(out, &[byte]),
            _ => out.push(byte),
        }
    }
}

/// Whether a `reply-to` is a destination already, and not the bare name of a queue.
pub fn is_destination(reply_to: &[u8]) -> bool {
    ["/exchange", "/topic", "/queue", "/amq/queue", REPLY_QUEUE]
        .iter()
        .any(|each| reply_to.starts_with(each.as_bytes()))
}
