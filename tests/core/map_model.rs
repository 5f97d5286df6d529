//! `Map`, against a plain list of its entries.

use std::hash::{Hash, Hasher};

use leveret::message::Map;

/// Every three keys share a hash, so that collisions are common.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Colliding(u32);

impl Hash for Colliding {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.0 / 3);
    }
}

/// The range of keys doubles as it goes, so the map has first one entry at most, and in the end hundreds.
#[test]
fn a_map_keeps_its_order_and_finds_every_key() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut map, mut list) = (Map::<Colliding, u32>::default(), Vec::new());
    for step in 0..50_000 {
        let key = Colliding(random.u32(..1 << (step / 5000)));
        let position = list.iter().position(|&(each, _)| each == key);
        assert_eq!(map.get_index_of(&key), position);
        match (random.u32(..1000), position) {
            (0, _) => assert!(map.drain(..).eq(list.drain(..))),
            (1..10, _) => {
                map.retain(|each, _| each.0 % 7 != key.0 % 7);
                list.retain(|(each, _)| each.0 % 7 != key.0 % 7);
            }
            (10..100, Some(at)) => assert_eq!(map.shift_remove_index(at), list.remove(at)),
            (100..400, _) => assert_eq!(map.swap_remove(&key), position.map(|at| list.swap_remove(at).1)),
            (400..700, Some(at)) => assert_eq!(map.insert(key, step), Some(std::mem::replace(&mut list[at].1, step))),
            (400..700, None) => {
                assert_eq!(map.insert(key, step), None);
                list.push((key, step));
            }
            (700..850, None) => {
                assert_eq!(*map.get_or_default(key), 0);
                list.push((key, 0));
            }
            (_, Some(at)) => assert_eq!(*map.get_or_default(key), list[at].1),
            (_, None) => list.push((key, *map.get_or_insert_with(key, || step))),
        }
        assert_eq!(map.entries(), list);
        if step % 16 == 0 {
            assert!(list.iter().enumerate().all(|(at, (key, _))| map.get_index_of(key) == Some(at)));
        }
    }
}
