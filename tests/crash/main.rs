//! Storage on a simulated disk: power cuts, failures and damage. `CRASH_SEEDS=500` makes a long run of it.
#![cfg(not(target_arch = "wasm32"))]

mod damage;
mod disk;
mod mqtt;
mod reopening;
mod state;
#[path = "../support/mod.rs"]
mod support;
mod workload;

use disk::SimulatedDisk;
use fastrand::Rng;
use leveret::refusal::Alarm;
use leveret::store::Receipt;
use state::{Kept, LIMITS, State, open};
use support::START;
use workload::Workload;

/// A failing test's output ends with its seed.
fn seeds() -> impl Iterator<Item = u64> {
    let count = std::env::var("CRASH_SEEDS").map_or(2, |count| count.parse().expect("CRASH_SEEDS is a number"));
    (0..count).inspect(|seed| println!("seed {seed}"))
}

#[test]
fn power_cut_at_any_write_or_sync_loses_nothing_confirmed() {
    let (mut crashes, mut compactions) = (0, 0);
    for seed in seeds() {
        let (mut work, mut random) = (Workload::new(seed).with_power_cuts(), Rng::with_seed(!seed));
        for _ in 0..600 {
            work.step();
            if random.u8(..50) == 0 {
                work.restart(random.bool());
            }
        }
        crashes += work.crashes;
        compactions += work.disk.image().into_keys().min().unwrap() - 1;
    }
    println!("{crashes} power cuts, {compactions} segments compacted");
    assert!(crashes > 100 && compactions > 5);
}

#[test]
fn power_cut_while_a_store_is_made_leaves_one_that_opens() {
    for seed in 0..50 {
        let disk = SimulatedDisk::default();
        disk.0.borrow_mut().random = Some(Rng::with_seed(seed));
        let mut rig = open(&disk, START).unwrap();
        rig.sessions.begin_sync();
        for wreck in disk.0.take().wrecks {
            assert_eq!(State::of(&mut open(&SimulatedDisk::holding(wreck), START).unwrap()), State::of(&mut rig));
        }
    }
}

/// The store says so once, confirms nothing more, blocks publishers, and opens again with all that it had confirmed.
fn assert_failed(work: &mut Workload, receipt: Receipt, cause: &str) {
    assert_eq!(work.rig.store().failure(), Some(cause));
    assert!(!work.rig.store().has_synced(receipt) && !work.rig.store().wants_sync());
    assert_eq!(work.rig.broker().alarm(), Some(Alarm::Disk));
    work.check(work.disk.image());
}

#[test]
fn full_disk_is_never_confirmed() {
    for seed in seeds() {
        for room in (0..12_000).step_by(997) {
            let mut work = Workload::new(seed);
            work.disk.0.borrow_mut().room = Some(room);
            while work.rig.store().failure().is_none() {
                work.step();
            }
            let written = work.rig.store().receipt();
            work.rig.send("quorum", "one too many");
            assert!(work.rig.store().receipt() > written, "its confirm has something to wait for");
            let receipt = work.rig.store().receipt();
            work.sync();
            assert_failed(&mut work, receipt, "no space left");
        }
    }
}

#[test]
fn failed_sync_is_never_confirmed_or_built_on() {
    for seed in seeds() {
        let mut work = Workload::new(seed);
        (0..100).for_each(|_| work.step());
        work.sync();
        (0..20).for_each(|_| work.rig.send("quorum", &"doubtful".repeat(20)));
        let receipt = work.rig.store().receipt();
        work.begin_sync();
        work.disk.0.borrow_mut().fail_sync();
        work.rig.sessions.finish_sync(Err("I/O error".into()));
        work.sync();
        assert_failed(&mut work, receipt, "I/O error");
    }
}

#[test]
fn space_comes_back_past_a_message_that_is_never_acked() {
    let mut work = Workload::new(0);
    work.rig.send("quorum", "stuck");
    work.rig.get("quorum", false).unwrap();
    for _ in 0..200 {
        // Each sync has several segments to give back.
        for _ in 0..30 {
            work.rig.send("quorum", &".".repeat(200));
            work.rig.get("quorum", true).unwrap();
        }
        work.sync();
        assert!(work.disk.image().values().map(Vec::len).sum::<usize>() < 10 * LIMITS.segment_size as usize);
    }
    let recovered = State::of(&mut open(&work.disk, START).unwrap());
    assert_eq!(recovered.queues["quorum"], [Kept { body: "stuck".into(), priority: 0, deliveries: 1 }]);
}

#[test]
fn backlog_that_grows_or_drains_is_not_copied() {
    let mut work = Workload::new(0);
    for _ in 0..100 {
        work.rig.send("quorum", &".".repeat(1000));
        work.sync();
    }
    assert!(work.disk.image().contains_key(&1));
    let newest = |work: &Workload| work.disk.image().into_keys().max().unwrap();
    let before = newest(&work);
    while work.rig.get("quorum", true).unwrap().is_some() {
        work.sync();
    }
    assert!(newest(&work) - before < before / 4);
}
