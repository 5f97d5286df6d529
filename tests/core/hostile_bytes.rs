//! A short, seeded run of what `tests/fuzz` runs for long.

use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::harness;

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
