//! Snapshots: the whole broker as one segment of a store, transient parts included.

use super::{each_entry, resident};
use crate::broker::definitions::Definition;
use crate::broker::{Broker, MAX_TIME, Options};
use crate::ids::QueueId;
use crate::message::{Fields, Map, Millis, Table};
use crate::queue::{Entry, Kind, Ready};
use crate::store::{Limits, MemoryDisk, OpenError, Store};

/// Of a snapshot's first entry, which is in no section.
const TIME: &str = "time";

impl Broker {
    /// All but connections and what belongs to them. Unacked messages come back as redelivered.
    pub fn snapshot(&mut self) -> Result<Vec<u8>, OpenError> {
        let disk = MemoryDisk::default();
        let mut copy = Store::open(Box::new(disk.clone()), Limits::NONE)?;
        copy.put(TIME.as_bytes(), Table::default().with(TIME, self.now.cast_signed()).fields().as_bytes());
        let (mut queues, mut source) = (Map::default(), self.store.take());
        for definition in self.definitions() {
            let id = copy.new_id();
            self.put_definition(&mut copy, definition, Some(id));
            match definition {
                Definition::Queue(queue) => _ = queues.insert(queue, id),
                Definition::Exchange(exchange) => {
                    self.delayed
                        .get(&exchange)
                        .iter()
                        .flat_map(|each| each.waiting.values())
                        .for_each(|entry| _ = copy.add(id, entry));
                }
                _ => {}
            }
        }
        for (&queue, &id) in &queues {
            let queue = &self.queues[queue];
            for ready in queue.ready().chain(queue.dead().map(Ready::InMemory)) {
                if !resident(ready, queue, &mut source).is_some_and(|entry| copy.add(id, &entry)) {
                    break;
                }
            }
        }
        for (queue, entry) in self
            .outstanding()
            .filter(|&(queue, _)| self.queues.get(queue).is_some_and(|each| each.kind != Kind::Stream))
        {
            queues.get(&queue).into_iter().for_each(|&id| _ = copy.add(id, &entry));
        }
        self.store = source;
        copy.begin_sync();
        match self.store().and_then(Store::failure).or(copy.failure()) {
            Some(failure) => Err(failure.to_owned().into()),
            None => Ok(disk.0.take()),
        }
    }

    /// The entries that are out with consumers, as they would be if they came back.
    fn outstanding(&self) -> impl Iterator<Item = (QueueId, Entry)> {
        let uncommitted =
            self.channels.values().flat_map(|channel| &channel.transaction).flat_map(|each| &each.verdicts);
        let held =
            self.channels.values().flat_map(|channel| channel.unacked.iter()).chain(uncommitted.map(|(held, _)| held));
        let assigned =
            self.consumers.values().flat_map(|each| each.assigned.iter().map(|entry| (each.queue, entry.clone())));
        held.map(|held| (held.queue, Entry { returns: held.entry.returns.saturating_add(1), ..held.entry.clone() }))
            .chain(assigned)
    }

    /// With no `now`, the clock goes on from where the snapshot was taken.
    pub fn restore(options: Options, now: Option<Millis>, snapshot: Vec<u8>) -> Result<Self, OpenError> {
        let (disk, length) = (MemoryDisk::default(), snapshot.len());
        disk.0.replace(snapshot);
        let mut store = Store::open(Box::new(disk.clone()), Limits::NONE)?;
        let definitions = store.definitions()?;
        let time = definitions.first().and_then(|first| Fields::parse(first).ok()?.get(TIME)?.as_count());
        let is_whole = disk.0.borrow().len() == length;
        let time = time.filter(|_| is_whole).ok_or_else(|| "it is cut short or damaged".to_owned())?;

        let mut broker = Self::blank(options, now.unwrap_or(time.min(MAX_TIME)));
        for (id, holder) in broker.define(&definitions[1..], &mut Err).map_err(|refusal| refusal.to_string())? {
            each_entry(&mut store, id, &mut |entry| broker.put_back(holder, Entry { stored: false, ..entry }))?;
        }
        broker.last_message_id = store.last_message_id();
        broker.wake_queues();
        Ok(broker)
    }
}
