//! A stream on storage.

use leveret::broker::Options;
use leveret::connection::ConsumeOptions;
use leveret::message::Table;

use crate::support::{Rig, of_type};

#[test]
fn an_offset_is_delivered_only_once_it_is_synced() {
    let (mut rig, _) = Rig::stored(Options::default());
    rig.queue("s", of_type("stream"));
    let arguments = Table::default().with("x-stream-offset", "first");
    let options = ConsumeOptions { prefetch: Some(9), arguments, ..ConsumeOptions::default() };
    rig.on(|broker, channel| broker.consume(channel, "s", options)).unwrap();
    let delivered = |rig: &mut Rig| Vec::from_iter(std::iter::from_fn(|| rig.next_delivery()).map(|each| each.body));

    rig.send("s", "before the sync");
    rig.sessions.begin_sync();
    rig.send("s", "during it");
    assert_eq!(delivered(&mut rig), [""; 0]);
    rig.sessions.finish_sync(Ok(()));
    assert_eq!(delivered(&mut rig), ["before the sync"]);
    rig.sync();
    assert_eq!(delivered(&mut rig), ["during it"]);
}

#[test]
fn max_age_reads_no_message_to_know_its_age() {
    let (mut rig, disk) = Rig::stored(Options::default());
    rig.queue("s", of_type("stream").with("x-max-age", "10s"));
    rig.send("s", "oldest");
    rig.sync();
    // A read would now fail the store.
    disk.bytes.borrow_mut().fill(0);
    rig.advance(5000);
    rig.send("s", "newer");
    rig.advance(5000);
    assert_eq!((rig.count("s"), rig.store().failure()), (1, None));
}
