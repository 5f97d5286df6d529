//! A connection with one channel: opening it, keeping it alive, and closing it.

use std::mem;

use super::Failure;
use super::content::{Arriving, Content};
use super::handshake::{Login, Tuning, client_properties};
use crate::amqp::frame::{self, Frame, HEARTBEAT, HEARTBEAT_FRAME, METHOD, PROTOCOL_HEADER};
use crate::amqp::method::{Long, Reply, Request};
use crate::message::{Millis, Put, text};

const CHANNEL: u16 = 1;
const SUCCESS: u16 = 200;
const NOT_FOUND: u16 = 404;
/// Properties cannot be split over frames, so a broker sends them whole even past the size that was agreed.
const MAX_INCOMING_FRAME: usize = 16 << 20;

/// What happened on the channel.
#[derive(Debug)]
pub enum Event {
    Opened,
    /// It has begun to consume, or to confirm.
    Started,
    Delivered {
        tag: u64,
        content: Content,
    },
    Cancelled,
    Counted {
        messages: u32,
    },
    Returned(Content),
    Confirmed {
        sequence: u64,
        multiple: bool,
        is_ack: bool,
    },
    Failed(Failure),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
enum Phase {
    Greeting,
    Opening,
    Open,
    ClosingChannel,
    Closing,
    #[default]
    Closed,
}

/// The default is a connection that is closed.
#[derive(Default)]
pub struct Connection {
    phase: Phase,
    login: Login,
    tuning: Tuning,
    /// The start of a frame.
    input: Vec<u8>,
    output: Vec<u8>,
    /// With its delivery tag, unless it is a return.
    arriving: Option<(Option<u64>, Arriving)>,
    is_blocked: bool,
    /// A passive declare awaits its answer. If that is a 404, the channel is opened again, and nothing has failed.
    pub is_looking_for_queue: bool,
    since_received: Millis,
    since_sent: Millis,
}

impl Connection {
    pub fn open(login: Login) -> Self {
        Self { phase: Phase::Greeting, login, output: PROTOCOL_HEADER.to_vec(), ..Self::default() }
    }

    pub fn is_open(&self) -> bool {
        self.phase == Phase::Open
    }

    pub fn is_closed(&self) -> bool {
        self.phase == Phase::Closed
    }

    pub fn close(&mut self) {
        match self.phase {
            // The channel goes first, since closing the connection would overtake its last acknowledgements.
            Phase::Open if !self.is_blocked => {
                self.send(Request::ChannelClose { code: SUCCESS, text: "", class: 0, method: 0 });
                self.phase = Phase::ClosingChannel;
            }
            Phase::ClosingChannel | Phase::Closing => {}
            // A broker that has blocked the connection would not answer.
            _ => self.phase = Phase::Closed,
        }
    }

    /// Sends a method on the channel, unless that has closed.
    pub fn send(&mut self, request: Request<'_>) {
        if self.is_open() {
            self.write(CHANNEL, request);
        }
    }

    /// Publishes with `mandatory`.
    pub fn publish(&mut self, exchange: &[u8], routing_key: &[u8], properties: impl FnOnce(&mut Vec<u8>), body: &[u8]) {
        self.write(CHANNEL, Request::Publish { ticket: 0, exchange, routing_key, mandatory: true, immediate: false });
        frame::write_content(&mut self.output, CHANNEL, self.tuning.frame_max as usize, properties, body);
    }

    fn write(&mut self, channel: u16, request: Request<'_>) {
        frame::write(&mut self.output, METHOD, channel, |out| request.write(out));
    }

    /// Shows `send` what is to go to the broker, if there is anything.
    pub fn take_output<T>(&mut self, send: impl FnOnce(&[u8]) -> T) -> Option<T> {
        if self.output.is_empty() {
            return None;
        }
        let sent = send(&self.output);
        self.output.clear();
        self.since_sent = 0;
        Some(sent)
    }

    /// Silence counts against the broker only while the host `is_reading`.
    pub fn tick(&mut self, elapsed: Millis, is_reading: bool) -> Result<(), Failure> {
        let interval = Millis::from(self.tuning.heartbeat) * 1000;
        if interval == 0 || self.is_closed() {
            return Ok(());
        }
        self.since_sent += elapsed;
        self.since_received = if is_reading { self.since_received + elapsed } else { 0 };
        if self.since_received > 2 * interval {
            self.phase = Phase::Closed;
            return Err(Failure::Silent);
        }
        if self.since_sent >= interval / 2 {
            self.output.put(&HEARTBEAT_FRAME);
        }
        Ok(())
    }

    /// Reads every whole frame, and keeps the rest.
    pub fn receive(&mut self, bytes: &[u8]) -> Vec<Event> {
        self.since_received = 0;
        let (mut input, mut events) = (mem::take(&mut self.input), Vec::new());
        input.extend_from_slice(bytes);
        match self.read_frames(&input, &mut events) {
            Ok(read) => {
                input.drain(..read);
                self.input = input;
            }
            Err(failure) => {
                self.phase = Phase::Closed;
                events.push(Event::Failed(failure));
            }
        }
        events
    }

    /// Returns how many bytes it has read.
    fn read_frames(&mut self, input: &[u8], events: &mut Vec<Event>) -> Result<usize, Failure> {
        if self.phase == Phase::Greeting && input.first().is_some_and(|&kind| kind != METHOD) {
            return Err(Failure::NotAmqp);
        }
        let mut read = 0;
        while !self.is_closed() {
            let frame = Frame::read(&input[read..], MAX_INCOMING_FRAME);
            let Some(frame) = frame.map_err(|bad| Failure::BadFrame(bad.to_string()))? else { return Ok(read) };
            read += frame.size();
            events.extend(self.read_frame(frame)?);
        }
        Ok(input.len())
    }

    fn read_frame(&mut self, frame: Frame<'_>) -> Result<Option<Event>, Failure> {
        match (frame.channel, frame.method()) {
            (0, Some((id, arguments))) => self.read_on_connection(Reply::read(id, arguments)?),
            (0, None) if frame.kind == HEARTBEAT => Ok(None),
            (CHANNEL, Some((id, arguments))) => self.read_on_channel(Reply::read(id, arguments)?),
            (CHANNEL, None) => self.read_content(frame),
            _ => Err(Failure::OutOfTurn),
        }
    }

    fn read_on_connection(&mut self, reply: Reply<'_>) -> Result<Option<Event>, Failure> {
        match (reply, self.phase) {
            (Reply::Start { mechanisms, .. }, Phase::Greeting) => self.log_in(mechanisms.0)?,
            (Reply::Tune { channel_max, frame_max, heartbeat }, Phase::Opening) => {
                self.tuning = self.login.tune(Tuning { channel_max, frame_max, heartbeat });
                let (Tuning { channel_max, frame_max, heartbeat }, vhost) = (self.tuning, self.login.vhost.clone());
                self.write(0, Request::TuneOk { channel_max, frame_max, heartbeat });
                self.write(0, Request::Open { vhost: &vhost, capabilities: "", insist: false });
            }
            (Reply::OpenOk { .. }, Phase::Opening) if self.tuning.frame_max > 0 => {
                self.phase = Phase::Open;
                self.send(Request::ChannelOpen { out_of_band: "" });
            }
            (Reply::Blocked { .. }, _) => self.is_blocked = true,
            (Reply::Unblocked {}, _) => self.is_blocked = false,
            (Reply::Close { code, text, .. }, _) => {
                self.write(0, Request::CloseOk {});
                return Err(Failure::Closed { code, text: text.into() });
            }
            (Reply::CloseOk {}, Phase::Closing) => self.phase = Phase::Closed,
            _ => return Err(Failure::OutOfTurn),
        }
        Ok(None)
    }

    fn log_in(&mut self, mechanisms: &[u8]) -> Result<(), Failure> {
        if !text(mechanisms).split(' ').any(|mechanism| mechanism == "PLAIN") {
            return Err(Failure::NoPlainLogin);
        }
        let (properties, response, locale) = (client_properties(), self.login.plain(), self.login.locale.clone());
        let (client_properties, response) = (properties.fields(), Long(response.as_bytes()));
        self.write(0, Request::StartOk { client_properties, mechanism: "PLAIN", response, locale: &locale });
        self.phase = Phase::Opening;
        Ok(())
    }

    fn read_on_channel(&mut self, reply: Reply<'_>) -> Result<Option<Event>, Failure> {
        if self.arriving.is_some() || matches!(self.phase, Phase::Greeting | Phase::Opening) {
            return Err(Failure::OutOfTurn);
        }
        Ok(match reply {
            Reply::Deliver { tag, exchange, routing_key, .. } => {
                self.arriving = Some((Some(tag), Arriving::new(exchange, routing_key)));
                None
            }
            Reply::Return { exchange, routing_key, .. } => {
                self.arriving = Some((None, Arriving::new(exchange, routing_key)));
                None
            }
            Reply::Ack { tag, multiple } => Some(Event::Confirmed { sequence: tag, multiple, is_ack: true }),
            Reply::Nack { tag, multiple, .. } => Some(Event::Confirmed { sequence: tag, multiple, is_ack: false }),
            Reply::ChannelOpenOk { .. } => Some(Event::Opened),
            Reply::ConsumeOk { .. } | Reply::ConfirmSelectOk {} => Some(Event::Started),
            Reply::QueueDeclareOk { messages, .. } => {
                self.is_looking_for_queue = false;
                Some(Event::Counted { messages })
            }
            Reply::ChannelClose { code: NOT_FOUND, .. }
                if self.is_open() && mem::take(&mut self.is_looking_for_queue) =>
            {
                self.send(Request::ChannelCloseOk {});
                self.send(Request::ChannelOpen { out_of_band: "" });
                None
            }
            Reply::Cancel { .. } => Some(Event::Cancelled),
            Reply::ChannelClose { code, text, .. } => {
                self.write(CHANNEL, Request::ChannelCloseOk {});
                self.close_connection();
                Some(Event::Failed(Failure::Closed { code, text: text.into() }))
            }
            Reply::ChannelCloseOk {} if !self.is_open() => {
                self.close_connection();
                None
            }
            Reply::QosOk {} | Reply::QueueBindOk {} => None,
            _ => return Err(Failure::OutOfTurn),
        })
    }

    fn read_content(&mut self, frame: Frame<'_>) -> Result<Option<Event>, Failure> {
        let (_, arriving) = self.arriving.as_mut().ok_or(Failure::OutOfTurn)?;
        let is_whole = arriving.receive(frame)?;
        Ok(self.arriving.take_if(|_| is_whole).map(|(tag, Arriving { content, .. })| match tag {
            Some(tag) => Event::Delivered { tag, content },
            None => Event::Returned(content),
        }))
    }

    /// With its one channel gone, the connection has no further use.
    fn close_connection(&mut self) {
        if mem::replace(&mut self.phase, Phase::Closing) != Phase::Closing {
            self.write(0, Request::Close { code: SUCCESS, text: "", class: 0, method: 0 });
        }
    }
}
