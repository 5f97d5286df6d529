//! The protocol's methods, each declared once under the side that sends it. Either side can read and write them all.

use crate::message::{Fields, Malformed, Put, Reader};

/// A class id and a method id.
pub type MethodId = (u16, u16);

/// A long string.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Long<'a>(pub &'a [u8]);

/// A method's argument. Consecutive flags share a byte, so `bits` carries that byte and how much of it is used.
trait Argument<'a>: Sized {
    fn read(reader: &mut Reader<'a>, bits: &mut (u8, u8)) -> Result<Self, Malformed>;
    fn write(self, out: &mut Vec<u8>, bits: &mut u8);
}

impl<'a> Argument<'a> for bool {
    #[inline]
    fn read(reader: &mut Reader<'a>, (byte, used): &mut (u8, u8)) -> Result<Self, Malformed> {
        if *used == 0 {
            *byte = reader.u8()?;
        }
        *used += 1;
        Ok(*byte >> (*used - 1) & 1 == 1)
    }

    #[inline]
    fn write(self, out: &mut Vec<u8>, used: &mut u8) {
        let byte = if *used == 0 { 0 } else { out.pop().unwrap_or(0) };
        out.put_u8(byte | u8::from(self) << *used);
        *used += 1;
    }
}

macro_rules! arguments {
    ($($type:ty: |$reader:ident| $read:expr, |$out:ident, $value:ident| $write:expr;)*) => {$(
        impl<'a> Argument<'a> for $type {
            #[inline]
            fn read($reader: &mut Reader<'a>, bits: &mut (u8, u8)) -> Result<Self, Malformed> {
                *bits = (0, 0);
                $read
            }

            #[inline]
            fn write(self, $out: &mut Vec<u8>, used: &mut u8) {
                let $value = self;
                *used = 0;
                $write
            }
        }
    )*};
}

arguments! {
    u8: |reader| reader.u8(), |out, value| out.put_u8(value);
    u16: |reader| reader.u16(), |out, value| out.put_u16(value);
    u32: |reader| reader.u32(), |out, value| out.put_u32(value);
    u64: |reader| reader.u64(), |out, value| out.put_u64(value);
    &'a str: |reader| reader.name(), |out, value| out.put_short(value.as_bytes());
    &'a [u8]: |reader| reader.short(), |out, value| out.put_short(value);
    Long<'a>: |reader| reader.long().map(Long), |out, value| out.put_long(value.0);
    Fields<'a>: |reader| Fields::parse(reader.long()?), |out, value| out.put_long(value.as_bytes());
}

macro_rules! methods {
    (client { $($client:tt)* } broker { $($broker:tt)* } both { $($both:tt)* }) => {
        methods!("What a client sends." Request { $($client)* $($both)* });
        methods!("What a broker sends." Reply { $($broker)* $($both)* });
    };
    ($doc:literal $side:ident { $($name:ident = $class:literal $method:literal { $($field:ident: $type:ty),* })* }) => {
        #[doc = $doc]
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $side<'a> {
            $($name { $($field: $type),* },)*
            /// A method that only the other side sends, or that does not exist.
            Other(MethodId),
        }

        impl<'a> $side<'a> {
            #[inline]
            pub fn read(id: MethodId, arguments: &'a [u8]) -> Result<Self, Malformed> {
                let (mut reader, mut bits) = (Reader(arguments), (0, 0));
                let method = match id {
                    $(($class, $method) => Self::$name { $($field: Argument::read(&mut reader, &mut bits)?),* },)*
                    _ => return Ok(Self::Other(id)),
                };
                reader.finish().map(|()| method)
            }

            /// Writes its id and its arguments.
            pub fn write(self, out: &mut Vec<u8>) {
                let mut bits = 0;
                match self {
                    $(Self::$name { $($field),* } => {
                        out.put_u32($class << 16 | $method);
                        $($field.write(out, &mut bits);)*
                    })*
                    Self::Other((class, method)) => out.put_u32(u32::from(class) << 16 | u32::from(method)),
                }
            }
        }
    };
}

pub const BASIC: u16 = 60;
pub const PUBLISH: MethodId = (BASIC, 40);
pub const UPDATE_SECRET: MethodId = (10, 70);
/// Where no method is at fault.
pub const NO_METHOD: MethodId = (0, 0);

methods! {
    client {
        StartOk = 10 11 { client_properties: Fields<'a>, mechanism: &'a str, response: Long<'a>, locale: &'a str }
        TuneOk = 10 31 { channel_max: u16, frame_max: u32, heartbeat: u16 }
        Open = 10 40 { vhost: &'a str, capabilities: &'a str, insist: bool }
        UpdateSecret = 10 70 { secret: Long<'a>, reason: &'a str }

        ChannelOpen = 20 10 { out_of_band: &'a str }
        Flow = 20 20 { active: bool }

        Access = 30 10 { realm: &'a str, exclusive: bool, passive: bool, active: bool, write: bool, read: bool }

        ExchangeDeclare = 40 10 {
            ticket: u16, exchange: &'a str, kind: &'a str,
            passive: bool, durable: bool, auto_delete: bool, internal: bool, no_wait: bool, arguments: Fields<'a>
        }
        ExchangeDelete = 40 20 { ticket: u16, exchange: &'a str, if_unused: bool, no_wait: bool }
        ExchangeBind = 40 30 {
            ticket: u16, destination: &'a str, source: &'a str, key: &'a str, no_wait: bool, arguments: Fields<'a>
        }
        ExchangeUnbind = 40 40 {
            ticket: u16, destination: &'a str, source: &'a str, key: &'a str, no_wait: bool, arguments: Fields<'a>
        }

        QueueDeclare = 50 10 {
            ticket: u16, queue: &'a str,
            passive: bool, durable: bool, exclusive: bool, auto_delete: bool, no_wait: bool, arguments: Fields<'a>
        }
        QueueBind = 50 20 {
            ticket: u16, destination: &'a str, source: &'a str, key: &'a str, no_wait: bool, arguments: Fields<'a>
        }
        QueuePurge = 50 30 { ticket: u16, queue: &'a str, no_wait: bool }
        QueueDelete = 50 40 { ticket: u16, queue: &'a str, if_unused: bool, if_empty: bool, no_wait: bool }
        QueueUnbind = 50 50 { ticket: u16, destination: &'a str, source: &'a str, key: &'a str, arguments: Fields<'a> }

        Qos = 60 10 { size: u32, count: u16, global: bool }
        Consume = 60 20 {
            ticket: u16, queue: &'a str, tag: &'a str,
            no_local: bool, no_ack: bool, exclusive: bool, no_wait: bool, arguments: Fields<'a>
        }
        Publish = 60 40 { ticket: u16, exchange: &'a [u8], routing_key: &'a [u8], mandatory: bool, immediate: bool }
        Get = 60 70 { ticket: u16, queue: &'a str, no_ack: bool }
        Reject = 60 90 { tag: u64, requeue: bool }
        CancelOk = 60 31 { tag: &'a str }
        RecoverAsync = 60 100 { requeue: bool }
        Recover = 60 110 { requeue: bool }

        ConfirmSelect = 85 10 { no_wait: bool }

        TxSelect = 90 10 {}
        TxCommit = 90 20 {}
        TxRollback = 90 30 {}
    }

    broker {
        Start = 10 10 { major: u8, minor: u8, properties: Fields<'a>, mechanisms: Long<'a>, locales: Long<'a> }
        Tune = 10 30 { channel_max: u16, frame_max: u32, heartbeat: u16 }
        OpenOk = 10 41 { known_hosts: &'a str }
        Blocked = 10 60 { reason: &'a str }
        Unblocked = 10 61 {}
        UpdateSecretOk = 10 71 {}

        ChannelOpenOk = 20 11 { id: Long<'a> }
        FlowOk = 20 21 { active: bool }

        AccessOk = 30 11 { ticket: u16 }

        ExchangeDeclareOk = 40 11 {}
        ExchangeDeleteOk = 40 21 {}
        ExchangeBindOk = 40 31 {}
        ExchangeUnbindOk = 40 51 {}

        QueueDeclareOk = 50 11 { queue: &'a str, messages: u32, consumers: u32 }
        QueueBindOk = 50 21 {}
        QueuePurgeOk = 50 31 { messages: u32 }
        QueueDeleteOk = 50 41 { messages: u32 }
        QueueUnbindOk = 50 51 {}

        QosOk = 60 11 {}
        ConsumeOk = 60 21 { tag: &'a str }
        CancelOk = 60 31 { tag: &'a str }
        Return = 60 50 { code: u16, text: &'a str, exchange: &'a [u8], routing_key: &'a [u8] }
        Deliver = 60 60 {
            consumer_tag: &'a str, tag: u64, redelivered: bool, exchange: &'a [u8], routing_key: &'a [u8]
        }
        GetOk = 60 71 { tag: u64, redelivered: bool, exchange: &'a [u8], routing_key: &'a [u8], messages: u32 }
        GetEmpty = 60 72 { cluster_id: &'a str }
        RecoverOk = 60 111 {}

        ConfirmSelectOk = 85 11 {}

        TxSelectOk = 90 11 {}
        TxCommitOk = 90 21 {}
        TxRollbackOk = 90 31 {}
    }

    both {
        Close = 10 50 { code: u16, text: &'a str, class: u16, method: u16 }
        CloseOk = 10 51 {}
        ChannelClose = 20 40 { code: u16, text: &'a str, class: u16, method: u16 }
        ChannelCloseOk = 20 41 {}
        Cancel = 60 30 { tag: &'a str, no_wait: bool }
        Ack = 60 80 { tag: u64, multiple: bool }
        Nack = 60 120 { tag: u64, multiple: bool, requeue: bool }
    }
}
