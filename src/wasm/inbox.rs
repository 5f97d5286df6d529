//! The buffer in which the host writes a publish, laid out as a message is, or a table, or a queue's name.

use std::ptr;

use crate::broker::Broker;
use crate::message::{Fields, Layout, Malformed, Message, Traits};
use crate::refusal::{Refusal, Result, refusal};

/// Room for two names, a header frame's worth of properties, and a small body.
pub const SIZE: usize = 144 << 10;
/// Where tables go: past the last publish's two names, which the host writes only when they change.
pub const SCRATCH: usize = 512;
/// After the rest comes the name of the last queue that `get` was called on.
const NAME_SIZE: usize = 256;

pub struct Inbox {
    bytes: Box<[u8]>,
    /// For a message that `bytes` has no room for. It keeps its size, since zeroing it costs as much as a copy.
    large: Vec<u8>,
    /// The size of the next message's body, if it is there.
    large_body: Option<u64>,
    /// The edition of the properties that were checked last, and what the check found.
    checked: Option<(u32, Traits)>,
}

impl Inbox {
    pub fn new() -> Self {
        Self { bytes: vec![0; SIZE + NAME_SIZE].into(), large: Vec::new(), large_body: None, checked: None }
    }

    pub fn address(&mut self) -> *mut u8 {
        self.bytes.as_mut_ptr()
    }

    /// Returns where a large body goes, or null if it is too large to publish at all.
    pub fn reserve_body(&mut self, envelope: usize, body: u64, broker: &Broker) -> *mut u8 {
        self.large_body = Some(body);
        if broker.check_body_size(body).is_err() {
            return ptr::null_mut();
        }
        if self.large.len() < envelope + body as usize {
            self.large = vec![0; (envelope + body as usize).next_multiple_of(64 << 10)];
        }
        self.large[..envelope].copy_from_slice(&self.bytes[..envelope]);
        self.large[envelope..].as_mut_ptr()
    }

    /// The host changes `edition` whenever it writes other properties, so the same ones are checked only once.
    #[inline(always)]
    pub fn message(&mut self, layout: Layout, length: usize, edition: u32, broker: &Broker) -> Result<Message> {
        let source = match self.large_body.take() {
            Some(size) => broker.check_body_size(size).map(|()| &*self.large)?,
            None => &self.bytes,
        };
        let bytes = &source[..length];
        let traits = match self.checked {
            Some((checked, traits)) if checked == edition => traits,
            _ => self.checked.insert((edition, Traits::of(layout, bytes).map_err(malformed)?)).1,
        };
        Ok(Message::with_traits(layout, traits, bytes))
    }

    pub fn table(&self, length: usize) -> Result<Fields<'_>> {
        Fields::parse(&self.bytes[SCRATCH..][..length]).map_err(malformed)
    }

    #[inline]
    pub fn queue(&self, length: usize) -> &str {
        str::from_utf8(&self.bytes[SIZE..][..length]).unwrap_or_default()
    }
}

#[cold]
fn malformed(why: Malformed) -> Refusal {
    refusal!(MalformedMessage { detail: why.to_string() })
}
