//! The caps on counts, made small enough to reach.

use leveret::access::Login;
use leveret::broker::{Caps, Options};
use leveret::connection::{ConsumeOptions, Peer};
use leveret::context::Config;
use leveret::message::Table;
use leveret::queue::QueueSpec;
use leveret::refusal::Result;
use leveret::topology::VhostSpec;

use crate::support::Rig;

fn capped(caps: Caps) -> Rig {
    Rig::with(Options { caps, ..Options::default() })
}

fn refusal<T>(result: Result<T>) -> String {
    result.err().map(|refusal| refusal.to_string()).unwrap_or_default()
}

#[test]
fn a_full_topology_takes_redeclares_and_has_room_again_after_a_delete() {
    const BUILT_IN_EXCHANGES: usize = 7;
    let mut rig = capped(Caps { topology: BUILT_IN_EXCHANGES + 2, ..Caps::default() });
    for _ in 0..2 {
        rig.queue("q", Table::default());
        rig.bind("q", "amq.topic", "#");
    }
    let refused = refusal(rig.sessions.command().declare_queue(rig.channel, "more", QueueSpec::default()));
    assert_eq!(refused, "PRECONDITION_FAILED - the limit of 9 queues, exchanges and bindings is reached");

    rig.delete_queue("q");
    rig.queue("more", Table::default());
    rig.bind("more", "amq.topic", "#");
}

#[test]
fn channels_and_consumers_share_a_cap() {
    let mut rig = capped(Caps { channels_and_consumers: 2, ..Caps::default() });
    rig.queue("q", Table::default());
    rig.consume("q", "first", 0);
    let expected = "NOT_ALLOWED - the limit of 2 channels and consumers is reached";
    assert_eq!(refusal(rig.sessions.command().consume(rig.channel, "q", ConsumeOptions::default())), expected);
    assert_eq!(refusal(rig.sessions.command().open_own_channel("/", rig.outbox)), expected);
}

#[test]
fn only_a_client_is_refused_past_the_limit_of_connections_and_that_changes_nothing() {
    let config = Config { max_connections: 1, ..Config::default() }.into();
    let mut rig = Rig::with(Options { config, ..Options::default() });
    let mut connect = |login, vhost| refusal(rig.sessions.command().connect(login, vhost, rig.outbox, Peer::default()));
    assert_eq!(connect(Login::User("guest".into()), "/"), "");
    assert_eq!(connect(Login::Trusted("app".into()), "new"), "NOT_ALLOWED - the limit of 1 connections is reached");
    assert_eq!([connect(Login::Shovel, "/"), connect(Login::Management("guest".into()), "/")], ["", ""]);
    assert_eq!(rig.broker().topology.vhosts().count(), 1);
}

#[test]
fn a_vhost_that_does_not_fit_is_not_half_made() {
    let mut rig = capped(Caps { topology: 10, ..Caps::default() });
    let refused = refusal(rig.command().put_vhost("other", VhostSpec::default(), "guest"));
    assert_eq!(refused, "PRECONDITION_FAILED - the limit of 10 queues, exchanges and bindings is reached");
    assert_eq!((rig.broker().topology.vhosts().count(), rig.broker().topology.size()), (1, 7));
}

#[test]
fn a_full_topology_takes_its_own_export_again() {
    let mut rig = capped(Caps { topology: 9, ..Caps::default() });
    rig.queue("q", Table::default());
    rig.bind("q", "amq.topic", "#");
    let export = rig.export();
    assert_eq!(rig.command().import_definitions(export.fields(), "/").unwrap(), [""; 0]);
}
