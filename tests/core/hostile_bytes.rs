//! A short, seeded run of what `tests/fuzz` runs for long.

use leveret::message::Properties;
use leveret::queue::Entry;
use leveret::store::{Limits, MemoryDisk, Store};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{harness, message};

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn damaged_input_never_panics_or_leaks(edits in prop::collection::vec((any::<Index>(), prop_oneof![0..4u8, any::<u8>()]), 0..4)) {
        for (run, mut sample) in harness::HARNESSES.into_iter().zip(harness::samples()) {
            edits.iter().for_each(|(at, byte)| *at.get_mut(&mut sample) = *byte);
            run(&sample);
        }
    }
}

#[test]
fn a_stored_offset_that_would_overflow_is_not_believed() {
    let disk = MemoryDisk::default();
    let mut store = Store::open(Box::new(disk.clone()), Limits::NONE).unwrap();
    let message = message("", "q", "", Properties::default());
    store.add(1, &Entry { message, offset: u64::MAX, time: 0, returns: 0, failures: 0, lane: 0, stored: true });
    store.begin_sync();

    harness::log(&disk.0.borrow());
    assert_eq!(Store::salvage(Box::new(disk)).unwrap().0.queue_ids(), [0; 0]);
}
