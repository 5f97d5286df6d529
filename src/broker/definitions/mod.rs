//! The broker's definitions in the shape of RabbitMQ's `definitions.json`. Storage and snapshots keep them in the same
//! shape, so one piece of code writes them and one reads them.

mod export;
mod import;
mod item;

pub use export::{Definition, RABBITMQ_VERSION};
pub use import::Import;
pub use item::Item;

/// In the order that they must be imported.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Users,
    Vhosts,
    Permissions,
    /// Of which only operator policies apply here.
    Parameters,
    Policies,
    Exchanges,
    Queues,
    Bindings,
}

impl Section {
    pub const ALL: [Self; 8] = {
        use Section::*;
        [Users, Vhosts, Permissions, Parameters, Policies, Exchanges, Queues, Bindings]
    };

    pub fn name(self) -> &'static str {
        ["users", "vhosts", "permissions", "parameters", "policies", "exchanges", "queues", "bindings"][self as usize]
    }
}

const OPERATOR_POLICY: &str = "operator_policy";
