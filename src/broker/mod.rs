//! The broker: it checks each command, and passes it to the parts that it concerns.
//!
//! It has no I/O and no clock, and never calls back. A command may leave work behind it, such as messages to deliver
//! or to dead-letter, so commands are given through [`crate::session::Sessions`], which sees that work done.

mod admin;
mod connecting;
mod consuming;
mod declaring;
mod forwarding;
mod import;
mod publishing;
mod recovery;
mod settling;
mod shovelling;
mod snapshot;
mod work;

use std::collections::VecDeque;
use std::rc::Rc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

pub use declaring::Declared;
pub use publishing::{Outcome, Routed};
pub use shovelling::Shovelling;

use self::work::PolicyChange;
use crate::access::Access;
use crate::audit::{Audit, Finding, Upgrade};
use crate::connection::Connections;
use crate::context::{Clock, Config, Context, Log, Memory, Pending, Timers, Trace, Use, VhostCounts};
use crate::fault::{FaultPlan, Striker};
use crate::message::{Millis, Name};
use crate::queue::{Kind, Queues};
use crate::refusal::{Alarm, Result, refusal};
use crate::release::Release;
use crate::shovel::Shovels;
use crate::store::Store;
use crate::topology::Topology;

/// Caps on how many of a thing there may be.
#[derive(Debug, Clone, Copy)]
pub struct Caps {
    /// Queues, exchanges and bindings together.
    pub topology: usize,
    pub channels_and_consumers: usize,
}

impl Default for Caps {
    fn default() -> Self {
        Self { topology: 1_000_000, channels_and_consumers: 1_000_000 }
    }
}

#[derive(Debug, Clone)]
pub struct Options {
    pub release: Release,
    pub config: Rc<Config>,
    /// For the vhosts that have none of their own.
    pub default_queue_type: Kind,
    pub upgrade: Upgrade,
    /// For generated names and salts.
    pub seed: u64,
    pub memory_limit: u64,
    pub caps: Caps,
    /// How many events the history keeps.
    pub history: usize,
    /// Whether a redeclare with other settings succeeds, changing nothing, instead of being refused.
    pub ignore_redeclare: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            release: Release::DEFAULT,
            config: Rc::default(),
            default_queue_type: Kind::Classic,
            upgrade: Upgrade::default(),
            seed: 0,
            memory_limit: 1 << 30,
            caps: Caps::default(),
            history: 0,
            ignore_redeclare: false,
        }
    }
}

/// Things going wrong on purpose, for tests of how an application copes.
#[derive(Debug, Default)]
pub struct Faults {
    pub blocked: bool,
    pub refuse_connections: bool,
    /// How many of the next publishes are refused.
    pub nack_next: u32,
    pub plan: Option<Box<FaultPlan>>,
}

#[derive(Debug, Default)]
pub struct Totals {
    pub published: u64,
    pub unroutable: u64,
    pub of_deleted_vhosts: VhostCounts,
    last_message_id: u64,
}

pub struct Broker {
    pub access: Access,
    pub topology: Topology,
    pub queues: Queues,
    pub connections: Connections,
    pub shovels: Shovels,
    pub cx: Context,
    pub faults: Faults,
    pub totals: Totals,
    pub audit: Audit,
    options: Options,
    random: fastrand::Rng,
    /// Those that have yet to reach every queue.
    policy_changes: VecDeque<PolicyChange>,
}

impl Broker {
    /// With the vhost `/` and the user `guest`, as a new RabbitMQ has.
    pub fn new(options: Options, now: Millis) -> Self {
        let mut broker = Self::blank(options, now);
        broker.add_defaults();
        broker
    }

    fn blank(options: Options, now: Millis) -> Self {
        Self {
            access: Access::default(),
            topology: Topology::new(options.default_queue_type),
            queues: Queues::default(),
            connections: Connections::default(),
            shovels: Shovels::default(),
            cx: Context {
                release: Rc::new(options.release),
                config: options.config.clone(),
                clock: Clock { now, skew: 0 },
                timers: Timers::default(),
                memory: Memory::new(options.memory_limit, options.release.max_body_size as u64),
                store: None,
                trace: Trace::new(options.history),
                log: Log::default(),
                pending: Pending::default(),
                is_stopping: false,
            },
            faults: Faults::default(),
            totals: Totals::default(),
            audit: Audit::new(options.upgrade),
            random: fastrand::Rng::with_seed(options.seed),
            options,
            policy_changes: VecDeque::new(),
        }
    }

    #[inline]
    pub fn store(&self) -> Option<&Store> {
        self.cx.store.as_ref()
    }

    /// There is one only while a test has faults planned.
    #[inline]
    pub fn striker(&mut self) -> Option<Striker<'_>> {
        let Self { faults, connections, queues, cx, .. } = self;
        Some(Striker { plan: faults.plan.as_mut()?, connections, queues, cx })
    }

    /// Why publishers must wait, if they must.
    #[inline]
    pub fn alarm(&self) -> Option<Alarm> {
        if self.cx.memory.is_full() {
            Some(Alarm::Memory)
        } else if self.faults.blocked {
            Some(Alarm::Fault)
        } else {
            self.store().is_some_and(Store::is_full).then_some(Alarm::Disk)
        }
    }

    /// Whether there is room for that many more queues, exchanges and bindings, of that many bytes in all.
    fn check_room_to_declare(&self, count: usize, bytes: usize) -> Result<()> {
        let most = self.options.caps.topology;
        if count > 0 && self.topology.size() + count > most {
            return Err(refusal!(TopologyLimit { most }));
        }
        self.cx.memory.check_room(Use::Declarations, bytes as u64)
    }

    fn check_room_to_attach(&self) -> Result<()> {
        let most = self.options.caps.channels_and_consumers;
        if self.connections.channels().len() + self.connections.consumers().len() >= most {
            return Err(refusal!(ChannelAndConsumerLimit { most }));
        }
        Ok(())
    }

    /// A broker that comes back with the same seed draws the same names again, so `is_taken` is asked of each.
    pub fn generate_name(&mut self, prefix: &str, is_taken: &dyn Fn(&Self, &str) -> bool) -> Name {
        loop {
            let mut name = String::from(prefix);
            BASE64_URL_SAFE_NO_PAD.encode_string(self.random.u128(..).to_le_bytes(), &mut name);
            if !is_taken(self, &name) {
                return name.as_str().into();
            }
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.audit.findings(&self.cx.release, &self.topology, &self.queues, &self.connections)
    }
}
