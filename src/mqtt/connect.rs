//! From a CONNECT to an open connection.

use super::connection::Connection;
use super::packet::{CONNACK, Connect, Publish};
use super::properties::{
    ASSIGNED_CLIENT_ID, AUTHENTICATION_METHOD, MAXIMUM_PACKET_SIZE, MAXIMUM_QOS, RECEIVE_MAXIMUM, SESSION_EXPIRY,
    SHARED_SUBSCRIPTIONS, TOPIC_ALIAS_MAXIMUM, USER_PROPERTY, WILL_DELAY, put_long_number, put_short_number,
    put_strings,
};
use super::publishing::qos_two_refused;
use super::reason::{Fault, Reason};
use super::session::{Session, queue_name};
use crate::access::Login;
use crate::audit::Detail;
use crate::broker::Broker;
use crate::connection::{ProtocolFamily, Will};
use crate::ids::VhostId;
use crate::message::{Field, Millis, Name, Table, mqtt, text};
use crate::refusal::{refusal, violation};
use crate::session::{Sessions, Stage};

/// What is left of a queue's name beside `mqtt-subscription-` and `qos1`.
const MAX_CLIENT_ID: usize = 233;
/// The most aliases that the broker gives out, since it searches them for each delivery.
const MAX_OWN_ALIASES: u32 = 64;

impl Connection {
    pub(super) fn connect(&mut self, sessions: &mut Sessions, connect: &Connect<'_>) {
        self.is_v5 = connect.level == 5;
        if let Some(most) = connect.properties.number(MAXIMUM_PACKET_SIZE) {
            self.max_packet_size = self.max_packet_size.min(most as usize);
        }
        match self.open(sessions, connect) {
            Ok(is_resumed) => self.accept(sessions, connect, is_resumed),
            Err(Fault { refusal, reason }) => {
                let reason = reason.unwrap_or_else(|| Reason::of(&refusal));
                let code = if self.is_v5 { reason as u8 } else { reason.return_code() };
                self.write_with_properties(CONNACK, &[0, code], &self.explanation_of(&refusal), &[]);
                self.fail(sessions, &Fault { refusal, reason: None });
            }
        }
    }

    /// Returns whether the client had a session, and has it again.
    fn open(&mut self, sessions: &mut Sessions, connect: &Connect<'_>) -> Result<bool, Fault> {
        let &Connect { level, clean_start, properties, will, .. } = connect;
        if properties.number(AUTHENTICATION_METHOD).is_some() {
            let refusal = violation!(NotImplemented, "MQTT's extended authentication is not supported");
            return Err(Reason::BadAuthenticationMethod.because(refusal));
        }
        let given_id = check_client_id(connect)?;
        let (login, vhost) = self.log_in(sessions, connect)?;
        let client_id =
            if given_id.is_empty() { new_client_id(&mut sessions.command(), &vhost) } else { given_id.into() };
        let protocol = (ProtocolFamily::Mqtt, ["MQTT 3.1", "MQTT 3.1.1", "MQTT 5.0"][usize::from(level) - 3]);
        self.socket.connect(sessions, protocol, login, &vhost, client_properties(connect, &client_id))?;
        let Stage::Open(connection) = self.socket.stage else { return Ok(false) };

        let broker = &mut *sessions.command();
        let (config, channel) = (broker.cx.config.clone(), broker.open_channel(connection, Some(1))?);
        broker.connections[channel].confirms = true;
        broker.connections[channel].waive_ack_timeout(&broker.cx.release);
        let asked = if self.is_v5 || clean_start { properties.number(SESSION_EXPIRY).unwrap_or(0) } else { u32::MAX };
        self.session = Session {
            connection,
            channel,
            client_id,
            expiry: asked.min(config.mqtt.max_session_expiry),
            prefetch: config.mqtt.prefetch.min(properties.number(RECEIVE_MAXIMUM).unwrap_or(u32::MAX)),
            ..Session::default()
        };
        let will = will.map(|will| self.check_will(broker, &will)).transpose()?;
        // By RabbitMQ's rule it is the new will's delay that cancels the old will.
        let cancels_will = !clean_start && will.as_ref().is_some_and(|will| will.delay > 0);
        self.session.take_over(broker, cancels_will)?;
        let is_resumed = self.session.begin(broker, clean_start, self.is_v5)?;
        if let Some(will) = will {
            broker.connections.charge(connection, will.message.footprint(), &mut broker.cx)?;
            broker.connections[connection].will = Some(Box::new(will));
        }
        Ok(is_resumed)
    }

    /// Returns the vhost too, which the user name may have before its last colon.
    fn log_in(&self, sessions: &Sessions, connect: &Connect<'_>) -> Result<(Login, String), Fault> {
        let (broker, name) = (sessions.broker(), text(connect.user.unwrap_or_default()));
        let config = &broker.cx.config.mqtt;
        let usual_vhost = || self.vhost_of_port(broker).unwrap_or(&config.vhost);
        let (vhost, user) = name.rsplit_once(':').unwrap_or_else(|| (usual_vhost(), &name));
        let login = match (connect.user, connect.password) {
            (None, None) if config.allow_anonymous => self.socket.log_in_anonymously(sessions),
            (Some(_), Some(password @ [_, ..])) => self.socket.log_in(sessions, user.as_bytes(), password),
            _ => None,
        };
        Ok((login.ok_or_else(|| refusal!(LoginRefused { user }))?, vhost.into()))
    }

    fn vhost_of_port<'a>(&self, broker: &'a Broker) -> Option<&'a str> {
        let mapping = broker.topology.parameters.global("mqtt_port_to_vhost_mapping")?;
        mapping.fields().get(self.socket.transport.server.as_ref()?.port.to_string())?.as_str()
    }

    fn check_will(&self, broker: &mut Broker, will: &Publish<'_>) -> Result<Will, Fault> {
        if will.qos == 2 {
            self.session.note_unsupported(broker, &|| Detail::QosTwo);
            if self.is_v5 {
                return Err(qos_two_refused());
            }
        }
        let will = Will {
            channel: self.session.channel,
            message: will.to_message(&broker.cx.config.mqtt.exchange, broker.now(), &mut Vec::new())?,
            delay: Millis::from(will.properties.number(WILL_DELAY).unwrap_or(0)) * 1000,
            session_expiry: self.session.expiry_in_millis(),
        };
        if will.is_delayed() && mqtt::is_retained(&will.message) {
            self.session.note_unsupported(broker, &|| Detail::DelayedWillNotRetained);
        }
        Ok(will)
    }

    fn accept(&mut self, sessions: &mut Sessions, connect: &Connect<'_>, is_resumed: bool) {
        let (config, mut properties) =
            (&sessions.broker().cx.config.mqtt, vec![MAXIMUM_QOS, 1, SHARED_SUBSCRIPTIONS, 0]);
        put_short_number(&mut properties, TOPIC_ALIAS_MAXIMUM, config.topic_alias_maximum);
        put_long_number(&mut properties, MAXIMUM_PACKET_SIZE, config.max_packet_size as u32);
        put_long_number(&mut properties, SESSION_EXPIRY, self.session.expiry);
        if connect.client_id.is_empty() {
            put_strings(&mut properties, ASSIGNED_CLIENT_ID, &[self.session.client_id.as_bytes()]);
        }
        let aliases = connect.properties.number(TOPIC_ALIAS_MAXIMUM).unwrap_or(0);
        self.deliveries.max_aliases = aliases.min(config.topic_alias_maximum.into()).min(MAX_OWN_ALIASES) as usize;
        self.socket.silence_limit = Millis::from(connect.keep_alive) * 1500;
        // It may say that a session has been discarded.
        self.socket.outgoing.hold_until_synced(sessions);
        self.write_with_properties(CONNACK, &[is_resumed.into(), 0], &properties, &[]);
    }
}

/// It is part of the names of queues, from which line breaks would be dropped. An empty one asks the broker for one.
fn check_client_id<'a>(connect: &Connect<'a>) -> Result<&'a str, Fault> {
    let refusal = match str::from_utf8(connect.client_id) {
        Ok("") if !connect.clean_start && connect.level < 5 => {
            violation!(SyntaxError, "an MQTT client needs an id to keep a session")
        }
        Ok(id) if id.len() <= MAX_CLIENT_ID && !id.contains(['\r', '\n']) => return Ok(id),
        _ => violation!(SyntaxError, "an MQTT client id must be one line of UTF-8, of at most {MAX_CLIENT_ID} bytes"),
    };
    Err(Reason::ClientIdNotValid.because(refusal))
}

fn new_client_id(broker: &mut Broker, vhost: &str) -> Name {
    broker.generate_name("", &|broker, id| {
        let has_queue =
            |vhost: VhostId, qos| broker.topology[vhost].queues.contains_key(queue_name(id, qos).as_bytes());
        broker.topology.vhost_id(vhost).is_ok_and(|vhost| has_queue(vhost, 0) || has_queue(vhost, 1))
    })
}

/// As the management API shows them.
fn client_properties(connect: &Connect<'_>, client_id: &Name) -> Table {
    let (properties, mut given) = (Table::default().with("client_id", client_id), Table::default());
    for item in connect.properties.filter(|item| item.id == USER_PROPERTY) {
        given.push(item.name, Field::Text(item.bytes));
    }
    if given.size() > 0 { properties.with("user_property", &given.fields().sorted()) } else { properties }
}
