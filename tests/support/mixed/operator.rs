//! What is done to the broker while its clients are at work.

use leveret::access::Secret;
use leveret::broker::{Broker, Options};
use leveret::context::Use;
use leveret::definition::{Item, SHOVEL, Section};
use leveret::exchange::{ExchangeSpec, Likeness};
use leveret::fault::PlannedFault;
use leveret::message::{Fields, Message, Properties, Table};
use leveret::refusal::{Cause, Result};
use leveret::release::Release;
use leveret::store::{Limits, MemoryDisk};
use leveret::topology::{BindingSpec, PolicySpec, Target, VhostSpec};

use super::World;
use super::dice::{Dice, EXCHANGES, QUEUES};
use crate::support::message;

/// Nearly all the memory that there is for declarations.
const SQUEEZE: usize = (1 << 30) - 40_000;

thread_local! {
    /// With one of these in memory no dead letter can be copied, and with both nothing can be read from disk.
    static BALLAST: [Message; 2] = [(); 2].map(|()| message("", "", &"x".repeat(33 << 20), Properties::default()));
}

impl World {
    /// Everything happens in the vhost `v`, which can be deleted.
    pub(super) fn furnish(&mut self, dice: &mut Dice) {
        if self.rig.command().put_vhost("v", VhostSpec::default(), "guest").is_ok() {
            _ = self.declare_exchanges();
            QUEUES.into_iter().for_each(|queue| _ = self.declare_queue(queue, dice));
        }
    }

    fn declare_exchanges(&mut self) -> Result<()> {
        let Some(channel) = self.class_channel(0) else { return Ok(()) };
        let arguments = Table::default().with("x-delayed-type", "topic");
        let late = ExchangeSpec { kind: "x-delayed-message".into(), durable: true, arguments, ..Default::default() };
        let brief = ExchangeSpec { kind: "topic".into(), auto_delete: true, ..Default::default() };
        self.rig.command().declare_exchange(channel, "late", late)?;
        self.rig.command().declare_exchange(channel, "brief", brief)
    }

    fn declare_queue(&mut self, queue: &str, dice: &mut Dice) -> Result<()> {
        let Some(channel) = self.class_channel(0) else { return Ok(()) };
        let (source, arguments, mut broker) = (dice.pick(&EXCHANGES), Fields::default(), self.rig.command());
        let declared = broker.declare_queue(channel, queue, dice.queue_spec());
        let binding = BindingSpec { source, target: Target::Queue, destination: queue, key: "#", arguments };
        declared.and(broker.bind(channel, binding, Likeness::Exact))
    }

    pub(super) fn operate(&mut self, dice: &mut Dice) {
        let (queue, channel) = (dice.queue(), self.class_channel(0).unwrap_or_default());
        _ = match dice.roll(36) {
            0..5 => self.declare_queue(queue, dice),
            5..8 => self.rig.command().delete_queue(channel, queue, false, false).map(drop),
            8 => self.rig.command().purge_queue(channel, queue).map(drop),
            9 => self.rig.command().delete_exchange(channel, dice.pick(&["late", "brief"]), false),
            10 => self.declare_exchanges(),
            11..16 => {
                let (settings, operator) = (dice.settings(""), dice.roll(3) == 0);
                let (pattern, definition) = (dice.pick(&[".*", "^[ab]$"]), settings.fields());
                let policy = PolicySpec { name: "p", pattern, apply_to: "all", priority: 0, definition, operator };
                self.rig.command().set_policy("v", policy)
            }
            16 => self.rig.command().clear_policy("v", "p", dice.flip()),
            17..19 => self.put_shovel(dice),
            19..21 => self.move_or_drop(queue, dice),
            21..24 => return self.plan_fault(dice),
            24 => return self.rig.command().restart(),
            25 => return self.rig.command().reset(),
            26 => return self.rig.command().faults.blocked = dice.roll(3) == 0,
            27 => return self.set_squeezed(dice.roll(3) == 0),
            28 => self.rig.command().set_permissions("guest", "v", [(); 3].map(|()| dice.pick(&[".*", ".*", "^a"]))),
            29 if dice.flip() => {
                _ = self.rig.command().delete_vhost("v");
                return self.furnish(dice);
            }
            29 => self.replace_guest(),
            30..32 => return self.set_ballast(dice.pick(&[0, 0, 1, 2])),
            32 => return self.come_back(dice.pick(&Release::ALL)),
            33 => return self.sockets.tick(&mut self.rig.sessions, 3000),
            _ => return self.check_copies(),
        };
    }

    /// The process is killed. The next has the store as it stands, or else a snapshot.
    fn come_back(&mut self, release: Release) {
        self.set_ballast(0);
        let (options, now) = (Options { release, ..self.options.clone() }, self.rig.broker().now());
        let disk = self.disk.as_ref().map(|disk| MemoryDisk::new(disk.bytes.borrow().clone(), 1 << 30));
        let broker = match &disk {
            Some(disk) => Broker::open(options.clone(), now, Box::new(disk.clone()), Limits::NONE),
            None => Broker::restore(options.clone(), None, self.rig.command().snapshot().unwrap()),
        };
        *self = Self::around(broker.unwrap(), options, disk, self.slice);
    }

    fn set_ballast(&mut self, count: usize) {
        let (before, memory) = (std::mem::replace(&mut self.ballast, count), &mut self.rig.command().cx.memory);
        if before != count {
            BALLAST.with(|ballast| {
                ballast[..before].iter().for_each(|message| memory.release(message));
                ballast[..count].iter().for_each(|message| memory.hold(message));
            });
        }
    }

    /// The host's part of the faults that have struck.
    pub(super) fn finish_faults(&mut self) {
        let mut broker = self.rig.command();
        for strike in broker.faults.plan.as_mut().map(|plan| plan.take_strikes()).unwrap_or_default() {
            match format!("{:?}", strike.struck_by) {
                action if action.contains("Restart") => broker.restart(),
                action if action.contains("Cut") => {
                    broker
                        .close_connections_where(&|each| each.serial == strike.connection, &Cause::CutOnPurpose.into());
                }
                _ => {}
            }
        }
    }

    fn replace_guest(&mut self) -> Result<()> {
        self.set_squeezed(false);
        let mut broker = self.rig.command();
        let tags = broker.access.tags("guest").to_vec();
        broker.delete_user("guest")?;
        broker.put_user("guest", Secret::Password("guest"), tags)?;
        ["/", "v"].into_iter().try_for_each(|vhost| broker.set_permissions("guest", vhost, [".*"; 3]))
    }

    fn put_shovel(&mut self, dice: &mut Dice) -> Result<()> {
        let value = Table::default().with("src-uri", "amqp:///v").with("dest-uri", "amqp:///v");
        let value = ["src", "dest"].into_iter().fold(value, |value, end| match dice.roll(3) {
            0 => value.with(&format!("{end}-exchange"), dice.pick(&EXCHANGES)),
            _ => value.with(&format!("{end}-queue"), dice.pick(&QUEUES)),
        });
        let value = value.with("src-prefetch-count", 2).with("src-delete-after", dice.pick(&[1, 10]));
        let entry =
            Table::default().with("vhost", "v").with("component", SHOVEL).with("name", "s").with("value", &value);
        self.rig.command().put_definition(Section::Parameters, Item(entry.fields()), None)
    }

    fn move_or_drop(&mut self, queue: &str, dice: &mut Dice) -> Result<()> {
        let broker = &mut *self.rig.command();
        let id = broker.queue_to_browse("guest", "v", queue)?;
        let Some(offset) = broker.queues.ready_offsets(id, dice.roll(3)).next() else { return Ok(()) };
        match dice.flip() {
            true => broker.move_message("guest", id, offset, Some(dice.queue())),
            false => broker.queues.drop_ready(id, offset, &mut broker.cx),
        }
        .map(drop)
    }

    fn plan_fault(&mut self, dice: &mut Dice) {
        let (step, action) = match dice.pick(&["publish", "assign", "deliver", "settle"]) {
            step if dice.roll(3) == 0 => (step, dice.pick(&["cut-before", "cut-after", "restart-after"])),
            step @ "publish" => (step, "nack"),
            step @ "assign" => (step, "delay"),
            step => (step, "duplicate"),
        };
        let mut broker = self.rig.command();
        let fault = PlannedFault::new(Table::default().with("step", step).with("action", action).fields());
        broker.faults.plan.get_or_insert_default().add(fault.unwrap());
        broker.striker().unwrap().release_slow_consumers();
    }

    /// While it is squeezed, commands run out of memory for declarations, some of them half-way.
    fn set_squeezed(&mut self, is_squeezed: bool) {
        let memory = &mut self.rig.command().cx.memory;
        let used = memory.used_for(Use::Declarations) as usize;
        match (used > SQUEEZE / 2, is_squeezed) {
            (false, true) => memory.charge(Use::Declarations, SQUEEZE),
            (true, false) => memory.refund(Use::Declarations, SQUEEZE),
            _ => {}
        }
    }

    pub(super) fn clear_away(&mut self) {
        self.set_squeezed(false);
        self.set_ballast(0);
        (0..self.seats.len()).for_each(|seat| self.hang_up(seat));
        _ = self.rig.command().delete_vhost("v");
    }
}
