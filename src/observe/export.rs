//! The broker as a `definitions.json`.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::broker::Broker;
use crate::definition::{RABBITMQ_VERSION, Section};

/// It is written an entry at a time, so that it never takes the memory of the whole topology again.
pub struct Export<'a>(pub &'a Broker);

struct List<'a>(&'a Broker, Section);

impl Serialize for List<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.describe(self.1).map(|stored| stored.definition))
    }
}

impl Serialize for Export<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut document = serializer.serialize_map(None)?;
        for (key, value) in [
            ("rabbit_version", RABBITMQ_VERSION),
            ("rabbitmq_version", RABBITMQ_VERSION),
            ("product_name", "Leveret"),
            ("product_version", env!("CARGO_PKG_VERSION")),
        ] {
            document.serialize_entry(key, value)?;
        }
        for section in Section::PUBLIC {
            document.serialize_entry(section.name(), &List(self.0, section))?;
        }
        for key in ["topic_permissions", "global_parameters"] {
            document.serialize_entry(key, &[(); 0][..])?;
        }
        document.end()
    }
}
