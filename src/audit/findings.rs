//! A list of findings, in which each thing is found once and counted.

use std::hash::{Hash, Hasher};

use super::{Detail, Finding, Level, Rule};
use crate::message::{Map, sorted};

/// How many findings of one rule are kept. Clients choose the names, so there could be any number.
const MAX_KEPT: usize = 250;

#[derive(Clone)]
pub struct Findings {
    /// By a hash of the rule and the subject, so that counting a repeat allocates nothing.
    found: Map<u64, Finding>,
    /// How many more there is room for, by rule.
    room: [usize; Rule::ALL.len()],
}

impl Default for Findings {
    fn default() -> Self {
        Self { found: Map::default(), room: [MAX_KEPT; _] }
    }
}

impl Findings {
    /// A copy to add the present to, which is no larger than the topology.
    pub fn without_limit(&self) -> Self {
        Self { found: self.found.clone(), room: [usize::MAX; _] }
    }

    /// Adds `count` to the finding about `subject`, which `describe` makes if it is new.
    pub fn add(&mut self, rule: Rule, subject: &[&[u8]], count: u64, describe: &dyn Fn() -> Finding) -> &mut Finding {
        let index = self.index_of(rule, subject, describe);
        self.add_at(index, count)
    }

    /// Where the finding about `subject` is, and will stay. `describe` makes it if it is new.
    pub fn index_of(&mut self, rule: Rule, subject: &[&[u8]], describe: &dyn Fn() -> Finding) -> usize {
        let mut hasher = self.found.hasher();
        (rule, subject).hash(&mut hasher);
        let (key, room) = (hasher.finish(), &mut self.room[rule as usize]);
        if let Some(index) = self.found.get_index_of(&key) {
            return index;
        } else if *room > 0 {
            *room -= 1;
            self.found.insert(key, describe());
        } else if let Some(unlisted) = self.found.get_index_of(&(rule as u64)) {
            return unlisted;
        } else {
            self.found.insert(rule as u64, Finding::new(rule, Detail::Unlisted));
        }
        self.found.len() - 1
    }

    #[inline]
    pub fn add_at(&mut self, index: usize, count: u64) -> &mut Finding {
        let finding = self.found.value_at(index);
        finding.count += count;
        finding
    }

    pub fn set_level(&mut self, rule: Rule, level: Level) {
        for finding in self.found.values_mut().filter(|finding| finding.rule == rule) {
            finding.level = level;
        }
    }

    /// Those that `is_shown` accepts, with their messages, by level and rule and then oldest first.
    pub fn into_sorted(self, is_shown: fn(&Finding) -> bool) -> Vec<Finding> {
        let shown = self.found.values().enumerate().filter(|(_, finding)| is_shown(finding));
        let order = sorted(shown.map(|(index, finding)| (finding.level, finding.rule, index)));
        let finish = |finding: &Finding| Finding {
            message: finding.detail.to_string(),
            count: finding.count.max(1),
            ..finding.clone()
        };
        order.into_iter().map(|(.., index)| finish(&self.found.entries()[index].1)).collect()
    }
}
