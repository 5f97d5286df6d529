//! Trace events, which cross in the batch as deliveries do.

use std::ptr;
use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::Core;
use super::batch::Batch;
use super::layout::{EventType, Presence};
use crate::context::{Event, EventKind, Leg};
use crate::message::{Message, Name, Put};

/// More of a body than an error shows.
const BRIEF_BODY: usize = 512;

#[wasm_bindgen]
impl Core {
    /// For one message in `every`. Zero stops it.
    pub fn listen(&mut self, every: u32) {
        self.sessions.command().cx.trace.listen(every.into());
    }

    /// Fills the batch with the next events for listeners, and returns its length. `is_brief` is for a listener that
    /// only follows deliveries: it gets no publishes or routes, and no more than the start of a body.
    #[wasm_bindgen(js_name = nextEvents)]
    pub fn next_events(&mut self, is_brief: bool) -> usize {
        self.batch.clear();
        let (mut recent, cx) = (Recent { is_brief, ..Recent::default() }, &mut self.sessions.command().cx);
        while !self.batch.is_full()
            && let Some(event) = cx.trace.next_event(&mut cx.memory)
        {
            if !(is_brief && matches!(event.kind, EventKind::Published | EventKind::Routed(_))) {
                recent.write(&event, &mut self.batch);
            }
        }
        self.batch.bytes.len()
    }

    /// Fills the batch with the whole history, and returns its length.
    pub fn history(&mut self) -> usize {
        self.batch.clear();
        let mut recent = Recent::default();
        for event in self.sessions.broker().cx.trace.history() {
            recent.write(event, &mut self.batch);
        }
        self.batch.bytes.len()
    }
}

/// What the events so far in a batch have named. Most name the same again, and then one byte says so.
#[derive(Default)]
struct Recent {
    is_brief: bool,
    message: Option<Message>,
    /// The vhost, the queue and the consumer tag.
    names: [Option<Name>; 3],
    legs: Option<Rc<[Leg]>>,
}

/// Whether `value` is the one in `last`, by address. If it is not, it takes that place.
#[inline]
fn presence<T: Clone, U: ?Sized>(last: &mut Option<T>, value: &T, identity: fn(&T) -> &U) -> Presence {
    if last.as_ref().is_some_and(|last| ptr::eq(identity(last), identity(value))) {
        return Presence::SameAsLast;
    }
    *last = Some(value.clone());
    Presence::Follows
}

impl Recent {
    /// `pkg/src/engine/events.ts` reads this.
    fn write(&mut self, event: &Event, batch: &mut Batch) {
        let (kind, reason) = match event.kind {
            EventKind::Published => (EventType::Published, ""),
            EventKind::Routed(_) => (EventType::Routed, ""),
            EventKind::Unroutable => (EventType::Unroutable, ""),
            EventKind::Delayed => (EventType::Delayed, ""),
            EventKind::Delivered { .. } => (EventType::Delivered, ""),
            EventKind::Acked => (EventType::Acked, ""),
            EventKind::Requeued => (EventType::Requeued, ""),
            EventKind::Rejected => (EventType::Rejected, ""),
            EventKind::Expired => (EventType::Expired, ""),
            EventKind::DeadLettered(reason) => (EventType::DeadLettered, reason.name()),
            EventKind::Dropped(why) => (EventType::Dropped, why.name()),
        };
        let message = presence(&mut self.message, &event.message, Message::as_bytes);
        batch.bytes.put_array([kind as u8, message as u8]);
        if message == Presence::Follows {
            batch.put_start_of_message(&event.message, if self.is_brief { BRIEF_BODY } else { usize::MAX });
        }
        let out = &mut batch.bytes;
        for number in [event.time, event.message.id(), event.site.connection] {
            out.put_u64((number.cast_signed() as f64).to_bits());
        }
        for (recent, name) in self.names.iter_mut().zip([
            Some(&event.site.vhost),
            event.site.queue.as_ref(),
            event.site.consumer_tag.as_ref(),
        ]) {
            let presence = name.map_or(Presence::Absent, |name| presence(recent, name, |name| &**name));
            out.put_u8(presence as u8);
            if let (Presence::Follows, Some(name)) = (presence, name) {
                out.put_short(name.as_bytes());
            }
        }
        match &event.kind {
            EventKind::Delivered { redelivered } => out.put_u8((*redelivered).into()),
            EventKind::DeadLettered(_) | EventKind::Dropped(_) => out.put_short(reason.as_bytes()),
            EventKind::Routed(legs) => {
                let presence = presence(&mut self.legs, legs, |legs| &**legs);
                out.put_u8(presence as u8);
                if presence == Presence::Follows {
                    write_legs(legs, out);
                }
            }
            _ => {}
        }
    }
}

fn write_legs(legs: &[Leg], out: &mut Vec<u8>) {
    out.put_u32(legs.len() as u32);
    for Leg { from, to, to_queue, binding_key } in legs {
        out.put_short(from.as_bytes());
        out.put_short(to.as_bytes());
        out.put_array([(*to_queue).into(), binding_key.is_some().into()]);
        out.put_short(binding_key.as_deref().unwrap_or("").as_bytes());
    }
}
