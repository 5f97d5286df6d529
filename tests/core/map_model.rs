//! `Map`, against a plain list of its entries.

use std::hash::{Hash, Hasher};

use leveret::message::Map;
use proptest::prelude::*;

const KEYS: u8 = 48;

/// Every three keys share a hash, so that collisions are common.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Colliding(u8);

impl Hash for Colliding {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u8(self.0 / 3);
    }
}

#[derive(Debug, Clone, Copy)]
enum Step {
    Insert(u8, u32),
    Increment(u8),
    SwapRemove(u8),
    ShiftRemove(u8),
    DropMultiplesOf(u8),
    Drain,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        20 => (0..KEYS, 0..1000u32).prop_map(|(key, value)| Step::Insert(key, value)),
        20 => (0..KEYS).prop_map(Step::Increment),
        8 => (0..KEYS).prop_map(Step::SwapRemove),
        8 => (0..KEYS).prop_map(Step::ShiftRemove),
        2 => (1..KEYS).prop_map(Step::DropMultiplesOf),
        1 => Just(Step::Drain),
    ]
}

type Model = Vec<(Colliding, u32)>;

fn position(model: &Model, key: u8) -> Option<usize> {
    model.iter().position(|(each, _)| each.0 == key)
}

fn value_or_zero(model: &mut Model, key: u8) -> &mut u32 {
    let at = position(model, key).unwrap_or_else(|| {
        model.push((Colliding(key), 0));
        model.len() - 1
    });
    &mut model[at].1
}

fn play(map: &mut Map<Colliding, u32>, model: &mut Model, step: Step) {
    match step {
        Step::Insert(key, value) => {
            assert_eq!(map.insert(Colliding(key), value), position(model, key).map(|at| model[at].1));
            *value_or_zero(model, key) = value;
        }
        Step::Increment(key) => {
            *map.get_or_default(Colliding(key)) += 1;
            *value_or_zero(model, key) += 1;
        }
        Step::SwapRemove(key) => {
            assert_eq!(map.swap_remove(&Colliding(key)), position(model, key).map(|at| model.swap_remove(at).1));
        }
        Step::ShiftRemove(key) => {
            if let Some(at) = position(model, key) {
                assert_eq!(map.shift_remove_index(at), model.remove(at));
            }
        }
        Step::DropMultiplesOf(factor) => {
            map.retain(|key, _| key.0 % factor != 0);
            model.retain(|(key, _)| key.0 % factor != 0);
        }
        Step::Drain => assert!(map.drain(..).eq(model.drain(..))),
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_map_keeps_its_order_and_finds_every_key(steps in prop::collection::vec(step(), 0..120)) {
        let (mut map, mut model) = (Map::default(), Model::new());
        for step in steps {
            play(&mut map, &mut model, step);
            prop_assert_eq!(map.entries(), &model[..]);
            for key in 0..KEYS {
                prop_assert_eq!(map.get_index_of(&Colliding(key)), position(&model, key));
            }
        }
    }
}
