//! What each kind of row has for a figure. It is zero where the figure means nothing.

use super::listed::{Listed, Part};
use crate::context::Figure;
use crate::queue::Queue;

impl Listed<'_> {
    pub fn figure(&self, figure: Figure) -> u64 {
        match (&self.part, figure) {
            (Part::Vhost(_, totals), Figure::Messages) => totals.ready + totals.unacked + totals.delayed,
            (Part::Vhost(_, totals), Figure::Ready) => totals.ready,
            (Part::Vhost(_, totals), Figure::Unacked) => totals.unacked,
            (Part::Vhost(vhost, _), _) => vhost.counts.get(figure),
            (Part::Exchange(_, exchange), Figure::PublishIn) => exchange.published,
            (Part::Exchange(_, exchange), Figure::PublishOut) => exchange.routed,
            (Part::Queue(queue), _) => of_queue(queue, figure),
            (Part::Connection(connection), _) => connection.meter.own.get(figure),
            (Part::Channel(channel), Figure::Unacked) => channel.unacked.len() as u64,
            (Part::Channel(channel), _) => channel.meter.own.get(figure),
            _ => 0,
        }
    }
}

fn of_queue(queue: &Queue, figure: Figure) -> u64 {
    let Queue { counters, counts, .. } = queue;
    match figure {
        Figure::Publish => counters.published,
        Figure::Ack => counters.acked - counts.get(Figure::DeliverNoAck) - counts.get(Figure::GetNoAck),
        Figure::Messages => (queue.ready + queue.unacked + queue.retries.len()) as u64,
        Figure::Ready => queue.ready as u64,
        Figure::Unacked => queue.unacked as u64,
        Figure::ReadyBytes => queue.ready_bytes,
        Figure::Consumers => queue.consumers.len() as u64,
        Figure::Requeued => counters.requeued,
        Figure::DeadLettered => counters.dead_lettered,
        Figure::Dropped => counters.dropped,
        _ => counts.get(figure),
    }
}
