//! Each vhost's sums. Keeping them up to date would cost every message, so they are added up when they are asked for.

use serde::Serialize;

use super::STEP;
use super::listed::Part;
use super::query::{List, Query};
use super::rows::{self, Row};
use crate::broker::Broker;
use crate::ids::VhostId;
use crate::message::Map;

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Totals {
    pub queues: u64,
    pub exchanges: u64,
    pub consumers: u64,
    pub ready: u64,
    pub unacked: u64,
    pub delayed: u64,
    pub published: u64,
}

#[derive(Default)]
pub struct Tally {
    uncounted: Vec<Row>,
    totals: Map<VhostId, Totals>,
}

impl Tally {
    /// Only a list of vhosts has anything to add up.
    pub fn new(query: &Query, broker: &Broker) -> Self {
        let mut tally = Self::default();
        if query.list == List::Vhosts {
            rows::add_exchanges(&mut tally.uncounted, query, broker);
            rows::add_queues(&mut tally.uncounted, query, broker, Row::Queue);
        }
        tally
    }

    pub fn footprint(&self) -> usize {
        self.uncounted.capacity() * size_of::<Row>()
    }

    /// Returns whether all has been added.
    pub fn add_some(&mut self, broker: &Broker) -> bool {
        for row in self.uncounted.split_off(self.uncounted.len().saturating_sub(STEP)) {
            match row.look_up(broker, self).map(|listed| listed.part) {
                Some(Part::Exchange(_, exchange)) => {
                    let (vhost, published) = (exchange.vhost, exchange.published);
                    let totals = self.totals.get_or_default(vhost);
                    totals.exchanges += 1;
                    totals.published += published;
                }
                Some(Part::Queue(queue)) => {
                    let totals = self.totals.get_or_default(queue.vhost);
                    totals.queues += 1;
                    totals.consumers += queue.consumers.len() as u64;
                    totals.ready += queue.ready as u64;
                    totals.unacked += queue.unacked as u64;
                    totals.delayed += queue.retries.len() as u64;
                }
                _ => {}
            }
        }
        self.uncounted.is_empty()
    }

    pub fn of(&self, vhost: VhostId) -> Totals {
        self.totals.get(&vhost).copied().unwrap_or_default()
    }
}
