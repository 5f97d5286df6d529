//! The faults that are yet to strike, and the points at which any could have.

use serde::Serialize;

use crate::ids::{ChannelId, ConnectionId, ConsumerId};
use crate::message::{Field, Fields, FromField, Map, Millis, Name, Set};

/// Declares an enum that crosses to the host and back by these names.
macro_rules! named {
    ($(#[$doc:meta])* $enum:ident { $($(#[$variant_doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
        pub enum $enum {
            $($(#[$variant_doc])* #[serde(rename = $name)] $variant,)*
        }

        impl FromField for $enum {
            fn from_field(field: Field<'_>) -> Option<Self> {
                match field.as_str()? {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

named! {
    /// A step of a message's way that a fault can strike at.
    Step {
        Publish = "publish",
        /// A queue chooses a consumer for it.
        Assign = "assign",
        Deliver = "deliver",
        /// An ack, a nack or a reject.
        Settle = "settle",
        /// A consumer starts. Nothing strikes here, but it shows that its client was still starting until now.
        Consume = "consume",
    }
}

named! {
    Action {
        Duplicate = "duplicate",
        Nack = "nack",
        /// The consumer gets nothing more until `release_slow_consumers`.
        Delay = "delay",
        CutBefore = "cut-before",
        CutAfter = "cut-after",
        RestartBefore = "restart-before",
        RestartAfter = "restart-after",
    }
}

impl Action {
    /// Whether the step itself is lost with the connection.
    pub fn loses_step(self) -> bool {
        matches!(self, Self::CutBefore | Self::RestartBefore)
    }
}

#[derive(Debug, Clone)]
pub struct PlannedFault {
    pub step: Step,
    pub action: Action,
    /// Which step of that kind it strikes, counted from zero over all clients. Without it, the next that it can.
    pub index: Option<usize>,
    pub queue: Option<String>,
}

impl PlannedFault {
    /// From the `PlannedFault` of `pkg/src/strikes.ts`.
    pub fn new(given: Fields<'_>) -> Option<Self> {
        let (step, action) = (given.read("step")?, given.read("action")?);
        Some(Self { step, action, index: given.read("index"), queue: given.read("queue") })
    }

    fn strikes(&self, point: &Point) -> bool {
        self.step == point.step
            && point.allows.contains(&self.action)
            && self.index.is_none_or(|index| index == point.index)
            && self.queue.as_deref().is_none_or(|queue| Some(queue) == point.queue.as_deref())
    }
}

/// One step that a client took, or was made to take.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Point {
    pub step: Step,
    pub index: usize,
    /// What RabbitMQ's guarantees allow to happen here.
    pub allows: Vec<Action>,
    pub struck_by: Option<Action>,
    /// How many events the history had.
    pub at: usize,
    pub time: Millis,
    /// The serial, or zero for the broker's own.
    pub connection: u64,
    /// The message's id. A publish has yet to get one.
    pub id: Option<u64>,
    pub queue: Option<Name>,
    pub exchange: Name,
    pub routing_key: Name,
}

#[derive(Debug, Default)]
pub struct FaultPlan {
    /// It is a run of `explore`, so the points are kept, and a restart spares what is the test's own.
    pub is_exploring: bool,
    faults: Vec<PlannedFault>,
    points: Vec<Point>,
    /// How many steps of each kind there have been.
    counts: [usize; 5],
    /// The faults that have struck and that the host has yet to hear of.
    strikes: Vec<Point>,
    /// The connections that a fault has cut. The broker hears no more from them, and the host is about to close them.
    pub(super) cut: Set<ConnectionId>,
    /// The deliveries that have been duplicated, by channel and tag. Only the verdict on the copy counts.
    pub(super) superseded: Set<(ChannelId, u64)>,
    /// How many assigned messages each consumer had when it was last looked at.
    pub(super) assigned: Map<ConsumerId, usize>,
    /// How many of those each slow consumer has no notice of.
    pub(super) withheld: Map<ConsumerId, usize>,
    /// The ids of the messages that the test published itself, which no fault may lose.
    pub(super) spared: Set<u64>,
}

impl FaultPlan {
    pub fn add(&mut self, fault: PlannedFault) {
        self.faults.push(fault);
    }

    /// Numbers the point. Returns the fault that is planned for it, which is then used up.
    pub(super) fn reach(&mut self, mut point: Point) -> Option<Action> {
        point.index = self.counts[point.step as usize];
        self.counts[point.step as usize] += 1;
        let planned = self.faults.iter().position(|fault| fault.strikes(&point));
        let action = planned.map(|at| self.faults.remove(at).action);
        point.struck_by = action;
        if action.is_some() {
            self.strikes.push(point.clone());
        }
        if self.is_exploring {
            self.points.push(point);
        }
        action
    }

    pub fn spares(&self, message: u64) -> bool {
        self.spared.contains(&message)
    }

    pub fn points(&self) -> &[Point] {
        &self.points
    }

    pub fn has_strikes(&self) -> bool {
        !self.strikes.is_empty()
    }

    pub fn take_strikes(&mut self) -> Vec<Point> {
        std::mem::take(&mut self.strikes)
    }
}
