//! Handles to the broker's parts. One whose part has gone finds nothing, even after the slot is used again.

slotmap::new_key_type! {
    pub struct VhostId;
    pub struct ExchangeId;
    pub struct QueueId;
    pub struct ConnectionId;
    pub struct ChannelId;
    pub struct ConsumerId;
    pub struct OutboxId;
}
