//! Handles to the broker's parts. One whose part has gone finds nothing, even after the slot is used again.

use slotmap::KeyData;

slotmap::new_key_type! {
    pub struct VhostId;
    pub struct ExchangeId;
    pub struct QueueId;
    pub struct ConnectionId;
    pub struct ChannelId;
    pub struct ConsumerId;
    pub struct OutboxId;
}

/// Enough for more slots than the caps allow. The 31 bits left are for the slot's version.
const SLOT_BITS: u32 = 21;
const SLOT: u64 = (1 << SLOT_BITS) - 1;

/// A handle in 52 bits, which a JavaScript number can hold.
#[inline]
pub fn pack(id: KeyData) -> u64 {
    let bits = id.as_ffi();
    // A version in use is odd.
    (bits >> 33) << SLOT_BITS | bits & SLOT
}

/// It ignores the bits above those 52.
#[inline]
pub fn unpack(bits: u64) -> KeyData {
    KeyData::from_ffi((bits >> SLOT_BITS) << 33 | 1 << 32 | bits & SLOT)
}
