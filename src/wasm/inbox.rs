//! The buffer in which the host writes a publish, laid out as a message is, or a table, or a queue's name.

use std::ptr;

use crate::broker::Broker;
use crate::message::{Blank, Fields, Layout, Message, Traits};
use crate::refusal::{Refusal, Result};

/// Room for two names, a header frame's worth of properties, and a small body.
pub const SIZE: usize = 144 << 10;
/// Where tables go: past the last publish's two names, which the host writes only when they change.
pub const SCRATCH: usize = 512;
/// After the rest comes the name of the last queue that `get` was called on.
const NAME_SIZE: usize = 256;

pub struct Inbox {
    bytes: Box<[u8]>,
    /// The next message, if `bytes` has no room for its body.
    large: Option<Result<Blank>>,
    /// The edition of the properties that were checked last, and what the check found.
    checked: Option<(u32, Traits)>,
}

impl Inbox {
    pub fn new() -> Self {
        Self { bytes: vec![0; SIZE + NAME_SIZE].into(), large: None, checked: None }
    }

    pub fn address(&mut self) -> *mut u8 {
        self.bytes.as_mut_ptr()
    }

    /// Returns where a large body goes, or null if it is too large to publish at all.
    pub fn reserve_body(&mut self, envelope: usize, body: u64, broker: &Broker) -> *mut u8 {
        match self.large.insert(broker.check_body_size(body).map(|()| Blank::new(envelope + body as usize))) {
            Ok(blank) => {
                let (start, body) = blank.bytes().split_at_mut(envelope);
                start.copy_from_slice(&self.bytes[..envelope]);
                body.as_mut_ptr()
            }
            Err(_) => ptr::null_mut(),
        }
    }

    /// The host changes `edition` whenever it writes other properties, so the same ones are checked only once.
    #[inline(always)]
    pub fn message(&mut self, layout: Layout, length: usize, edition: u32) -> Result<Message> {
        let large = self.large.take().transpose()?;
        let traits = match self.checked {
            Some((checked, traits)) if checked == edition => traits,
            _ => self.checked.insert((edition, Traits::of(layout, &self.bytes).map_err(Refusal::malformed_message)?)).1,
        };
        Ok(match large {
            Some(blank) => blank.into_message(layout, traits),
            None => Message::with_traits(layout, traits, &self.bytes[..length]),
        })
    }

    pub fn table(&self, length: usize) -> Result<Fields<'_>> {
        Fields::parse(&self.bytes[SCRATCH..][..length]).map_err(Refusal::malformed_message)
    }

    #[inline]
    pub fn queue(&self, length: usize) -> &str {
        str::from_utf8(&self.bytes[SIZE..][..length]).unwrap_or_default()
    }
}
