//! JSON-like values, to and from the host.
//!
//! serde-wasm-bindgen writes them. Its reader takes several times the wasm, much of it to quote a value of the wrong type.

use std::fmt;

use js_sys::{Array, Object};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserializer, Expected, IntoDeserializer, Unexpected, Visitor};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::message::Table;
use crate::refusal::{Refusal, refusal};

pub fn to_js(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())?)
}

pub fn list(items: impl Iterator<Item = impl Serialize>) -> Result<JsValue, JsValue> {
    let array = Array::new();
    for item in items {
        array.push(&to_js(&item)?);
    }
    Ok(array.into())
}

/// Every object comes in as a table, whose fields `Fields::read` or `definition::Item` then takes out.
pub fn table(json: JsValue) -> Result<Table, Refusal> {
    Table::deserialize(Value(json)).map_err(|Unreadable(detail)| refusal!(NotDefinitions { detail }))
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Unreadable(String);

impl de::Error for Unreadable {
    fn custom<T: fmt::Display>(why: T) -> Self {
        Self(why.to_string())
    }

    fn invalid_type(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self(format!("{expected} was expected"))
    }

    fn invalid_value(given: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(given, expected)
    }
}

struct Value(JsValue);

impl<'de> Deserializer<'de> for Value {
    type Error = Unreadable;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Unreadable> {
        let Self(value) = self;
        if let Some(text) = value.as_string() {
            visitor.visit_string(text)
        } else if let Some(number) = value.as_f64() {
            let is_exact_integer = number.trunc() == number && number.abs() < 2f64.powi(53);
            if is_exact_integer { visitor.visit_i64(number as i64) } else { visitor.visit_f64(number) }
        } else if let Some(flag) = value.as_bool() {
            visitor.visit_bool(flag)
        } else if value.is_null_or_undefined() {
            visitor.visit_unit()
        } else if Array::is_array(&value) {
            visitor.visit_seq(SeqDeserializer::new(value.unchecked_into::<Array>().into_iter().map(Value)))
        } else {
            let entries = Object::entries(value.unchecked_ref::<Object>()).into_iter().map(Array::unchecked_from_js);
            visitor
                .visit_map(MapDeserializer::new(entries.map(|entry: Array| (Value(entry.get(0)), Value(entry.get(1))))))
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct newtype_struct seq
        tuple tuple_struct map struct enum option identifier ignored_any
    }
}

impl IntoDeserializer<'_, Unreadable> for Value {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
