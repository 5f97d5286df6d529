//! One client's STOMP connection: its state, its frames in order, and how it ends.

use std::mem;

use super::error::{Error, Result, mistake};
use super::handshake::Version;
use super::head::Head;
use super::output::Frames;
use super::parser::Parser;
use super::queues::Declared;
use super::receipts::Receipts;
use super::transactions::Transactions;
use crate::connection::Offer;
use crate::context::Figure;
use crate::ids::ChannelId;
use crate::message::{Name, text};
use crate::refusal::{Refusal, violation};
use crate::session::{Ended, Protocol, Sessions, Socket, Stage, write_notices};
use crate::store::Receipt;

/// The largest frame from a client that has yet to log in.
const MAX_FRAME_BEFORE_LOGIN: usize = 64 << 10;
/// An ERROR is far longer than the frame that causes it, so such a client gets only so many.
const MAX_MISTAKES_BEFORE_LOGIN: u8 = 10;
/// The work of a frame that is refused, or that is not sent for every message.
const WORK_PER_CALL: usize = 50;

pub(super) struct Connection {
    pub socket: Socket,
    parser: Parser,
    pub version: Version,
    pub session: Name,
    pub channel: ChannelId,
    pub declared: Declared,
    pub transactions: Transactions,
    pub receipts: Receipts,
    /// Whether any SEND has asked for a receipt.
    pub is_confirming: bool,
    mistakes_before_login: u8,
}

/// Speaks STOMP on a new socket.
pub fn speak(socket: Socket) -> Box<dyn Protocol> {
    let (parser, version, session, channel, declared, transactions, receipts) = Default::default();
    Box::new(Connection {
        socket,
        parser,
        version,
        session,
        channel,
        declared,
        transactions,
        receipts,
        is_confirming: false,
        mistakes_before_login: 0,
    })
}

impl Protocol for Connection {
    fn socket(&self) -> &Socket {
        &self.socket
    }

    fn socket_mut(&mut self) -> &mut Socket {
        &mut self.socket
    }

    fn read(&mut self, sessions: &mut Sessions, bytes: &[u8]) -> usize {
        write_notices(self, sessions);
        let mut parser = mem::take(&mut self.parser);
        let rest = self.read_frames(sessions, &mut parser, bytes);
        self.parser = parser;
        bytes.len() - rest.len()
    }

    fn write_pending(&mut self, sessions: &mut Sessions) {
        self.write_receipts(sessions, &|receipt| sessions.has_synced(receipt));
        write_notices(self, sessions);
    }

    fn write_delivery(&mut self, offer: &Offer<'_>, _: u16, tag: u64) {
        self.write_message(offer, tag);
    }

    fn on_ended(&mut self, sessions: &mut Sessions, ended: Ended) {
        match ended {
            Ended::Consumer { tag, .. } => self.report_cancel(&tag),
            Ended::Channel { refusal, .. } | Ended::Connection(refusal) => self.close(sessions, &refusal),
        }
    }

    fn write_heartbeat(&mut self) {
        self.socket.outgoing.bytes.push(b'\n');
    }

    fn is_heartbeat(&self, bytes: &[u8]) -> bool {
        bytes.iter().all(|byte| matches!(byte, b'\n' | b'\r'))
    }

    fn close(&mut self, sessions: &mut Sessions, refusal: &Refusal) {
        self.end(sessions, &refusal.code().name().to_ascii_lowercase(), &refusal.to_string(), Some(refusal));
    }

    fn awaits_confirms(&self) -> bool {
        !self.receipts.is_empty()
    }

    fn buffered(&self) -> usize {
        self.parser.size() + self.declared.size() + self.receipts.size()
    }
}

impl Connection {
    /// Acts on whole frames until it must wait, and returns the rest.
    fn read_frames<'a>(&mut self, sessions: &mut Sessions, parser: &mut Parser, mut bytes: &'a [u8]) -> &'a [u8] {
        while self.socket.stage != Stage::Finished {
            if !self.socket.may_read(sessions) {
                return bytes;
            }
            let (is_open, most) = (self.socket.is_open(), sessions.broker().cx.config.stomp.max_frame_size);
            let body = match parser.read(&mut bytes, if is_open { most } else { most.min(MAX_FRAME_BEFORE_LOGIN) }) {
                Ok(Some(body)) => body,
                Ok(None) => return bytes,
                Err(refusal) => {
                    self.report(sessions, refusal.into());
                    break;
                }
            };
            let outcome = self.read_frame(sessions, &mut parser.head, body);
            // A frame that must wait is read again later.
            if self.socket.waits_for.is_some() {
                return bytes;
            }
            if let Err(error) = outcome {
                self.report(sessions, error);
            }
            parser.advance(&mut bytes, body);
        }
        &[]
    }

    #[inline]
    fn read_frame(&mut self, sessions: &mut Sessions, head: &mut Head, body: &[u8]) -> Result<()> {
        if !self.socket.is_open() {
            match head.command() {
                b"CONNECT" | b"STOMP" => return self.connect(sessions, head),
                _ => self.connect_implicitly(sessions)?,
            }
        }
        if self.version == Version::V10 {
            head.trim_values();
        }
        match head.command() {
            b"SEND" if self.socket.may_publish(sessions).is_err() => return Ok(()),
            b"SEND" => return self.send(sessions, head, body),
            b"ACK" | b"NACK" => self.settle(sessions, head)?,
            _ => self.call(sessions, head)?,
        }
        if let Some(id) = head.get("receipt") {
            self.vouch_for_all(sessions);
            self.socket.outgoing.bytes.receipt(id);
        }
        Ok(())
    }

    /// The frames that are not sent for every message.
    fn call(&mut self, sessions: &mut Sessions, head: &Head) -> Result<()> {
        // What earlier frames caused comes before this one's receipt.
        self.write_pending(sessions);
        sessions.spend(WORK_PER_CALL);
        let channel = self.channel;
        sessions.broker().connections.channel(channel)?;
        match head.command() {
            b"SUBSCRIBE" => self.subscribe(sessions, head),
            b"UNSUBSCRIBE" => self.unsubscribe(sessions, head),
            b"BEGIN" => self.transactions.begin(sessions, channel, head),
            b"ABORT" => self.transactions.end(sessions, channel, head).map(drop),
            b"COMMIT" => self.commit(sessions, head),
            b"DISCONNECT" => {
                self.vouch_for_all(sessions);
                self.socket.disconnect(sessions, Stage::Finished);
                Ok(())
            }
            b"CONNECT" | b"STOMP" => Err(violation!(CommandInvalid, "the client has connected already").into()),
            command => Err(mistake!("Bad command", "Could not interpret command \"{}\"\n", text(command))),
        }
    }

    fn write_receipts(&mut self, sessions: &Sessions, is_safe: &dyn Fn(Receipt) -> bool) {
        if let count @ 1.. = self.receipts.write(&mut self.socket.outgoing.bytes, is_safe) {
            sessions.broker().connections.count(self.channel, Figure::Confirm, count);
        }
    }

    /// Holds back what is written next, behind the receipts of earlier frames, until all that they did is synced.
    fn vouch_for_all(&mut self, sessions: &mut Sessions) {
        self.socket.outgoing.hold_until_synced(sessions);
        self.write_receipts(sessions, &|_| true);
    }

    #[cold]
    fn report(&mut self, sessions: &mut Sessions, error: Error) {
        // If the broker has closed the connection, this finds the true cause.
        self.write_pending(sessions);
        sessions.spend(WORK_PER_CALL);
        match error {
            _ if self.socket.stage == Stage::Finished => {}
            Error::Mistake(title, refusal)
                if self.mistakes_before_login == MAX_MISTAKES_BEFORE_LOGIN && !self.socket.is_open() =>
            {
                self.end(sessions, title, &refusal.cause().to_string(), Some(&refusal));
            }
            Error::Mistake(title, refusal) => {
                match self.socket.stage {
                    Stage::Open(connection) => sessions.command().refuse_frame(connection, &refusal),
                    _ => self.mistakes_before_login += 1,
                }
                self.socket.outgoing.bytes.error(title, None, &refusal.cause().to_string());
            }
            Error::Fatal(title, detail, refusal) => self.end(sessions, title, &detail, refusal.as_ref()),
            Error::Refused(refusal) => self.close(sessions, &refusal),
        }
    }

    /// Says why, and hangs up. `refusal` is what the log and the audit are to keep.
    fn end(&mut self, sessions: &mut Sessions, title: &str, detail: &str, refusal: Option<&Refusal>) {
        // What was synced before the end still gets its receipt.
        self.write_receipts(sessions, &|receipt| sessions.has_synced(receipt));
        (self.receipts, self.transactions) = Default::default();
        if self.socket.stage != Stage::Finished {
            self.socket.outgoing.bytes.error(title, None, detail);
        }
        match refusal {
            Some(refusal) => self.socket.refuse(sessions, refusal, Stage::Finished),
            None => self.socket.disconnect(sessions, Stage::Finished),
        }
    }
}
