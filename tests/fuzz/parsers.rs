//! `cargo fuzz run --fuzz-dir tests/fuzz --sanitizer none parsers -- -max_total_time=600`
//!
//! The first byte chooses the parser. The core has no `unsafe`, so it needs no sanitizer, and so no nightly compiler.
#![no_main]

#[path = "../support/mod.rs"]
mod support;

use support::harness::{HARNESSES, samples};

fn plant_samples() {
    for (index, sample) in samples().into_iter().enumerate() {
        let path = format!("{}/corpus/parsers/sample-{index}", env!("CARGO_MANIFEST_DIR"));
        std::fs::write(path, [vec![index as u8], sample].concat()).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: plant_samples(), |data: &[u8]| {
    if let [choice, rest @ ..] = data {
        HARNESSES[usize::from(*choice) % HARNESSES.len()](rest);
    }
});
