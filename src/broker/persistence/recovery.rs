//! Bringing a broker back from its store.

use std::fmt::Display;

use super::{Holder, NEXT_OFFSET, SECTION, STORE_ID, each_entry};
use crate::broker::definitions::{Import, Item, Section};
use crate::broker::{Broker, Options};
use crate::message::{Field, Fields, Map, Millis, Refusal, Result, refusal};
use crate::store::{Disk, Limits, OpenError, Store};

impl Broker {
    /// Takes up where the store on `disk` left off, or starts one there.
    pub fn open(options: Options, now: Millis, disk: Box<dyn Disk>, limits: Limits) -> Result<Self, OpenError> {
        let mut store = Store::open(disk, limits)?;
        let mut broker = Self::blank(options, now);
        let definitions = store.definitions()?;
        let damaged = |cause: &dyn Display| format!("the store is damaged: {cause}");
        let holders = broker.define(&definitions, &mut Err).map_err(|refusal| damaged(&refusal))?;
        for id in store.queue_ids().into_iter().filter(|id| !holders.contains_key(id)) {
            store.forget_all(id);
        }
        for (&id, &holder) in &holders {
            store.reserve_id(id);
            broker.adopt(&mut store, id, holder).map_err(|cause| damaged(&cause))?;
        }
        broker.last_message_id = store.last_message_id();
        broker.store = Some(store);
        if definitions.is_empty() {
            broker.add_defaults();
        }
        broker.wake_queues();
        Ok(broker)
    }

    /// Leaves a queue's messages on disk. Delayed ones come into memory.
    fn adopt(&mut self, store: &mut Store, id: u64, holder: Holder) -> Result<(), String> {
        match holder {
            Holder::Queue(queue) => {
                let queue = &mut self.queues[queue];
                queue.store_id = Some(id);
                store.stubs(id).try_for_each(|stub| {
                    queue
                        .check_follows(stub.offset)
                        .map(|()| queue.push_on_disk(stub.lane, stub.offset, stub.body_size))
                })
            }
            Holder::Delayed(exchange) => {
                self.delayed[&exchange].store_id = Some(id);
                each_entry(store, id, &mut |entry| self.put_back(holder, entry))
            }
        }
    }

    /// Sets up stored definitions, and returns what holds the messages under each id. `tolerate` sees each refusal.
    pub(super) fn define(
        &mut self,
        values: &[Vec<u8>],
        tolerate: &mut dyn FnMut(Refusal) -> Result<()>,
    ) -> Result<Map<u64, Holder>> {
        let parsed: Result<Vec<_>, _> = values.iter().map(|value| Fields::parse(value).map(Item)).collect();
        let items = parsed.map_err(|why| refusal!(InternalError, "a definition is malformed: {why}"))?;
        let mut holders = Map::default();
        for section in Section::ALL {
            for &item in items.iter().filter(|item| item.get(SECTION) == Some(section.name().into())) {
                match Import::own(self).apply(section, item) {
                    Ok(()) => holders.extend(self.take_up(section, item)),
                    Err(refusal) => tolerate(refusal)?,
                }
            }
        }
        Ok(holders)
    }

    /// Gives what was just defined the rest of its stored state. Returns it, if it holds messages.
    fn take_up(&mut self, section: Section, item: Item<'_>) -> Option<(u64, Holder)> {
        let id = item.get(STORE_ID)?.as_count()?;
        let (vhost, name) =
            (&self.vhosts[self.vhost_id(item.name("vhost").ok()?).ok()?], item.name("name").ok()?.as_bytes());
        if section == Section::Exchanges {
            return vhost
                .exchanges
                .get(name)
                .filter(|id| self.delayed.contains_key(*id))
                .map(|&each| (id, Holder::Delayed(each)));
        }
        let queue = *vhost.queues.get(name).filter(|_| section == Section::Queues)?;
        self.queues[queue].next_offset = item.get(NEXT_OFFSET).and_then(Field::as_count).unwrap_or(0);
        Some((id, Holder::Queue(queue)))
    }

    pub(super) fn wake_queues(&mut self) {
        // Any message may carry an `expiration`.
        self.timed |= self.queues.values().any(|queue| queue.message_count() > 0);
        self.stirred.extend(self.queues.keys());
        self.conclude();
    }
}
