//! What a client says when it declares an exchange, and the kind of router that it asks for.

use super::{Filed, consistent_hash, headers, topic};
use crate::message::{Field, Fields, Name, Resource, Table};
use crate::refusal::{Result, check_equivalent, refusal};

pub const ALTERNATE: &str = "alternate-exchange";
pub(super) const DELAYED: &str = "x-delayed-message";
const DELAYED_TYPE: &str = "x-delayed-type";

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

    /// What it is to be made with, for an exchange that is not there yet.
    pub fn validate(self, exchange: Resource<'_>) -> Result<ValidSpec> {
        name_argument(&self.arguments, ALTERNATE, exchange)?;
        Ok(ValidSpec { router: Router::new(&self.kind, self.arguments.fields())?, spec: self })
    }

    /// A topic, direct or other exchange that the broker makes for itself.
    pub fn built_in(kind: &str, internal: bool) -> ValidSpec {
        let router = Router::new(kind, Fields::default()).expect("a built-in exchange is of a known type");
        ValidSpec { router, spec: Self { kind: kind.into(), durable: true, internal, ..Self::default() } }
    }

    /// About what an exchange takes, with its key in storage.
    pub fn footprint(&self, name: &str) -> usize {
        768 + 2 * name.len() + self.arguments.size()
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

/// The exchange that an argument such as `alternate-exchange` names.
pub fn name_argument<'a>(arguments: &'a Table, key: &str, resource: Resource<'_>) -> Result<Option<&'a str>> {
    let invalid = |value: Field<'_>| refusal!(ArgumentNotAName { key, resource, given: value.type_name() });
    arguments.get(key).map(|value| value.as_str().ok_or_else(|| invalid(value))).transpose()
}

/// A spec that has been checked, so that making its exchange cannot fail.
#[derive(Debug)]
pub struct ValidSpec {
    pub spec: ExchangeSpec,
    pub(super) router: Router,
}

impl ValidSpec {
    pub fn check_binding(&self, key: &str, arguments: Fields<'_>) -> Result<()> {
        self.router.check_binding(key, arguments)
    }
}

#[derive(Debug)]
pub(super) enum Router {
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
            "" => return Err(refusal!(EmptyExchangeType)),
            _ => return Err(refusal!(UnknownExchangeType { exchange_type: kind })),
        })
    }

    pub(super) fn check_binding(&self, key: &str, arguments: Fields<'_>) -> Result<()> {
        match self {
            Self::Headers(_) => headers::validate(arguments),
            Self::ConsistentHash(_) => consistent_hash::weight(key).map(drop),
            _ => Ok(()),
        }
    }

    fn behind_delay(arguments: Fields<'_>) -> Result<Self> {
        match arguments.get(DELAYED_TYPE).and_then(Field::as_str) {
            Some(DELAYED) => Err(refusal!(DelayedTypeIsDelayed)),
            Some(kind) if ExchangeSpec::check_kind(kind).is_ok() => Self::new(kind, arguments),
            _ => Err(refusal!(UnknownDelayedType)),
        }
    }
}
