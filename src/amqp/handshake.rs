//! From the protocol header to an open connection.

use super::frame::PROTOCOL_HEADER;
use super::method::{Long, MethodId, NO_METHOD};
use super::session::{Phase, Session};
use super::{Reply, Request};
use crate::broker::{Broker, GUEST, Login, Peer, RABBITMQ_VERSION};
use crate::message::{Field, Fields, Put, Table, refusal};

/// Some clients say 0-9 for 0-9-1.
const OLD_PROTOCOL_HEADER: &[u8; 8] = b"AMQP\x01\x01\x00\x09";
pub const CHANNEL_MAX: u16 = 2047;
pub const FRAME_MIN: u32 = 8192;
const FRAME_MAX: u32 = 131_072;
const HEARTBEAT_SECONDS: u16 = 60;
const CAPABILITIES: &str = "publisher_confirms exchange_exchange_bindings basic.nack consumer_cancel_notify \
                            connection.blocked consumer_priorities authentication_failure_close per_consumer_qos \
                            direct_reply_to";

/// A user name and a password, if the mechanism is known and the response is in its form.
fn credentials<'a>(mechanism: &str, response: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    match mechanism {
        "PLAIN" => {
            let mut parts = response.splitn(3, |&byte| byte == 0).skip(1);
            parts.next().zip(parts.next())
        }
        "AMQPLAIN" => {
            let fields = Fields::parse(response).ok()?;
            fields.get("LOGIN")?.as_text().zip(fields.get("PASSWORD")?.as_text())
        }
        "ANONYMOUS" => Some((GUEST.as_bytes(), GUEST.as_bytes())),
        _ => None,
    }
}

impl Session {
    pub(super) fn greet(&mut self, header: &[u8; 8]) {
        if header != PROTOCOL_HEADER && header != OLD_PROTOCOL_HEADER {
            self.output.bytes.put(PROTOCOL_HEADER);
            self.phase = Phase::Finished;
            return;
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
            .with("version", RABBITMQ_VERSION);
        let (mechanisms, locales) = (Long(b"PLAIN AMQPLAIN ANONYMOUS"), Long(b"en_US"));
        self.output
            .method(0, Reply::Start { major: 0, minor: 9, properties: properties.fields(), mechanisms, locales });
        self.phase = Phase::Starting;
    }

    /// Until the connection is tuned, RabbitMQ answers anything out of order by hanging up.
    pub(super) fn negotiate(&mut self, broker: &mut Broker, request: Request<'_>) {
        self.phase = match (std::mem::replace(&mut self.phase, Phase::Finished), request) {
            (Phase::Starting, Request::StartOk { client_properties, mechanism, response, .. }) => {
                self.client_properties = client_properties.to_table();
                return self.authenticate(broker, mechanism, response.0);
            }
            (
                Phase::Tuning(login),
                Request::TuneOk {
                    channel_max: channel_max @ 1..=CHANNEL_MAX,
                    frame_max: frame_max @ FRAME_MIN..=FRAME_MAX,
                    heartbeat,
                },
            ) => {
                (self.channel_max, self.output.frame_max) = (channel_max, frame_max as usize);
                self.heartbeat = u64::from(heartbeat) * 1000;
                Phase::Opening(login)
            }
            _ => Phase::Finished,
        };
    }

    fn authenticate(&mut self, broker: &mut Broker, mechanism: &str, response: &[u8]) {
        let Some((user, password)) = credentials(mechanism, response) else { return };
        let login = match self.transport.is_intercepted {
            _ if self.transport.is_own => Some(Login::shovel()),
            true => broker.log_in_leniently(user, password),
            false => broker.log_in(user, password, self.transport.is_local),
        };
        if let Some(login) = login {
            // Without heartbeats, a test can jump its clock as far as it likes.
            let heartbeat = if self.transport.is_intercepted { 0 } else { HEARTBEAT_SECONDS };
            self.output.method(0, Reply::Tune { channel_max: CHANNEL_MAX, frame_max: FRAME_MAX, heartbeat });
            self.phase = Phase::Tuning(login);
        } else if self.client_can("authentication_failure_close") {
            let refusal = refusal!(
                AccessRefused,
                "Login was refused using authentication mechanism {mechanism}. For details see the broker logfile."
            );
            self.refuse_connection(broker, &refusal, NO_METHOD);
        }
    }

    pub(super) fn open(&mut self, broker: &mut Broker, login: Login, vhost: &str, method: MethodId) {
        let peer = Peer { name: self.transport.name.clone(), client_properties: self.client_properties.clone() };
        match broker.connect(login, vhost, self.outbox, peer) {
            Ok(connection) => {
                self.output.method(0, Reply::OpenOk { known_hosts: "" });
                self.phase = Phase::Running(connection);
            }
            Err(refusal) => self.refuse_connection(broker, &refusal, method),
        }
    }

    pub(super) fn client_can(&self, capability: &str) -> bool {
        let capabilities = self.client_properties.get("capabilities").and_then(Field::as_table);
        capabilities.and_then(|capabilities| capabilities.get(capability)) == Some(true.into())
    }
}
