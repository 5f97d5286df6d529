//! What becomes of an MQTT client that holds a message for long, and of its will.

use leveret::broker::Options;
use leveret::connection::Party;
use leveret::message::Table;
use leveret::mqtt;
use leveret::release::Release;
use leveret::session::Status;
use leveret::topology::PolicySpec;

use crate::support::client::Client;
use crate::support::{Rig, persistent};

/// In version 5, with a session of a minute, and a will for the topic `gone` that waits a second.
const CONNECT: &[u8] = b"\x10\x22\0\x04MQTT\x05\x06\0\0\x05\x11\0\0\0\x3c\0\x01a\x05\x18\0\0\0\x01\0\x04gone\0\x01x";
/// To `jobs`, at QoS 1.
const SUBSCRIBE: &[u8] = b"\x82\x0a\0\x01\0\0\x04jobs\x01";

fn subscribed(rig: &mut Rig) -> Client {
    rig.queue("wills", Table::default());
    rig.bind("wills", "amq.topic", "gone");
    let mut client = Client::speaking(&mut rig.sessions, mqtt::speak);
    assert_eq!(client.send(&mut rig.sessions, &[CONNECT, SUBSCRIBE].concat()), Status::Read);
    client
}

/// What the host is to do with a client that has held a message for longer than a policy allows.
fn status_when_late(options: Options) -> Status {
    let mut rig = Rig::with(options);
    let timeout = Table::default().with("consumer-timeout", 1000);
    let definition = timeout.fields();
    let policy = PolicySpec { name: "p", pattern: ".*", apply_to: "queues", priority: 0, definition, operator: false };
    rig.command().set_policy("/", policy).unwrap();
    let mut client = subscribed(&mut rig);
    rig.publish(persistent("amq.topic", "jobs", "slow"));
    client.send(&mut rig.sessions, &[]);
    assert!(client.received.ends_with(b"slow"));
    rig.advance(1000);
    client.send(&mut rig.sessions, &[])
}

#[test]
fn a_consumer_timeout_policy_passes_it_by_until_quorum_queues_keep_the_time() {
    let mut options = Options::default();
    std::rc::Rc::make_mut(&mut options.config).mqtt.uses_quorum_queues = true;
    let statuses = Release::ALL.map(|release| status_when_late(Options { release, ..options.clone() }));
    assert_eq!(statuses, [Status::Read, Status::Read, Status::HangUp]);
}

#[test]
fn its_will_is_published_though_its_channel_closes_before_its_connection() {
    let mut rig = Rig::new();
    let mut client = subscribed(&mut rig);
    let (channel, _) = rig.broker().connections.channels().find(|(_, each)| each.party == Party::Client).unwrap();
    rig.command().close_channel(channel);
    client.sockets.remove(&mut rig.sessions, client.id);
    rig.advance(1000);
    assert_eq!(rig.bodies("wills"), ["x"]);
}
