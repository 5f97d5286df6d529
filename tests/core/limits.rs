//! The caps on counts, made small enough to reach.

use leveret::broker::{Broker, Caps, ConsumeOptions, Options, Peer};
use leveret::message::{Result, Table};
use leveret::queue::QueueSpec;

use crate::support::{Rig, START, options};

fn capped(caps: Caps) -> Rig {
    Rig::around(Broker::new(Options { caps, ..options() }, START))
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
    let refused = refusal(rig.broker.declare_queue(rig.channel, "more", QueueSpec::default()));
    assert_eq!(refused, "PRECONDITION_FAILED - the limit of 9 queues, exchanges and bindings is reached");

    rig.broker.delete_queue(rig.channel, "q", false, false).unwrap();
    rig.queue("more", Table::default());
    rig.bind("more", "amq.topic", "#");
}

#[test]
fn channels_and_consumers_share_a_cap() {
    let mut rig = capped(Caps { channels_and_consumers: 2, ..Caps::default() });
    rig.queue("q", Table::default());
    rig.consume("q", "first", 0);
    let expected = "NOT_ALLOWED - the limit of 2 channels and consumers is reached";
    assert_eq!(refusal(rig.broker.consume(rig.channel, "q", ConsumeOptions::default())), expected);
    assert_eq!(refusal(rig.broker.open_own_channel("/", rig.outbox)), expected);
}

#[test]
fn a_connection_past_the_cap_is_refused() {
    let mut rig = capped(Caps { connections: 2, ..Caps::default() });
    let login = rig.broker.log_in(b"guest", b"guest", true).unwrap();
    let outcomes = [(); 2].map(|()| refusal(rig.broker.connect(login.clone(), "/", rig.outbox, Peer::default())));
    assert_eq!(outcomes, ["", "NOT_ALLOWED - the limit of 2 connections is reached"]);
}
