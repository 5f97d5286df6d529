//! The one account of memory. Whatever a client can make the broker keep is counted here, so that it is refused, or
//! waits, well before the 4 GiB that WebAssembly has.

use crate::message::{Entry, Message};
use crate::refusal::{Result, refusal};

const MIB: u64 = 1 << 20;
/// Publishers wait once this much is in use, for whatever purpose.
const PUBLISHING_CEILING: u64 = 2560 * MIB;
/// Nothing more is taken on past this. The rest is for the allocator's waste and for buffers while they double.
const CEILING: u64 = 3200 * MIB;
const MAX_DECLARATIONS: u64 = 1024 * MIB;
const MAX_BUFFERS: u64 = 512 * MIB;

/// What takes memory besides the messages in queues.
#[derive(Debug, Clone, Copy)]
pub enum Use {
    /// Vhosts, users, policies, exchanges, queues, bindings, connections, channels and consumers.
    Declarations,
    /// Publishes that wait for their commit. They block nobody, or they would block that commit too.
    Transactions,
    /// What connections have half received, or have yet to send.
    Buffers,
    /// Knowing the order of the messages that are on disk alone.
    DiskOrder,
    /// Knowing where every stored message lies.
    DiskIndex,
}

#[derive(Debug)]
pub struct Memory {
    limit: u64,
    /// Of one message.
    max_body_size: u64,
    /// One that several queues share counts once.
    messages: u64,
    uses: [u64; 5],
    /// What messages may take before publishers wait: the limit, unless the other uses leave less.
    allowance: u64,
}

impl Memory {
    /// An entry, with the slack of the buffers that it passes through.
    pub const PER_ENTRY: usize = 2 * size_of::<Entry>();

    pub fn new(limit: u64, max_body_size: u64) -> Self {
        Self { limit, max_body_size, messages: 0, uses: [0; 5], allowance: limit }
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// What `memoryLimit` is about: messages, committed or not.
    pub fn used_by_messages(&self) -> u64 {
        self.messages + self.used_for(Use::Transactions)
    }

    pub fn used_for(&self, purpose: Use) -> u64 {
        self.uses[purpose as usize]
    }

    /// What is left for a passing need, such as a snapshot.
    pub fn spare(&self) -> u64 {
        CEILING.saturating_sub(self.messages + self.uses.iter().sum::<u64>())
    }

    /// Counts one more entry for `message`.
    #[inline]
    pub fn hold(&mut self, message: &Message) {
        self.messages += (message.hold() + Self::PER_ENTRY) as u64;
    }

    #[inline]
    pub fn release(&mut self, message: &Message) {
        self.messages -= (message.release() + Self::PER_ENTRY) as u64;
    }

    /// For what `check_room` has allowed, or what was already there when the broker was opened.
    pub fn charge(&mut self, purpose: Use, bytes: usize) {
        self.set(purpose, self.used_for(purpose) + bytes as u64);
    }

    pub fn refund(&mut self, purpose: Use, bytes: usize) {
        self.set(purpose, self.used_for(purpose) - bytes as u64);
    }

    #[inline(never)]
    pub fn set(&mut self, purpose: Use, bytes: u64) {
        self.uses[purpose as usize] = bytes;
        self.allowance = self.limit.min(PUBLISHING_CEILING.saturating_sub(self.uses.iter().sum()));
    }

    /// Asked before anything is changed, so that a refusal changes nothing.
    pub fn check_room(&self, purpose: Use, bytes: u64) -> Result<()> {
        let (used, fits) = (self.used_for(purpose), bytes < self.spare());
        match purpose {
            Use::Declarations if !fits || used + bytes > MAX_DECLARATIONS => Err(refusal!(NoMemoryToDeclare)),
            // Like a publish outside a transaction, the one that passes the limit is still taken.
            Use::Transactions if !fits || used >= self.limit => {
                Err(refusal!(TransactionTooLarge { limit: self.limit }))
            }
            Use::Buffers if !fits || used + bytes > MAX_BUFFERS => Err(refusal!(BuffersFull { most: MAX_BUFFERS })),
            _ => Ok(()),
        }
    }

    /// Whether a stored message that has just been counted should wait on disk alone instead.
    #[inline]
    pub fn should_page_out(&self) -> bool {
        self.messages > (self.allowance / 4).min(16 * MIB)
    }

    /// Whether what may be dropped should be, so that publishers need not wait.
    pub fn is_scarce(&self) -> bool {
        self.messages > self.allowance / 4
    }

    /// Publishers must wait.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.messages >= self.allowance
    }

    /// Those who read from disk must settle what they hold before they get more. Publishers stop at the limit, so only
    /// a backlog that is being read, a commit or dead letters go this far past it.
    #[inline]
    pub fn is_over_limit(&self) -> bool {
        self.excess() > self.limit / 4
    }

    /// Dead-lettering has no publisher that could be blocked, so where it would take more, it waits for this.
    pub fn has_room_to_copy(&self) -> bool {
        self.excess() <= self.margin()
    }

    /// Reading from disk is the last to stop, since consumers are how memory comes back.
    pub fn has_room_to_read(&self) -> bool {
        self.excess() <= self.margin() + 2 * self.max_body_size
    }

    fn margin(&self) -> u64 {
        (self.limit / 2).clamp(32 * MIB, 512 * MIB)
    }

    #[inline]
    fn excess(&self) -> u64 {
        self.messages.saturating_sub(self.allowance)
    }
}
