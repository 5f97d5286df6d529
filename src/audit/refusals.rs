//! The channels and connections that the broker has closed with an error, or would not open.

use serde::Serialize;

use super::clients::client_of;
use super::{Audit, Detail, Finding, Rule};
use crate::connection::{Channel, Connection, ProtocolFamily};
use crate::ids::ChannelId;
use crate::message::{Millis, Name, phrase};
use crate::refusal::{Cause, Refusal, ReplyCode, Subject};

const MAX_REFUSALS: usize = 100;
/// A refusal can quote a value as long as a frame.
const MAX_TEXT: usize = 1024;

/// What a refusal ends.
#[derive(Clone, Copy)]
pub enum Refusee<'a> {
    Channel(ChannelId, &'a Channel, &'a Connection),
    Connection(&'a Connection),
    /// Only the frame is dropped.
    Frame(&'a Connection),
    /// A client that has no connection yet.
    Handshake,
}

#[derive(Debug, Clone, Serialize)]
pub struct Refused {
    pub time: Millis,
    /// Who it was, unless it had no connection yet.
    pub client: Option<String>,
    pub connection: Option<u64>,
    pub vhost: Option<Name>,
    /// Its number, if only a channel was closed.
    pub channel: Option<u16>,
    /// Whether anything was closed at all.
    pub closed: bool,
    pub code: u16,
    pub message: String,
    pub reason: Refusal,
}

impl Audit {
    pub fn refusals(&self) -> impl Iterator<Item = &Refused> {
        self.refusals.iter()
    }

    /// A passive declare asks whether something is there, so the 404 that comes next on this channel is no mistake.
    pub fn on_passive_declare_refused(&mut self, channel: ChannelId) {
        self.probing = Some(channel);
    }

    /// A close by an operator, a fault or a shutdown is no refusal of anything, and is left out.
    pub fn on_refusal(&mut self, refusee: Refusee<'_>, refusal: &Refusal, time: Millis) {
        if refusal.code() == ReplyCode::ConnectionForced {
            return;
        }
        let (connection, channel, is_probe) = match refusee {
            Refusee::Channel(id, channel, connection) => {
                (Some(connection), Some(channel.number), self.probing == Some(id))
            }
            Refusee::Connection(connection) | Refusee::Frame(connection) => (Some(connection), None, false),
            Refusee::Handshake => (None, None, false),
        };
        let reason = shortened(refusal);
        let refused = Refused {
            time,
            client: connection.map(client_of),
            connection: connection.map(Connection::public_id).filter(|&id| id > 0),
            vhost: connection.map(|connection| connection.vhost_name.clone()),
            channel,
            closed: !matches!(refusee, Refusee::Frame(_)),
            code: reason.code() as u16,
            message: reason.to_string(),
            reason,
        };
        if !(is_probe && refusal.code() == ReplyCode::NotFound) {
            let vhost = refused.vhost.as_deref().unwrap_or_default();
            let protocol = connection.map(|connection| connection.peer.family).unwrap_or_default();
            let subject = [vhost.as_bytes(), mistake(&refused).as_bytes(), &[protocol as u8]];
            self.past.add(Rule::Refused, &subject, 1, &|| describe(&refused, protocol));
        }
        if self.refusals.len() == MAX_REFUSALS {
            self.refusals.pop_front();
        }
        self.refusals.push_back(refused);
    }
}

/// As it is kept.
pub(super) fn shortened(refusal: &Refusal) -> Refusal {
    let text = refusal.cause().to_string();
    let start = |text: &str| text[..text.floor_char_boundary(MAX_TEXT)].to_owned();
    match refusal.cause() {
        // What the client is told does not name the user.
        Cause::AuthenticationFailed { user, .. } => Cause::LoginRefused { user: start(user) }.into(),
        _ if text.len() <= MAX_TEXT => refusal.clone(),
        _ => Refusal::with_code(refusal.code(), Cause::ProtocolViolation { detail: start(&text) + "…" }),
    }
}

/// What repeats of one mistake have in common. Some texts have a number that is different each time.
fn mistake(refused: &Refused) -> &str {
    match refused.reason.cause() {
        Cause::UnknownDeliveryTag { .. } | Cause::DeliveredOnOtherChannel { .. } => "delivery tag",
        Cause::BodyTooLarge { .. } => "body size",
        Cause::AckTimeout { queue, .. } => queue,
        _ => &refused.message,
    }
}

fn describe(refused: &Refused, protocol: ProtocolFamily) -> Finding {
    let (code, refusal) = (refused.code, refused.reason.clone());
    let detail = match (&refused.client, refused.channel) {
        (Some(client), _) if !refused.closed => phrase!(Detail::FrameRefused { client, refusal }),
        // The other protocols have one channel, and their connection ends with it.
        (Some(client), Some(_)) if protocol == ProtocolFamily::Amqp => {
            phrase!(Detail::ChannelClosed { client, code, refusal })
        }
        (Some(client), _) => phrase!(Detail::ConnectionClosed { client, code, refusal, protocol }),
        (None, _) => Detail::ConnectionRefused { code, refusal },
    };
    let finding =
        Finding { vhost: refused.vhost.clone(), connection: refused.connection, ..Finding::new(Rule::Refused, detail) };
    match refused.reason.cause() {
        Cause::AckTimeout { queue, .. } => finding.at_queue(queue),
        Cause::VhostNotFound { vhost } | Cause::VhostNotPermitted { vhost, .. } => finding.in_vhost(vhost),
        cause => match cause.subject() {
            Some(Subject { r#type: "queue", name, .. }) => finding.at_queue(name),
            Some(Subject { name, .. }) => finding.at_exchange(name),
            None => finding,
        },
    }
}
