//! From the protocol header to an open connection.

use super::connection::Connection;
use super::frame::PROTOCOL_HEADER;
use super::method::{Long, MethodId, NO_METHOD};
use super::output::Frames;
use super::{Reply, Request};
use crate::access::Login;
use crate::connection::ProtocolFamily;
use crate::context::{Config, Context};
use crate::message::{Field, Fields, Put, Table, text};
use crate::refusal::{Result, refusal, violation};
use crate::release::Release;
use crate::session::{Origin, Sessions, Stage};

/// Some clients say 0-9 for 0-9-1.
const OLD_PROTOCOL_HEADER: &[u8; 8] = b"AMQP\x01\x01\x00\x09";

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

/// The mechanisms that a client may log in by. The broker's own shovels use PLAIN, whatever clients are held to.
fn mechanisms(cx: &Context, origin: Origin) -> Vec<&str> {
    if origin == Origin::Broker {
        return vec!["PLAIN"];
    }
    let has_anonymous = cx.release.anonymous_login && cx.config.anonymous_login.is_some();
    cx.config.auth_mechanisms.iter().map(String::as_str).filter(|&name| has_anonymous || name != "ANONYMOUS").collect()
}

/// A user name and a password, if the response is in the mechanism's form.
fn credentials<'a>(mechanism: &str, response: &'a [u8], config: &'a Config) -> Option<(&'a [u8], &'a [u8])> {
    match mechanism {
        "PLAIN" => {
            let mut parts = response.splitn(3, |&byte| byte == 0).skip(1);
            parts.next().zip(parts.next())
        }
        "AMQPLAIN" => {
            let fields = Fields::parse(response).ok()?;
            fields.get("LOGIN")?.as_text().zip(fields.get("PASSWORD")?.as_text())
        }
        "ANONYMOUS" => config.anonymous_login.as_ref().map(|(user, password)| (user.as_bytes(), password.as_bytes())),
        _ => None,
    }
}

fn check_limits(channel_max: u16, frame_max: u32, config: &Config, release: &Release) -> Result<()> {
    let least = release.min_frame_max.min(config.frame_max);
    if !(1..=config.channel_max).contains(&channel_max) {
        Err(refusal!(ChannelMaxOutOfRange { asked: channel_max, most: config.channel_max }))
    } else if !(least..=config.frame_max).contains(&frame_max) {
        Err(refusal!(FrameMaxOutOfRange { asked: frame_max, least, most: config.frame_max }))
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
        let mechanisms = mechanisms(&sessions.broker().cx, self.socket.transport.origin).join(" ");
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
                let config = sessions.broker().cx.config.clone();
                let check = |release: &Release| check_limits(channel_max, frame_max, &config, release);
                if let Err(refusal) = check(&sessions.broker().cx.release) {
                    return self.socket.refuse(sessions, &refusal, Stage::Finished);
                }
                sessions.command().audit.on_handshake(login.user(), &check);
                self.socket.outgoing.frame_max = frame_max as usize;
                self.socket.heartbeat = u64::from(heartbeat) * 1000;
                self.socket.silence_limit = 2 * self.socket.heartbeat;
                (self.handshake, self.channel_max) = (Handshake::Opening(login.clone()), channel_max);
            }
            _ => {
                let refusal = violation!(CommandInvalid, "a method came out of order in the handshake");
                self.socket.refuse(sessions, &refusal, Stage::Finished);
            }
        }
    }

    fn authenticate(&mut self, sessions: &mut Sessions, mechanism: &str, response: &[u8]) {
        let config = sessions.broker().cx.config.clone();
        if !mechanisms(&sessions.broker().cx, self.socket.transport.origin).contains(&mechanism) {
            let refusal = violation!(CommandInvalid, "the mechanism '{mechanism}' is not offered");
            return self.socket.refuse(sessions, &refusal, Stage::Finished);
        }
        let credentials = credentials(mechanism, response, &config);
        if let Some(login) = credentials.and_then(|(user, password)| self.socket.log_in(sessions, user, password)) {
            // Without heartbeats, a test can jump its clock as far as it likes.
            let is_in_process = matches!(self.socket.transport.origin, Origin::Intercepted | Origin::Broker);
            // This client takes the lower of its own wish and the offer, so it must be made one to get what it asks for.
            let needs_offer = self.client_properties.get("product") == Some("amqp-client.js".into());
            let heartbeat = if is_in_process && !needs_offer { 0 } else { config.heartbeat };
            let Config { channel_max, frame_max, .. } = *config;
            self.socket.outgoing.method(0, Reply::Tune { channel_max, frame_max, heartbeat });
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
        let protocol = (ProtocolFamily::Amqp, "AMQP 0-9-1");
        match self.socket.connect(sessions, protocol, login, vhost, self.client_properties.clone()) {
            Ok(()) => self.socket.outgoing.method(0, Reply::OpenOk { known_hosts: "" }),
            Err(refusal) => self.close_connection(sessions, &refusal, method),
        }
    }

    pub(super) fn client_can(&self, capability: &str) -> bool {
        let capabilities = self.client_properties.get("capabilities").and_then(Field::as_table);
        capabilities.and_then(|capabilities| capabilities.get(capability)) == Some(true.into())
    }
}
