//! Snapshots: the whole broker as one segment of a store, transient parts included.

use super::recovery::load;
use super::{Broker, Options, Shovelling};
use crate::context::MAX_TIME;
use crate::definition::Section;
use crate::ids::QueueId;
use crate::message::{Entry, Fields, Map, Millis, Table};
use crate::queue::{Kind, Role, Waiting};
use crate::store::{Limits, MemoryDisk, OpenError, State, Store};

/// The key of a snapshot's first entry, which is in no section.
const TIME: &str = "time";
const MAX_SIZE: u64 = 512 << 20;

impl Broker {
    /// All but connections and what belongs to them. Unacked messages come back as redelivered.
    pub fn snapshot(&mut self) -> Result<Vec<u8>, OpenError> {
        // Making one takes about three times its size.
        let disk = MemoryDisk::new(Vec::new(), MAX_SIZE.min(self.cx.memory.spare() / 3) as usize);
        let mut copy = Store::open(Box::new(disk.clone()), Limits::NONE)?;
        copy.put(TIME.as_bytes(), Table::default().with(TIME, self.cx.clock.now.cast_signed()).fields().as_bytes());
        for section in [
            Section::Clock,
            Section::Users,
            Section::Vhosts,
            Section::Permissions,
            Section::TopicPermissions,
            Section::GlobalParameters,
            Section::Parameters,
            Section::Policies,
            Section::Retained,
        ] {
            self.describe(section).for_each(|definition| definition.put_in(&mut copy));
        }
        self.copy_exchanges(&mut copy);
        self.copy_queues(&mut copy);
        self.describe(Section::Bindings).for_each(|definition| definition.put_in(&mut copy));
        copy.begin_sync();
        match self.store().and_then(Store::failure).or(copy.failure()) {
            Some(failure) => Err(failure.to_owned().into()),
            None => Ok(disk.bytes.take()),
        }
    }

    fn copy_exchanges(&self, copy: &mut Store) {
        for (id, _) in self.topology.exchanges().filter(|&(id, _)| self.topology.is_listed(id)) {
            let store_id = copy.new_id();
            self.topology.describe_exchange(id).with_store_id(Some(store_id)).put_in(copy);
            for entry in self.topology.delayed(id).into_iter().flat_map(|delayed| delayed.entries()) {
                copy.add(store_id, entry);
            }
        }
    }

    fn copy_queues(&mut self, copy: &mut Store) {
        let mut store_ids = Map::default();
        for queue in self.queues.iter().filter(|queue| matches!(queue.role, Role::Ordinary | Role::Deleted)) {
            let store_id = copy.new_id();
            queue.describe(Some(store_id)).put_in(copy);
            // A stream's consumers hold only copies of what it has.
            store_ids.extend((queue.kind != Kind::Stream).then_some((queue.id, store_id)));
            let ready = self.queues.ready(queue.id).map(|ready| (ready, None, 0));
            let retries = queue.retries.iter().map(|(ready, at)| (ready, None, at));
            let dead = queue.dead_letters.iter().map(|letter| (letter.waiting.as_ready(), Some(letter.reason), 0));
            for (ready, death, retry_at) in ready.chain(retries).chain(dead) {
                let Some(entry) = queue.read(ready, &mut self.cx).filter(|_| copy.failure().is_none()) else { return };
                copy.add_with_state(store_id, &entry, State { death, retry_at, ..State::of(&entry) });
            }
        }
        for (queue, entry) in self.outstanding() {
            if let Some(&store_id) = store_ids.get(&queue) {
                copy.add(store_id, &entry);
            }
        }
    }

    /// The entries that are out with consumers, as they would be if their channels closed.
    fn outstanding(&self) -> impl Iterator<Item = (QueueId, Entry)> {
        let held = self.connections.channels().flat_map(|(_, channel)| {
            let uncommitted = channel.transaction.iter().flat_map(|transaction| &transaction.verdicts);
            channel.unacked.iter().chain(uncommitted.map(|(held, _)| held))
        });
        let seen = held.map(|held| {
            let (returns, failures) = (held.entry.returns.saturating_add(1), held.entry.failures.saturating_add(1));
            (held.queue, Entry { returns, failures, ..held.entry.clone() })
        });
        let consumers = self.connections.consumers();
        seen.chain(consumers.flat_map(|(_, each)| each.assigned.iter().map(|entry| (each.queue, entry.clone()))))
    }

    /// With no `now`, the clock goes on from where the snapshot was taken.
    pub fn restore(options: Options, now: Option<Millis>, snapshot: Vec<u8>) -> Result<Self, OpenError> {
        let length = snapshot.len();
        let disk = MemoryDisk::new(snapshot, MAX_SIZE as usize);
        let mut store = Store::open(Box::new(disk.clone()), Limits::NONE)?;
        let time =
            store.definition(TIME.as_bytes())?.and_then(|value| Fields::parse(&value).ok()?.get(TIME)?.as_count());
        let is_whole = disk.bytes.borrow().len() == length;
        let time = time.filter(|_| is_whole).ok_or_else(|| "it is cut short or damaged".to_owned())?;

        let mut broker = Self::blank(options, now.unwrap_or(time.min(MAX_TIME)));
        for (id, holder) in broker.define_all(&mut store, now, &mut |refusal| Err(refusal.to_string().into()))? {
            for stub in store.stubs(id).collect::<Vec<_>>() {
                let entry = Entry { stored: false, ..load(&mut store, id, stub.offset)? };
                broker.give_to_holder(holder, stub, Waiting::InMemory(entry))?;
            }
        }
        broker.totals.last_message_id = store.last_message_id();
        Shovelling(&mut broker).start_all();
        Ok(broker)
    }
}
