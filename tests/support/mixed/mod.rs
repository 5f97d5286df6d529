//! Clients of every protocol, the class, an operator and the clock all take turns on one broker, so that its features
//! meet in orders that nobody would think of. Any bytes are a script, with sixteen for each step.

mod checks;
mod dice;
mod operator;
mod wire;

use std::rc::Rc;

use leveret::access::Login;
use leveret::broker::{Broker, Options};
use leveret::connection::{ConsumeOptions, Peer, Verdict};
use leveret::context::Use;
use leveret::ids::{ChannelId, OutboxId};
use leveret::release::Release;
use leveret::session::{Sockets, Status};
use leveret::store::{Limits, MemoryDisk};

use self::dice::{Dice, TAGS};
use super::{Rig, START};

/// Shovels and dead letters can feed each other for ever, so the host gives up after this many turns.
const MAX_TURNS: usize = 30;

#[derive(Clone, Copy, Default)]
struct Seat {
    socket: Option<OutboxId>,
    is_stalled: bool,
    is_paused: bool,
}

struct World {
    rig: Rig,
    options: Options,
    disk: Option<MemoryDisk>,
    slice: Option<u64>,
    /// How many of `BALLAST` memory is counting.
    ballast: usize,
    sockets: Sockets,
    /// Two for each protocol.
    seats: [Seat; 6],
    /// The class's own channel, and one of a connection that it has made.
    channels: [ChannelId; 2],
}

pub fn run(script: &[u8]) {
    let mut steps = script.as_chunks().0.iter().map(|&bytes| Dice(u128::from_le_bytes(bytes)));
    let Some(mut dice) = steps.next() else { return };
    let mut world = World::new(&mut dice);
    let declared = world.rig.broker().cx.memory.used_for(Use::Declarations);
    world.furnish(&mut dice);
    for mut dice in steps {
        let is_served = dice.roll(3) > 0;
        match dice.roll(16) {
            0..8 => world.act_on_wire(&mut dice),
            8..13 => world.act_in_process(&mut dice),
            13 => world.rig.advance(dice.pick(&[1, 30, 70, 200, 1100, 200_000])),
            _ => world.operate(&mut dice),
        }
        if is_served && world.serve() {
            world.check_nobody_waits_in_vain();
        }
        world.check_books();
    }
    world.check_copies();
    world.clear_away();
    world.check_nothing_is_left(declared);
}

impl World {
    fn new(dice: &mut Dice) -> Self {
        let (release, memory_limit) = (dice.pick(&Release::ALL), dice.pick(&[1500, 6000, 1 << 30]));
        let mut options = Options { release, memory_limit, history: dice.pick(&[0, 20]), ..Options::default() };
        Rc::make_mut(&mut options.config).mqtt.uses_quorum_queues = dice.flip();
        Rc::make_mut(&mut options.config).consumer_timeout = dice.pick(&[1000, 1_800_000]);
        // On the smallest, storage fails half-way.
        let disk = dice.pick(&[None, None, Some(1 << 30), Some(1 << 30), Some(30_000)]);
        let disk = disk.map(|capacity| MemoryDisk::new(Vec::new(), capacity));
        let broker = match &disk {
            Some(disk) => Broker::open(options.clone(), START, Box::new(disk.clone()), Limits::NONE).unwrap(),
            None => Broker::new(options.clone(), START),
        };
        Self::around(broker, options, disk, dice.pick(&[None, Some(8), Some(60)]))
    }

    fn around(broker: Broker, options: Options, disk: Option<MemoryDisk>, slice: Option<u64>) -> Self {
        let (sockets, seats, channels, ballast) = Default::default();
        Self { rig: Rig::sliced(broker, slice), options, disk, slice, ballast, sockets, seats, channels }
    }

    /// Does what a host does between commands. Returns whether that came to an end.
    fn serve(&mut self) -> bool {
        for _ in 0..MAX_TURNS {
            let mut is_busy = self.rig.sessions.work();
            self.sockets.on_slice(&self.rig.sessions);
            self.rig.sync();
            self.sockets.on_synced();
            self.finish_faults();
            self.note_notices();
            for _ in 0..self.seats.len() {
                let Some(id) = self.sockets.next_ready(&self.rig.sessions) else { break };
                is_busy = true;
                self.poll(id);
            }
            if !is_busy && !self.rig.broker().has_deferred_work() {
                return true;
            }
        }
        false
    }

    fn note_notices(&mut self) {
        let Broker { connections, shovels, .. } = &mut *self.rig.sessions.command();
        for outbox in connections.outboxes.drain_filled().filter(|&outbox| !shovels.on_notice(outbox)) {
            self.sockets.on_notice(outbox);
        }
    }

    fn poll(&mut self, id: OutboxId) {
        let Some(seat) = self.seats.iter().position(|seat| seat.socket == Some(id)) else { return };
        match self.sockets.poll(&mut self.rig.sessions, id, |_| {}) {
            Status::HangUp => self.hang_up(seat),
            status => self.seats[seat].is_paused = status == Status::Pause,
        }
    }

    fn hang_up(&mut self, seat: usize) {
        if let Some(id) = std::mem::take(&mut self.seats[seat]).socket {
            self.sockets.remove(&mut self.rig.sessions, id);
        }
    }

    /// One of the channel's unacked deliveries, if it has any.
    fn held_by(&self, channel: ChannelId, dice: &mut Dice) -> Option<u64> {
        let unacked = &self.rig.broker().connections.channel(channel).ok()?.unacked;
        unacked.iter().nth(dice.roll(unacked.len().max(1))).map(|held| held.tag)
    }

    fn class_channel(&mut self, which: usize) -> Option<ChannelId> {
        let (outbox, mut broker) = (self.rig.outbox, self.rig.sessions.command());
        if !broker.connections.is_open(self.channels[which]) {
            self.channels[which] = match which {
                0 => broker.open_own_channel("v", outbox),
                _ => broker
                    .connect(Login::Trusted("guest".into()), "v", outbox, Peer::default())
                    .and_then(|connection| broker.open_channel(connection, None)),
            }
            .ok()?;
        }
        Some(self.channels[which])
    }

    fn act_in_process(&mut self, dice: &mut Dice) {
        let Some(channel) = self.class_channel(dice.roll(2)) else { return };
        let (queue, held, sessions) = (dice.queue(), self.held_by(channel, dice), &mut self.rig.sessions);
        _ = match dice.roll(16) {
            0..5 => sessions.publish_now(channel, dice.message(), false, || None).map(drop),
            5..8 => {
                let (tag, prefetch, arguments) =
                    (dice.pick(&TAGS).into(), dice.roll(3) as u32, dice.consumer_arguments());
                let (no_ack, prefetch) = (dice.roll(5) == 0, Some(prefetch));
                let options = ConsumeOptions { tag, no_ack, prefetch, arguments, ..ConsumeOptions::default() };
                sessions.command().consume(channel, queue, options).map(drop)
            }
            8 => sessions.command().cancel(channel, dice.pick(&TAGS)),
            9 => sessions.get_now(channel, queue, dice.flip(), || None).map(drop),
            10..13 => return sessions.take_notices(self.rig.outbox, 1 + dice.roll(4) as u32, dice.roll(2) as u32),
            _ => {
                let verdict = dice.pick(&[Verdict::Ack, Verdict::Requeue, Verdict::RejectAndRequeue, Verdict::Reject]);
                held.map_or(Ok(()), |tag| sessions.command().settle(channel, tag, dice.flip(), verdict))
            }
        };
    }
}
