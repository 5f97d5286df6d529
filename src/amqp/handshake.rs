//! From the protocol header to an open connection.

use super::connection::Connection;
use super::frame::PROTOCOL_HEADER;
use super::method::{Long, MethodId, NO_METHOD};
use super::output::Frames;
use super::{Reply, Request};
use crate::access::{GUEST, Login};
use crate::connection::CHANNEL_MAX;
use crate::message::{Field, Fields, Put, Table, text};
use crate::refusal::{Result, refusal, violation};
use crate::release::Release;
use crate::session::{Origin, Sessions, Stage};

/// Some clients say 0-9 for 0-9-1.
const OLD_PROTOCOL_HEADER: &[u8; 8] = b"AMQP\x01\x01\x00\x09";

const FRAME_MAX: u32 = 131_072;
const HEARTBEAT_SECONDS: u16 = 60;
const CAPABILITIES: &str = "publisher_confirms exchange_exchange_bindings basic.nack consumer_cancel_notify \
                            connection.blocked consumer_priorities authentication_failure_close per_consumer_qos \
                            direct_reply_to";

/// What the broker waits for from a client that has no connection yet.
#[derive(Debug)]
pub(super) enum Handshake {
    Greeting,
    Starting,
    Tuning(Login),
    Opening(Login),
}

/// A user name and a password, if the mechanism is known and the response is in its form.
fn credentials<'a>(mechanism: &str, response: &'a [u8], release: &Release) -> Option<(&'a [u8], &'a [u8])> {
    match mechanism {
        "PLAIN" => {
            let mut parts = response.splitn(3, |&byte| byte == 0).skip(1);
            parts.next().zip(parts.next())
        }
        "AMQPLAIN" => {
            let fields = Fields::parse(response).ok()?;
            fields.get("LOGIN")?.as_text().zip(fields.get("PASSWORD")?.as_text())
        }
        "ANONYMOUS" if release.anonymous_login => Some((GUEST.as_bytes(), GUEST.as_bytes())),
        _ => None,
    }
}

fn check_limits(channel_max: u16, frame_max: u32, release: &Release) -> Result<()> {
    if !(1..=CHANNEL_MAX).contains(&channel_max) {
        Err(refusal!(ChannelMaxOutOfRange { asked: channel_max, most: CHANNEL_MAX }))
    } else if !(release.min_frame_max..=FRAME_MAX).contains(&frame_max) {
        Err(refusal!(FrameMaxOutOfRange { asked: frame_max, least: release.min_frame_max, most: FRAME_MAX }))
    } else {
        Ok(())
    }
}

impl Connection {
    pub(super) fn greet(&mut self, sessions: &mut Sessions, header: &[u8; 8]) {
        let release = &sessions.broker().cx.release;
        self.socket.outgoing.frame_max = release.min_frame_max as usize;
        if header != PROTOCOL_HEADER && header != OLD_PROTOCOL_HEADER {
            self.socket.outgoing.bytes.put(PROTOCOL_HEADER);
            let refusal =
                violation!(FrameError, "the client began with '{}', which is not AMQP 0-9-1", header.escape_ascii());
            return self.socket.refuse(sessions, &refusal, Stage::Finished);
        }
        let capabilities = CAPABILITIES.split(' ').fold(Table::default(), |table, name| table.with(name, true));
        // Clients turn features on by `version`, so it is that of the RabbitMQ whose behaviour this is.
        let properties = Table::default()
            .with("capabilities", &capabilities)
            .with("cluster_name", "leveret")
            .with("copyright", "The Leveret authors")
            .with("information", "Licensed under MIT OR Apache-2.0")
            .with("platform", "WebAssembly")
            .with("product", "Leveret")
            .with("product_version", env!("CARGO_PKG_VERSION"))
            .with("version", release.version);
        let mechanisms = if release.anonymous_login { "PLAIN AMQPLAIN ANONYMOUS" } else { "PLAIN AMQPLAIN" };
        let (mechanisms, locales) = (Long(mechanisms.as_bytes()), Long(b"en_US"));
        self.socket
            .outgoing
            .method(0, Reply::Start { major: 0, minor: 9, properties: properties.fields(), mechanisms, locales });
        self.handshake = Handshake::Starting;
    }

    /// Until the connection is tuned, RabbitMQ answers anything out of order by hanging up.
    pub(super) fn negotiate(&mut self, sessions: &mut Sessions, request: Request<'_>) {
        match (&self.handshake, request) {
            (Handshake::Starting, Request::StartOk { client_properties, mechanism, response, .. }) => {
                self.client_properties = client_properties.to_table();
                self.authenticate(sessions, mechanism, response.0);
            }
            (Handshake::Tuning(login), Request::TuneOk { channel_max, frame_max, heartbeat }) => {
                let check = |release: &Release| check_limits(channel_max, frame_max, release);
                if let Err(refusal) = check(&sessions.broker().cx.release) {
                    return self.socket.refuse(sessions, &refusal, Stage::Finished);
                }
                sessions.command().audit.on_handshake(login.user(), &check);
                self.socket.outgoing.frame_max = frame_max as usize;
                self.socket.heartbeat = u64::from(heartbeat) * 1000;
                (self.handshake, self.channel_max) = (Handshake::Opening(login.clone()), channel_max);
            }
            _ => {
                let refusal = violation!(CommandInvalid, "a method came out of order in the handshake");
                self.socket.refuse(sessions, &refusal, Stage::Finished);
            }
        }
    }

    fn authenticate(&mut self, sessions: &mut Sessions, mechanism: &str, response: &[u8]) {
        let credentials = credentials(mechanism, response, &sessions.broker().cx.release);
        if let Some(login) = credentials.and_then(|(user, password)| self.socket.log_in(sessions, user, password)) {
            // Without heartbeats, a test can jump its clock as far as it likes.
            let is_in_process = matches!(self.socket.transport.origin, Origin::Intercepted | Origin::Broker);
            // This client takes the lower of its own wish and the offer, so it must be made one to get what it asks for.
            let needs_offer = self.client_properties.get("product") == Some("amqp-client.js".into());
            let heartbeat = if is_in_process && !needs_offer { 0 } else { HEARTBEAT_SECONDS };
            self.socket.outgoing.method(0, Reply::Tune { channel_max: CHANNEL_MAX, frame_max: FRAME_MAX, heartbeat });
            self.handshake = Handshake::Tuning(login);
        } else if let Some((user, _)) = credentials {
            let refusal = refusal!(AuthenticationFailed { user: text(user), mechanism });
            if self.client_can("authentication_failure_close") {
                self.close_connection(sessions, &refusal, NO_METHOD);
            } else {
                self.socket.refuse(sessions, &refusal, Stage::Finished);
            }
        } else {
            let refusal = violation!(CommandInvalid, "cannot read a login by the mechanism '{mechanism}'");
            self.socket.refuse(sessions, &refusal, Stage::Finished);
        }
    }

    pub(super) fn open(&mut self, sessions: &mut Sessions, login: Login, vhost: &str, method: MethodId) {
        match self.socket.connect(sessions, "AMQP 0-9-1", login, vhost, self.client_properties.clone()) {
            Ok(()) => self.socket.outgoing.method(0, Reply::OpenOk { known_hosts: "" }),
            Err(refusal) => self.close_connection(sessions, &refusal, method),
        }
    }

    pub(super) fn client_can(&self, capability: &str) -> bool {
        let capabilities = self.client_properties.get("capabilities").and_then(Field::as_table);
        capabilities.and_then(|capabilities| capabilities.get(capability)) == Some(true.into())
    }
}
