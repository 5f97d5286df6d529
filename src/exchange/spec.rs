//! What a client says when it declares an exchange, and the kind of router that it asks for.

use super::{Filed, consistent_hash, headers, local_random, modulus_hash, topic};
use crate::message::{Field, Fields, Name, Resource, Table};
use crate::refusal::{Result, check_equivalent, refusal};
use crate::release::Release;

pub const ALTERNATE: &str = "alternate-exchange";
pub const DELAYED: &str = "x-delayed-message";
const DELAYED_TYPE: &str = "x-delayed-type";
const LOCAL_RANDOM: &str = "x-local-random";
const MODULUS_HASH: &str = "x-modulus-hash";

#[derive(Debug, Clone, Default)]
pub struct ExchangeSpec {
    pub kind: Name,
    pub durable: bool,
    pub auto_delete: bool,
    pub internal: bool,
    pub arguments: Table,
}

impl ExchangeSpec {
    /// The types that a release lets clients declare.
    pub fn kinds(release: &Release) -> impl Iterator<Item = &'static str> {
        let newer = [
            (DELAYED, release.delayed_message_exchange),
            (LOCAL_RANDOM, release.local_random_exchange),
            (MODULUS_HASH, release.modulus_hash_exchange),
        ];
        let everywhere = ["direct", "fanout", "headers", "topic", "x-consistent-hash"];
        everywhere.into_iter().chain(newer.into_iter().filter_map(|(kind, is_there)| is_there.then_some(kind)))
    }

    pub fn check_kind(kind: &str, release: &Release) -> Result<()> {
        match kind {
            "" => Err(refusal!(EmptyExchangeType)),
            _ if Self::kinds(release).any(|known| known == kind) => Ok(()),
            _ => Err(refusal!(UnknownExchangeType { exchange_type: kind })),
        }
    }

    /// What it is to be made with, for an exchange that is not there yet.
    pub fn validate(self, exchange: Resource<'_>) -> Result<ValidSpec> {
        name_argument(&self.arguments, ALTERNATE, exchange)?;
        Ok(ValidSpec { router: Router::new(&self.kind, self.arguments.fields())?, spec: self })
    }

    /// A topic, direct or other exchange that the broker makes for itself.
    pub fn built_in(kind: &str, internal: bool) -> ValidSpec {
        // Not `expect`, which would bring the `Debug` form of every refusal into the wasm.
        let Ok(router) = Router::new(kind, Fields::default()) else { unreachable!("{kind} is a known type") };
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

/// What an exchange looks at before it allows a binding.
#[derive(Debug, Clone, Copy, Default)]
pub struct NewBinding<'a> {
    pub key: &'a str,
    pub arguments: Fields<'a>,
    /// `None` if the destination is an exchange.
    pub queue_type: Option<&'a str>,
}

/// A spec that has been checked, so that making its exchange cannot fail.
#[derive(Debug)]
pub struct ValidSpec {
    pub spec: ExchangeSpec,
    pub(super) router: Router,
}

impl ValidSpec {
    pub fn check_binding(&self, binding: NewBinding<'_>, release: &Release) -> Result<()> {
        self.router.check_binding(binding, release)
    }
}

#[derive(Debug)]
pub(super) enum Router {
    Direct(Filed<Name>),
    Fanout,
    Topic(topic::Trie),
    Headers(headers::Index),
    ConsistentHash(consistent_hash::Ring),
    ModulusHash(modulus_hash::Shares),
    LocalRandom(local_random::Picker),
}

impl Router {
    fn new(kind: &str, arguments: Fields<'_>) -> Result<Self> {
        Ok(match kind {
            "direct" => Self::Direct(Filed::default()),
            "fanout" => Self::Fanout,
            "topic" => Self::Topic(topic::Trie::default()),
            "headers" => Self::Headers(headers::Index::default()),
            "x-consistent-hash" => Self::ConsistentHash(consistent_hash::Ring::new(arguments)?),
            MODULUS_HASH => Self::ModulusHash(modulus_hash::Shares::default()),
            LOCAL_RANDOM => Self::LocalRandom(local_random::Picker::default()),
            DELAYED => return Self::behind_delay(arguments),

            _ => return Err(refusal!(UnknownExchangeType { exchange_type: kind })),
        })
    }

    pub(super) fn check_binding(&self, binding: NewBinding<'_>, release: &Release) -> Result<()> {
        let NewBinding { key, arguments, queue_type } = binding;
        match self {
            Self::Headers(_) => headers::validate(arguments),
            Self::Topic(_) => {
                let hashes = key.split('.').filter(|&word| word == "#").count();
                let most = release.max_hashes_in_topic_key.filter(|&most| hashes > most);
                most.map_or(Ok(()), |most| Err(refusal!(TooManyHashes { key, hashes, most })))
            }
            Self::ConsistentHash(_) => {
                let weight = consistent_hash::weight(key)?;
                let most = release.max_consistent_hash_weight.filter(|&most| weight > most);
                most.map_or(Ok(()), |most| Err(refusal!(WeightTooLarge { most })))
            }
            Self::LocalRandom(_) => local_random::check_binding(key, queue_type),
            Self::Direct(_) | Self::Fanout | Self::ModulusHash(_) => Ok(()),
        }
    }

    fn behind_delay(arguments: Fields<'_>) -> Result<Self> {
        match arguments.get(DELAYED_TYPE).and_then(Field::as_str) {
            Some(DELAYED) => Err(refusal!(DelayedTypeIsDelayed)),
            Some(kind) if Self::new(kind, Fields::default()).is_ok() => Self::new(kind, arguments),
            _ => Err(refusal!(UnknownDelayedType)),
        }
    }
}
