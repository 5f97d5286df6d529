//! Salvaging a damaged store.

use super::{Holder, each_entry};
use crate::broker::definitions::{Definition, Item};
use crate::broker::{Broker, DEFAULT_VHOST, Options, VhostSpec};
use crate::ids::QueueId;
use crate::message::{Fields, Map, Refusal, Result};
use crate::queue::{Entry, Kind, QueueSpec};
use crate::store::{Disk, Limits, OpenError, Store};

impl Broker {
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
        broker.store = Some(Store::open(to, limits)?);
        let definitions = source.definitions()?;
        let holders = broker.redefine(&definitions, &source, &mut losses).map_err(|refusal| refusal.to_string())?;
        if losses.is_empty() {
            return Ok(losses);
        }
        for (id, holder) in holders {
            broker.copy_messages(&mut source, id, holder, &mut losses)?;
        }
        if let Some(target) = &mut broker.store {
            // The host uses none of it until it is synced, so it can already say that it is.
            target.begin_sync();
            target.finish_sync(Ok(()));
        }
        broker.store().and_then(Store::failure).map_or(Ok(losses), |failure| Err(failure.to_owned().into()))
    }

    /// Like `define`, but it makes up what the remaining definitions and messages cannot do without.
    fn redefine(&mut self, values: &[Vec<u8>], source: &Store, losses: &mut Vec<String>) -> Result<Map<u64, Holder>> {
        self.put_vhost(DEFAULT_VHOST, VhostSpec::default())?;
        for value in values {
            if let Some(vhost) = Fields::parse(value).ok().and_then(|fields| Item(fields).name("vhost").ok()) {
                self.put_vhost(vhost, VhostSpec::default())?;
            }
        }
        let mut holders = self.define(values, &mut |refusal: Refusal| {
            losses.push(format!("a definition was left out: {}", refusal.cause()));
            Ok(())
        })?;
        if losses.is_empty() {
            // Then messages with no queue are of a deleted one.
            return Ok(holders);
        }
        if self.users.is_empty() {
            self.add_guest();
            self.welcome_guest(DEFAULT_VHOST)?;
            losses.push("no user was left, so 'guest' was added".into());
        }
        for id in source.queue_ids() {
            if !holders.contains_key(&id) && source.stubs(id).next().is_some() {
                let queue = self.add_salvage_queue(id)?;
                holders.insert(id, Holder::Queue(queue));
                losses.push(format!("messages whose queue is unknown are now in {}", self.resource(queue)));
            }
        }
        Ok(holders)
    }

    fn add_salvage_queue(&mut self, id: u64) -> Result<QueueId> {
        let (vhost, mut name) = (self.vhost_id(DEFAULT_VHOST)?, format!("salvaged-{id}"));
        while self.vhosts[vhost].queues.contains_key(name.as_bytes()) {
            name.push('+');
        }
        let spec = QueueSpec { durable: true, ..QueueSpec::default() }.with_default_kind(Kind::Classic);
        self.add_queue(vhost, name.as_str().into(), spec)
    }

    fn copy_messages(
        &mut self,
        source: &mut Store,
        id: u64,
        holder: Holder,
        losses: &mut Vec<String>,
    ) -> Result<(), String> {
        let (Some(new_id), Some(target)) = (self.store_id(holder), &mut self.store) else { return Ok(()) };
        // A stream's offsets must have no gaps, so those after a lost message move down.
        let (mut next, mut gaps) = (None, 0);
        each_entry(source, id, &mut |entry| {
            let offset = next.unwrap_or(entry.offset);
            (next, gaps) = (Some(offset + 1), entry.offset - offset);
            target.add(new_id, &Entry { offset, ..entry });
            Ok(())
        })?;
        if let Holder::Queue(queue) = holder
            && self.queues[queue].kind == Kind::Stream
        {
            // An empty stream has only its definition to say where its offsets had got to.
            self.keep(Definition::Queue(queue));
            if gaps > 0 {
                losses.push(format!(
                    "{} lost {gaps} of its messages, and later offsets moved down",
                    self.resource(queue)
                ));
            }
        }
        Ok(())
    }
}
