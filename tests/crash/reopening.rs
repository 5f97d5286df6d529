//! After any run of commands, valid or refused and up to the limits, every way of coming back gives what is promised.

use std::collections::BTreeMap;

use fastrand::Rng;
use leveret::access::Secret;
use leveret::broker::{Broker, Caps, Options};
use leveret::connection::{ConsumeOptions, Verdict};
use leveret::context::Config;
use leveret::context::Use;
use leveret::definition::Section;
use leveret::exchange::{ExchangeSpec, Likeness};
use leveret::ids::ChannelId;
use leveret::message::{Entry, Field, Properties, Property, Table, text};
use leveret::observe::explain;
use leveret::queue::{Kind, Queue, QueueSpec, Role};
use leveret::refusal::Result;
use leveret::topology::{BindingSpec, PolicySpec, Target, VhostSpec};

use crate::disk::SimulatedDisk;
use crate::state::LIMITS;
use crate::support::{Rig, START, message};

const COMMANDS: usize = 250;
const QUEUES: [&str; 5] = ["a", "b", "c", "d", "line\nbreak"];
const EXCHANGES: [&str; 4] = ["hash", "fan", "later", "amq.topic"];

fn options() -> Options {
    let config = Config { max_connections: 4, ..Config::default() }.into();
    Options { caps: Caps { topology: 26, channels_and_consumers: 7 }, config, ..Options::default() }
}

fn open(disk: &SimulatedDisk) -> Rig {
    Rig::around(Broker::open(options(), START, Box::new(disk.clone()), LIMITS).unwrap())
}

fn nested(depth: u8) -> Table {
    (1..depth).fold(Table::default().with("n", 1), |inner, _| Table::default().with("n", &inner))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Through {
    Storage,
    Snapshot,
}

#[derive(Debug, PartialEq, Eq)]
struct State {
    definitions: Vec<String>,
    /// By queue, in order of arrival: each body, whether it is redelivered, and whether it is a dead letter.
    messages: BTreeMap<String, Vec<(String, bool, bool)>>,
    delayed: usize,
    /// The queue that each of some keys is hashed to.
    ring: Vec<Vec<String>>,
}

impl State {
    /// Unacked messages count as redelivered.
    fn messages(rig: &mut Rig, through: Through) -> BTreeMap<String, Vec<(String, bool, bool)>> {
        let is_kept =
            |queue: &Queue| queue.role == Role::Ordinary && (queue.spec.durable || through == Through::Snapshot);
        let Broker { queues, connections, cx, .. } = &mut *rig.command();
        let mut messages = BTreeMap::new();
        for queue in queues.iter().filter(|queue| is_kept(queue)) {
            let mut read = |ready| queue.read(ready, cx).unwrap();
            let mut entries: Vec<(Entry, bool)> = queues.ready(queue.id).map(|ready| (read(ready), false)).collect();
            entries.extend(queue.dead_letters.iter().map(|letter| (read(letter.waiting.as_ready()), true)));
            if queue.kind != Kind::Stream {
                let held = connections.channels().flat_map(|(_, channel)| channel.unacked.iter());
                let seen =
                    held.filter(|held| held.queue == queue.id).map(|held| Entry { returns: 1, ..held.entry.clone() });
                let consumers = connections.consumers().filter(|(_, consumer)| consumer.queue == queue.id);
                let unseen = consumers.flat_map(|(_, consumer)| consumer.assigned.iter().cloned());
                entries.extend(seen.chain(unseen).map(|entry| (entry, false)));
            }
            entries.retain(|(entry, _)| {
                entry.message.is_persistent() || queue.kind != Kind::Classic || through == Through::Snapshot
            });
            entries.sort_by_key(|(entry, _)| entry.offset);
            let shown = entries.iter().map(|(entry, is_dead)| {
                (text(entry.message.body()).trim_end().to_owned(), entry.returns > 0 && !is_dead, *is_dead)
            });
            messages.insert(queue.name.to_string(), shown.collect());
        }
        messages
    }

    /// All of a broker that is promised to come back that way.
    fn of(rig: &mut Rig, through: Through) -> Self {
        let messages = Self::messages(rig, through);
        let mut state = Self { messages, definitions: Vec::new(), delayed: 0, ring: Vec::new() };
        let broker = rig.broker();
        for stored in Section::PUBLIC.into_iter().flat_map(|section| broker.describe(section)) {
            let field = |key| stored.definition.get(key).and_then(Field::as_str);
            let queue =
                field("destination").or(field("name").filter(|_| stored.definition.get("auto_delete").is_some()));
            if queue.is_none_or(|name| !QUEUES.contains(&name) || state.messages.contains_key(name)) {
                state.definitions.push(Field::from(&stored.definition).to_string());
            }
        }
        state.definitions.sort();
        state.delayed = broker
            .topology
            .exchanges()
            .filter_map(|(id, _)| broker.topology.delayed(id))
            .map(|each| each.entries().len())
            .sum();
        for key in 0..12 {
            let probe = message("hash", &key.to_string(), "", Properties::default());
            let queues = rig.on(|broker, channel| explain(broker, channel, &probe)).map(|found| found.queues);
            state.ring.push(queues.unwrap_or_default().iter().map(ToString::to_string).collect());
        }
        state
    }
}

struct Run {
    disk: SimulatedDisk,
    rig: Rig,
    random: Rng,
    client: ChannelId,
    sent: u32,
}

impl Run {
    fn start(seed: u64) -> Self {
        let disk = SimulatedDisk::default();
        let mut rig = open(&disk);
        let client = rig.client_channel();
        Self { disk, rig, random: Rng::with_seed(seed), client, sent: 0 }
    }

    fn finished(seed: u64) -> Self {
        let mut run = Self::start(seed);
        for _ in 0..COMMANDS {
            run.command().ok();
            run.sync();
        }
        run
    }

    fn sync(&mut self) {
        self.rig.sessions.begin_sync();
        self.disk.0.borrow_mut().begin_sync();
        self.disk.0.borrow_mut().finish_sync();
        self.rig.sessions.finish_sync(Ok(()));
    }

    /// All that a refused command must leave as it was.
    fn everything(&mut self) -> impl PartialEq + std::fmt::Debug + use<> {
        let receipt = self.rig.store().receipt();
        let broker = self.rig.broker();
        let sizes =
            (broker.topology.size(), broker.connections.connections().len(), broker.connections.consumers().len());
        let memory = (self.rig.memory_used(), broker.cx.memory.used_for(Use::Declarations));
        (State::of(&mut self.rig, Through::Snapshot), receipt, sizes, memory)
    }

    fn pick<T, const N: usize>(&mut self, choices: [T; N]) -> T {
        self.random.choice(choices).unwrap()
    }

    fn queue_arguments(&mut self) -> Table {
        let careful =
            Table::default().with("x-dead-letter-strategy", "at-least-once").with("x-overflow", "reject-publish");
        let short = Table::default().with("x-max-priority", 3).with("x-max-length", 6);
        let quorum = careful.with("x-queue-type", "quorum").with("x-delivery-limit", 1000);
        self.pick([
            Table::default(),
            nested(64),
            // Not `drop-head`, which rightly drops more when unacked messages come back to a full queue.
            short.with("x-overflow", "reject-publish-dlx").with("x-dead-letter-exchange", "fan"),
            quorum.clone().with("x-dead-letter-exchange", "missing"),
            quorum.with("x-dead-letter-exchange", "missing").with("x-max-length", 4),
            Table::default().with("x-queue-type", "stream").with("x-max-length-bytes", 9000),
            Table::default().with("x-message-ttl", "soon"),
        ])
    }

    fn command(&mut self) -> Result<()> {
        let (queue, exchange, channel) = (self.pick(QUEUES), self.pick(EXCHANGES), self.client);
        let (key, arguments) = (self.pick(["1", "2", "5", "#"]), self.pick([Table::default(), nested(64)]));
        let binding = BindingSpec {
            source: exchange,
            target: Target::Queue,
            destination: queue,
            key,
            arguments: arguments.fields(),
        };
        match self.random.u8(..100) {
            0..12 => {
                // The ring would differ for good reason if one of its queues were not kept.
                let (durable, auto_delete) = (queue != "d" || self.random.bool(), self.random.u8(..6) == 0);
                let spec = QueueSpec { durable, auto_delete, exclusive: false, arguments: self.queue_arguments() };
                self.rig.command().declare_queue(channel, queue, spec).map(drop)
            }
            12..18 => {
                let kind = ["x-consistent-hash", "fanout", "x-delayed-message", "topic"]
                    [EXCHANGES.iter().position(|&each| each == exchange).unwrap()];
                let arguments = arguments.with("x-delayed-type", "fanout");
                let spec = ExchangeSpec { kind: kind.into(), durable: true, arguments, ..ExchangeSpec::default() };
                self.rig.command().declare_exchange(channel, exchange, spec)
            }
            18..34 if (exchange, queue) != ("hash", "d") => self.rig.command().bind(channel, binding, Likeness::Exact),
            34..42 => self.rig.command().unbind(channel, binding, Likeness::Exact),
            42..45 => self.rig.command().delete_queue(channel, queue, false, self.random.bool()).map(drop),
            45 => self.rig.command().purge_queue(channel, queue).map(drop),
            46..52 => self.administer(queue, arguments),
            52..56 => {
                let options = ConsumeOptions { prefetch: Some(2), ..ConsumeOptions::default() };
                self.rig.command().consume(channel, queue, options).map(drop)
            }
            56..60 => {
                self.rig.next_delivery();
                Ok(())
            }
            60..66 => self.rig.get_on(channel, queue, false).map(drop),
            66..76 => {
                let tags: Vec<_> = self.rig.broker().connections[channel].unacked.iter().map(|held| held.tag).collect();
                let (tag, verdict) = (
                    self.random.choice(tags).unwrap_or(999),
                    self.pick([Verdict::Ack, Verdict::Requeue, Verdict::Reject]),
                );
                self.rig.command().settle(channel, tag, false, verdict)
            }
            _ => self.publish(exchange, queue),
        }
    }

    fn administer(&mut self, name: &str, arguments: Table) -> Result<()> {
        let (choice, is_operator) = (self.random.u8(..5), self.random.bool());
        let mut broker = self.rig.command();
        match choice {
            0 => broker.put_vhost(name, VhostSpec::default(), "guest"),
            1 => broker.delete_vhost(name),
            2 => broker
                .put_user(name, Secret::Password("secret"), Vec::new())
                .and_then(|()| broker.set_permissions(name, "/", ["^a", "", ".*"])),
            3 => {
                let deep = Table::default().with("queue-master-locator", arguments.get("n").unwrap_or(Field::Void));
                let definition = if is_operator { Table::default().with("message-ttl", 80_000) } else { deep };
                let (pattern, definition) = ("^[ab]$", definition.fields());
                broker.set_policy(
                    "/",
                    PolicySpec { name, pattern, apply_to: "queues", priority: 0, definition, operator: is_operator },
                )
            }
            _ => {
                let queues = [name, "imported"].map(|name| serde_json::json!({ "name": name, "arguments": arguments }));
                let bindings = [serde_json::json!({ "source": "fan", "destination": name })];
                let document: Table =
                    serde_json::from_value(serde_json::json!({ "queues": queues, "bindings": bindings })).unwrap();
                broker.import_definitions(document.fields(), "/").map(drop)
            }
        }
    }

    fn publish(&mut self, exchange: &str, queue: &str) -> Result<()> {
        self.sent += 1;
        // The larger are stored once for all the queues that take them.
        let padding = " ".repeat(self.pick([0, 0, 3000]));
        let body = format!("{}{padding}", self.sent);
        let (mode, priority, delay) =
            ([self.pick([1, 2, 2])], [self.random.u8(..7)], Table::default().with("x-delay", 500));
        let properties =
            Properties::default().with(Property::DeliveryMode, Some(&mode)).with(Property::Priority, Some(&priority));
        let (exchange, key) = self.pick([(exchange, "7"), ("", queue)]);
        self.rig
            .publish_on(self.client, message(exchange, key, &body, properties.with_headers(delay.fields())))
            .map(drop)
    }
}

fn seeds() -> impl Iterator<Item = u64> {
    crate::seeds().flat_map(|seed| 6 * seed..6 * seed + 6).inspect(|seed| println!("run {seed}"))
}

#[test]
fn a_refused_command_changes_nothing() {
    let mut refused = 0;
    for seed in crate::seeds() {
        let mut run = Run::start(seed);
        for _ in 0..COMMANDS {
            let before = run.everything();
            if let Err(refusal) = run.command() {
                refused += 1;
                assert_eq!(run.everything(), before, "changed by: {refusal}");
            }
            run.sync();
        }
    }
    assert!(refused > 20, "the runs reach refusals");
}

#[test]
fn kill_and_open_gives_what_was_promised() {
    let mut dead_letters = 0;
    for seed in seeds() {
        let mut run = Run::finished(seed);
        let promised = State::of(&mut run.rig, Through::Storage);
        assert_eq!(State::of(&mut open(&SimulatedDisk::holding(run.disk.image())), Through::Snapshot), promised);
        dead_letters += promised.messages.values().flatten().filter(|(.., is_dead)| *is_dead).count();
    }
    assert!(dead_letters > 0, "the runs reach dead letters that wait");
}

#[test]
fn close_and_open_gives_the_same() {
    for seed in seeds() {
        let mut run = Run::finished(seed);
        let promised = State::of(&mut run.rig, Through::Storage);
        run.rig.command().shut_down();
        run.rig.command().cx.store.as_mut().unwrap().tidy();
        run.sync();
        assert_eq!(State::of(&mut open(&SimulatedDisk::holding(run.disk.image())), Through::Snapshot), promised);
    }
}

#[test]
fn restart_gives_the_same() {
    for seed in seeds() {
        let mut run = Run::finished(seed);
        let promised = State::of(&mut run.rig, Through::Storage);
        run.rig.command().restart();
        assert_eq!(State::of(&mut run.rig, Through::Snapshot), promised);
    }
}

#[test]
fn snapshot_and_restore_gives_the_transient_parts_too() {
    for seed in seeds() {
        let mut run = Run::finished(seed);
        let (promised, snapshot) = (State::of(&mut run.rig, Through::Snapshot), run.rig.command().snapshot().unwrap());
        let mut restored = Rig::around(Broker::restore(options(), None, snapshot).unwrap());
        assert_eq!(State::of(&mut restored, Through::Snapshot), promised);
    }
}

#[test]
fn an_export_imports_as_it_was() {
    for seed in seeds() {
        let (mut run, mut copy) = (Run::finished(seed), Rig::new());
        copy.command().import_definitions(run.rig.export().fields(), "/").unwrap();
        let [original, copy] = [&mut run.rig, &mut copy].map(|rig| State::of(rig, Through::Snapshot));
        assert_eq!(copy.definitions, original.definitions);
    }
}
