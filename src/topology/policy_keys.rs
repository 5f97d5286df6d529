//! Which keys a policy may have, and which values.

use super::PolicySpec;
use crate::exchange::ALTERNATE;
use crate::message::{Field, Fields, text};
use crate::queue::arguments::{Rule, policy_rule};
use crate::refusal::{Complaint, Result, refusal};
use crate::release::{Feature, Release, Switch};

const OPERATOR_KEYS: &str = "expires message-ttl max-length max-length-bytes max-in-memory-length max-in-memory-bytes \
                             delivery-limit queue-version overflow target-group-size delayed-retry-type \
                             delayed-retry-min delayed-retry-max ha-mode ha-params ha-sync-mode";
const MIRRORING_KEYS: &str = "ha-mode ha-params ha-sync-mode ha-sync-batch-size ha-promote-on-shutdown \
                              ha-promote-on-failure";
const MASTER_LOCATOR: &[u8] = b"queue-master-locator";

fn is_among(key: &[u8], keys: &str) -> bool {
    keys.split(' ').any(|each| each.as_bytes() == key)
}

impl PolicySpec<'_> {
    fn rule(self, key: &[u8], release: &Release) -> Option<(Rule, &'static str)> {
        let is_for_operators = is_among(key, OPERATOR_KEYS) || (key == MASTER_LOCATOR && release.locators_are_merged);
        if self.operator && !is_for_operators {
            None
        } else if is_among(key, MIRRORING_KEYS) {
            // These are checked together.
            (release.classic_queue_mirroring != Switch::Removed).then_some((Rule::Anything, ""))
        } else if key == ALTERNATE.as_bytes() {
            Some((Rule::Text, "alternate exchange name"))
        } else {
            policy_rule(key, release)
        }
    }

    pub fn recognises(self, key: &[u8], release: &Release) -> bool {
        self.rule(key, release).is_some()
    }

    pub(super) fn check_definition(self, release: &Release) -> Result<()> {
        let invalid = |detail: String| refusal!(InvalidPolicy { detail });
        let (mut keys, mut terms) = (Vec::<String>::new(), Vec::new());
        for (key, value) in self.definition {
            let Some((rule, noun)) = self.rule(key, release) else {
                keys.push(text(key).into());
                terms.push(format!("{{{},{}}}", Field::Text(key).term(), value.term()));
                continue;
            };
            if key == MASTER_LOCATOR {
                check_master_locator(value, release).map_err(invalid)?;
            }
            rule.check(value).map_err(|complaint: Complaint| {
                refusal!(InvalidPolicyValue { key: text(key), value: value.term(), noun, complaint })
            })?;
        }
        if self.definition.is_empty() {
            Err(refusal!(EmptyPolicy))
        } else if !keys.is_empty() {
            Err(refusal!(UnknownPolicyKeys { keys, terms: terms.join(",") }))
        } else {
            check_retry(self.definition).and_then(|()| check_mirroring(self.definition, release)).map_err(invalid)
        }
    }
}

fn check_master_locator(locator: Field<'_>, release: &Release) -> Result<(), String> {
    if release.queue_master_locator.denial().is_some() {
        Err("use of deprecated queue-master-locator argument is not permitted".into())
    } else if release.locators_are_merged || matches!(locator.as_str(), Some("min-masters" | "client-local" | "random"))
    {
        Ok(())
    } else {
        Err(format!("{} invalid queue-master-locator value", locator.term()))
    }
}

fn check_retry(definition: Fields<'_>) -> Result<(), String> {
    let [min, max] = ["delayed-retry-min", "delayed-retry-max"].map(|key| definition.get(key)?.as_integer());
    match (definition.get("delayed-retry-type"), min, max) {
        (Some(kind), None, _) if kind != "disabled".into() => {
            Err(format!("delayed-retry-min is required when delayed-retry-type is {kind}"))
        }
        (_, Some(min), Some(max)) if max < min => {
            Err(format!("delayed-retry-max ({max}) must not be smaller than delayed-retry-min ({min})"))
        }
        _ => Ok(()),
    }
}

/// A single node keeps one copy whatever these say, but 3.13 still checks them.
fn check_mirroring(definition: Fields<'_>, release: &Release) -> Result<(), String> {
    if !{ definition }.any(|(key, _)| is_among(key, MIRRORING_KEYS)) {
        return Ok(());
    } else if let Some(denial) = release.classic_queue_mirroring.denial() {
        return Err(denial.explain(Feature::ClassicQueueMirroring));
    }
    let no_mode = "ha-mode must be specified to specify ha-params, ha-sync-mode or ha-promote-on-shutdown";
    check_mirroring_mode(definition.get("ha-mode").ok_or(no_mode)?, definition.get("ha-params"))?;

    const PROMOTIONS: [&str; 2] = ["always", "when-synced"];
    let choices = [
        ("ha-sync-mode", ["manual", "automatic"]),
        ("ha-promote-on-shutdown", PROMOTIONS),
        ("ha-promote-on-failure", PROMOTIONS),
    ];
    for (key, [one, other]) in choices {
        if let Some(value) = definition.get(key).filter(|&value| value != one.into() && value != other.into()) {
            return Err(format!(r#"{key} must be "{one}" or "{other}", got {}"#, value.term()));
        }
    }
    match definition.get("ha-sync-batch-size").filter(|&size| !is_positive(size)) {
        Some(size) => Err(format!("ha-sync-batch-size takes an integer greater than 0, {} given", size.term())),
        None => Ok(()),
    }
}

fn check_mirroring_mode(mode: Field<'_>, params: Option<Field<'_>>) -> Result<(), String> {
    let given = params.map_or("none".into(), |params| params.term());
    let complaint = match (mode.as_str(), params) {
        (Some("all"), None) => return Ok(()),
        (Some("all"), _) => "does not take parameters".into(),
        (Some("exactly"), Some(count)) if is_positive(count) => return Ok(()),
        (Some("exactly"), _) => format!("takes an integer, {given} given"),
        (Some("nodes"), Some(Field::Array(nodes))) => {
            let others: Vec<_> = nodes.filter(|node| node.as_text().is_none()).map(|node| node.term()).collect();
            match others.join(",") {
                _ if nodes.count() == 0 => "list must be non-empty".into(),
                others if others.is_empty() => return Ok(()),
                others => format!("takes a list of strings, [{others}] was not a string"),
            }
        }
        (Some("nodes"), _) => format!("takes a list, {given} given"),
        _ => return Err(format!("{} is not a valid ha-mode value", mode.term())),
    };
    Err(format!(r#"ha-mode="{mode}" {complaint}"#))
}

fn is_positive(value: Field<'_>) -> bool {
    value.as_integer().is_some_and(|number| number > 0)
}
