//! Exchanges: which of its bindings a message matches.

mod binding;
mod consistent_hash;
mod erlang_hash;
mod headers;
mod local_random;
mod modulus_hash;
mod spec;
mod topic;
mod why;

use std::cell::Cell;
use std::rc::Rc;

pub use binding::{Binding, Bindings, Destination, Filed, Likeness, Visit};
pub use spec::{ALTERNATE, DELAYED, ExchangeSpec, NewBinding, ValidSpec, name_argument};
pub use topic::Trie;
pub use why::{HeaderMiss, Why};

use self::binding::Lookalike;
use self::spec::Router;
use crate::ids::VhostId;
use crate::message::{Field, Fields, Key, Message, Millis, Name, phrase, text};
use crate::refusal::Result;
use crate::release::Release;

#[derive(Debug)]
pub struct Exchange {
    pub name: Name,
    pub vhost: VhostId,
    pub spec: ExchangeSpec,
    pub policy: Option<Name>,
    /// From the arguments, or else from a policy.
    pub alternate: Option<Name>,
    pub published: u64,
    /// One for each queue that those were routed to.
    pub routed: u64,
    /// The serial number of the last route that came through here, which is how cycles end.
    pub last_route: Cell<u64>,
    bindings: Bindings,
    router: Router,
    delays: bool,
}

impl Exchange {
    pub fn new(name: Name, vhost: VhostId, ValidSpec { spec, router }: ValidSpec) -> Self {
        Self {
            router,
            delays: &*spec.kind == DELAYED,
            name,
            vhost,
            spec,
            policy: None,
            alternate: None,
            published: 0,
            routed: 0,
            last_route: Cell::default(),
            bindings: Bindings::default(),
        }
    }

    pub fn apply_policy(&mut self, name: Option<Name>, definition: Fields<'_>) {
        let alternate = self.spec.arguments.get(ALTERNATE).or(definition.get(ALTERNATE));
        self.alternate = alternate.and_then(Field::as_str).map(Name::from);
        self.policy = name;
    }

    pub fn delays(&self) -> bool {
        self.delays
    }

    /// Whether two messages with the same key may go different ways.
    pub fn looks_past_key(&self) -> bool {
        self.delays || matches!(self.router, Router::Headers(_) | Router::ConsistentHash(_) | Router::LocalRandom(_))
    }

    pub fn bindings(&self) -> &Bindings {
        &self.bindings
    }

    /// The binding that is exactly like `wanted`, or else one that is like enough.
    pub fn find_binding(&self, wanted: &Binding, likeness: Likeness) -> Option<&Rc<Binding>> {
        [Likeness::Exact, likeness].into_iter().find_map(|likeness| self.bindings.get(&Lookalike(wanted, likeness)))
    }

    /// In an order that, if they are bound in it again, gives every key of a consistent-hash exchange the same way.
    pub fn bindings_in_order(&self) -> impl Iterator<Item = &Rc<Binding>> {
        let ring = self.ring();
        let rest = self.bindings.iter().filter(move |binding| ring.is_none() || self.is_idle(binding));
        ring.map_or(&[][..], consistent_hash::Ring::bindings).iter().chain(rest)
    }

    /// Whether it is a binding of a consistent-hash exchange that has no share of the keys.
    pub fn is_idle(&self, binding: &Binding) -> bool {
        self.ring().is_some_and(|ring| ring.binding_to(binding.destination).is_none_or(|placed| **placed != *binding))
    }

    /// The binding that unbinding `binding` would leave idle, if there is one.
    pub fn idled_by_unbinding(&self, binding: &Binding) -> Option<Rc<Binding>> {
        self.ring()?.binding_to(binding.destination).filter(|placed| ***placed != *binding).cloned()
    }

    fn ring(&self) -> Option<&consistent_hash::Ring> {
        if let Router::ConsistentHash(ring) = &self.router { Some(ring) } else { None }
    }

    pub fn check_binding(&self, binding: NewBinding<'_>, release: &Release) -> Result<()> {
        self.router.check_binding(binding, release)
    }

    /// The binding must be new. `is_idle` brings back one that was so when it was stored.
    pub fn bind(&mut self, binding: &Rc<Binding>, destination: &Name, is_idle: bool) {
        self.bindings.insert(Rc::clone(binding));
        match &mut self.router {
            Router::Direct(by_key) => by_key.insert(binding.key.clone(), binding),
            Router::Topic(trie) => trie.insert(binding),
            Router::Headers(index) => index.insert(binding),
            Router::ConsistentHash(ring) if !is_idle => ring.insert(binding),
            Router::ModulusHash(shares) => shares.insert(binding, destination),
            Router::ConsistentHash(_) | Router::Fanout | Router::LocalRandom(_) => {}
        }
    }

    /// The binding must be there.
    pub fn unbind(&mut self, binding: &Binding) {
        self.bindings.swap_remove(binding);
        match &mut self.router {
            Router::Direct(by_key) => by_key.remove(&binding.key, binding),
            Router::Fanout | Router::LocalRandom(_) => {}
            Router::Topic(trie) => trie.remove(binding),
            Router::ModulusHash(shares) => shares.remove(binding),
            Router::Headers(index) => index.remove(binding),
            Router::ConsistentHash(ring) => ring.remove(binding),
        }
    }

    #[inline]
    pub fn route(&self, message: &Message, visit: Visit<'_>) {
        match &self.router {
            Router::Direct(by_key) => {
                message.each_key(|key| _ = by_key.0.get(&Key(key)).map(|found| found.iter().for_each(&mut *visit)));
            }
            Router::Fanout => self.bindings.iter().for_each(visit),
            Router::Topic(trie) => message.each_key(|key| _ = trie.route(key, visit)),
            Router::Headers(index) => index.route(message.headers(), visit),
            Router::ConsistentHash(ring) => ring.route(message, visit),
            Router::ModulusHash(shares) => shares.route(message, visit),
            Router::LocalRandom(picker) => picker.route(&self.bindings, visit),
        }
    }

    /// How long a delayed-message exchange holds `message` before it routes it.
    #[inline]
    pub fn delay(&self, message: &Message) -> Option<Millis> {
        if !self.delays {
            return None;
        }
        let delay = match message.headers().get("x-delay")? {
            Field::Double(delay) => delay as i64,
            Field::Float(delay) => delay as i64,
            other => other.as_integer().or_else(|| other.as_str()?.parse().ok())?,
        };
        u32::try_from(delay).ok().filter(|&delay| delay > 0).map(Millis::from)
    }

    /// Why `route` did, or did not, visit one binding.
    pub fn explain(&self, binding: &Rc<Binding>, message: &Message, matched: bool) -> Why {
        let (bound, key) = (&binding.key, message.routing_key());
        match (&self.router, matched) {
            (Router::Fanout, _) => Why::Fanout,
            (Router::Direct(_), true) => phrase!(Why::SameKey { bound }),
            (Router::Direct(_), false) if bound.contains(['*', '#']) => {
                phrase!(Why::WildcardInDirect { bound, key: text(key) })
            }
            (Router::Direct(_), false) => phrase!(Why::OtherKey { bound, key: text(key) }),
            (Router::Topic(_), true) => phrase!(Why::PatternMatches { pattern: bound }),
            (Router::Topic(_), false) => topic::near_miss(binding, key),
            (Router::Headers(_), true) => Why::HeadersMatch,
            (Router::Headers(_), false) => headers::near_miss(binding, message.headers()),
            (Router::ConsistentHash(_) | Router::ModulusHash(_), true) => Why::HashesHere,
            (Router::ConsistentHash(_) | Router::ModulusHash(_), false) => Why::HashesElsewhere,
            (Router::LocalRandom(_), _) => Why::Chance,
        }
    }
}
