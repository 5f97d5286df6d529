//! Trace events, which cross in the batch as deliveries do.

use std::ptr;
use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::Core;
use super::batch::Batch;
use crate::broker::{Event, EventKind, Leg};
use crate::message::{Message, Name, Put};

#[wasm_bindgen]
impl Core {
    /// For one message in `every`. Zero stops it.
    pub fn listen(&mut self, every: u32) {
        self.broker.listen(every.into());
    }

    /// Fills the batch with the next events for listeners, and returns its length.
    #[wasm_bindgen(js_name = nextEvents)]
    pub fn next_events(&mut self) -> usize {
        self.batch.clear();
        let mut recent = Recent::default();
        while !self.batch.is_full()
            && let Some(event) = self.broker.next_event()
        {
            recent.write(&event, &mut self.batch);
        }
        self.batch.bytes.len()
    }

    /// Fills the batch with the whole history, and returns its length.
    pub fn history(&mut self) -> usize {
        self.batch.clear();
        let mut recent = Recent::default();
        for event in self.broker.history() {
            recent.write(event, &mut self.batch);
        }
        self.batch.bytes.len()
    }
}

/// What the events so far in a batch have named. Most name the same again, and then one bit says so.
#[derive(Default)]
struct Recent {
    message: Option<Message>,
    /// The vhost, the queue and the consumer tag.
    names: [Option<Name>; 3],
    legs: Option<Rc<[Leg]>>,
}

/// Puts `value` in `recent`, and returns whether it is new there.
#[inline]
fn renew<T: Clone, U: ?Sized>(recent: &mut Option<T>, value: &T, identity: fn(&T) -> &U) -> bool {
    let is_new = !recent.as_ref().is_some_and(|recent| ptr::eq(identity(recent), identity(value)));
    if is_new {
        *recent = Some(value.clone());
    }
    is_new
}

impl Recent {
    /// `pkg/src/engine/events.ts` reads this.
    fn write(&mut self, event: &Event, batch: &mut Batch) {
        let (kind, reason) = match event.kind {
            EventKind::Published => (0, ""),
            EventKind::Routed(_) => (1, ""),
            EventKind::Unroutable => (2, ""),
            EventKind::Delayed => (3, ""),
            EventKind::Delivered { .. } => (4, ""),
            EventKind::Acked => (5, ""),
            EventKind::Requeued => (6, ""),
            EventKind::Rejected => (7, ""),
            EventKind::Expired => (8, ""),
            EventKind::DeadLettered(reason) => (9, reason.name()),
            EventKind::Dropped(reason) => (10, reason),
        };
        let is_new = renew(&mut self.message, &event.message, Message::as_bytes);
        batch.bytes.put_array([kind, is_new.into()]);
        if is_new {
            batch.put_message(&event.message, false, 0);
        }
        let out = &mut batch.bytes;
        for number in [event.time, event.message.id(), event.connection] {
            out.put_u64((number.cast_signed() as f64).to_bits());
        }
        for (recent, name) in
            self.names.iter_mut().zip([Some(&event.vhost), event.queue.as_ref(), event.consumer_tag.as_ref()])
        {
            // Absent, the same, or new.
            let is_new = name.is_some_and(|name| renew(recent, name, |name| &**name));
            out.put_u8(u8::from(name.is_some()) + u8::from(is_new));
            name.filter(|_| is_new).into_iter().for_each(|name| out.put_short(name.as_bytes()));
        }
        match &event.kind {
            EventKind::Delivered { redelivered } => out.put_u8((*redelivered).into()),
            EventKind::DeadLettered(_) | EventKind::Dropped(_) => out.put_short(reason.as_bytes()),
            EventKind::Routed(legs) if renew(&mut self.legs, legs, |legs| &**legs) => write_legs(legs, out),
            EventKind::Routed(_) => write_legs(&[], out),
            _ => {}
        }
    }
}

/// None at all stand for the last route.
fn write_legs(legs: &[Leg], out: &mut Vec<u8>) {
    out.put_u32(legs.len() as u32);
    for Leg { from, to, to_queue, binding_key } in legs {
        out.put_short(from.as_bytes());
        out.put_short(to.as_bytes());
        out.put_array([(*to_queue).into(), binding_key.is_some().into()]);
        out.put_short(binding_key.as_deref().unwrap_or("").as_bytes());
    }
}
