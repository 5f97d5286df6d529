//! The management API's lists, which are filtered, sorted and read a step at a time.
//!
//! A listing starts as the ids of all that could be in it. The broker goes on between steps, so each step looks its
//! parts up again, and passes over those that have gone.

mod columns;
mod figures;
mod listed;
mod query;
mod ranking;
mod rows;
mod totals;

use std::collections::VecDeque;
use std::fmt::Write;

use serde::Serialize;

pub use query::{Query, read_figures};

use self::ranking::Ranking;
use self::rows::Row;
use self::totals::Tally;
use crate::broker::Broker;
use crate::message::{Map, Name};

/// How many rows one step deals with.
const STEP: usize = 256;

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Counts {
    /// The rows that the query selects.
    pub total: usize,
    /// Those of them that also pass its filter of names.
    pub matching: usize,
}

pub enum Next<T> {
    Row(T),
    Gone,
    End,
}

pub struct Listing {
    query: Query,
    rows: Vec<Row>,
    /// How many of `rows` have been checked against the query.
    checked: usize,
    counts: Counts,
    /// The places in `rows` of those that passed: in `ranking` if the query has an order, and otherwise in `unread`.
    ranking: Option<Ranking>,
    unread: VecDeque<u32>,
    /// The place of the row that was read last.
    current: usize,
    tally: Tally,
    /// Whether the user of `Query::vhosts_of` has permissions in each vhost that has come up.
    permitted: Map<Name, bool>,
}

impl Listing {
    pub fn new(query: Query, broker: &Broker) -> Self {
        let rows = rows::candidates(&query, broker);
        Self {
            ranking: query.order.as_ref().map(|order| Ranking::new(order, rows.len())),
            tally: Tally::new(&query, broker),
            unread: VecDeque::new(),
            permitted: Map::default(),
            counts: Counts::default(),
            checked: 0,
            current: 0,
            query,
            rows,
        }
    }

    /// About how many bytes it takes, or will once it is prepared.
    pub fn footprint(&self) -> usize {
        let ranking = self.ranking.as_ref().map_or(self.rows.len() * size_of::<u32>(), Ranking::footprint);
        self.rows.capacity() * size_of::<Row>() + ranking + self.tally.footprint()
    }

    /// Does a step of adding up, filtering and sorting. Once it returns the counts, rows can be read.
    pub fn prepare(&mut self, broker: &Broker) -> Option<Counts> {
        if !self.tally.add_some(broker) {
            return None;
        }
        // A user's pattern can take milliseconds over one name.
        let step = if self.query.has_pattern { 1 } else { STEP };
        for place in (self.checked..self.rows.len()).take(step) {
            self.check(place, broker);
            self.checked += 1;
        }
        (self.checked == self.rows.len()).then_some(self.counts)
    }

    fn check(&mut self, place: usize, broker: &Broker) {
        let query = &self.query;
        let Some(listed) = self.rows[place].look_up(broker, &self.tally).filter(|listed| query.selects(listed)) else {
            return;
        };
        if let (Some(user), Some(vhost)) = (&query.vhosts_of, listed.vhost()) {
            let permitted = || broker.access.permissions(user, vhost).is_some();
            if !*self.permitted.get_or_insert_with(vhost.clone(), permitted) {
                return;
            }
        }
        self.counts.total += 1;
        if query.name.as_ref().is_some_and(|pattern| !pattern.matches(listed.name().as_deref().unwrap_or(""))) {
            return;
        }
        self.counts.matching += 1;
        match &mut self.ranking {
            Some(ranking) => ranking.add(place as u32, self.rows[place].id(), &listed),
            None => self.unread.push_back(place as u32),
        }
    }

    /// Does a step of freeing it, since dropping a million rows at once would stall the broker. Returns whether that is
    /// done. It cannot be read afterwards.
    pub fn free_some(&mut self) -> bool {
        const ROWS: usize = 128 * STEP;
        self.rows.truncate(self.rows.len().saturating_sub(ROWS));
        self.ranking.as_mut().is_none_or(|ranking| ranking.free(ROWS)) && self.rows.is_empty()
    }

    fn next_place(&mut self) -> Option<usize> {
        let place = match &mut self.ranking {
            Some(ranking) => ranking.next(),
            None => self.unread.pop_front(),
        };
        place.map(|place| place as usize)
    }

    /// The view of the next row.
    pub fn next_row<'a>(&'a mut self, broker: &'a Broker) -> Next<impl Serialize + 'a> {
        let Some(place) = self.next_place() else { return Next::End };
        self.current = place;
        self.rows[place]
            .look_up(broker, &self.tally)
            .map_or(Next::Gone, |listed| Next::Row(listed.view(self.query.is_export())))
    }

    /// For a sort by a rate, before it is prepared. A row that is given none has zero.
    pub fn set_rate(&mut self, id: u64, rate: f64) {
        if let Some(ranking) = &mut self.ranking {
            ranking.rates.insert(id, rate.to_bits());
        }
    }

    /// The id and then the query's figures, of the row that was read last.
    pub fn figures(&self, broker: &Broker) -> Vec<f64> {
        let mut numbers = Vec::new();
        self.add_figures(self.current, broker, &mut numbers);
        numbers
    }

    /// The same for each of the next rows, in place of their views. `None` at the end.
    pub fn next_figures(&mut self, broker: &Broker) -> Option<Vec<f64>> {
        let mut numbers = Vec::new();
        for count in 0..STEP {
            let Some(place) = self.next_place() else { return (count > 0).then_some(numbers) };
            self.add_figures(place, broker, &mut numbers);
        }
        Some(numbers)
    }

    fn add_figures(&self, place: usize, broker: &Broker, numbers: &mut Vec<f64>) {
        let Some(listed) = self.rows[place].look_up(broker, &self.tally) else { return };
        numbers.push(self.rows[place].id() as f64);
        for &figure in &self.query.figures {
            numbers.push(listed.figure(figure) as f64);
        }
    }

    /// The query's one figure, of the next queues, as samples in Prometheus's text format. `None` at the end.
    pub fn next_samples(&mut self, broker: &Broker, metric: &str) -> Option<String> {
        let figure = *self.query.figures.first()?;
        let places: Vec<_> = (0..STEP).map_while(|_| self.next_place()).collect();
        let mut text = String::new();
        for listed in places.iter().filter_map(|&place| self.rows[place].look_up(broker, &self.tally)) {
            text.push_str(metric);
            push_label(&mut text, "{vhost=", listed.vhost().map_or("", |vhost| vhost));
            push_label(&mut text, ",queue=", listed.name().as_deref().unwrap_or(""));
            _ = writeln!(text, "}} {}", listed.figure(figure));
        }
        (!places.is_empty()).then_some(text)
    }
}

fn push_label(text: &mut String, prefix: &str, value: &str) {
    text.push_str(prefix);
    text.push('"');
    for character in value.chars() {
        match character {
            '"' => text.push_str("\\\""),
            '\\' => text.push_str("\\\\"),
            '\n' => text.push_str("\\n"),
            _ => text.push(character),
        }
    }
    text.push('"');
}
