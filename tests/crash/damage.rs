//! Damage that no crash would cause: it is refused with nothing changed, and a repair saves the rest.

use leveret::broker::{Broker, Options};
use leveret::store::OpenError;

use crate::disk::{Image, SimulatedDisk};
use crate::state::{LIMITS, State, open};
use crate::support::START;
use crate::workload::Workload;

/// The commit that ends a closed store, which says only that all before it was synced.
const LAST_NOTE: usize = 25;

fn closed_store() -> (Image, State) {
    let mut work = Workload::new(1);
    (0..40).for_each(|_| work.step());
    work.sync();
    assert!(work.disk.image().len() >= 4 && work.state().message_count() >= 10);
    (work.disk.image(), work.state().clone())
}

fn refusal(image: &Image) -> String {
    let disk = SimulatedDisk::holding(image.clone());
    let error = open(&disk, START).err().expect("the store is refused");
    assert_eq!(&disk.image(), image);
    error.to_string()
}

fn repair(image: &Image) -> Result<(Vec<String>, SimulatedDisk), OpenError> {
    let (from, to) = (SimulatedDisk::holding(image.clone()), SimulatedDisk::default());
    let losses = Broker::repair(Options::default(), Box::new(from.clone()), Box::new(to.clone()), LIMITS)?;
    assert_eq!(&from.image(), image);
    Ok((losses, to))
}

/// How many of the messages in `state` a repair does not save, in any queue.
fn lost_by_repair(image: &Image, state: &State) -> usize {
    let (losses, disk) = repair(image).unwrap();
    assert!(!losses.is_empty());
    let mut rig = open(&disk, START).unwrap();
    let mut saved: Vec<_> = State::of(&mut rig).queues.into_values().flatten().map(|kept| kept.body).collect();
    for queue in losses.iter().filter_map(|loss| loss.split('\'').find(|word| word.starts_with("salvaged-"))) {
        saved.extend(rig.bodies(queue));
    }
    state.queues.values().flatten().filter(|kept| !saved.contains(&kept.body)).count()
}

#[test]
fn damage_at_any_byte_is_refused_with_its_place() {
    let (image, state) = closed_store();
    let newest = *image.keys().max().unwrap();
    for (&segment, bytes) in &image {
        for offset in 0..bytes.len() {
            let mut damaged = image.clone();
            damaged.get_mut(&segment).unwrap()[offset] ^= 1 << (offset % 8);
            // A seal counts whatever its value.
            if bytes.len() - offset <= if segment == newest { LAST_NOTE } else { 1 } {
                assert_eq!(State::of(&mut open(&SimulatedDisk::holding(damaged), START).unwrap()), state);
                continue;
            }
            let error = refusal(&damaged);
            let (_, place) = error.split_once(&format!("{segment:010}.log at byte ")).expect(&error);
            let start: usize = place.split(' ').next().unwrap().parse().unwrap();
            assert!((start..start + 600).contains(&offset), "{error}, for byte {offset}");
            if offset % 23 == 0 {
                assert!(lost_by_repair(&damaged, &state) <= 1, "{error}");
            }
        }
    }
}

#[test]
fn missing_emptied_or_overwritten_segment_is_refused_even_if_newest() {
    let (image, state) = closed_store();
    for (&segment, bytes) in &image {
        for replacement in [None, Some(Vec::new()), Some(vec![0; bytes.len()]), Some(vec![b'x'; bytes.len()])] {
            let mut damaged = image.clone();
            damaged.remove(&segment);
            damaged.extend(replacement.map(|bytes| (segment, bytes)));
            assert!(refusal(&damaged).ends_with(&format!("{segment:010}.log at byte 0")));
            assert!(lost_by_repair(&damaged, &state) < state.message_count());
        }
    }
}

#[test]
fn older_segment_cut_short_anywhere_is_refused() {
    let (image, _) = closed_store();
    for length in 0..image[&2].len() - 1 {
        let mut damaged = image.clone();
        damaged.get_mut(&2).unwrap().truncate(length);
        assert!(refusal(&damaged).contains("0000000002.log"));
    }
}

#[test]
fn only_segment_zeroed_is_not_taken_for_a_new_store() {
    assert!(refusal(&[(1, vec![0; 500])].into()).ends_with("0000000001.log at byte 0"));
}

#[test]
fn newer_version_is_neither_opened_nor_repaired() {
    let expected = "0000000001.log at byte 8 has format version 3, and this Leveret reads up to version 2";
    for rest in ["", "in a form that is not known yet"] {
        let image = [(1, [b"LEVERET\n\0\0\0\x03", rest.as_bytes()].concat())].into();
        assert_eq!(refusal(&image), expected);
        assert_eq!(repair(&image).err().unwrap().to_string(), expected);
    }
}

#[test]
fn torn_tail_needs_no_repair() {
    let (mut image, _) = closed_store();
    image.last_entry().unwrap().get_mut().extend(b"half a reco");
    assert_eq!(repair(&image).unwrap().0, [""; 0]);
}

#[test]
fn damage_found_while_running_fails_the_store() {
    let mut work = Workload::new(0);
    work.rig.send("stream", "rots on the disk");
    work.sync();
    work.disk.0.borrow_mut().files.values_mut().for_each(|bytes| bytes.fill(0));
    let refusal = work.rig.peek("stream").unwrap_err();
    assert!(refusal.cause().to_string().starts_with("storage has failed"));
    assert!(work.rig.store().failure().unwrap().ends_with("is damaged"));
    assert!(work.rig.store().wants_sync(), "the host is told");
}
