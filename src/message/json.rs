//! Tables as JSON-like data, the way RabbitMQ's definitions and management API show them.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Array, Field, Fields, Put, Reader, Table, stable_hash, text};

impl Serialize for Field<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Bool(value) => serializer.serialize_bool(value),
            // JavaScript's numbers hold 53 bits; a larger one is rounded, as `JSON.parse` would round it.
            Self::Integer(_, value) if value.unsigned_abs() < 1 << 53 => serializer.serialize_i64(value),
            Self::Integer(_, value) => serializer.serialize_f64(value as f64),
            Self::Timestamp(seconds) => serializer.serialize_f64(seconds as f64),
            Self::Float(value) => serializer.serialize_f64(value.into()),
            Self::Double(value) => serializer.serialize_f64(value),
            Self::Decimal { places, digits } => serializer.serialize_f64(decimal(places, digits)),
            Self::Text(bytes) | Self::Bytes(bytes) => serializer.serialize_str(&text(bytes)),
            Self::Array(items) => serializer.collect_seq(items),
            Self::Table(fields) => serializer.collect_map(fields.map(|(key, value)| (text(key), value))),
            Self::Void => serializer.serialize_unit(),
        }
    }
}

impl Fields<'_> {
    /// The same for any two tables that look the same as JSON, where a number has no width and bytes are text.
    pub fn json_digest(self) -> u64 {
        let mut plain = Vec::new();
        write_plainly(Field::Table(self), &mut plain);
        stable_hash(&plain)
    }
}

fn write_plainly(field: Field<'_>, out: &mut Vec<u8>) {
    let number = match field {
        Field::Integer(_, value) => value as f64,
        Field::Timestamp(seconds) => seconds as f64,
        Field::Float(value) => value.into(),
        Field::Double(value) => value,
        Field::Decimal { places, digits } => decimal(places, digits),
        Field::Text(bytes) | Field::Bytes(bytes) => return Field::from(&*text(bytes)).write(out),
        Field::Array(items) => {
            out.put_u8(b'A');
            return out.put_nested(|out| items.for_each(|item| write_plainly(item, out)));
        }
        Field::Table(fields) => {
            out.put_u8(b'F');
            return out.put_nested(|out| {
                for (key, value) in fields.sorted().fields() {
                    out.put_long(text(key).as_bytes());
                    write_plainly(value, out);
                }
            });
        }
        Field::Bool(_) | Field::Void => return field.write(out),
    };
    // JSON writes NaN and the infinities as null, and has one zero.
    if number.is_finite() { Field::Double(number + 0.0) } else { Field::Void }.write(out);
}

fn decimal(places: u8, digits: u32) -> f64 {
    f64::from(digits) / 10f64.powi(places.into())
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Field::from(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut encoded = Vec::new();
        Encoder { out: &mut encoded, depth: Fields::MAX_WRAPPED_DEPTH }.deserialize(deserializer)?;
        match Field::read(&mut Reader(&encoded)) {
            Ok(Field::Table(fields)) => Ok(fields.to_table()),
            _ => Err(de::Error::custom("it is not an object")),
        }
    }
}

/// Writes one JSON value as a field.
struct Encoder<'a> {
    out: &'a mut Vec<u8>,
    depth: u8,
}

impl Encoder<'_> {
    fn write<E>(self, field: Field<'_>) -> Result<(), E> {
        field.write(self.out);
        Ok(())
    }

    fn inner_depth<E: de::Error>(&self) -> Result<u8, E> {
        self.depth.checked_sub(1).ok_or_else(|| E::custom("it is nested too deeply"))
    }
}

impl<'de> DeserializeSeed<'de> for Encoder<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Encoder<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.write(Field::Void)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.write(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.write(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.write(i64::try_from(value).map_or(Field::Double(value as f64), Field::from))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        // Java's Long.MAX_VALUE is a common way to say "no limit", and JavaScript reads it as a float.
        let is_long = value.abs() >= 2f64.powi(53) && value.abs() <= 2f64.powi(63);
        self.write(if is_long { (value as i64).into() } else { Field::Double(value) })
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.write(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let (depth, mut encoded) = (self.inner_depth()?, Vec::new());
        while items.next_element_seed(Encoder { out: &mut encoded, depth })?.is_some() {}
        self.write(Field::Array(Array(&encoded)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let (depth, mut encoded) = (self.inner_depth()?, Vec::new());
        while let Some(key) = fields.next_key::<String>()? {
            if key.len() > u8::MAX.into() {
                return Err(de::Error::custom(format_args!("the key '{key}' is over 255 bytes")));
            }
            encoded.put_short(key.as_bytes());
            fields.next_value_seed(Encoder { out: &mut encoded, depth })?;
        }
        self.write(Field::Table(Fields(&encoded)))
    }
}
