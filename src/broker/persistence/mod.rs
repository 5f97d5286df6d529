//! The broker on storage: what it writes there, and how it comes back. A snapshot is a small store in memory.

mod keeping;
mod recovery;
mod repair;
mod snapshot;

use super::Broker;
use crate::ids::{ExchangeId, QueueId};
use crate::queue::{Entry, Queue, Ready};
use crate::store::Store;

/// What a stored definition has besides the fields of `definitions.json`.
const SECTION: &str = "section";
const STORE_ID: &str = "store_id";
const NEXT_OFFSET: &str = "next_offset";

/// What a store's messages are filed under.
#[derive(Debug, Clone, Copy)]
enum Holder {
    Queue(QueueId),
    Delayed(ExchangeId),
}

impl Broker {
    pub fn store(&self) -> Option<&Store> {
        self.store.as_ref()
    }

    pub fn store_mut(&mut self) -> Option<&mut Store> {
        self.store.as_mut()
    }

    fn store_id(&self, holder: Holder) -> Option<u64> {
        match holder {
            Holder::Queue(id) => self.queues[id].store_id,
            Holder::Delayed(id) => self.delayed.get(&id)?.store_id,
        }
    }

    /// Gives a stored entry back to its holder, in memory.
    fn put_back(&mut self, holder: Holder, entry: Entry) -> Result<(), String> {
        match holder {
            Holder::Delayed(exchange) => self.hold_delayed(exchange, entry),
            Holder::Queue(queue) => {
                self.queues[queue].check_follows(entry.offset)?;
                self.memory.hold(&entry.message);
                self.queues[queue].push(entry);
            }
        }
        Ok(())
    }
}

/// A copy of a ready entry, wherever it lies.
pub fn resident(ready: Ready<'_>, queue: &Queue, store: &mut Option<Store>) -> Option<Entry> {
    match ready {
        Ready::InMemory(entry) => Some(entry.clone()),
        Ready::OnDisk { offset } => store.as_mut()?.load(queue.store_id?, offset),
    }
}

fn each_entry(store: &mut Store, id: u64, visit: &mut dyn FnMut(Entry) -> Result<(), String>) -> Result<(), String> {
    for offset in store.stubs(id).map(|stub| stub.offset).collect::<Vec<_>>() {
        match store.load(id, offset) {
            Some(entry) => visit(entry)?,
            None => return Err(store.failure().unwrap_or_default().to_owned()),
        }
    }
    Ok(())
}
