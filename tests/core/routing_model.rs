//! Routing against a model that tries every binding, while bindings, queues and exchanges come and go.

use std::collections::BTreeSet;

use leveret::exchange::Likeness;
use leveret::message::{Field, Properties, Table};
use leveret::topology::{BindingSpec, Target};
use proptest::prelude::*;

use crate::support::{Rig, message};

const EXCHANGES: [&str; 5] = ["direct", "fanout", "topic", "headers", "spare"];
const QUEUES: [&str; 3] = ["q0", "q1", "q2"];
/// The alternate exchange of `direct`, and itself a topic exchange.
const SPARE: usize = 4;

type Headers = Vec<(&'static str, i64)>;

#[derive(Debug, Clone, PartialEq)]
struct Binding {
    source: usize,
    /// Below `QUEUES.len()` a queue, and from there on an exchange.
    destination: usize,
    key: String,
    mode: &'static str,
    headers: Headers,
}

#[derive(Debug, Clone)]
enum Step {
    Bind(Binding),
    Unbind(usize),
    ReplaceQueue(usize),
    ReplaceExchange(usize),
    Publish(usize, String, Headers),
    /// Which the core may answer from the route that it has in hand.
    PublishAgain,
}

fn words(key: &str) -> Vec<&str> {
    if key.is_empty() { Vec::new() } else { key.split('.').collect() }
}

fn topic_matches(pattern: &[&str], key: &[&str]) -> bool {
    match (pattern, key) {
        (["#", rest @ ..], _) => (0..=key.len()).any(|taken| topic_matches(rest, &key[taken..])),
        ([wanted, rest @ ..], [word, key @ ..]) => (*wanted == "*" || wanted == word) && topic_matches(rest, key),
        _ => pattern.is_empty() && key.is_empty(),
    }
}

impl Binding {
    fn matches(&self, key: &str, headers: &Headers) -> bool {
        let mut wanted = self.headers.iter().filter(|(name, _)| self.mode.ends_with("-x") || !name.starts_with("x-"));
        match EXCHANGES[self.source] {
            "direct" => self.key == key,
            "fanout" => true,
            "headers" if self.mode.starts_with("any") => wanted.any(|header| headers.contains(header)),
            "headers" => wanted.all(|header| headers.contains(header)),
            _ => topic_matches(&words(&self.key), &words(key)),
        }
    }

    fn apply(&self, rig: &mut Rig, binds: bool) {
        let arguments = table(&self.headers).with("x-match", self.mode);
        let (target, destination) = match self.destination.checked_sub(QUEUES.len()) {
            None => (Target::Queue, QUEUES[self.destination]),
            Some(exchange) => (Target::Exchange, EXCHANGES[exchange]),
        };
        let spec = BindingSpec {
            source: EXCHANGES[self.source],
            target,
            destination,
            key: &self.key,
            arguments: arguments.fields(),
        };
        if binds {
            rig.sessions.command().bind(rig.channel, spec, Likeness::Exact)
        } else {
            rig.sessions.command().unbind(rig.channel, spec, Likeness::Exact)
        }
        .unwrap();
    }
}

fn reached(bindings: &[Binding], start: usize, key: &str, headers: &Headers) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![QUEUES.len() + start]);
    while let Some(next) = pending.pop() {
        if let (true, Some(source)) = (seen.insert(next), next.checked_sub(QUEUES.len())) {
            let before = pending.len();
            pending.extend(
                bindings
                    .iter()
                    .filter(|each| each.source == source && each.matches(key, headers))
                    .map(|each| each.destination),
            );
            pending.extend((pending.len() == before && source == 0).then_some(QUEUES.len() + SPARE));
        }
    }
    seen.into_iter().filter(|&each| each < QUEUES.len()).collect()
}

fn table(headers: &Headers) -> Table {
    headers.iter().map(|&(name, value)| (name.as_bytes(), Field::from(value))).collect()
}

fn declare_exchange(rig: &mut Rig, index: usize) {
    let arguments =
        if index == 0 { Table::default().with("alternate-exchange", EXCHANGES[SPARE]) } else { Table::default() };
    rig.exchange(EXCHANGES[index], if index == SPARE { "topic" } else { EXCHANGES[index] }, arguments);
}

fn key(words: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(words), 0..4).prop_map(|words| words.join("."))
}

fn headers() -> impl Strategy<Value = Headers> {
    prop::collection::btree_map(prop::sample::select(&["a", "b", "x-c"][..]), 0..2i64, 0..3).prop_map(Vec::from_iter)
}

fn step() -> impl Strategy<Value = Step> {
    let mode = prop::sample::select(&["all", "any", "all-with-x", "any-with-x"][..]);
    let binding =
        (0..EXCHANGES.len(), 0..QUEUES.len() + EXCHANGES.len(), key(&["a", "b", "", "*", "#", "#"]), mode, headers());
    let headers = prop_oneof![Just(Vec::new()), headers()];
    prop_oneof![
        10 => binding.prop_map(|(source, destination, key, mode, headers)| Step::Bind(Binding { source, destination, key, mode, headers })),
        3 => any::<usize>().prop_map(Step::Unbind),
        1 => (0..QUEUES.len()).prop_map(Step::ReplaceQueue),
        1 => (0..EXCHANGES.len()).prop_map(Step::ReplaceExchange),
        6 => (0..EXCHANGES.len(), key(&["a", "b", ""]), headers).prop_map(|(exchange, key, headers)| Step::Publish(exchange, key, headers)),
        6 => Just(Step::PublishAgain),
    ]
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn each_queue_that_the_model_reaches_gets_one_copy(steps in prop::collection::vec(step(), 0..120)) {
        let (mut rig, mut bindings, mut last) = (Rig::new(), Vec::<Binding>::new(), None);
        (0..EXCHANGES.len()).for_each(|index| declare_exchange(&mut rig, index));
        QUEUES.iter().for_each(|queue| rig.queue(queue, Table::default()));
        for step in steps {
            match step {
                Step::Bind(binding) => {
                    binding.apply(&mut rig, true);
                    bindings.retain(|other| *other != binding);
                    bindings.push(binding);
                }
                Step::Unbind(_) if bindings.is_empty() => {}
                Step::Unbind(which) => bindings.remove(which % bindings.len()).apply(&mut rig, false),
                Step::ReplaceQueue(index) => {
                    rig.delete_queue(QUEUES[index]);
                    rig.queue(QUEUES[index], Table::default());
                    bindings.retain(|each| each.destination != index);
                }
                Step::ReplaceExchange(index) => {
                    rig.sessions.command().delete_exchange(rig.channel, EXCHANGES[index], false).unwrap();
                    declare_exchange(&mut rig, index);
                    bindings.retain(|each| each.source != index && each.destination != QUEUES.len() + index);
                }
                Step::Publish(..) | Step::PublishAgain => {
                    if let Step::Publish(exchange, key, headers) = step {
                        last = Some((exchange, key, headers));
                    }
                    let Some((exchange, key, headers)) = &last else { continue };
                    rig.publish(message(EXCHANGES[*exchange], key, "", Properties::default().with_headers(table(headers).fields())));
                    let expected = reached(&bindings, *exchange, key, headers);
                    for (index, queue) in QUEUES.iter().enumerate() {
                        prop_assert_eq!(rig.purge(queue), usize::from(expected.contains(&index)));
                    }
                }
            }
        }
    }
}

#[test]
fn a_pattern_of_many_hashes_does_not_explode() {
    let mut rig = Rig::new();
    rig.queue("q", Table::default());
    rig.bind("q", "amq.topic", &format!("{}b", "#.a.".repeat(60)));
    for (last, copies) in [("c", 0), ("b", 1)] {
        rig.publish(message("amq.topic", &format!("{}{last}", "a.".repeat(120)), "", Properties::default()));
        assert_eq!(rig.bodies("q").len(), copies);
    }
}
