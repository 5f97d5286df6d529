//! The queues that frames declare, and the headers that shape them.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use md5::{Digest, Md5};

use super::destination::Kind;
use super::error::{Result, check_short};
use super::head::Head;
use crate::broker::Broker;
use crate::ids::ChannelId;
use crate::message::{Field, Key, Name, Put, Set, Table};
use crate::queue::{QueueSpec, SUBSCRIPTION_QUEUE};
use crate::session::Sessions;

const TEXT_ARGUMENTS: [&str; 4] = ["x-dead-letter-exchange", "x-dead-letter-routing-key", "x-max-age", "x-queue-type"];
const INTEGER_ARGUMENTS: [&str; 7] = [
    "x-expires",
    "x-max-length",
    "x-max-length-bytes",
    "x-max-priority",
    "x-message-ttl",
    "x-stream-filter-size-bytes",
    "x-stream-max-segment-size-bytes",
];

/// The `/queue` destinations that a connection has used. As in RabbitMQ, each is declared only the first time.
#[derive(Default)]
pub struct Declared {
    names: Set<Name>,
    size: usize,
}

impl Declared {
    /// About how many bytes it keeps.
    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn ensure(&mut self, sessions: &mut Sessions, channel: ChannelId, name: &str, head: &Head) -> Result<()> {
        if self.names.contains(&Key(name.as_bytes())) { Ok(()) } else { self.declare(sessions, channel, name, head) }
    }

    #[cold]
    fn declare(&mut self, sessions: &mut Sessions, channel: ChannelId, name: &str, head: &Head) -> Result<()> {
        let mut broker = sessions.command();
        let spec = queue_spec(&broker, channel, Kind::Queue, head)?;
        broker.declare_queue(channel, name, spec)?;
        let name = Name::from(name);
        self.size += Name::footprint_of(std::slice::from_ref(&name));
        self.names.insert(name);
        Ok(())
    }
}

/// The queue behind a destination of this kind, as the frame's headers shape it.
pub fn queue_spec(broker: &Broker, channel: ChannelId, kind: Kind, head: &Head) -> Result<QueueSpec> {
    let mut arguments = Table::default();
    for name in TEXT_ARGUMENTS {
        if let Some(text) = head.get(name) {
            arguments.push(name.as_bytes(), Field::Text(text.trim_ascii()));
        }
    }
    for name in INTEGER_ARGUMENTS {
        if let Some(number) = head.integer(name)? {
            arguments.push(name.as_bytes(), number.into());
        }
    }
    // `persistent` is the older name, so on a first SEND it shapes the queue as well as the message.
    let durability = head.later_of("durable", "persistent");
    let durable = match head.get(durability) {
        Some(_) => head.flag(durability).ok_or_else(|| head.wanted(durability, "true or false"))?,
        None => kind == Kind::Queue,
    };
    let flag = |name, default| if head.get(name).is_some() { head.flag(name) } else { default }.unwrap_or(!durable);
    let avoids_deprecated = broker.cx.release.stomp_avoids_transient_queues;
    let exclusive = match kind {
        Kind::Exchange => Some(true),
        Kind::Topic if !avoids_deprecated => Some(false),
        _ => None,
    };
    let (exclusive, auto_delete) =
        (flag("exclusive", exclusive), flag("auto-delete", (kind != Kind::Queue).then_some(true)));
    let spec = QueueSpec { durable, exclusive, auto_delete, arguments };

    let default = broker.topology[broker.connections.channel(channel)?.vhost].default_queue_type;
    let queue_type = if head.get("x-queue-type").is_some() { spec.kind() } else { default };
    let must_last = avoids_deprecated && queue_type.rules().is_always_durable;
    Ok(if must_last { QueueSpec { durable: true, exclusive: false, ..spec } } else { spec })
}

/// Whether a SUBSCRIBE or an UNSUBSCRIBE is about a durable subscription.
pub fn is_durable(head: &Head) -> bool {
    head.flag("durable") == Some(true) || head.flag("persistent") == Some(true)
}

/// The name that the frame gives its subscription's queue, if any.
pub fn given_queue_name(head: &Head) -> Result<Option<&str>> {
    let name = head.text("x-queue-name")?;
    check_short(b"x-queue-name", name.unwrap_or_default().as_bytes()).map(|()| name)
}

/// The name is RabbitMQ's, so that a subscription finds the queue that was imported from there. It is made from the
/// MD5 of the two strings as a tuple, in Erlang's external format.
pub fn durable_queue_name(key: &[u8], id: &[u8]) -> Name {
    const PAIR: [u8; 3] = [131, 104, 2];
    const EMPTY_STRING: u8 = 106;
    const STRING: u8 = 107;
    let mut term = PAIR.to_vec();
    for string in [key, id] {
        if string.is_empty() {
            term.put_u8(EMPTY_STRING);
        } else {
            term.put_u8(STRING);
            term.put_u16(string.len() as u16);
            term.put(string);
        }
    }
    let mut name = String::from(SUBSCRIPTION_QUEUE);
    BASE64_URL_SAFE_NO_PAD.encode_string(<[u8; 16]>::from(Md5::digest(&term)), &mut name);
    name.as_str().into()
}
