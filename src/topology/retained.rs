//! MQTT's retained messages: the last one of each topic, kept by its vhost outside any queue.

use super::{Topology, Vhost};
use crate::context::{Context, Timer, Use};
use crate::definition::{Item, Section, Stored};
use crate::ids::VhostId;
use crate::message::{Field, Key, Message, Millis, NEVER, Name, Reader, Table, text};
use crate::refusal::{Result, refusal};

const MESSAGE: &str = "message";
const EXPIRES_AT: &str = "expires_at";

#[derive(Debug)]
pub struct Retained {
    pub message: Message,
    pub expires_at: Millis,
}

impl Retained {
    /// About how many bytes one takes beside its message, with its key here and in storage.
    pub fn footprint(key: &[u8]) -> usize {
        256 + 2 * key.len()
    }

    /// Without its message, which is all that it takes to delete it.
    fn identify(vhost: &Name, key: &Name) -> Stored {
        Stored::new(Section::Retained, Table::default().with("vhost", vhost).with("name", key))
    }

    fn describe(&self, vhost: &Name, key: &Name) -> Stored {
        let mut written = Vec::new();
        self.message.write(&mut written);
        Self::identify(vhost, key)
            .with_state(MESSAGE, Field::Bytes(&written))
            .with_state(EXPIRES_AT, self.expires_at.cast_signed())
    }
}

impl Vhost {
    pub fn retained(&self, key: &[u8]) -> Option<&Retained> {
        self.retained.get(&Key(key))
    }

    /// The routing keys that have a retained message, roughly the newest first.
    pub fn retained_keys(&self) -> impl Iterator<Item = &Name> {
        self.retained.keys().rev()
    }

    pub fn describe_retained(&self) -> impl Iterator<Item = Stored> {
        self.retained.iter().map(|(key, retained)| retained.describe(&self.name, key))
    }
}

impl Topology {
    /// Has `message` take the place of its topic's retained message. One with no body only removes that.
    pub fn retain(&mut self, id: VhostId, message: Message, cx: &mut Context) {
        if let Some(index) = self.vhosts[id].retained.get_index_of(&Key(message.routing_key())) {
            self.drop_retained(id, index, cx);
        }
        if message.body_size() > 0 {
            let expires_at = cx.clock.now.saturating_add(message.expiration().unwrap_or(NEVER));
            self.add_retained(id, Retained { message, expires_at }, cx);
        }
    }

    /// For one from a store or a snapshot.
    pub fn restore_retained(&mut self, item: Item<'_>, cx: &mut Context) -> Result<()> {
        let id = self.vhost_id(item.name("vhost")?)?;
        let read = || {
            let Field::Bytes(written) = item.get(MESSAGE)? else { return None };
            let message = Message::read(&mut Reader(written)).ok()?;
            let is_sound = str::from_utf8(message.routing_key()).is_ok()
                && self.vhosts[id].retained(message.routing_key()).is_none();
            is_sound.then_some(Retained { message, expires_at: item.get(EXPIRES_AT)?.as_integer()?.cast_unsigned() })
        };
        let retained = read().ok_or_else(|| refusal!(UnreadableDefinition { detail: "it is no retained message" }))?;
        self.add_retained(id, retained, cx);
        Ok(())
    }

    fn add_retained(&mut self, id: VhostId, retained: Retained, cx: &mut Context) {
        let (vhost, key) = (&mut self.vhosts[id], Name::from(&*text(retained.message.routing_key())));
        cx.memory.hold(&retained.message);
        cx.memory.charge(Use::Declarations, Retained::footprint(key.as_bytes()));
        cx.save(&|| retained.describe(&vhost.name, &key));
        cx.timers.set(Timer::Retained(id, vhost.retained.len() as u32), &mut { NEVER }, retained.expires_at);
        vhost.retained.insert(key, retained);
    }

    /// `index` is its place among the vhost's, which is also what its timer goes by.
    pub fn drop_retained(&mut self, id: VhostId, index: usize, cx: &mut Context) {
        let (vhost, timer) = (&mut self.vhosts[id], |index| Timer::Retained(id, index as u32));
        let Some((key, mut dropped)) = vhost.retained.swap_remove_index(index) else { return };
        cx.memory.release(&dropped.message);
        cx.memory.refund(Use::Declarations, Retained::footprint(key.as_bytes()));
        cx.erase(&|| Retained::identify(&vhost.name, &key));
        cx.timers.set(timer(index), &mut dropped.expires_at, NEVER);
        // The last one has moved into the gap.
        if let Some(&(_, Retained { expires_at, .. })) = vhost.retained.entries().get(index) {
            cx.timers.set(timer(vhost.retained.len()), &mut { expires_at }, NEVER);
            cx.timers.set(timer(index), &mut { NEVER }, expires_at);
        }
    }

    pub(super) fn drop_all_retained(&mut self, id: VhostId, cx: &mut Context) {
        for index in (0..self.vhosts[id].retained.len()).rev() {
            self.drop_retained(id, index, cx);
        }
    }
}
