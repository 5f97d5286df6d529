//! Writing definitions to storage as they change.

use super::{Holder, NEXT_OFFSET, SECTION, STORE_ID};
use crate::broker::Broker;
use crate::broker::definitions::{Definition, Section};
use crate::exchange::Destination;
use crate::message::Table;
use crate::store::Store;

impl Broker {
    /// Writes a definition to storage, if there is any and a restart would keep it.
    pub(in crate::broker) fn keep(&mut self, definition: Definition<'_>) {
        if let Some(mut store) = self.store_for(definition) {
            let id = match definition {
                Definition::Queue(id) => self.store_id(Holder::Queue(id)),
                Definition::Exchange(id) => self.store_id(Holder::Delayed(id)),
                _ => None,
            };
            self.put_definition(&mut store, definition, id);
            self.store = Some(store);
        }
    }

    /// Undoes `keep`. What it defines must still be there.
    pub(in crate::broker) fn unkeep(&mut self, definition: Definition<'_>) {
        if let Some(mut store) = self.store_for(definition) {
            store.delete(key(definition.section(), &self.describe(definition)).fields().as_bytes());
            self.store = Some(store);
        }
    }

    fn store_for(&mut self, definition: Definition<'_>) -> Option<Store> {
        let is_durable = |end| match end {
            Destination::Queue(id) => self.queues[id].spec.durable,
            Destination::Exchange(id) => self.exchanges[id].spec.durable,
        };
        let is_kept = self.store.is_some()
            && self.is_listed(definition)
            && match definition {
                Definition::Queue(id) => is_durable(Destination::Queue(id)),
                Definition::Exchange(id) => is_durable(Destination::Exchange(id)),
                Definition::Binding(binding) => {
                    is_durable(Destination::Exchange(binding.source)) && is_durable(binding.destination)
                }
                _ => true,
            };
        self.store.take_if(|_| is_kept)
    }

    pub(super) fn put_definition(&self, store: &mut Store, definition: Definition<'_>, id: Option<u64>) {
        let (section, item) = (definition.section(), self.describe(definition));
        let key = key(section, &item);
        let mut value = item.with(SECTION, section.name());
        if let Some(id) = id {
            value = value.with(STORE_ID, id.cast_signed());
        }
        if let Definition::Queue(id) = definition {
            value = value.with(NEXT_OFFSET, self.queues[id].next_offset.cast_signed());
        }
        store.put(key.fields().as_bytes(), value.fields().as_bytes());
    }
}

/// The fields that tell a definition from the others. A binding is all identity.
fn key(section: Section, item: &Table) -> Table {
    let identifies = |key: &[u8]| section == Section::Bindings || matches!(key, b"vhost" | b"name" | b"user");
    item.fields().filter(|(key, _)| identifies(key)).collect::<Table>().with(SECTION, section.name())
}
