//! Header matching. Bindings are filed under the fields that they need, so a message meets only likely ones.

use std::hash::Hasher;
use std::rc::Rc;

use super::{Binding, Filed, HeaderMiss, Visit, Why};
use crate::message::{Field, Fields, Key, phrase, text};
use crate::refusal::{Result, refusal};

const MATCH: &str = "x-match";
/// Where bindings that need no field are filed.
const ALWAYS: u64 = 0;

/// What a binding's arguments ask of a message's headers.
#[derive(Clone, Copy)]
struct Condition<'a> {
    arguments: Fields<'a>,
    any: bool,
    with_x: bool,
}

impl<'a> Condition<'a> {
    fn of(binding: &'a Binding) -> Self {
        let mode = binding.arguments.get(MATCH).and_then(Field::as_text).unwrap_or_default();
        Self { arguments: binding.arguments.fields(), any: mode.starts_with(b"any"), with_x: mode.ends_with(b"-x") }
    }

    #[inline]
    fn counts(self, key: &[u8]) -> bool {
        if self.with_x { key != MATCH.as_bytes() } else { !matches!(key, [b'x', b'-', ..]) }
    }

    fn wanted(self) -> impl Iterator<Item = (&'a [u8], Field<'a>)> {
        self.arguments.filter(move |(key, _)| self.counts(key))
    }

    /// One argument that is met settles `any`, and one that is not settles `all`.
    fn holds(self, headers: Fields<'_>) -> bool {
        for (key, wanted) in self.arguments {
            if self.counts(key) && is_met(wanted, headers.get(key)) == self.any {
                return self.any;
            }
        }
        !self.any
    }
}

/// A void argument asks only that the header be there.
#[inline(always)]
fn is_met(wanted: Field<'_>, given: Option<Field<'_>>) -> bool {
    match (wanted, given) {
        (_, None) => false,
        (Field::Void, _) => true,
        (Field::Text(wanted), Some(Field::Text(given))) => Key(wanted) == Key(given),
        (Field::Integer(_, wanted), Some(Field::Integer(_, given))) => wanted == given,
        (_, Some(given)) => wanted.untyped() == as_matched(given),
    }
}

/// RabbitMQ reads a message's timestamps in milliseconds, but a binding's in seconds.
#[inline]
fn as_matched(header: Field<'_>) -> Field<'_> {
    match header {
        Field::Timestamp(seconds) => Field::Timestamp(seconds.saturating_mul(1000)),
        other => other,
    }
    .untyped()
}

pub fn validate(arguments: Fields<'_>) -> Result<()> {
    match arguments.get(MATCH) {
        None | Some(Field::Text(b"all" | b"any" | b"all-with-x" | b"any-with-x")) => Ok(()),
        Some(mode @ Field::Text(_)) => Err(refusal!(UnknownMatchMode { mode: mode.term() })),
        Some(other) => Err(refusal!(MatchModeNotText { given: other.type_name(), value: other.term() })),
    }
}

#[derive(Debug, Default)]
pub struct Index {
    filed: Filed<u64>,
    /// How many void arguments there are. With none, a header need not be looked up by its name alone.
    voids: usize,
}

impl Index {
    /// Fields that match have the same digest. Others may too: `holds` decides.
    #[inline(always)]
    fn digest(&self, key: &[u8], untyped: Field<'_>) -> u64 {
        let mut hasher = self.filed.0.hasher();
        hasher.write(key);
        let number = match untyped {
            Field::Text(bytes) => {
                hasher.write(bytes);
                0
            }
            Field::Integer(_, number) => number,
            Field::Double(number) => number as i64,
            Field::Bool(flag) => flag.into(),
            _ => -1,
        };
        hasher.finish().wrapping_add_signed(number)
    }

    fn digests(&self, binding: &Binding) -> Vec<u64> {
        Condition::of(binding).wanted().map(|(key, value)| self.digest(key, value.untyped())).collect()
    }

    fn voids(binding: &Binding) -> usize {
        binding.arguments.fields().filter(|(_, value)| *value == Field::Void).count()
    }

    pub fn insert(&mut self, binding: &Rc<Binding>) {
        let mut digests = self.digests(binding);
        if !Condition::of(binding).any {
            // Every field must match, so any one will do; the rarest keeps the candidates few.
            let rarest =
                digests.into_iter().min_by_key(|digest| self.filed.0.get(digest).map_or(0, |filed| filed.len()));
            digests = vec![rarest.unwrap_or(ALWAYS)];
        }
        digests.into_iter().for_each(|digest| self.filed.insert(digest, binding));
        self.voids += Self::voids(binding);
    }

    pub fn remove(&mut self, binding: &Binding) {
        self.digests(binding).iter().chain(&[ALWAYS]).for_each(|digest| self.filed.remove(digest, binding));
        self.voids -= Self::voids(binding);
    }

    pub fn route(&self, headers: Fields<'_>, visit: Visit<'_>) {
        let mut try_filed = |digest| {
            let Some(candidates) = self.filed.0.get(&digest) else { return };
            for binding in candidates {
                if Condition::of(binding).holds(headers) {
                    visit(binding);
                }
            }
        };
        try_filed(ALWAYS);
        for (key, value) in headers {
            try_filed(self.digest(key, as_matched(value)));
            if self.voids > 0 {
                try_filed(self.digest(key, Field::Void));
            }
        }
    }
}

/// Why `headers` do not match.
pub fn near_miss(binding: &Binding, headers: Fields<'_>) -> Why {
    let condition = Condition::of(binding);
    let unmet = condition.wanted().filter(|&(key, wanted)| !is_met(wanted, headers.get(key))).map(|(key, wanted)| {
        let (header, value) = (text(key), wanted.to_string());
        match headers.get(key) {
            None => phrase!(HeaderMiss::Missing { header }),
            Some(given) if given.to_string() == value => {
                phrase!(HeaderMiss::OtherType { header, value, given: given.type_name(), wanted: wanted.type_name() })
            }
            Some(given) => phrase!(HeaderMiss::OtherValue { header, given: given.to_string(), wanted: value }),
        }
    });
    match unmet.collect::<Vec<_>>() {
        unmet if unmet.is_empty() => Why::NoHeaderCounts,
        unmet if condition.any => Why::NeedsAnyHeader { unmet },
        unmet => Why::NeedsAllHeaders { unmet },
    }
}
