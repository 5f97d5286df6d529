//! The numbers behind the management API's statistics. The core only counts. The host takes samples and makes rates.

use std::cell::Cell;
use std::rc::Rc;

macro_rules! figures {
    ($($(#[$doc:meta])* $figure:ident = $name:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Figure {
            $($(#[$doc])* $figure,)*
        }

        impl Figure {
            pub const ALL: &[Self] = &[$(Self::$figure),*];
            /// In the same order, each followed by a space.
            const NAMES: &str = concat!($($name, " "),*);
        }
    };
}

// The names are the management API's, where it has one. The order matters: each part counts those up to a point.
figures! {
    // Queues count these.
    Deliver = "deliver",
    DeliverNoAck = "deliver_no_ack",
    Get = "get",
    GetNoAck = "get_no_ack",
    GetEmpty = "get_empty",
    Redeliver = "redeliver",

    // Channels and connections count these too.
    /// By a client, so not for a delivery that needs none.
    Ack = "ack",
    Publish = "publish",
    /// Publishes that asked for a confirm.
    PublishConfirm = "publish_confirm",
    Confirm = "confirm",
    Nack = "nack",
    ReturnUnroutable = "return_unroutable",
    DropUnroutable = "drop_unroutable",
    BytesReceived = "recv_oct",
    BytesSent = "send_oct",

    // Vhosts count these too.
    /// One for each queue that a publish is routed to.
    PublishOut = "publish_out",
    ConnectionCreated = "connection_created",
    ConnectionClosed = "connection_closed",
    ChannelCreated = "channel_created",
    ChannelClosed = "channel_closed",
    QueueDeclared = "queue_declared",
    QueueCreated = "queue_created",
    QueueDeleted = "queue_deleted",
    /// Of the messages that came over sockets. Each is also counted under the first size that it does not exceed.
    BodyBytes = "body_bytes",
    UpTo100 = "size_100",
    UpTo1K = "size_1000",
    UpTo10K = "size_10000",
    UpTo100K = "size_100000",
    UpTo1M = "size_1000000",
    UpTo10M = "size_10000000",
    UpTo50M = "size_50000000",
    UpTo100M = "size_100000000",
    Larger = "size_larger",

    // These follow from what the parts keep anyway.
    DeliverGet = "deliver_get",
    PublishIn = "publish_in",
    Messages = "messages",
    Ready = "messages_ready",
    Unacked = "messages_unacknowledged",
    ReadyBytes = "message_bytes_ready",
    Consumers = "consumers",
    Requeued = "requeued",
    DeadLettered = "dead_lettered",
    Dropped = "dropped",
}

impl Figure {
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.split(' ').zip(Self::ALL).find_map(|(each, &figure)| (each == name).then_some(figure))
    }

    /// Where a body of this size is counted.
    #[inline]
    pub fn of_size(size: usize) -> Self {
        const BOUNDS: [usize; 8] = [100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 50_000_000, 100_000_000];
        Self::ALL[Self::UpTo100 as usize + BOUNDS.iter().take_while(|&&bound| size > bound).count()]
    }
}

/// A count for each of the first `N` figures. They are cells, so that counting needs no exclusive borrow.
#[derive(Debug)]
pub struct Counts<const N: usize>([Cell<u64>; N]);

pub type QueueCounts = Counts<{ Figure::Ack as usize }>;
pub type VhostCounts = Counts<{ Figure::DeliverGet as usize }>;

impl<const N: usize> Default for Counts<N> {
    fn default() -> Self {
        Self([const { Cell::new(0) }; N])
    }
}

impl<const N: usize> Counts<N> {
    #[inline(always)]
    pub fn add(&self, figure: Figure, amount: u64) {
        self.0[figure as usize].update(|count| count + amount);
    }

    pub fn add_all(&self, other: &Self) {
        for (count, more) in self.0.iter().zip(&other.0) {
            count.update(|count| count + more.get());
        }
    }

    /// Zero for a figure that it does not count.
    pub fn get(&self, figure: Figure) -> u64 {
        read(&self.0, figure)
    }

    pub fn clear(&self) {
        for count in &self.0 {
            count.set(0);
        }
    }
}

fn read(counts: &[Cell<u64>], figure: Figure) -> u64 {
    match figure {
        Figure::DeliverGet => counts[..=Figure::GetNoAck as usize].iter().map(Cell::get).sum(),
        _ => counts.get(figure as usize).map_or(0, Cell::get),
    }
}

/// Counts for a channel or a connection, and for its vhost, whose totals must not fall when it closes.
#[derive(Debug)]
pub struct Meter {
    pub own: Counts<{ Figure::PublishOut as usize }>,
    pub vhost: Rc<VhostCounts>,
}

impl Meter {
    pub fn new(vhost: &Rc<VhostCounts>) -> Self {
        Self { own: Counts::default(), vhost: Rc::clone(vhost) }
    }

    #[inline(always)]
    pub fn add(&self, figure: Figure, amount: u64) {
        self.own.add(figure, amount);
        self.vhost.add(figure, amount);
    }
}
