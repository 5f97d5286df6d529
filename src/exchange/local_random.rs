//! The `x-local-random` exchange: any one of its queues, all of which are local here.

use std::cell::RefCell;

use super::{Bindings, Visit};
use crate::refusal::{Result, refusal};

#[derive(Debug)]
pub struct Picker(RefCell<fastrand::Rng>);

/// Always from the same seed, so that a run can be repeated.
impl Default for Picker {
    fn default() -> Self {
        Self(RefCell::new(fastrand::Rng::with_seed(0)))
    }
}

impl Picker {
    pub fn route(&self, bindings: &Bindings, visit: Visit<'_>) {
        if !bindings.is_empty()
            && let Some(binding) = bindings.get_index(self.0.borrow_mut().u32(..bindings.len() as u32) as usize)
        {
            visit(binding);
        }
    }
}

/// `queue_type` is `None` for an exchange.
pub fn check_binding(key: &str, queue_type: Option<&str>) -> Result<()> {
    match queue_type {
        _ if !key.is_empty() => Err(refusal!(RandomBindingHasKey { key })),
        Some("classic") => Ok(()),
        Some(queue_type) => Err(refusal!(RandomBindingToQueueType { queue_type })),
        None => Err(refusal!(RandomBindingToExchange)),
    }
}
