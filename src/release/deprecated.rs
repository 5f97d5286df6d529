//! RabbitMQ's `deprecated_features.permit.*` switches.

use serde::Serialize;

use super::Release;
use crate::message::Table;

/// The deprecated features that a client can use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    TransientNonexclQueues,
    GlobalQos,
    QueueMasterLocator,
    ClassicQueueMirroring,
}

impl Feature {
    pub const ALL: [Self; 4] =
        [Self::TransientNonexclQueues, Self::GlobalQos, Self::QueueMasterLocator, Self::ClassicQueueMirroring];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|feature| feature.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::TransientNonexclQueues => "transient_nonexcl_queues",
            Self::GlobalQos => "global_qos",
            Self::QueueMasterLocator => "queue_master_locator",
            Self::ClassicQueueMirroring => "classic_queue_mirroring",
        }
    }
}

/// RabbitMQ words its refusal by who denied the feature.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Denial {
    ByDefault,
    ByConfiguration,
}

impl Denial {
    /// In RabbitMQ's words.
    pub fn explain(self, feature: Feature) -> String {
        let name = feature.name();
        let setting = |value| format!("\n    \"deprecated_features.permit.{name} = {value}\"");
        let opening = match feature {
            Feature::ClassicQueueMirroring => "Classic mirrored queues are deprecated.\nTheir use".into(),
            _ if self == Self::ByConfiguration => format!("Feature `{name}` is deprecated.\nIts use"),
            _ => format!("Feature `{name}` is deprecated.\nBy default, this feature"),
        };
        let reason = match self {
            Self::ByDefault => {
                "anymore.\nThe feature will be removed from a future major RabbitMQ version, regardless of \
                                the configuration; actual version to be determined."
                    .into()
            }
            Self::ByConfiguration => format!(
                "per the configuration (overriding the default, which is permitted):{}\nIts use will not be permitted by \
                 default in a future minor RabbitMQ version and the feature will be removed from a future major RabbitMQ \
                 version; actual versions to be determined.",
                setting(false)
            ),
        };
        format!(
            "{opening} is not permitted {reason}\nTo continue using this feature when it is not permitted by default, set \
             the following parameter in your configuration:{}",
            setting(true)
        )
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Switch {
    NotDeprecated,
    Permitted,
    Denied(Denial),
    Removed,
}

impl Switch {
    pub fn denial(self) -> Option<Denial> {
        if let Self::Denied(denial) = self { Some(denial) } else { None }
    }
}

impl Release {
    fn switch(&mut self, feature: Feature) -> &mut Switch {
        match feature {
            Feature::TransientNonexclQueues => &mut self.transient_nonexcl_queues,
            Feature::GlobalQos => &mut self.global_qos,
            Feature::QueueMasterLocator => &mut self.queue_master_locator,
            Feature::ClassicQueueMirroring => &mut self.classic_queue_mirroring,
        }
    }

    /// Whether each feature that it deprecates is permitted, denied or removed.
    pub fn switches(mut self) -> Table {
        let mut switches = Table::default();
        for feature in Feature::ALL {
            let word = match self.switch(feature) {
                Switch::NotDeprecated => continue,
                Switch::Permitted => "permitted",
                Switch::Denied(_) => "denied",
                Switch::Removed => "removed",
            };
            switches = switches.with(feature.name(), word);
        }
        switches
    }

    /// As in RabbitMQ, this does nothing to a feature that is not deprecated yet, or is gone.
    pub fn permit(&mut self, feature: Feature, permitted: bool) {
        let switch = self.switch(feature);
        *switch = match (*switch, permitted) {
            (Switch::Permitted, false) => Switch::Denied(Denial::ByConfiguration),
            (Switch::Denied(_), true) => Switch::Permitted,
            (unchanged, _) => unchanged,
        };
    }
}
