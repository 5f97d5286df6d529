//! The rules about where messages can go: exchanges that lead nowhere, and dead letters with nowhere to go.

use slotmap::SecondaryMap;

use super::findings::Findings;
use super::{Audit, Detail, Finding, Rule};
use crate::connection::WILL_QUEUE;
use crate::exchange::{Binding, Destination, Exchange};
use crate::ids::ExchangeId;
use crate::message::{Key, Map, Message, Parts, Set, phrase, text};
use crate::queue::{Loss, LossCause, Queue, Queues};
use crate::topology::{RESERVED, Topology};

/// How many keys an `unroutable` finding shows.
const MAX_KEYS: usize = 3;

impl Audit {
    /// For a message that reached no queue, and was not returned. With its exchange's `id`, a repeat needs no hashing.
    pub fn on_unroutable(&mut self, vhost: &str, id: Option<ExchangeId>, message: &Message, connection: u64) {
        let (exchange, key) = (message.exchange(), message.routing_key());
        if exchange.is_empty() && is_private_address(key) {
            return;
        }
        let index = id.and_then(|id| self.unroutable.get(id).copied()).unwrap_or_else(|| {
            let index = self.past.index_of(Rule::Unroutable, &[vhost.as_bytes(), exchange], &|| {
                let detail = phrase!(Detail::Unroutable { exchange: text(exchange), keys: [] });
                Finding::new(Rule::Unroutable, detail).in_vhost(vhost).at_exchange(&text(exchange)).by(connection)
            });
            self.unroutable.extend(id.map(|id| (id, index)));
            index
        });
        let finding = self.past.add_at(index, 1);
        if let Detail::Unroutable { keys, .. } = &mut finding.detail
            && keys.len() < MAX_KEYS
            && !keys.iter().any(|known| Key(known.as_bytes()) == Key(key))
        {
            keys.push(text(key).into());
        }
    }
}

/// Whether it names a queue that the broker made for one client. If that client has left, it is not the sender's fault.
fn is_private_address(key: &[u8]) -> bool {
    key.strip_prefix(RESERVED.as_bytes())
        .is_some_and(|rest| rest.starts_with(b"gen-") || rest.starts_with(b"rabbitmq.reply-to."))
}

pub(super) fn judge(
    topology: &Topology,
    queues: &Queues,
    subscribed: &SecondaryMap<ExchangeId, ()>,
    findings: &mut Findings,
) {
    let mut reach = Reach::new(topology, subscribed);
    for queue in queues.iter().filter(|queue| queue.is_visible()) {
        if let Some(loss) = reach.certain_loss(queue) {
            add_loss(queue, &loss, 0, findings);
        }
    }
    for (id, Exchange { name, vhost, alternate, .. }) in topology.exchanges() {
        let detail = match alternate {
            Some(alternate) if alternate_of(topology, id).is_none() && !name.is_empty() => {
                phrase!(Detail::AlternateMissing { exchange: name, alternate })
            }
            _ if topology.is_listed(id) && !reach.leading.contains(&id) => {
                phrase!(Detail::ExchangeUnbound { exchange: name })
            }
            _ => continue,
        };
        let vhost = &topology[*vhost].name;
        let describe = || Finding::new(Rule::Unused, detail.clone()).in_vhost(vhost).at_exchange(name);
        findings.add(Rule::Unused, &[vhost.as_bytes(), name.as_bytes()], 0, &describe);
    }
}

pub(super) fn add_loss(queue: &Queue, Loss { exchange, cause }: &Loss, count: u64, findings: &mut Findings) {
    let (vhost, keeps, queue) = (&queue.vhost_name, queue.is_at_least_once(), &queue.name);
    // A will is for whoever happens to listen.
    if queue.starts_with(WILL_QUEUE) {
        return;
    }
    findings.add(Rule::DeadLetterLost, &[vhost.as_bytes(), queue.as_bytes()], count, &|| {
        let detail = match cause {
            LossCause::NoExchange => phrase!(Detail::DeadLetterExchangeMissing { queue, exchange, keeps }),
            LossCause::NoQueue => phrase!(Detail::DeadLetterExchangeUnbound { queue, exchange, keeps }),
            LossCause::NoRoute { key } => phrase!(Detail::DeadLetterKeyUnbound { queue, exchange, key, keeps }),
            LossCause::Cycle => phrase!(Detail::DeadLetterCycle { queue, exchange }),
        };
        Finding::new(Rule::DeadLetterLost, detail).in_vhost(vhost).at_queue(queue).at_exchange(exchange)
    });
}

fn alternate_of(topology: &Topology, id: ExchangeId) -> Option<ExchangeId> {
    let exchange = &topology[id];
    topology[exchange.vhost].exchanges.get(exchange.alternate.as_ref()?).copied()
}

/// Says whether a message could reach a queue. Where that depends on what is not known, it could.
struct Reach<'a> {
    topology: &'a Topology,
    subscribed: &'a SecondaryMap<ExchangeId, ()>,
    /// The exchanges from which some message can reach a queue.
    leading: Set<ExchangeId>,
    /// What `takes` has answered, since many queues share a dead-letter exchange and a key.
    answers: Map<(ExchangeId, &'a [u8]), bool>,
}

impl<'a> Reach<'a> {
    fn new(topology: &'a Topology, subscribed: &'a SecondaryMap<ExchangeId, ()>) -> Self {
        let (mut leading, mut falling_back) = (Set::default(), Map::<_, Vec<_>>::default());
        for (id, exchange) in topology.exchanges() {
            let has_queue = || exchange.bindings().iter().any(|each| matches!(each.destination, Destination::Queue(_)));
            if subscribed.contains_key(id) || has_queue() {
                leading.insert(id);
            }
            if let Some(alternate) = alternate_of(topology, id) {
                falling_back.get_or_default(alternate).push(id);
            }
        }
        let mut visited = 0;
        while let Some(&id) = leading.get_index(visited) {
            visited += 1;
            leading.extend(topology.bindings_to(Destination::Exchange(id)).map(|binding| binding.source));
            leading.extend(falling_back.swap_remove(&id).unwrap_or_default());
        }
        Self { topology, subscribed, leading, answers: Map::default() }
    }

    /// Why none of the queue's dead letters can reach a queue, if that is so.
    fn certain_loss(&mut self, queue: &'a Queue) -> Option<Loss> {
        let route = queue.settings.dead_letter.as_ref()?;
        let cause = match self.topology[queue.vhost].exchanges.get(&*route.exchange) {
            None => LossCause::NoExchange,
            Some(id) if !route.exchange.is_empty() && !self.leading.contains(id) => LossCause::NoQueue,
            Some(&id) => {
                let keys = route.routing_key.as_deref().map_or_else(|| self.keys_in(queue), |key| Some(vec![key]))?;
                if keys.iter().any(|key| self.takes(id, key)) {
                    return None;
                }
                LossCause::NoRoute { key: (*text(keys[0])).into() }
            }
        };
        Some(Loss { exchange: (*text(&route.exchange)).into(), cause })
    }

    /// Every key that a message in the queue can have, if its bindings allow only so many.
    fn keys_in(&self, queue: &'a Queue) -> Option<Vec<&'a [u8]>> {
        let only_key = |binding: &'a Binding| {
            let is_exact = match &*self.topology[binding.source].spec.kind {
                "topic" => !binding.key.contains(['*', '#']),
                kind => kind == "direct",
            };
            is_exact.then_some(binding.key.as_bytes())
        };
        let bound = self.topology.bindings_to(Destination::Queue(queue.id)).map(|binding| only_key(binding));
        bound.chain([Some(queue.name.as_bytes())]).collect()
    }

    fn takes(&mut self, exchange: ExchangeId, key: &'a [u8]) -> bool {
        let known = self.answers.get(&(exchange, key)).copied();
        let answer = known.unwrap_or_else(|| self.follow(exchange, key));
        self.answers.insert((exchange, key), answer);
        answer
    }

    fn follow(&self, start: ExchangeId, key: &[u8]) -> bool {
        if self.topology[start].name.is_empty() {
            return is_private_address(key) || self.topology[self.topology[start].vhost].queues.contains_key(key);
        }
        let Ok(message) = (Parts { routing_key: key, ..Parts::default() }).assemble() else { return true };
        let (mut reached, mut visited) = (Set::from_iter([start]), 0);
        while let Some(&id) = reached.get_index(visited) {
            visited += 1;
            let exchange = &self.topology[id];
            let ignores_key = exchange.looks_past_key() || &*exchange.spec.kind == "fanout";
            let (mut is_matched, mut is_taken) = (false, self.subscribed.contains_key(id));
            if ignores_key {
                is_taken |= self.leading.contains(&id);
            } else {
                exchange.route(&message, &mut |binding| {
                    is_matched = true;
                    match binding.destination {
                        Destination::Queue(_) => is_taken = true,
                        Destination::Exchange(next) => _ = reached.insert(next),
                    }
                });
                reached.extend(alternate_of(self.topology, id).filter(|_| !is_matched));
            }
            if is_taken {
                return true;
            }
        }
        false
    }
}
