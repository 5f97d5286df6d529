//! Bringing a broker back from its store, and salvaging a store that is damaged.

use super::import::{Change, Planner, Source};
use super::{Broker, Options, Shovelling};
use crate::access::User;
use crate::context::GUEST;
use crate::definition::{Item, NEXT_OFFSET, SECTION, SKEW, STORE_ID, Section};
use crate::ids::{ExchangeId, QueueId};
use crate::message::{Entry, Field, Fields, Map, Millis};
use crate::queue::{Kind, QueueSpec, Role, Waiting};
use crate::refusal::{Refusal, Result, refusal};
use crate::store::{Disk, Limits, OpenError, State, Store, Stub};
use crate::topology::{DEFAULT_VHOST, VhostSpec};

/// What a store's messages are filed under.
#[derive(Debug, Clone, Copy)]
pub(super) enum Holder {
    Queue(QueueId),
    Delayed(ExchangeId),
}

/// By the id that their messages have in the store that is being read.
pub(super) type Holders = Map<u64, Holder>;

impl Broker {
    /// Takes up where the store on `disk` left off, or starts one there.
    pub fn open(options: Options, now: Millis, disk: Box<dyn Disk>, limits: Limits) -> Result<Self, OpenError> {
        let mut store = Store::open(disk, limits)?;
        let mut broker = Self::blank(options, now);
        let holders =
            broker.define_all(&mut store, Some(now), &mut |refusal| Err(OpenError::Damaged(refusal.to_string())))?;
        for id in store.queue_ids().into_iter().filter(|id| !holders.contains_key(id)) {
            store.forget_all(id);
        }
        holders.keys().for_each(|&id| store.reserve_id(id));
        broker.totals.last_message_id = store.last_message_id();
        broker.cx.store = Some(store);
        for (id, holder) in holders {
            broker.adopt(id, holder).map_err(OpenError::Damaged)?;
        }
        if broker.topology.vhosts().next().is_none() {
            broker.add_defaults();
        }
        Shovelling(&mut broker).start_all();
        Ok(broker)
    }

    /// Leaves a queue's messages on disk. Delayed ones come into memory.
    fn adopt(&mut self, id: u64, holder: Holder) -> Result<(), String> {
        match holder {
            Holder::Queue(queue) => self.queues[queue].store_id = Some(id),
            Holder::Delayed(exchange) => {
                if let Some(delayed) = self.topology.delayed_mut(exchange) {
                    delayed.store_id = Some(id);
                }
            }
        }
        for offsets in self.store().map(|store| store.pages(id)).unwrap_or_default() {
            for offset in offsets {
                let Some(store) = &mut self.cx.store else { break };
                let Some(stub) = store.stub(id, offset) else { continue };
                let waiting = match holder {
                    Holder::Queue(_) => Waiting::OnDisk { offset },
                    Holder::Delayed(_) => Waiting::InMemory(load(store, id, offset)?),
                };
                self.give_to_holder(holder, stub, waiting)?;
            }
        }
        Ok(())
    }

    pub(super) fn give_to_holder(&mut self, holder: Holder, stub: Stub, waiting: Waiting) -> Result<(), String> {
        match (holder, waiting) {
            (Holder::Queue(queue), waiting) => return self.queues.restore(queue, stub, waiting, &mut self.cx),
            (Holder::Delayed(id), Waiting::InMemory(entry)) if let Some(delayed) = self.topology.delayed_mut(id) => {
                delayed.restore(id, entry, &mut self.cx);
            }
            (Holder::Delayed(_), _) => {}
        }
        Ok(())
    }

    /// Sets up all that `store` defines, which is there in an order where each thing follows what it needs.
    ///
    /// `wall_time` is the host's, unless the broker's clock is to go on from where it is. `on_refusal` says whether to
    /// go on without a definition that cannot be used.
    pub(super) fn define_all(
        &mut self,
        store: &mut Store,
        wall_time: Option<Millis>,
        on_refusal: &mut dyn FnMut(Refusal) -> Result<(), OpenError>,
    ) -> Result<Holders, OpenError> {
        // Every deadline is counted from the clock, so that comes first.
        if let Some(clock) = store.definition(&self.describe_clock().key())? {
            let skew = Fields::parse(&clock).ok().and_then(|fields| fields.get(SKEW)?.as_integer());
            self.note_clock_step(skew.unwrap_or(0));
            self.cx.clock.now = wall_time.map_or(self.cx.clock.now, |time| self.cx.clock.without_skew(time));
        }
        self.cx.pending.begin_slice(u64::MAX);
        let mut holders = Holders::default();
        for value in store.definitions() {
            match self.define(&value?) {
                Ok(holder) => holders.extend(holder),
                Err(refusal) => on_refusal(refusal)?,
            }
        }
        self.cx.forget_events();
        Ok(holders)
    }

    /// Returns what it has defined, if that holds messages.
    fn define(&mut self, value: &[u8]) -> Result<Option<(u64, Holder)>> {
        let unreadable = |detail: String| refusal!(UnreadableDefinition { detail });
        let item = Item(Fields::parse_wrapped(value).map_err(|why| unreadable(why.to_string()))?);
        let Some(section) = item.get(SECTION).and_then(Field::as_str) else { return Ok(None) };
        let section =
            Section::named(section).ok_or_else(|| unreadable(format!("its section, '{section}', is unknown")))?;
        if section == Section::Retained {
            return self.topology.restore_retained(item, &mut self.cx).map(|()| None);
        }
        let mut planner = Planner::new(self, Source::Broker, DEFAULT_VHOST);
        planner.read(section, item)?;
        let (mut changes, _) = planner.finish();
        let holder = match changes.pop_if(|last| matches!(last, Change::Queue { .. } | Change::Exchange { .. })) {
            Some(Change::Queue { vhost, name, spec, role }) => {
                self.apply(changes)?;
                let id = self.add_queue(self.topology.vhost_id(&vhost)?, name, spec, role);
                self.queues[id].next_offset = item.count(NEXT_OFFSET).unwrap_or(0);
                Some(Holder::Queue(id))
            }
            Some(Change::Exchange { vhost, name, spec }) => {
                self.apply(changes)?;
                let id = self.topology.add_exchange(self.topology.vhost_id(&vhost)?, &name, *spec, &mut self.cx);
                self.topology.delayed(id).map(|_| Holder::Delayed(id))
            }
            _ => self.apply(changes).map(|()| None)?,
        };
        Ok(item.count(STORE_ID).zip(holder))
    }

    /// Copies all that can be read on `from` to a new store on `to`, and returns an account of what was lost. The host
    /// then syncs `to`. If the account is empty, nothing was wrong, and the copy is not made.
    pub fn repair(
        options: Options,
        from: Box<dyn Disk>,
        to: Box<dyn Disk>,
        limits: Limits,
    ) -> Result<Vec<String>, OpenError> {
        let (mut source, damage) = Store::salvage(from)?;
        let mut losses: Vec<_> = damage.iter().map(ToString::to_string).collect();
        let mut broker = Self::blank(options, 0);
        broker.cx.store = Some(Store::open(to, limits)?);
        broker.topology.put_vhost(DEFAULT_VHOST, VhostSpec::default(), &mut broker.cx);
        let mut holders = broker.define_all(&mut source, None, &mut |refusal| {
            losses.push(format!("a definition was left out: {}", refusal.cause()));
            Ok(())
        })?;
        if losses.is_empty() {
            return Ok(losses);
        }
        broker.make_up_for_losses(&source, &mut holders, &mut losses).map_err(|refusal| refusal.to_string())?;
        for (id, holder) in holders {
            broker.copy_messages(&mut source, id, holder, &mut losses)?;
        }
        let Some(target) = &mut broker.cx.store else { return Ok(losses) };
        // The host uses none of it until it is synced, so it can already say that it is.
        target.begin_sync();
        target.finish_sync(Ok(()));
        target.failure().map_or(Ok(losses), |failure| Err(failure.to_owned().into()))
    }

    /// Adds what the remaining definitions and messages cannot do without.
    fn make_up_for_losses(&mut self, source: &Store, holders: &mut Holders, losses: &mut Vec<String>) -> Result<()> {
        if !self.access.has_users() {
            self.access.put_user(User::guest(self.random.u32(..)), &mut self.cx);
            self.grant_all(GUEST, DEFAULT_VHOST);
            losses.push("no user was left, so 'guest' was added".into());
        }
        let vhost = self.topology.vhost_id(DEFAULT_VHOST)?;
        for id in source.queue_ids() {
            if holders.contains_key(&id) || source.pages(id).is_empty() {
                continue;
            }
            let mut name = format!("salvaged-{id}");
            while self.topology[vhost].queues.contains_key(name.as_bytes()) {
                name.push('+');
            }
            let spec =
                QueueSpec { durable: true, ..QueueSpec::default() }.with_default_kind(Kind::Classic, &self.cx.release);
            let queue = self.add_queue(vhost, name.as_str().into(), spec, Role::Ordinary);
            holders.insert(id, Holder::Queue(queue));
            losses
                .push(format!("messages whose queue is unknown are now in queue '{name}' in vhost '{DEFAULT_VHOST}'"));
        }
        Ok(())
    }

    fn copy_messages(
        &mut self,
        source: &mut Store,
        id: u64,
        holder: Holder,
        losses: &mut Vec<String>,
    ) -> Result<(), String> {
        let (queue, new_id) = match holder {
            Holder::Queue(id) => (Some(&self.queues[id]), self.queues[id].store_id),
            Holder::Delayed(id) => (None, self.topology.delayed(id).and_then(|delayed| delayed.store_id)),
        };
        let Some((target, new_id)) = self.cx.store_for(new_id) else { return Ok(()) };
        // With nowhere to send a dead letter, it is better ready than dropped.
        let can_dead_letter = queue.is_some_and(|queue| queue.settings.dead_letter.is_some());
        // A stream's offsets must have no gaps, so those after a lost message move down.
        let (mut next, mut gaps) = (None, 0);
        for stub in source.stubs(id).collect::<Vec<_>>() {
            let offset = next.unwrap_or(stub.offset);
            (next, gaps) = (Some(offset + 1), stub.offset - offset);
            let state = State { death: stub.state.death.filter(|_| can_dead_letter), ..stub.state };
            target.add_with_state(new_id, &Entry { offset, ..load(source, id, stub.offset)? }, state);
        }
        if let Some(queue) = queue.filter(|queue| queue.kind == Kind::Stream) {
            // An empty stream has only its definition to say where its offsets had got to.
            queue.describe(Some(new_id)).put_in(target);
            if gaps > 0 {
                let (name, vhost) = (&queue.name, &queue.vhost_name);
                losses.push(format!(
                    "queue '{name}' in vhost '{vhost}' lost {gaps} of its messages, and later offsets moved down"
                ));
            }
        }
        Ok(())
    }
}

pub(super) fn load(store: &mut Store, id: u64, offset: u64) -> Result<Entry, String> {
    store.load(id, offset).ok_or_else(|| store.failure().unwrap_or_default().to_owned())
}
