//! A short, seeded run of what `tests/fuzz` runs for long.

use leveret::message::{Entry, Properties};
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
    let disk = MemoryDisk::new(Vec::new(), 1 << 20);
    let mut store = Store::open(Box::new(disk.clone()), Limits::NONE).unwrap();
    let message = message("", "q", "", Properties::default());
    store.add(1, &Entry::new(message, u64::MAX, 0, 0));
    store.begin_sync();

    harness::log(&disk.bytes.borrow());
    assert_eq!(Store::salvage(Box::new(disk)).unwrap().0.queue_ids(), [0; 0]);
}
