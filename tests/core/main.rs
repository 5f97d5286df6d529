//! The core on its own, natively: against naive models, and against another implementation of the protocol.
#![cfg(not(target_arch = "wasm32"))]

#[path = "../support/mod.rs"]
mod support;

mod clock;
mod codec;
mod dead_letters;
mod delivery_model;
mod hostile_bytes;
mod limits;
mod map_model;
mod memory;
mod mixed;
mod mqtt;
mod patterns;
mod retries;
mod routing_model;
mod session;
mod shovel;
mod slices;
mod stomp;
mod stopping;
mod streams;
mod timeouts;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` asks for others.
fn seeded() -> Config {
    let config = Config { failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random { Config { rng_seed: RngSeed::Fixed(1), ..config } } else { config }
}
