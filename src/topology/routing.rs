//! Following bindings and alternate exchanges from one exchange to every queue that they lead to.

use std::rc::Rc;

use super::Topology;
use crate::connection::Targets;
use crate::context::{Context, EventKind, Leg, Site};
use crate::exchange::{Binding, Destination};
use crate::ids::{ChannelId, ExchangeId, QueueId};
use crate::message::{Key, Message};

/// One step of a route.
#[derive(Debug)]
pub struct Hop {
    pub from: ExchangeId,
    pub to: Destination,
    /// `None` from the default exchange, and to an alternate exchange.
    pub binding: Option<Rc<Binding>>,
}

/// The last route found. Its buffers serve every publish.
#[derive(Debug, Default)]
pub struct Route {
    /// Marks the queues and exchanges that this route has reached.
    serial: u64,
    pub targets: Targets,
    /// In the order that they were reached.
    pub exchanges: Vec<ExchangeId>,
    /// Kept only when asked for.
    pub hops: Vec<Hop>,
    /// The hops as a trace shows them, if it has.
    legs: Option<Rc<[Leg]>>,
    /// The channel that has been checked for publishing to the first of `exchanges`. Most publishers repeat themselves.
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

impl Route {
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

    /// Whether it was found in enough detail for a trace.
    pub fn is_detailed(&self) -> bool {
        self.legs.is_some()
    }

    #[cold]
    pub fn leave_out(&mut self, queues: &[QueueId]) {
        self.targets.queues.retain(|id| !queues.contains(id));
        self.hops.retain(|hop| !matches!(hop.to, Destination::Queue(id) if queues.contains(&id)));
        (self.legs, self.publisher) = (None, None);
    }

    /// For when what is bound, or what is permitted, has changed.
    pub fn forget(&mut self) {
        self.publisher = None;
    }
}

impl Topology {
    /// Leaves the route in `self.route`, with its hops if `detailed`.
    pub fn find_route(&mut self, start: ExchangeId, message: &Message, detailed: bool) {
        let Self { route, exchanges, queues, vhosts, .. } = self;
        route.serial += 1;
        route.forget();
        route.depends_on_content = false;
        route.targets.queues.clear();
        route.targets.delays.clear();
        route.hops.clear();
        route.legs = None;
        route.exchanges.clear();
        route.exchanges.push(start);
        exchanges[start].last_route.set(route.serial);

        let mut visited = 0;
        while let Some(&from) = route.exchanges.get(visited) {
            visited += 1;
            let exchange = &exchanges[from];
            route.depends_on_content |= exchange.looks_past_key();
            if let Some(delay) = exchange.delay(message) {
                route.targets.delays.push((from, delay));
                continue;
            }
            let mut reach = |to, binding: Option<&Rc<Binding>>| {
                if detailed {
                    route.hops.push(Hop { from, to, binding: binding.cloned() });
                }
                match to {
                    Destination::Queue(id) if queues[id].last_route.replace(route.serial) != route.serial => {
                        route.targets.queues.push(id);
                    }
                    Destination::Exchange(id) if exchanges[id].last_route.replace(route.serial) != route.serial => {
                        route.exchanges.push(id);
                    }
                    _ => {}
                }
            };
            // As an alternate exchange, the default exchange routes nothing.
            if exchange.name.is_empty() && from == start {
                let named = &vhosts[exchange.vhost].queues;
                message.each_key(|key| {
                    if let Some(&id) = named.get(&Key(key)) {
                        reach(Destination::Queue(id), None);
                    }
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

    /// Adds the route just found, in detail, to the trace.
    pub fn record_route(&mut self, start: ExchangeId, message: &Message, cx: &mut Context) {
        if self.route.targets.is_empty() {
            self.record(EventKind::Unroutable, start, message, cx);
        } else if !self.route.hops.is_empty() {
            let legs =
                self.route.legs.take().unwrap_or_else(|| self.route.hops.iter().map(|hop| self.leg(hop)).collect());
            self.route.legs = Some(Rc::clone(&legs));
            self.record(EventKind::Routed(legs), start, message, cx);
        }
    }

    /// Adds something that an exchange did to the trace.
    pub fn record(&self, kind: EventKind, exchange: ExchangeId, message: &Message, cx: &mut Context) {
        cx.record(kind, message, &|| Site::in_vhost(&self.vhosts[self.exchanges[exchange].vhost].name));
    }

    fn leg(&self, hop: &Hop) -> Leg {
        Leg {
            from: self.exchanges[hop.from].name.clone(),
            to: self.name_of(hop.to).clone(),
            to_queue: matches!(hop.to, Destination::Queue(_)),
            binding_key: hop.binding.as_ref().map(|binding| binding.key.clone()),
        }
    }
}
