//! The shovels that parameters define, and how each is doing.
//!
//! The broker runs one whose ends are both its own, so that it keeps the broker's time and shares its log. One that
//! names another host is the host's to run, with a [`crate::client`], and to report on. Both follow the same [`Route`].

mod route;
mod spec;
mod uri;

use std::rc::Rc;

pub use route::{DeleteAfter, Route, STREAM_OFFSET};
pub use spec::Spec;

use crate::context::{Context, Happening, LogEntry, Timer};
use crate::ids::{ChannelId, OutboxId};
use crate::message::{Map, Millis, NEVER, Name, Set};
use crate::refusal::{Refusal, refusal};
use crate::topology::{Parameter, ParameterKey};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Starting,
    Running,
    Terminated,
}

impl State {
    pub const ALL: [Self; 3] = [Self::Starting, Self::Running, Self::Terminated];

    pub fn name(self) -> &'static str {
        ["starting", "running", "terminated"][self as usize]
    }
}

pub struct Shovel {
    pub parameter: Rc<Parameter>,
    /// `None` if its parameter cannot be used.
    pub spec: Option<Rc<Spec>>,
    pub state: State,
    /// What keeps it from moving messages.
    pub failure: Option<Refusal>,
    /// When it came into its state.
    pub since: Millis,
    pub moved: u64,
    /// How many more it moves before it is deleted.
    pub remaining: Option<u64>,
    /// To its source and to its target. They outlast a failure, so that its own queue keeps what it has.
    pub channels: [ChannelId; 2],
    /// The one that it binds, where its source is an exchange.
    pub own_queue: Name,
    /// It moves nothing until then, unless this is `NEVER`.
    pub retry_at: Millis,
    /// How often in a row its target has been full.
    pub refusals: u32,
}

impl Shovel {
    pub fn new(parameter: Rc<Parameter>, cluster: &str, now: Millis) -> Self {
        let spec = Spec::read(&parameter, cluster).map(Rc::new);
        let failure = match &spec {
            Ok(spec) => spec.local_vhosts().is_none().then(|| refusal!(RemoteShovel)),
            Err(refusal) => Some(refusal.clone()),
        };
        let state = if failure.is_some() { State::Terminated } else { State::Starting };
        let (spec, (moved, remaining, channels, own_queue, refusals)) = (spec.ok(), Default::default());
        Self {
            parameter,
            spec,
            state,
            failure,
            since: now,
            moved,
            remaining,
            channels,
            own_queue,
            retry_at: NEVER,
            refusals,
        }
    }

    pub fn is_moving(&self) -> bool {
        self.state == State::Running && self.retry_at == NEVER
    }

    /// The log gets each start, and each failure that is not the same as the last.
    pub fn enter(&mut self, state: State, failure: Option<Refusal>, cx: &mut Context) {
        // Comparing the refusals themselves would take kilobytes of wasm.
        let words = |failure: &Option<Refusal>| failure.as_ref().map(|refusal| refusal.cause().to_string());
        let reason = words(&failure);
        let event = match state {
            State::Running if self.state != State::Running => Some(Happening::ShovelStarted),
            State::Terminated if reason.is_some() && reason != words(&self.failure) => Some(Happening::ShovelFailed),
            _ => None,
        };
        if let Some(event) = event {
            let ParameterKey { vhost, name, .. } = &self.parameter.key;
            cx.log(&|| LogEntry {
                vhost: Some(vhost.clone()),
                client: Some(name.clone()),
                reason: reason.as_deref().map(|reason| LogEntry::shorten(reason).into()),
                ..LogEntry::new(event)
            });
        }
        if self.state != state {
            self.since = cx.clock.wall_time();
        }
        (self.state, self.failure) = (state, failure);
    }

    /// Stores where it has got to in its stream. The log has that after the messages that it moved.
    pub fn keep_place(&self, next_offset: Option<u64>, cx: &mut Context) {
        if self.parameter.next_offset.replace(next_offset) != next_offset {
            self.parameter.save(cx);
        }
    }
}

pub struct Shovels {
    /// By the outbox that each has to itself.
    pub all: Map<OutboxId, Shovel>,
    /// Those that may have notices to act on.
    pub ready: Set<OutboxId>,
    /// None starts, since more files of definitions are to come, which may have their queues.
    pub are_held: bool,
    /// When the timer is set for.
    due: Millis,
}

impl Default for Shovels {
    fn default() -> Self {
        Self { all: Map::default(), ready: Set::default(), are_held: false, due: NEVER }
    }
}

impl Shovels {
    pub fn find(&self, key: &ParameterKey) -> Option<OutboxId> {
        self.all.iter().find(|(_, shovel)| shovel.parameter.key == *key).map(|(&id, _)| id)
    }

    /// Returns whether the outbox is a shovel's.
    pub fn on_notice(&mut self, outbox: OutboxId) -> bool {
        let is_known = self.all.contains_key(&outbox);
        if is_known {
            self.ready.insert(outbox);
        }
        is_known
    }

    /// Sets the timer for the first that is to try again.
    pub fn set_timer(&mut self, cx: &mut Context) {
        let first = self.all.values().map(|shovel| shovel.retry_at).min();
        cx.timers.set(Timer::Shovels, &mut self.due, first.unwrap_or(NEVER));
    }
}
