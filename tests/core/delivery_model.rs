//! Whatever consumers do, each message is in exactly one place: ready, unacked, or settled once.

use std::collections::{BTreeMap, BTreeSet};

use leveret::connection::Verdict;
use leveret::message::Table;
use leveret::observe::Inspector;
use proptest::prelude::*;

use crate::support::Rig;

const CONSUMERS: [&str; 3] = ["c0", "c1", "c2"];

#[derive(Debug, Clone)]
enum Step {
    Publish,
    Consume {
        consumer: usize,
        prefetch: u32,
    },
    Cancel(usize),
    /// Takes one delivery, and leaves the others waiting in the outbox.
    Take,
    Get,
    Settle {
        which: usize,
        multiple: bool,
        verdict: Verdict,
    },
    Recover,
    ChannelPrefetch(u32),
    Reopen,
}

fn step() -> impl Strategy<Value = Step> {
    let verdict = prop::sample::select(&[Verdict::Ack, Verdict::Requeue, Verdict::Reject][..]);
    prop_oneof![
        8 => Just(Step::Publish),
        3 => (0..CONSUMERS.len(), 0..4u32).prop_map(|(consumer, prefetch)| Step::Consume { consumer, prefetch }),
        2 => (0..CONSUMERS.len()).prop_map(Step::Cancel),
        8 => Just(Step::Take),
        2 => Just(Step::Get),
        6 => (any::<usize>(), prop::bool::weighted(0.2), verdict).prop_map(|(which, multiple, verdict)| Step::Settle { which, multiple, verdict }),
        1 => Just(Step::Recover),
        1 => (0..4u32).prop_map(Step::ChannelPrefetch),
        1 => Just(Step::Reopen),
    ]
}

#[derive(Default)]
struct Model {
    published: u32,
    /// Ready, or assigned to a consumer that has not seen it.
    waiting: BTreeSet<u32>,
    /// By delivery tag: the message, and the consumer that has it.
    unacked: BTreeMap<u64, (u32, Option<String>)>,
    seen: BTreeSet<u32>,
    rejected: Vec<String>,
    /// Each consumer's prefetch.
    consumers: BTreeMap<String, u32>,
}

impl Model {
    fn deliver(&mut self, tag: u64, body: &str, redelivered: bool, consumer: Option<String>) {
        let id = body.parse().unwrap();
        assert!(self.waiting.remove(&id), "{id} was delivered while it was not waiting");
        assert_eq!(redelivered, !self.seen.insert(id));
        self.unacked.insert(tag, (id, consumer.clone()));
        if let Some(name) = &consumer {
            let held = self.unacked.values().filter(|(_, holder)| *holder == consumer).count() as u32;
            assert!(self.consumers[name] == 0 || held <= self.consumers[name], "{name} is past its prefetch");
        }
    }

    fn settle(&mut self, tags: impl std::ops::RangeBounds<u64>, verdict: Verdict) {
        let mut settled: Vec<_> = self.unacked.extract_if(tags, |_, _| true).map(|(_, held)| held).collect();
        // Gets go first, and then consumer by consumer.
        settled.sort_by_key(|(_, holder)| holder.clone());
        for (id, _) in settled {
            match verdict {
                Verdict::Ack => {}
                Verdict::Requeue | Verdict::RejectAndRequeue | Verdict::Abandon => _ = self.waiting.insert(id),
                Verdict::Discard | Verdict::Reject => self.rejected.push(id.to_string()),
            }
        }
    }

    fn cancel(&mut self, name: &str) {
        self.consumers.remove(name);
        self.unacked.values_mut().for_each(|(_, holder)| _ = holder.take_if(|holder| holder == name));
    }
}

fn play(rig: &mut Rig, model: &mut Model, step: &Step, is_classic: bool) {
    match *step {
        Step::Publish => {
            model.published += 1;
            model.waiting.insert(model.published);
            rig.send("q", &model.published.to_string());
        }
        Step::Consume { consumer, prefetch } if !model.consumers.contains_key(CONSUMERS[consumer]) => {
            model.consumers.insert(CONSUMERS[consumer].into(), prefetch);
            rig.consume("q", CONSUMERS[consumer], prefetch);
        }
        Step::Cancel(consumer) => {
            model.cancel(CONSUMERS[consumer]);
            rig.sessions.command().cancel(rig.channel, CONSUMERS[consumer]).unwrap();
        }
        Step::Take => rig
            .next_delivery()
            .into_iter()
            .for_each(|each| model.deliver(each.tag, &each.body, each.redelivered, Some(each.consumer))),
        Step::Get => {
            if let Ok(Some(got)) = rig.get("q", false) {
                model.deliver(got.delivery_tag, str::from_utf8(got.message.body()).unwrap(), got.redelivered, None);
            }
        }
        Step::Settle { which, multiple, verdict } if !model.unacked.is_empty() => {
            let tag = *model.unacked.keys().nth(which % model.unacked.len()).unwrap();
            model.settle(if multiple { 0 } else { tag }..=tag, verdict);
            rig.sessions.command().settle(rig.channel, tag, multiple, verdict).unwrap();
            assert!(
                rig.sessions.command().settle(rig.channel, tag, false, Verdict::Ack).is_err(),
                "{tag} was settled twice"
            );
        }
        Step::Recover => {
            model.settle(.., Verdict::Requeue);
            rig.sessions.command().recover(rig.channel).unwrap();
        }
        Step::ChannelPrefetch(count) if is_classic => {
            rig.sessions.command().connections.set_prefetch(rig.channel, count, true).unwrap()
        }
        Step::Reopen => {
            model.settle(.., Verdict::Requeue);
            model.consumers.clear();
            rig.sessions.command().close_channel(rig.channel);
            rig.channel = rig.own_channel();
        }
        _ => {}
    }
}

fn total(rig: &Rig, field: &str) -> usize {
    serde_json::to_value(Inspector(rig.broker()).totals()).unwrap()[field].as_u64().unwrap() as usize
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_message_is_lost_or_doubled(is_classic: bool, is_single: bool, steps in prop::collection::vec(step(), 0..150)) {
        let (mut rig, mut model) = (Rig::new(), Model::default());
        let arguments = Table::default().with("x-dead-letter-exchange", "").with("x-dead-letter-routing-key", "dead");
        let arguments = if is_classic { arguments } else { arguments.with("x-queue-type", "quorum").with("x-delivery-limit", -1) };
        rig.queue("q", arguments.with("x-single-active-consumer", is_single));
        rig.queue("dead", Table::default());

        for step in &steps {
            play(&mut rig, &mut model, step, is_classic);
            prop_assert_eq!(total(&rig, "ready") + total(&rig, "unacked"), model.waiting.len() + model.unacked.len() + model.rejected.len());
        }
        prop_assert_eq!(rig.bodies("dead"), model.rejected.clone());

        // With every limit lifted and everything acked as it comes, no consumer may be left asleep.
        if !model.consumers.is_empty() {
            let (mut copy, channel) = (model.waiting.clone(), rig.channel);
            rig.sessions.command().connections.set_prefetch(channel, 0, true).unwrap();
            model.settle(.., Verdict::Ack);
            rig.sessions.command().settle(channel, 0, true, Verdict::Ack).unwrap();
            while let Some(delivery) = rig.next_delivery() {
                prop_assert!(copy.remove(&delivery.body.parse().unwrap()));
                rig.settle(delivery.tag, Verdict::Ack);
            }
            prop_assert_eq!(copy, BTreeSet::new());
            model.waiting.clear();
        }

        play(&mut rig, &mut model, &Step::Reopen, is_classic);
        let mut ready: Vec<u32> = rig.bodies("q").iter().map(|body| body.parse().unwrap()).collect();
        if !is_classic {
            // A quorum queue keeps the order that messages came back in.
            ready.sort_unstable();
        }
        prop_assert_eq!(ready, Vec::from_iter(model.waiting));

        for queue in ["q", "dead"] {
            rig.delete_queue(queue);
        }
        prop_assert_eq!(total(&rig, "memoryUsed"), 0);
    }
}
