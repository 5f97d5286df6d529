//! The `x-modulus-hash` exchange: the hash of a message's keys, modulo the number of bindings, picks one of them.

use std::rc::Rc;

use super::erlang_hash::ListHash;
use super::{Binding, Destination, Visit};
use crate::message::{Message, Name};

/// In RabbitMQ's order: exchanges before queues, and then by name. So the order of binding does not matter.
#[derive(Debug, Default)]
pub struct Shares(Vec<((bool, Name), Rc<Binding>)>);

impl Shares {
    pub fn insert(&mut self, binding: &Rc<Binding>, destination: &Name) {
        let rank = (matches!(binding.destination, Destination::Queue(_)), destination.clone());
        let place = self.0.partition_point(|(other, _)| *other <= rank);
        self.0.insert(place, (rank, Rc::clone(binding)));
    }

    pub fn remove(&mut self, binding: &Binding) {
        self.0.retain(|(_, other)| **other != *binding);
    }

    pub fn route(&self, message: &Message, visit: Visit<'_>) {
        let mut hash = ListHash::default();
        message.each_key(|key| hash.add(key));
        if let Some(place) = (hash.finish() as usize).checked_rem(self.0.len()) {
            visit(&self.0[place].1);
        }
    }
}
