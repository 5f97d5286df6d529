//! Trace events, which cross in the batch as deliveries do.

use wasm_bindgen::prelude::*;

use super::Core;
use super::traffic::{BATCH_SIZE, reset, write_inline};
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
        reset(&mut self.batch);
        let mut previous = None;
        while self.batch.len() < BATCH_SIZE
            && let Some(event) = self.broker.next_event()
        {
            write_event(&event, previous.as_ref(), &mut self.batch);
            previous = Some(event.message);
        }
        self.batch.len()
    }

    /// Fills the batch with the whole history, and returns its length.
    pub fn history(&mut self) -> usize {
        reset(&mut self.batch);
        let mut previous = None;
        for event in self.broker.history() {
            write_event(event, previous.replace(&event.message), &mut self.batch);
        }
        self.batch.len()
    }
}

/// `pkg/src/trace.ts` reads this.
fn write_event(event: &Event, previous: Option<&Message>, out: &mut Vec<u8>) {
    let put_name = |out: &mut Vec<u8>, name: &Option<Name>| out.put_short(name.as_deref().unwrap_or("").as_bytes());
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
    let is_same = previous.is_some_and(|previous| std::ptr::eq(previous.as_bytes(), event.message.as_bytes()));
    out.put(&[kind, is_same.into()]);
    if !is_same {
        write_inline(&event.message, out);
    }
    [event.time, event.message.id(), event.connection]
        .into_iter()
        .for_each(|number| out.put_u64((number as f64).to_bits()));
    out.put_short(event.vhost.as_bytes());
    put_name(out, &event.queue);
    put_name(out, &event.consumer_tag);
    match &event.kind {
        EventKind::Delivered { redelivered } => out.put_u8((*redelivered).into()),
        EventKind::DeadLettered(_) | EventKind::Dropped(_) => out.put_short(reason.as_bytes()),
        EventKind::Routed(legs) => {
            out.put_u32(legs.len() as u32);
            for Leg { from, to, to_queue, binding_key } in legs.iter() {
                out.put_short(from.as_bytes());
                out.put_short(to.as_bytes());
                out.put(&[(*to_queue).into(), binding_key.is_some().into()]);
                put_name(out, binding_key);
            }
        }
        _ => {}
    }
}
