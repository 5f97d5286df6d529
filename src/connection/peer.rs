//! One connection, and who is at its other end.

use super::{Channel, Habits, Will};
use crate::access::Identity;
use crate::context::{Happening, LogEntry, Meter};
use crate::ids::{ChannelId, OutboxId, QueueId, VhostId};
use crate::message::{Millis, Name, Set, Table};
use crate::refusal::Refusal;

/// Whose a connection is. Only a client's is listed, has its `user_id` checked, and has a default ack time-out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Party {
    Client,
    /// The local end of one of the broker's shovels.
    Shovel,
    /// It carries the broker's own methods, so a refusal closes nothing.
    Broker,
}

/// A protocol, whatever its version and its transport. The class has AMQP's words.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProtocolFamily {
    #[default]
    Amqp,
    Stomp,
    Mqtt,
}

/// One end of a socket.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Address {
    pub host: Name,
    pub port: u16,
}

/// Who is at the other end of a connection.
#[derive(Debug, Clone, Default)]
pub struct Peer {
    /// As RabbitMQ names connections: `127.0.0.1:50000 -> 127.0.0.1:5672`. Empty for one in this process.
    pub name: Name,
    /// What its socket speaks, if it has one.
    pub protocol: Option<Name>,
    pub family: ProtocolFamily,
    pub client: Option<Address>,
    pub server: Option<Address>,
    pub client_properties: Table,
}

impl Peer {
    /// Such as `Web STOMP 1.2`. One with no socket goes by RabbitMQ's name for a client inside the broker.
    pub fn protocol(&self) -> &str {
        self.protocol.as_deref().unwrap_or("Direct 0-9-1")
    }

    /// About how many bytes its connection takes. Its protocol keeps the client's properties too.
    pub fn footprint(&self) -> usize {
        1152 + 2 * self.client_properties.size()
    }
}

pub struct Connection {
    pub serial: u64,
    pub vhost: VhostId,
    pub vhost_name: Name,
    pub outbox: OutboxId,
    pub identity: Identity,
    pub party: Party,
    pub peer: Peer,
    pub opened_at: Millis,
    pub channels: Set<ChannelId>,
    pub exclusive_queues: Set<QueueId>,
    pub will: Option<Box<Will>>,
    /// The bytes that its protocol keeps for it beyond the usual.
    pub(super) charged: usize,
    pub habits: Habits,
    pub meter: Meter,
    /// How many of its closed channels each published one message.
    pub single_use_channels: u64,
    /// How the log will tell of its end, and the refusal that ended it, if one has.
    pub ending: (Happening, Option<Refusal>),
}

impl Connection {
    /// One that has no name is called by its number.
    pub fn name(&self) -> Name {
        if self.peer.name.is_empty() {
            format!("in-process-{}", self.serial).as_str().into()
        } else {
            self.peer.name.clone()
        }
    }

    pub fn name_of(&self, channel: &Channel) -> String {
        format!("{} ({})", self.name(), channel.number)
    }

    /// Whether the limits of its user and its vhost count it, and events tell of it.
    pub fn is_counted(&self) -> bool {
        self.party == Party::Client && !self.identity.is_management
    }

    /// Its serial, or zero for one that is not listed.
    pub fn public_id(&self) -> u64 {
        if self.party == Party::Client { self.serial } else { 0 }
    }

    /// An entry for the log that says which connection this is.
    pub fn log_entry(&self, event: Happening) -> LogEntry {
        let client =
            ["connection_name", "client_id"].iter().find_map(|key| self.peer.client_properties.get(key)?.as_str());
        LogEntry {
            connection: Some(self.public_id()),
            peer: Some(self.peer.name.clone()),
            protocol: self.peer.protocol.clone(),
            client: client.map(|name| LogEntry::shorten(name).into()),
            user: Some(LogEntry::shorten(&self.identity.user).into()),
            vhost: Some(self.vhost_name.clone()),
            ..LogEntry::new(event)
        }
    }
}
