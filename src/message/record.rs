//! A message: one allocation, shared by every queue that it reached.

use std::fmt;

use triomphe::{Arc, HeaderSlice, UniqueArc};

use super::head::{Head, Traits};
use super::{Field, Fields, Layout, Malformed, Millis, PERSISTENT, Properties, Property, Put, Reader};

/// A message taken apart, to make another from.
#[derive(Debug, Clone, Copy, Default)]
pub struct Parts<'a> {
    pub exchange: &'a [u8],
    pub routing_key: &'a [u8],
    pub properties: Properties<'a>,
    /// What the broker remembers of the message and no consumer sees.
    pub notes: Fields<'a>,
    pub body: &'a [u8],
}

impl Parts<'_> {
    pub fn assemble(&self) -> Result<Message, Malformed> {
        let length = |name: &[u8]| u8::try_from(name.len()).map_err(|_| Malformed::OutOfRange);
        // Room for it all, unless the properties other than the headers are unusually long.
        let mut bytes =
            Vec::with_capacity(512 + self.properties.headers().0.len() + self.notes.0.len() + self.body.len());
        bytes.put(self.exchange);
        bytes.put(self.routing_key);
        let properties_start = bytes.len();
        self.properties.write(&mut bytes);
        let layout = Layout {
            exchange: length(self.exchange)?,
            routing_key: length(self.routing_key)?,
            properties: (bytes.len() - properties_start) as u32,
            notes: self.notes.0.len() as u32,
        };
        bytes.put(self.notes.0);
        bytes.put(self.body);
        Message::new(layout, &bytes)
    }
}

/// Room for a message, so that a large one can be written straight to where it will stay.
pub struct Blank(UniqueArc<HeaderSlice<Head, [u8]>>);

impl Blank {
    pub fn new(size: usize) -> Self {
        // This compiles to one fill, where `repeat_n` would be a loop over the bytes.
        let shared = Arc::from_header_and_iter(Head::default(), (0..size).map(|_| 0));
        Self(Arc::try_unique(shared).unwrap_or_else(|_| unreachable!("nothing else has it yet")))
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        &mut self.0.slice
    }

    pub fn into_message(mut self, layout: Layout, traits: Traits) -> Message {
        self.0.header = Head { layout, traits, ..Head::default() };
        Message(self.0.shareable())
    }
}

#[derive(Clone)]
pub struct Message(Arc<HeaderSlice<Head, [u8]>>);

impl Message {
    #[inline(always)]
    pub fn new(layout: Layout, bytes: &[u8]) -> Result<Self, Malformed> {
        Ok(Self::with_traits(layout, Traits::of(layout, bytes)?, bytes))
    }

    /// For properties that have been checked before. Out of line, so that the allocation's code is inlined into it.
    #[inline(never)]
    pub fn with_traits(layout: Layout, traits: Traits, bytes: &[u8]) -> Self {
        Self(Arc::from_header_and_slice(Head { layout, traits, ..Head::default() }, bytes))
    }

    /// Writes the form that storage and snapshots hold.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        let Layout { exchange, routing_key, properties, notes } = self.layout();
        out.put_array([exchange, routing_key]);
        out.put_u64(u64::from(properties) << 32 | u64::from(notes));
        out.put_long(self.as_bytes());
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Self, Malformed> {
        let (layout, bytes) = Self::split(reader)?;
        Self::new(layout, bytes)
    }

    /// Reads past a written message, and returns the size of its body.
    pub fn skip(reader: &mut Reader<'_>) -> Result<usize, Malformed> {
        let (layout, bytes) = Self::split(reader)?;
        let mut rest = Reader(bytes);
        for length in [layout.properties_start(), layout.properties as usize, layout.notes as usize] {
            rest.take(length)?;
        }
        Ok(rest.0.len())
    }

    fn split<'a>(reader: &mut Reader<'a>) -> Result<(Layout, &'a [u8]), Malformed> {
        let [exchange, routing_key] = reader.array()?;
        Ok((Layout { exchange, routing_key, properties: reader.u32()?, notes: reader.u32()? }, reader.long()?))
    }

    /// Tells one publish from another in a trace. A dead-lettered message keeps it.
    pub fn id(&self) -> u64 {
        let [high, low] = self.0.header.id.get();
        u64::from(high) << 32 | u64::from(low)
    }

    pub fn set_id(&self, id: u64) {
        self.0.header.id.set([(id >> 32) as u32, id as u32]);
    }

    #[inline]
    pub fn layout(&self) -> Layout {
        self.0.header.layout
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.slice
    }

    /// The exchange and the routing key, end to end, and the length of the first.
    #[inline]
    pub fn address(&self) -> (&[u8], u8) {
        (&self.as_bytes()[..self.layout().properties_start()], self.layout().exchange)
    }

    #[inline]
    pub fn exchange(&self) -> &[u8] {
        &self.as_bytes()[..self.layout().exchange.into()]
    }

    #[inline]
    pub fn routing_key(&self) -> &[u8] {
        &self.as_bytes()[self.layout().exchange.into()..self.layout().properties_start()]
    }

    #[inline]
    pub fn property_bytes(&self) -> &[u8] {
        &self.as_bytes()[self.layout().properties_start()..self.layout().notes_start()]
    }

    pub fn properties(&self) -> Properties<'_> {
        Properties::split(self.property_bytes()).unwrap_or_default()
    }

    pub fn headers(&self) -> Fields<'_> {
        Properties::headers_in(self.property_bytes())
    }

    #[inline]
    pub fn body(&self) -> &[u8] {
        &self.as_bytes()[self.layout().body_start()..]
    }

    #[inline]
    pub fn body_size(&self) -> usize {
        self.as_bytes().len() - self.layout().body_start()
    }

    pub fn parts(&self) -> Parts<'_> {
        Parts {
            exchange: self.exchange(),
            routing_key: self.routing_key(),
            properties: self.properties(),
            notes: self.notes(),
            body: self.body(),
        }
    }

    /// The same publish with other parts.
    pub fn rewritten(&self, parts: &Parts<'_>) -> Self {
        // Only a header already at the nesting limit can fail to fit; it is better delivered as it was than lost.
        parts.assemble().inspect(|message| message.set_id(self.id())).unwrap_or_else(|_| self.clone())
    }

    #[must_use]
    pub fn with_header(&self, key: &str, value: Field<'_>) -> Self {
        let parts = self.parts();
        let mut headers = parts.properties.headers().to_table_with_room(key.len() + 16);
        headers.set(key, value);
        self.rewritten(&Parts { properties: parts.properties.with_headers(headers.fields()), ..parts })
    }

    /// The same message, made persistent if it has no delivery mode.
    #[must_use]
    pub fn persistent_by_default(self) -> Self {
        if self.is_persistent() || self.properties().get(Property::DeliveryMode).is_some() {
            return self;
        }
        let parts = self.parts();
        self.rewritten(&Parts { properties: parts.properties.with(Property::DeliveryMode, Some(PERSISTENT)), ..parts })
    }

    #[inline]
    pub fn priority(&self) -> Option<u8> {
        let traits = self.0.header.traits;
        traits.has(Traits::HAS_PRIORITY).then_some(traits.priority)
    }

    pub fn is_persistent(&self) -> bool {
        self.0.header.traits.has(Traits::PERSISTENT)
    }

    /// Whether each header's key comes once and in order, which is how RabbitMQ sends them.
    pub fn has_sorted_headers(&self) -> bool {
        !self.0.header.traits.has(Traits::UNSORTED_HEADERS)
    }

    /// Whether it has no `reply-to`, `user-id`, `CC`, `BCC` or unusual `expiration` for the broker to act on.
    #[inline]
    pub fn is_plain(&self) -> bool {
        !self.0.header.traits.has(Traits::SPECIAL)
    }

    pub(super) fn notes(&self) -> Fields<'_> {
        Fields(&self.as_bytes()[self.layout().notes_start()..self.layout().body_start()])
    }

    pub(super) fn noted_keys(&self, header: &str) -> impl Iterator<Item = &[u8]> + use<'_> {
        self.notes().get(header).and_then(Field::as_array).unwrap_or_default().filter_map(Field::as_text)
    }

    /// Visits the keys that it is routed by: its own, and those that it was published with as `CC` and `BCC`.
    #[inline]
    pub fn each_key(&self, mut visit: impl FnMut(&[u8])) {
        visit(self.routing_key());
        if !self.is_plain() {
            self.noted_keys("CC").chain(self.noted_keys("BCC")).for_each(&mut visit as &mut dyn FnMut(_));
        }
    }

    /// False only if it has no `expiration`.
    #[inline]
    pub fn may_expire(&self) -> bool {
        self.0.header.traits.has(Traits::EXPIRES | Traits::SPECIAL)
    }

    /// The `expiration` property, if it is a number.
    pub fn expiration(&self) -> Option<Millis> {
        match self.0.header.traits {
            traits if traits.has(Traits::EXPIRES) => Some(traits.ttl.into()),
            _ => str::from_utf8(self.properties().get(Property::Expiration)?).ok()?.parse().ok(),
        }
    }

    /// Counts one more holder, and returns the bytes that this adds to memory in use.
    #[inline]
    pub fn hold(&self) -> usize {
        let holders = &self.0.header.holders;
        if holders.replace(holders.get() + 1) == 0 { self.footprint() } else { 0 }
    }

    /// Undoes `hold`.
    #[inline]
    pub fn release(&self) -> usize {
        let holders = &self.0.header.holders;
        if holders.replace(holders.get() - 1) == 1 { self.footprint() } else { 0 }
    }

    /// Whether it has several holders, so that one's letting go frees nothing.
    pub fn is_shared(&self) -> bool {
        self.0.header.holders.get() > 1
    }

    #[inline]
    pub fn footprint(&self) -> usize {
        const ALLOCATION: usize = 48;
        self.as_bytes().len() + ALLOCATION
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Message({}, {:?})", self.id(), super::text(self.body()))
    }
}
