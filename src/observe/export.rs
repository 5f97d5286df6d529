//! The broker as a `definitions.json`.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::broker::Broker;
use crate::definition::Section;

/// It is written an entry at a time, so that it never takes the memory of the whole topology again.
pub struct Export<'a>(pub &'a Broker);

/// The same with every list empty, for a host that fills them in a slice at a time.
pub struct Outline<'a>(pub &'a Broker);

struct List<'a>(&'a Broker, Section);

impl Serialize for List<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.describe(self.1).map(|stored| stored.definition))
    }
}

impl Serialize for Export<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write(self.0, true, serializer)
    }
}

impl Serialize for Outline<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write(self.0, false, serializer)
    }
}

fn write<S: Serializer>(broker: &Broker, has_entries: bool, serializer: S) -> Result<S::Ok, S::Error> {
    const EMPTY: &[()] = &[];
    let mut document = serializer.serialize_map(None)?;
    for (key, value) in [
        ("rabbit_version", broker.cx.release.version),
        ("rabbitmq_version", broker.cx.release.version),
        ("product_name", "Leveret"),
        ("product_version", env!("CARGO_PKG_VERSION")),
    ] {
        document.serialize_entry(key, value)?;
    }
    for section in Section::PUBLIC {
        if has_entries {
            document.serialize_entry(section.name(), &List(broker, section))?;
        } else {
            document.serialize_entry(section.name(), EMPTY)?;
        }
    }
    document.end()
}
