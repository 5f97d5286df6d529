//! What a recovery must bring back.

use std::collections::BTreeMap;
use std::fmt;

use leveret::broker::{Broker, Options};
use leveret::definition::Section;
use leveret::message::{Field, Millis, text};
use leveret::queue::Got;
use leveret::store::{Limits, OpenError};

use crate::disk::SimulatedDisk;
use crate::support::Rig;

/// So small that segments roll, and are compacted, every few steps.
pub const LIMITS: Limits = Limits { segment_size: 1500, ..Limits::NONE };

/// `ranked` has priorities, `expiring` a time to live, and `later` takes delayed messages. `spare` comes and goes.
pub const QUEUES: [&str; 8] = ["classic", "quorum", "ranked", "expiring", "later", "dead", "spare", "stream"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Kept {
    pub body: String,
    pub priority: u8,
    /// Only a quorum queue counts past one.
    pub deliveries: u64,
}

impl Kept {
    pub fn of(got: &Got) -> Self {
        let count = got.message.properties().header("x-delivery-count").and_then(Field::as_count);
        Self {
            body: text(got.message.body()).into(),
            priority: got.message.priority().unwrap_or(0),
            deliveries: count.unwrap_or(got.redelivered.into()),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct State {
    pub definitions: Vec<String>,
    /// Each queue's messages, in the order that they would be delivered.
    pub queues: BTreeMap<&'static str, Vec<Kept>>,
}

impl State {
    /// Of the ready messages that are meant to last.
    pub fn of(rig: &mut Rig) -> Self {
        let queues = QUEUES.into_iter().map(|name| {
            let ready = rig.peek(name).unwrap_or_default();
            (name, ready.iter().map(Kept::of).filter(|kept| !kept.body.starts_with("transient")).collect())
        });
        Self { queues: queues.collect(), definitions: definitions(rig.broker()) }
    }

    pub fn message_count(&self) -> usize {
        self.queues.values().map(Vec::len).sum()
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, queue) in &self.queues {
            let brief: Vec<_> =
                queue.iter().map(|kept| (kept.body.trim_end_matches(['.', ' ']), kept.deliveries)).collect();
            writeln!(f, "  {name}: {brief:?}")?;
        }
        write!(f, "  and {} definitions", self.definitions.len())
    }
}

fn definitions(broker: &Broker) -> Vec<String> {
    let stored = Section::PUBLIC.into_iter().flat_map(|section| broker.describe(section));
    let mut all: Vec<_> = stored.map(|each| text(each.definition.fields().as_bytes()).into_owned()).collect();
    all.sort();
    all
}

pub fn open(disk: &SimulatedDisk, now: Millis) -> Result<Rig, OpenError> {
    Broker::open(Options::default(), now, Box::new(disk.clone()), LIMITS).map(Rig::around)
}
