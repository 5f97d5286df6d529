//! MQTT clients under power cuts: what a PUBACK or a SUBACK has vouched for is there afterwards.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use fastrand::Rng;

use crate::disk::{Image, SimulatedDisk};
use crate::seeds;
use crate::state::open;
use crate::support::device::{Device, Heard};
use crate::support::{Rig, START};

const RETAINED_TOPICS: [&str; 3] = ["kept/a", "kept/b", "kept/c"];

enum Request {
    Publish,
    /// With no payload it removes the topic's message.
    Retain(&'static str, String),
    Subscribe,
}

struct Run {
    disk: SimulatedDisk,
    rig: Rig,
    random: Rng,
    sensor: Device,
    display: Option<Device>,
    /// By packet id, which is also the start of a payload.
    requests: BTreeMap<u16, Request>,
    /// The requests that the broker has answered.
    answered: BTreeSet<u16>,
    /// The messages that the display has acknowledged, which the broker may therefore have forgotten.
    consumed: BTreeSet<u16>,
    crashes: usize,
}

fn number_in(payload: &str) -> u16 {
    payload.trim_end_matches('.').parse().unwrap()
}

impl Run {
    fn new(seed: u64) -> Self {
        let (disk, mut random) = (SimulatedDisk::default(), Rng::with_seed(seed));
        let mut rig = open(&disk, START).unwrap();
        let (sensor, mut display) = (Device::connect(&mut rig.sessions, "s"), Device::connect(&mut rig.sessions, "d"));
        display.subscribe(&mut rig.sessions, u16::MAX, "live");
        let (requests, answered, consumed) = Default::default();
        let (display, for_disk) = (Some(display), random.fork());
        let mut run = Self { disk, rig, random, sensor, display, requests, answered, consumed, crashes: 0 };
        run.sync(0);
        run.disk.0.borrow_mut().random = Some(for_disk);
        run
    }

    fn request(&mut self) {
        let (id, sessions) = (self.requests.len() as u16 + 1, &mut self.rig.sessions);
        let payload = format!("{id}{}", ".".repeat(self.random.usize(..200)));
        let request = match (self.random.u8(..10), &mut self.display) {
            (0, Some(display)) => {
                display.subscribe(sessions, id, &format!("more/{id}"));
                Request::Subscribe
            }
            (1..5, _) => {
                let topic = self.random.choice(RETAINED_TOPICS).unwrap();
                let payload = if self.random.u8(..4) == 0 { String::new() } else { payload };
                self.sensor.publish(sessions, id, topic, &payload, true);
                Request::Retain(topic, payload)
            }
            _ => {
                self.sensor.publish(sessions, id, "live", &payload, false);
                Request::Publish
            }
        };
        self.requests.insert(id, request);
    }

    /// Makes that many requests while the sync is under way, which it must not be taken to cover.
    fn sync(&mut self, requests: usize) {
        self.rig.sessions.begin_sync();
        self.disk.0.borrow_mut().begin_sync();
        (0..requests).for_each(|_| self.request());
        self.disk.0.borrow_mut().finish_sync();
        self.rig.sessions.finish_sync(Ok(()));
    }

    fn step(&mut self) {
        let choice = self.random.usize(..20);
        match (choice, self.display.take()) {
            (0, Some(display)) => display.hang_up(&mut self.rig.sessions),
            (0..3, None) => self.display = Some(Device::connect(&mut self.rig.sessions, "d")),
            (_, display) => {
                self.display = display;
                if choice < 15 { self.request() } else { self.sync(choice % 3) }
            }
        }
        self.check_wrecks();
        self.listen();
        self.disk.0.borrow_mut().cut_power();
        self.check_wrecks();
    }

    fn listen(&mut self) {
        let sessions = &mut self.rig.sessions;
        for device in [Some(&mut self.sensor), self.display.as_mut()].into_iter().flatten() {
            for heard in device.listen(sessions) {
                match heard {
                    Heard::Puback(id) | Heard::Suback(id) => _ = self.answered.insert(id),
                    Heard::Publish { id, payload, .. } if self.random.u8(..4) > 0 => {
                        self.consumed.insert(number_in(&payload));
                        device.acknowledge(sessions, id);
                    }
                    _ => {}
                }
            }
        }
    }

    fn check_wrecks(&mut self) {
        let wrecks = mem::take(&mut self.disk.0.borrow_mut().wrecks);
        self.crashes += wrecks.len();
        wrecks.into_iter().for_each(|wreck| self.check(wreck));
    }

    fn check(&self, image: Image) {
        let mut rig = open(&SimulatedDisk::holding(image), START).unwrap();
        let waiting: Vec<_> = rig.bodies("mqtt-subscription-dqos1").iter().map(|body| number_in(body)).collect();
        assert!(waiting.is_sorted_by(|one, next| one < next), "out of order, or twice: {waiting:?}");
        assert!(waiting.iter().all(|id| matches!(self.requests[id], Request::Publish)));
        let (broker, mut possible) = (rig.broker(), BTreeMap::from(RETAINED_TOPICS.map(|topic| (topic, vec![""]))));
        let keys: Vec<_> = broker.topology.listed_bindings().map(|binding| binding.key.to_string()).collect();
        for (id, request) in &self.requests {
            match (request, self.answered.contains(id)) {
                (Request::Retain(topic, payload), true) => _ = possible.insert(topic, vec![payload]),
                (Request::Retain(topic, payload), false) => possible.entry(topic).or_default().push(payload),
                (Request::Publish, true) => assert!(waiting.contains(id) || self.consumed.contains(id), "lost {id}"),
                (Request::Subscribe, true) => assert!(keys.contains(&format!("more.{id}")), "lost subscription {id}"),
                (_, false) => {}
            }
        }

        let mut reader = Device::connect(&mut rig.sessions, "r");
        RETAINED_TOPICS.iter().for_each(|topic| reader.subscribe(&mut rig.sessions, 1, topic));
        let mut display = Device::connect(&mut rig.sessions, "d");
        rig.sync();
        assert_eq!(display.listen(&mut rig.sessions)[0], Heard::Connack { is_resumed: true });
        let heard = reader.listen(&mut rig.sessions);
        for (wanted, possible) in possible {
            let kept = heard.iter().find_map(|heard| match heard {
                Heard::Publish { topic, payload, is_retained: true, .. } if topic == wanted => Some(payload.as_str()),
                _ => None,
            });
            assert!(possible.contains(&kept.unwrap_or_default()), "{wanted} has {kept:?}, not one of {possible:?}");
        }
    }
}

#[test]
fn power_cut_loses_no_message_subscription_or_retained_message_that_was_acknowledged() {
    for seed in seeds() {
        let mut run = Run::new(seed);
        (0..300).for_each(|_| run.step());
        assert!(run.crashes > 300 && run.answered.len() > 150 && run.consumed.len() > 10);
        assert!(!run.disk.image().contains_key(&1), "the log has been compacted");
    }
}
