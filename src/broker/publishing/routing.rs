//! Following bindings and alternate exchanges from one exchange to every queue that they lead to.

use std::rc::Rc;

use crate::broker::{Broker, Leg};
use crate::exchange::{Binding, Destination};
use crate::ids::{ChannelId, ExchangeId, QueueId};
use crate::message::{Key, Message, Millis};

/// One step of a route.
#[derive(Debug)]
pub struct Hop {
    pub from: ExchangeId,
    pub to: Destination,
    /// `None` from the default exchange, and to an alternate exchange.
    pub binding: Option<Rc<Binding>>,
}

/// Where a message goes.
#[derive(Debug, Clone, Default)]
pub struct Targets {
    pub queues: Vec<QueueId>,
    /// The delayed-message exchanges that hold it, and for how long.
    pub delays: Vec<(ExchangeId, Millis)>,
}

impl Targets {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.queues.is_empty() && self.delays.is_empty()
    }
}

/// The last route found. Its buffers serve every publish.
#[derive(Debug, Default)]
pub struct Routing {
    /// Marks the queues and exchanges that this route has reached.
    serial: u64,
    pub targets: Targets,
    /// In the order that they were reached.
    pub exchanges: Vec<ExchangeId>,
    /// Kept only when asked for.
    pub hops: Vec<Hop>,
    /// The hops as a trace shows them, if it has.
    pub legs: Option<Rc<[Leg]>>,
    /// Who may publish to the first of `exchanges`, as has been checked: most publishers repeat themselves.
    publisher: Option<ChannelId>,
    /// The exchange's name and the key, as `Message::address` gives them.
    address: (Vec<u8>, u8),
    /// Whether some exchange on the way looked at more than the key.
    depends_on_content: bool,
}

/// How much of the last publish another one repeats.
#[derive(Debug, Clone, Copy)]
pub enum Repeat {
    Nothing,
    Exchange(ExchangeId),
    /// The route in hand is the one that it takes.
    Route(ExchangeId),
}

impl Routing {
    #[inline(always)]
    pub fn repeated_by(&self, channel: ChannelId, message: &Message) -> Repeat {
        let ((names, split), (last_names, last_split)) = (message.address(), &self.address);
        if self.publisher != Some(channel) || split != *last_split || !message.is_plain() {
            Repeat::Nothing
        } else if !self.depends_on_content && Key(last_names) == Key(names) {
            Repeat::Route(self.exchanges[0])
        } else if Key(&last_names[..split.into()]) == Key(message.exchange()) {
            Repeat::Exchange(self.exchanges[0])
        } else {
            Repeat::Nothing
        }
    }

    #[inline]
    pub fn remember(&mut self, channel: ChannelId, message: &Message) {
        if message.is_plain() {
            let (names, split) = message.address();
            names.clone_into(&mut self.address.0);
            (self.address.1, self.publisher) = (split, Some(channel));
        }
    }

    pub fn forget(&mut self) {
        self.publisher = None;
    }
}

impl Broker {
    /// Leaves the route in `self.routing`, with its hops if `detailed`.
    pub(in crate::broker) fn route(&mut self, start: ExchangeId, message: &Message, detailed: bool) {
        let Self { routing, exchanges, queues, vhosts, .. } = self;
        routing.serial += 1;
        routing.forget();
        routing.depends_on_content = false;
        routing.targets.queues.clear();
        routing.targets.delays.clear();
        routing.hops.clear();
        routing.legs = None;
        routing.exchanges.clear();
        routing.exchanges.push(start);
        exchanges[start].routing.set(routing.serial);

        let mut visited = 0;
        while let Some(&from) = routing.exchanges.get(visited) {
            visited += 1;
            let exchange = &exchanges[from];
            routing.depends_on_content |= exchange.looks_past_key();
            if let Some(delay) = exchange.delay(message) {
                routing.targets.delays.push((from, delay));
                continue;
            }
            let mut reach = |to, binding: Option<&Rc<Binding>>| {
                if detailed {
                    routing.hops.push(Hop { from, to, binding: binding.cloned() });
                }
                match to {
                    Destination::Queue(id) if queues[id].routing.replace(routing.serial) != routing.serial => {
                        routing.targets.queues.push(id);
                    }
                    Destination::Exchange(id) if exchanges[id].routing.replace(routing.serial) != routing.serial => {
                        routing.exchanges.push(id);
                    }
                    _ => {}
                }
            };
            // As an alternate exchange, the default exchange routes nothing.
            if exchange.name.is_empty() && from == start {
                let named = &vhosts[exchange.vhost].queues;
                message.each_key(|key| {
                    named.get(&Key(key)).into_iter().for_each(|&id| reach(Destination::Queue(id), None))
                });
                continue;
            }
            let mut matched = false;
            exchange.route(message, &mut |binding| {
                matched = true;
                reach(binding.destination, Some(binding));
            });
            if !matched
                && let Some(name) = &exchange.alternate
                && let Some(&alternate) = vhosts[exchange.vhost].exchanges.get(name)
            {
                reach(Destination::Exchange(alternate), None);
            }
        }
    }
}
