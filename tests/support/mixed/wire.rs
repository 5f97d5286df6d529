//! What the clients with sockets say. They read no answers, and look into the broker for their delivery tags.

use leveret::amqp::frame::{self, METHOD, PROTOCOL_HEADER};
use leveret::amqp::method::Long;
use leveret::amqp::{self, Request};
use leveret::connection::Connection;
use leveret::ids::OutboxId;
use leveret::message::{Fields, Put, Table};
use leveret::session::{Origin, Transport};
use leveret::{mqtt, stomp};

use super::World;
use super::dice::{Dice, EXCHANGES, QUEUES, TAGS};
use crate::support::device::{packet, string};

fn methods(channel: u16, requests: &[Request<'_>]) -> Vec<u8> {
    let mut bytes = Vec::new();
    requests.iter().for_each(|request| frame::write(&mut bytes, METHOD, channel, |out| request.write(out)));
    bytes
}

const OPEN: Request<'_> = Request::ChannelOpen { out_of_band: "" };

fn amqp_greeting(dice: &mut Dice) -> Vec<u8> {
    let capabilities = Table::default().with("consumer_cancel_notify", dice.roll(4) > 0);
    let properties = Table::default().with("capabilities", &capabilities);
    let (client_properties, response) = (properties.fields(), Long(b"\0guest\0guest"));
    let handshake = [
        Request::StartOk { client_properties, mechanism: "PLAIN", response, locale: "en_US" },
        Request::TuneOk { channel_max: 2, frame_max: 8192, heartbeat: 0 },
        Request::Open { vhost: "v", capabilities: "", insist: false },
    ];
    let first =
        [OPEN, Request::ConfirmSelect { no_wait: false }, Request::Qos { size: 0, count: 2, global: dice.flip() }];
    [&PROTOCOL_HEADER[..], &methods(0, &handshake), &methods(1, &first), &methods(2, &[OPEN, Request::TxSelect {}])]
        .concat()
}

fn mqtt_greeting(dice: &mut Dice) -> Vec<u8> {
    const USER_AND_PASSWORD: u8 = 0xC0;
    let (clean_start, will) = (dice.pick(&[0, 0, 2]), dice.pick(&[0, 0x04, 0x2C]));
    let mut body = [&b"\0\x04MQTT\x05"[..], &[USER_AND_PASSWORD | clean_start | will, 0, 0]].concat();
    // The session's expiry, and how many messages may be in flight.
    body.put(&[8, 0x11, 0, 0, 0, dice.pick(&[0, 1, 100]), 0x21, 0, dice.pick(&[1, 5])]);
    body.put(&string(dice.pick(&["x", "x", "y"])));
    if will != 0 {
        body.put(&[&[5, 0x18, 0, 0, 0, dice.pick(&[0, 1])], &string(dice.pick(&QUEUES))[..], &string("will")].concat());
    }
    packet(0x10, &[body, string("v:guest"), string("guest")].concat())
}

fn mqtt_packet(dice: &mut Dice) -> Vec<u8> {
    let filter = string(dice.pick(&["a", "b", "#"]));
    match dice.roll(12) {
        0..4 => {
            let (qos, retain) = (dice.pick(&[0, 2]), dice.pick(&[0, 1]));
            let (id, expiry) = (&[0, 1][..qos.into()], dice.pick(&[&[0][..], &[5, 2, 0, 0, 0, 1]]));
            packet(
                0x30 | qos | retain,
                &[&string(dice.pick(&QUEUES))[..], id, expiry, dice.pick(&[&b""[..], b"m"])].concat(),
            )
        }
        4..7 => packet(0x82, &[&[0, 1, 0], &filter[..], &[dice.pick(&[0, 1, 1, 5])]].concat()),
        7 => packet(0xA2, &[&[0, 1, 0], &filter[..]].concat()),
        8..11 => packet(0x40, &[0, dice.pick(&[1, 2, 3, 4]), dice.pick(&[0, 0x80])]),
        _ => packet(0xE0, &[dice.pick(&[0, 4]), 5, 0x11, 0, 0, 0, dice.pick(&[0, 2])]),
    }
}

impl World {
    pub(super) fn act_on_wire(&mut self, dice: &mut Dice) {
        let seat = dice.pick(&[0, 0, 1, 1, 2, 3, 4, 5]);
        let id = self.seats[seat].socket.unwrap_or_else(|| self.take_seat(seat, dice));
        let connections = &self.rig.broker().connections;
        let connection = connections.connections().map(|(_, each)| each).find(|each| each.outbox == id);
        let bytes = match (dice.roll(24), seat / 2, connection) {
            (1, ..) => {
                self.seats[seat].is_stalled ^= true;
                return self.sockets.set_writable(id, !self.seats[seat].is_stalled);
            }
            (0, ..) | (2..12, _, None) => return self.hang_up(seat),
            (_, 0, _) => self.amqp_frames(connection, dice),
            (_, 1, _) => self.stomp_frame(connection, dice).into_bytes(),
            _ => mqtt_packet(dice),
        };
        self.sockets.receive(&mut self.rig.sessions, id, &bytes);
    }

    fn take_seat(&mut self, seat: usize, dice: &mut Dice) -> OutboxId {
        let transport = Transport { name: "socket".into(), origin: Origin::Loopback, ..Transport::default() };
        let id =
            self.sockets.accept(&mut self.rig.sessions, transport, [amqp::speak, stomp::speak, mqtt::speak][seat / 2]);
        let greeting = match seat / 2 {
            0 => amqp_greeting(dice),
            1 => b"CONNECT\naccept-version:1.2\nhost:v\n\n\0BEGIN\ntransaction:t\n\n\0".to_vec(),
            _ => mqtt_greeting(dice),
        };
        self.sockets.receive(&mut self.rig.sessions, id, &greeting);
        self.seats[seat].socket = Some(id);
        id
    }

    /// Channel 2 is the one for transactions.
    fn amqp_frames(&self, connection: Option<&Connection>, dice: &mut Dice) -> Vec<u8> {
        let (number, connections) = (dice.pick(&[1, 2]), &self.rig.broker().connections);
        let mode = if number == 1 { Request::ConfirmSelect { no_wait: false } } else { Request::TxSelect {} };
        let mut channels = connection.into_iter().flat_map(|connection| connection.channels.iter());
        let Some(&channel) = channels.find(|&&id| connections[id].number == number) else {
            return methods(number, &[Request::ChannelCloseOk {}, OPEN, mode]);
        };
        let (queue, tag, ticket, no_wait) = (dice.queue(), dice.pick(&TAGS), 0, false);
        let (arguments, spec);
        let request = match (dice.roll(24), self.held_by(channel, dice)) {
            (0..3, Some(tag)) => Request::Ack { tag, multiple: dice.flip() },
            (3..5, Some(tag)) => Request::Nack { tag, multiple: dice.flip(), requeue: dice.flip() },
            (5..7, Some(tag)) => Request::Reject { tag, requeue: dice.flip() },
            (7..10, _) if number == 2 => dice.pick(&[Request::TxCommit {}, Request::TxRollback {}]),
            (10..15, _) => {
                arguments = dice.consumer_arguments();
                let (no_ack, exclusive, arguments) = (dice.roll(5) == 0, dice.roll(9) == 0, arguments.fields());
                Request::Consume { ticket, queue, tag, no_local: false, no_ack, exclusive, no_wait, arguments }
            }
            (15, _) => dice.pick(&[Request::Cancel { tag, no_wait }, Request::Recover { requeue: true }]),
            (16..18, _) => Request::Qos { size: 0, count: dice.pick(&[0, 1, 2]), global: dice.roll(4) == 0 },
            (18, _) => Request::Get { ticket, queue, no_ack: dice.flip() },
            (19, _) => {
                spec = dice.queue_spec();
                let (durable, exclusive, auto_delete) = (spec.durable, spec.exclusive, spec.auto_delete);
                let (passive, arguments) = (false, spec.arguments.fields());
                Request::QueueDeclare { ticket, queue, passive, durable, exclusive, auto_delete, no_wait, arguments }
            }
            (20, _) => {
                let (source, arguments) = (dice.pick(&EXCHANGES), Fields::default());
                Request::QueueBind { ticket, destination: queue, source, key: "#", no_wait, arguments }
            }
            _ => {
                let message = dice.message();
                let (exchange, routing_key, mandatory) = (message.exchange(), message.routing_key(), dice.flip());
                let mut bytes =
                    methods(number, &[Request::Publish { ticket, exchange, routing_key, mandatory, immediate: false }]);
                frame::write_content(&mut bytes, number, 4096, |out| out.put(message.property_bytes()), message.body());
                return bytes;
            }
        };
        methods(number, &[request])
    }

    fn stomp_frame(&self, connection: Option<&Connection>, dice: &mut Dice) -> String {
        let kind = dice.pick(&["/amq/queue/", "/amq/queue/", "/queue/", "/topic/", "/exchange/brief/"]);
        let (destination, id) = (format!("destination:{kind}{}\n", dice.pick(&QUEUES)), dice.pick(&TAGS));
        let (transaction, receipt) = (dice.pick(&["", "transaction:t\n"]), dice.pick(&["", "receipt:r\n"]));
        let durable = dice.pick(&["", "durable:true\nauto-delete:false\n"]);
        let held = connection.and_then(|connection| self.held_by(*connection.channels.first()?, dice));
        let head = match (dice.roll(12), held) {
            (0..4, Some(tag)) => format!("{}\nid:T_{id}@@s@@{tag}\n{transaction}", dice.pick(&["ACK", "NACK"])),
            (4..7, _) => {
                let ack = dice.pick(&["auto", "client", "client-individual"]);
                format!("SUBSCRIBE\n{destination}id:{id}\nack:{ack}\nprefetch-count:2\n{durable}")
            }
            (7, _) => format!("UNSUBSCRIBE\nid:{id}\n{durable}"),
            (8, _) => {
                format!("{}\ntransaction:t\n\n\0BEGIN\ntransaction:t\n", dice.pick(&["COMMIT", "COMMIT", "ABORT"]))
            }
            _ => format!(
                "SEND\n{destination}{transaction}{}",
                dice.pick(&["persistent:true\n", "reply-to:/temp-queue/t\n"])
            ),
        };
        format!("{head}{receipt}\n\0")
    }
}
