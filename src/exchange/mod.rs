//! Exchanges: which of its bindings a message matches.

mod binding;
mod consistent_hash;
mod headers;
mod topic;

use std::cell::Cell;
use std::rc::Rc;

pub use binding::{Binding, Bindings, Destination, Filed, Visit};

use crate::ids::VhostId;
use crate::message::{
    Field, Fields, Key, Message, Millis, Name, Resource, Result, Table, check_equivalent, refusal, text,
};

pub const ALTERNATE: &str = "alternate-exchange";
const DELAYED: &str = "x-delayed-message";
const DELAYED_TYPE: &str = "x-delayed-type";

/// What a client says when it declares an exchange.
#[derive(Debug, Clone, Default)]
pub struct ExchangeSpec {
    pub kind: Name,
    pub durable: bool,
    pub auto_delete: bool,
    pub internal: bool,
    pub arguments: Table,
}

impl ExchangeSpec {
    pub fn check_kind(kind: &str) -> Result<()> {
        if kind == DELAYED { Ok(()) } else { Router::new(kind, Fields::default()).map(drop) }
    }

    pub fn check_redeclare(&self, received: &Self, exchange: Resource<'_>) -> Result<()> {
        let mut pairs = received.compared().into_iter().zip(self.compared());
        pairs.try_for_each(|((key, received), (_, current))| check_equivalent(key, exchange, received, current))
    }

    fn compared(&self) -> [(&str, Option<Field<'_>>); 6] {
        [
            ("type", Some((*self.kind).into())),
            ("durable", Some(self.durable.into())),
            ("auto_delete", Some(self.auto_delete.into())),
            ("internal", Some(self.internal.into())),
            (ALTERNATE, self.arguments.get(ALTERNATE)),
            (DELAYED_TYPE, self.arguments.get(DELAYED_TYPE).filter(|_| &*self.kind == DELAYED)),
        ]
    }
}

#[derive(Debug)]
enum Router {
    Direct(Filed<Name>),
    Fanout,
    Topic(topic::Trie),
    Headers(headers::Index),
    ConsistentHash(consistent_hash::Ring),
}

impl Router {
    fn new(kind: &str, arguments: Fields<'_>) -> Result<Self> {
        Ok(match kind {
            "direct" => Self::Direct(Filed::default()),
            "fanout" => Self::Fanout,
            "topic" => Self::Topic(topic::Trie::default()),
            "headers" => Self::Headers(headers::Index::default()),
            "x-consistent-hash" => Self::ConsistentHash(consistent_hash::Ring::new(arguments)?),
            DELAYED => return Self::behind_delay(arguments),
            "" => return Err(refusal!(PreconditionFailed, "invalid exchange type ''")),
            _ => return Err(refusal!(PreconditionFailed, "unknown exchange type '{kind}'")),
        })
    }

    fn behind_delay(arguments: Fields<'_>) -> Result<Self> {
        let invalid = |why| refusal!(PreconditionFailed, "Invalid argument, {why}");
        match arguments.get(DELAYED_TYPE).and_then(Field::as_str) {
            Some(DELAYED) => Err(invalid("'x-delayed-message' can't be used for 'x-delayed-type'")),
            Some(kind) if ExchangeSpec::check_kind(kind).is_ok() => Self::new(kind, arguments),
            _ => Err(invalid("'x-delayed-type' must be an existing exchange type")),
        }
    }
}

#[derive(Debug)]
pub struct Exchange {
    pub name: Name,
    pub vhost: VhostId,
    pub spec: ExchangeSpec,
    pub policy: Option<Name>,
    /// From the arguments, or else from a policy.
    pub alternate: Option<Name>,
    pub published: u64,
    /// The last routing that came through here, which is how cycles end.
    pub routing: Cell<u64>,
    bindings: Bindings,
    router: Router,
    delays: bool,
}

impl Exchange {
    pub fn new(name: Name, vhost: VhostId, spec: ExchangeSpec) -> Result<Self> {
        Ok(Self {
            router: Router::new(&spec.kind, spec.arguments.fields())?,
            delays: &*spec.kind == DELAYED,
            name,
            vhost,
            spec,
            policy: None,
            alternate: None,
            published: 0,
            routing: Cell::default(),
            bindings: Bindings::default(),
        })
    }

    pub fn apply_policy(&mut self, name: Option<Name>, definition: Fields<'_>) {
        let alternate = self.spec.arguments.get(ALTERNATE).or(definition.get(ALTERNATE));
        self.alternate = alternate.and_then(Field::as_str).map(Name::from);
        self.policy = name;
    }

    pub fn delays(&self) -> bool {
        self.delays
    }

    pub fn looks_past_key(&self) -> bool {
        self.delays || matches!(self.router, Router::Headers(_) | Router::ConsistentHash(_))
    }

    pub fn bindings(&self) -> &Bindings {
        &self.bindings
    }

    pub fn check_binding(&self, key: &str, arguments: Fields<'_>) -> Result<()> {
        match self.router {
            Router::Headers(_) => headers::validate(arguments),
            Router::ConsistentHash(_) => consistent_hash::weight(key).map(drop),
            _ => Ok(()),
        }
    }

    /// The binding must be new.
    pub fn bind(&mut self, binding: &Rc<Binding>) {
        self.bindings.insert(Rc::clone(binding));
        match &mut self.router {
            Router::Direct(by_key) => by_key.insert(binding.key.clone(), binding),
            Router::Fanout => {}
            Router::Topic(trie) => trie.insert(binding),
            Router::Headers(index) => index.insert(binding),
            Router::ConsistentHash(ring) => ring.insert(binding),
        }
    }

    /// The binding must be there.
    pub fn unbind(&mut self, binding: &Binding) {
        self.bindings.swap_remove(binding);
        match &mut self.router {
            Router::Direct(by_key) => by_key.remove(&binding.key, binding),
            Router::Fanout => {}
            Router::Topic(trie) => trie.remove(binding),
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

    /// Puts into words the verdict that `route` gave on one binding.
    pub fn reason(&self, binding: &Rc<Binding>, message: &Message, matched: bool) -> String {
        let (bound, key) = (&binding.key, message.routing_key());
        match (&self.router, matched) {
            (Router::Fanout, _) => "a fanout exchange sends to every binding".into(),
            (Router::Direct(_), true) => format!("the key is `{bound}`"),
            (Router::Direct(_), false) if bound.contains(['*', '#']) => {
                format!("`{bound}` is not `{}`: a direct exchange has no wildcards", text(key))
            }
            (Router::Direct(_), false) => format!("`{bound}` is not `{}`", text(key)),
            (Router::Topic(_), true) => format!("`{bound}` matches the key"),
            (Router::Topic(_), false) => topic::near_miss(binding, key),
            (Router::Headers(_), true) => "the headers match".into(),
            (Router::Headers(_), false) => headers::near_miss(binding, message.headers()),
            (Router::ConsistentHash(_), true) => "the message hashes to this binding".into(),
            (Router::ConsistentHash(_), false) => "the message hashes to another binding".into(),
        }
    }
}
