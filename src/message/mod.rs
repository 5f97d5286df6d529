//! Messages, their properties and field tables, and the few types that every other module speaks in.

mod checked;
mod codec;
mod collections;
pub mod death;
mod entry;
mod field;
mod head;
mod json;
mod map;
pub mod mqtt;
mod name;
mod phrase;
mod positions;
mod properties;
mod record;
mod set;
mod table;

pub use checked::FromField;
pub use codec::{Malformed, Put, Reader};
pub use collections::{Boxed, boxed, shrink_if_sparse, sorted, stable_hash};
pub use entry::Entry;
pub use field::{Array, Field, Width};
pub use head::{Layout, Traits};
pub use map::Map;
pub use name::{Key, Name, Resource, text};
pub use phrase::Text;
pub(crate) use phrase::{phrase, phrases, subject};
pub use positions::seed_hashers;
pub use properties::{Properties, Property};
pub use record::{Blank, Message, Parts};
pub use set::Set;
pub use table::{Fields, Table};

/// Milliseconds: a span, or a moment counted from the Unix epoch.
pub type Millis = u64;

/// The bytes of `Property::DeliveryMode` in a persistent message.
pub const PERSISTENT: &[u8] = &[properties::PERSISTENT];

/// The deadline of what has none.
pub const NEVER: Millis = Millis::MAX;
