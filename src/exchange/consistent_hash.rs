//! The `x-consistent-hash` exchange: equal keys go to one destination, and a binding's key is its share of the keys.

use std::rc::Rc;

use super::{Binding, Destination, Visit};
use crate::message::{Field, Fields, Message, Property, Set, stable_hash};
use crate::refusal::{Result, refusal};

/// Which part of a message is hashed.
#[derive(Debug)]
enum Hashed {
    RoutingKey,
    Header(Box<[u8]>),
    Property(Property),
}

#[derive(Debug)]
pub struct Ring {
    hashed: Hashed,
    /// As in RabbitMQ, a destination's first binding gives it its weight, and any unbinding takes it off.
    destinations: Vec<Rc<Binding>>,
    placed: Set<Destination>,
    /// Where each destination's run of buckets ends.
    ends: Vec<u64>,
}

pub fn weight(key: &str) -> Result<u32> {
    match key.parse::<i64>() {
        Ok(weight @ 1..) => Ok(weight.try_into().unwrap_or(u32::MAX)),
        Ok(_) => Err(refusal!(WeightNotPositive)),
        Err(_) => Err(refusal!(WeightNotAnInteger { key: Field::from(key).term() })),
    }
}

impl Ring {
    pub fn new(arguments: Fields<'_>) -> Result<Self> {
        let hashed = match (arguments.get("hash-header"), arguments.get("hash-property")) {
            (None, None) => Hashed::RoutingKey,
            (Some(header), None) => Hashed::Header(header.to_string().into_bytes().into()),
            (None, Some(Field::Text(b"correlation_id"))) => Hashed::Property(Property::CorrelationId),
            (None, Some(Field::Text(b"message_id"))) => Hashed::Property(Property::MessageId),
            (None, Some(Field::Text(b"timestamp"))) => Hashed::Property(Property::Timestamp),
            (None, Some(other)) => return Err(refusal!(UnknownHashProperty { property: other.to_string() })),
            _ => return Err(refusal!(HashHeaderAndProperty)),
        };
        Ok(Self { hashed, destinations: Vec::new(), placed: Set::default(), ends: Vec::new() })
    }

    pub fn insert(&mut self, binding: &Rc<Binding>) {
        if self.placed.insert(binding.destination) {
            self.destinations.push(Rc::clone(binding));
            self.ends.push(self.buckets() + u64::from(weight(&binding.key).unwrap_or(1)));
        }
    }

    pub fn remove(&mut self, binding: &Binding) {
        let Some(index) = self.placed.get_index_of(&binding.destination) else { return };
        self.placed.shift_remove_index(index);
        self.destinations.remove(index);
        let freed = self.ends.remove(index) - self.ends[..index].last().unwrap_or(&0);
        self.ends[index..].iter_mut().for_each(|end| *end -= freed);
    }

    /// The bindings that have a share of the keys. Their order decides which keys.
    pub fn bindings(&self) -> &[Rc<Binding>] {
        &self.destinations
    }

    /// The binding that gives `destination` its share, if one does.
    pub fn binding_to(&self, destination: Destination) -> Option<&Rc<Binding>> {
        self.placed.get_index_of(&destination).map(|index| &self.destinations[index])
    }

    fn buckets(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    pub fn route(&self, message: &Message, visit: Visit<'_>) {
        let hash = match &self.hashed {
            Hashed::RoutingKey => stable_hash(message.routing_key()),
            Hashed::Property(property) => stable_hash(message.properties().get(*property).unwrap_or_default()),
            Hashed::Header(name) => match message.headers().get(name) {
                Some(Field::Text(bytes)) => stable_hash(bytes),
                other => stable_hash(other.unwrap_or(Field::Void).to_string().as_bytes()),
            },
        };
        let bucket = jump(hash, self.buckets());
        if let Some(binding) = self.destinations.get(self.ends.partition_point(|&end| end <= bucket)) {
            visit(binding);
        }
    }
}

/// Lamping and Veach's jump consistent hash: with more buckets, a key either stays or moves to a new one.
fn jump(hash: u64, buckets: u64) -> u64 {
    let (mut state, mut bucket) = (hash, 0);
    loop {
        state = state.wrapping_mul(2_862_933_555_777_941_757).wrapping_add(1);
        let chance = ((state >> 33) + 1) as f64 / (1u64 << 31) as f64;
        match ((bucket + 1) as f64 / chance) as u64 {
            next if next < buckets => bucket = next,
            _ => return bucket,
        }
    }
}
