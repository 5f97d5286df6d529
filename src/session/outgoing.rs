//! The bytes on their way to a client.

use std::collections::VecDeque;

use super::Sessions;
use crate::store::Receipt;

#[derive(Debug, Default)]
pub struct Outgoing {
    pub bytes: Vec<u8>,
    /// The largest frame that the client has agreed to take.
    pub frame_max: usize,
    /// Each says that nothing from this length on may leave until the receipt is synced.
    holds: VecDeque<(usize, Receipt)>,
}

impl Outgoing {
    /// Holds back what is written from now on until all that has been done so far is synced, since it vouches for that.
    pub fn hold_until_synced(&mut self, sessions: &mut Sessions) {
        let receipt = sessions.receipt_for_all();
        self.hold_until(receipt, sessions);
    }

    /// The same, for what vouches only for the changes up to `receipt`.
    #[inline]
    pub fn hold_until(&mut self, receipt: Receipt, sessions: &Sessions) {
        let Some(store) = sessions.broker().store().filter(|store| !store.has_synced(receipt)) else { return };
        match self.holds.back_mut() {
            // One sync will end both.
            Some((_, last)) if !store.has_begun_to_sync(*last) => *last = receipt.max(*last),
            _ => self.holds.push_back((self.bytes.len(), receipt)),
        }
    }

    pub(super) fn release_synced(&mut self, sessions: &Sessions) {
        while self.holds.pop_front_if(|(_, receipt)| sessions.has_synced(*receipt)).is_some() {}
    }

    pub(super) fn is_held(&self) -> bool {
        !self.holds.is_empty()
    }

    /// For a sync that will never come.
    pub(super) fn drop_held(&mut self) {
        self.bytes.truncate(self.ready().len());
        self.holds.clear();
    }

    /// What may be sent now.
    pub(super) fn ready(&self) -> &[u8] {
        &self.bytes[..self.holds.front().map_or(self.bytes.len(), |&(length, _)| length)]
    }

    /// The host has taken `ready`.
    pub(super) fn advance(&mut self) {
        let sent = self.ready().len();
        self.bytes.drain(..sent);
        for (length, _) in &mut self.holds {
            *length -= sent;
        }
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.holds.clear();
    }
}
