//! Whose turn it is: round-robin among the consumers of the highest priority that can take a message.

use std::collections::VecDeque;

use crate::ids::ConsumerId;
use crate::message::shrink_if_sparse;

#[derive(Debug)]
struct Level {
    priority: i64,
    turns: VecDeque<ConsumerId>,
}

/// A consumer that cannot take its turn leaves, and joins at the back once it can. A cancelled one stays until its
/// turn comes or `retain` sweeps it out, which makes cancelling cost the same however many there are.
#[derive(Debug, Default)]
pub struct Rotation {
    /// Lowest priority first. Only a sole level is ever empty.
    levels: Vec<Level>,
    len: usize,
}

impl Rotation {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn join(&mut self, consumer: ConsumerId, priority: i64) {
        if let (0, [sole]) = (self.len, &mut self.levels[..]) {
            sole.priority = priority;
        }
        let index = self.levels.binary_search_by_key(&priority, |level| level.priority).unwrap_or_else(|index| {
            self.levels.insert(index, Level { priority, turns: VecDeque::new() });
            index
        });
        self.levels[index].turns.push_back(consumer);
        self.len += 1;
    }

    #[inline]
    pub fn current(&self) -> Option<ConsumerId> {
        self.levels.last()?.turns.front().copied()
    }

    /// The current consumer has had its turn.
    #[inline]
    pub fn pass(&mut self) {
        if let Some(Level { turns, .. }) = self.levels.last_mut()
            && turns.len() > 1
            && let Some(consumer) = turns.pop_front()
        {
            turns.push_back(consumer);
        }
    }

    /// The current consumer cannot take its turn.
    pub fn leave(&mut self) {
        let Some((top, lower)) = self.levels.split_last_mut() else { return };
        self.len -= usize::from(top.turns.pop_front().is_some());
        if top.turns.is_empty() && !lower.is_empty() {
            self.levels.pop();
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&ConsumerId) -> bool) {
        for level in &mut self.levels {
            level.turns.retain(&keep);
            shrink_if_sparse(&mut level.turns);
        }
        self.levels.retain(|level| !level.turns.is_empty());
        self.len = self.levels.iter().map(|level| level.turns.len()).sum();
    }
}
