//! Salvaging a damaged store.

use super::{Holder, each_entry};
use crate::broker::{Broker, DEFAULT_VHOST, Options, VhostSpec};
use crate::ids::QueueId;
use crate::message::{Refusal, Result};
use crate::queue::{Entry, Kind, QueueSpec};
use crate::store::{Disk, Limits, OpenError, Store};

impl Broker {
    /// Copies all that can be read on `from` to a new store on `to`, and returns an account of what was lost. The host
    /// then syncs `to`.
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
        let mut note = |refusal: Refusal| Ok(losses.push(format!("a definition was left out: {}", refusal.cause)));
        let mut holders = broker.define(&source.definitions()?, &mut note).map_err(|refusal| refusal.to_string())?;
        if broker.users.is_empty() || broker.vhosts.is_empty() {
            broker.add_defaults();
        }
        // Messages with no queue are of a deleted one, unless there is damage that could have taken its definition.
        for id in source.queue_ids().into_iter().filter(|_| !damage.is_empty()) {
            if !holders.contains_key(&id) && source.stubs(id).next().is_some() {
                let name = format!("salvaged-{id}");
                holders
                    .insert(id, Holder::Queue(broker.add_salvage_queue(&name).map_err(|refusal| refusal.to_string())?));
                losses.push(format!("messages whose queue is unknown are now in '{name}'"));
            }
        }
        let mut target = broker.store.take().ok_or_else(String::new)?;
        for (id, holder) in holders {
            let (Some(new_id), mut next) = (broker.store_id(holder), None) else { continue };
            // A stream's offsets must have no gaps, so those after a lost message move up.
            each_entry(&mut source, id, &mut |entry| {
                let offset = next.unwrap_or(entry.offset);
                next = Some(offset + 1);
                Ok(target.add(new_id, &Entry { offset, ..entry }))
            })?;
        }
        target.begin_sync();
        target.failure().map_or(Ok(losses), |failure| Err(failure.to_owned().into()))
    }

    fn add_salvage_queue(&mut self, name: &str) -> Result<QueueId> {
        if self.vhost_id(DEFAULT_VHOST).is_err() {
            self.add_vhost(DEFAULT_VHOST, VhostSpec::default())?;
        }
        let spec = QueueSpec { durable: true, ..QueueSpec::default() }.with_default_kind(Kind::Classic);
        self.add_queue(self.vhost_id(DEFAULT_VHOST)?, name.into(), spec)
    }
}
