//! Running the shovels whose ends are both on this broker. Each is a client of its own vhosts, with no socket between.
//!
//! A message is published before its delivery is taken, and acknowledged in the same step. So one that the target
//! refuses has not been delivered at all, and none is ever in both places or in neither.

use std::mem;
use std::ops::ControlFlow;
use std::rc::Rc;

use super::{Broker, Outcome};
use crate::access::Login;
use crate::connection::{ConsumeOptions, Notice, Peer};
use crate::exchange::Likeness;
use crate::ids::{ChannelId, OutboxId};
use crate::message::{Fields, Layout, Message, Millis, NEVER, Name, Put, Table};
use crate::queue::{Kind, QueueSpec};
use crate::refusal::{Cause, Refusal, Result, refusal};
use crate::shovel::{Route, Shovel, Spec, State};
use crate::store::Store;
use crate::topology::{BindingSpec, Parameter, ParameterKey, Target};

/// The most messages that a shovel moves in one turn. Shovels can feed each other for ever, so even the manual clock,
/// which has no slices, needs an end to a turn.
const TURN: usize = 256;
/// The bytes of messages that may wait in its outbox, whatever its prefetch.
const OUTBOX_LIMIT: usize = 4 << 20;
/// How long a shovel waits for a full queue. It doubles with each refusal in a row, up to 64 times this.
const FIRST_PAUSE: Millis = 50;

pub struct Shovelling<'a>(pub &'a mut Broker);

impl Shovelling<'_> {
    /// Whether a turn would do anything. Like dead letters, shovels go on a little past the memory limit, since they may
    /// be the only way for a backlog to reach its consumers.
    #[inline]
    pub fn has_work(broker: &Broker) -> bool {
        !broker.shovels.ready.is_empty()
            && !broker.faults.blocked
            && broker.cx.memory.has_room_to_copy()
            && !broker.store().is_some_and(Store::is_full)
    }

    fn shovel(&mut self, id: OutboxId) -> &mut Shovel {
        &mut self.0.shovels.all[&id]
    }

    /// It does not start until `start_all`, since a file has its queues after its parameters.
    pub fn add(&mut self, parameter: Rc<Parameter>) {
        let shovel = Shovel::new(parameter, self.0.topology.parameters.cluster_name(), self.0.now());
        self.0.shovels.all.insert(self.0.connections.outboxes.open(OUTBOX_LIMIT), shovel);
    }

    pub fn remove(&mut self, key: &ParameterKey) {
        let Some(id) = self.0.shovels.find(key) else { return };
        self.disconnect(id);
        self.0.shovels.all.swap_remove(&id);
        self.0.connections.outboxes.close(id);
        self.0.shovels.set_timer(&mut self.0.cx);
    }

    pub fn start_all(&mut self) {
        if !self.0.shovels.are_held {
            self.start_where(&|_| true);
        }
    }

    pub fn start_due(&mut self) {
        let now = self.0.cx.clock.now;
        self.start_where(&|shovel| shovel.retry_at <= now);
    }

    /// Those that failed for want of a queue or an exchange of this name need not wait any longer.
    pub fn on_declared(&mut self, name: &str) {
        if !self.0.shovels.all.is_empty() {
            self.start_where(&|shovel| {
                let cause = shovel.failure.as_ref().map(Refusal::cause);
                matches!(cause, Some(Cause::NotFound { resource }) if resource.name == name)
            });
        }
    }

    fn start_where(&mut self, is_chosen: &dyn Fn(&Shovel) -> bool) {
        let chosen = self.0.shovels.all.iter().filter(|(_, shovel)| is_chosen(shovel));
        for id in chosen.map(|(&id, _)| id).collect::<Vec<_>>() {
            let Some(spec) = self.shovel(id).spec.clone() else { continue };
            let Some(vhosts) = spec.local_vhosts() else { continue };
            match self.start(id, &spec, vhosts) {
                Ok(()) => {
                    self.shovel(id).retry_at = NEVER;
                    self.0.shovels.all[&id].enter(State::Running, None, &mut self.0.cx);
                    self.0.shovels.ready.insert(id);
                }
                Err(refusal) => self.fail(id, &spec, refusal),
            }
        }
        self.0.shovels.set_timer(&mut self.0.cx);
    }

    /// Sets up what is missing, and leaves the rest as it is.
    fn start(&mut self, id: OutboxId, Spec { route, .. }: &Spec, vhosts: [&str; 2]) -> Result<()> {
        if !self.shovel(id).channels.into_iter().all(|channel| self.0.connections.is_open(channel)) {
            self.disconnect(id);
            for (end, vhost) in vhosts.into_iter().enumerate() {
                let connection = self.0.connect(Login::Shovel, vhost, id, Peer::default())?;
                let channel =
                    self.0.open_channel(connection, None).inspect_err(|_| self.0.close_connection(connection))?;
                self.shovel(id).channels[end] = channel;
            }
        }
        let [source, target] = self.shovel(id).channels;
        if let Some(queue) = route.target_queue() {
            self.ensure_queue(target, queue, route.extras.target_arguments.as_ref())?;
        }
        let queue = match &route.extras.binding {
            Some((exchange, key)) => self.bind_own_queue(id, exchange, key)?,
            None => self.ensure_queue(source, &route.queue, route.extras.source_arguments.as_ref())?,
        };
        if let Some(exchange) = route.exchange.as_ref().filter(|name| !name.is_empty()) {
            self.0.check_exchange(target, exchange)?;
        }
        if self.0.connections[source].consumers.is_empty() { self.consume(id, route, &queue) } else { Ok(()) }
    }

    fn ensure_queue(&mut self, channel: ChannelId, name: &str, arguments: Option<&Table>) -> Result<Name> {
        let declared = match (self.0.check_queue(channel, name), arguments) {
            (Err(_), Some(arguments)) => {
                let spec = QueueSpec { durable: true, arguments: arguments.clone(), ..QueueSpec::default() };
                self.0.declare_queue(channel, name, spec)
            }
            (found, _) => found,
        };
        Ok(declared?.queue)
    }

    fn bind_own_queue(&mut self, id: OutboxId, source: &str, key: &str) -> Result<Name> {
        let (channel, mut queue) = (self.shovel(id).channels[0], self.shovel(id).own_queue.clone());
        self.0.check_exchange(channel, source)?;
        if self.0.check_queue(channel, &queue).is_err() {
            queue = self.0.declare_queue(channel, "", QueueSpec { exclusive: true, ..QueueSpec::default() })?.queue;
            self.shovel(id).own_queue = queue.clone();
        }
        let spec =
            BindingSpec { source, target: Target::Queue, destination: &queue, key, arguments: Fields::default() };
        self.0.bind(channel, spec, Likeness::Exact).map(|()| queue.clone())
    }

    fn consume(&mut self, id: OutboxId, route: &Route, name: &str) -> Result<()> {
        let channel = self.shovel(id).channels[0];
        let queue_id = self.0.readable_queue(channel, name)?;
        let Broker { shovels, queues, connections, cx, .. } = self.0;
        let (shovel, queue) = (&mut shovels.all[&id], &queues[queue_id]);
        let is_stream = queue.kind == Kind::Stream;
        // A place past the end was in another stream of the same name.
        let place = shovel.parameter.next_offset.get().filter(|&offset| is_stream && offset <= queue.next_offset);
        let options = ConsumeOptions {
            tag: shovel.parameter.key.name.clone(),
            prefetch: Some(route.prefetch.into()),
            arguments: route.consumer_arguments(place),
            ..ConsumeOptions::default()
        };
        let cursor = queues.admit_consumer(queue_id, channel, &options, connections, cx)?;
        shovel.keep_place(is_stream.then_some(cursor.next), cx);
        shovel.remaining = shovel.remaining.or(route.extras.delete_after.count(queue.ready as u64));
        self.0.consume(channel, name, options).map(drop)
    }

    fn disconnect(&mut self, id: OutboxId) {
        self.shovel(id).own_queue = Name::default();
        for channel in mem::take(&mut self.shovel(id).channels) {
            if let Ok(channel) = self.0.connections.channel(channel) {
                self.0.close_connection(channel.connection);
            }
        }
        // With no consumer left, these are only news of the closes.
        while self.take_notice(id) {}
    }

    /// Gives back what it has been assigned, until it starts again.
    fn fail(&mut self, id: OutboxId, spec: &Spec, refusal: Refusal) {
        let Broker { shovels, cx, .. } = self.0;
        let shovel = &mut shovels.all[&id];
        shovel.retry_at = cx.clock.now.saturating_add(spec.reconnect_delay);
        shovel.enter(State::Terminated, Some(refusal), cx);
        let source = shovel.channels[0];
        while let Some(&(_, consumer)) = self.0.connections.channel(source).ok().and_then(|each| each.consumers.first())
        {
            self.0.remove_consumer(consumer);
        }
    }

    /// Gives each shovel that has something to do a turn.
    pub fn work(&mut self) {
        for id in mem::take(&mut self.0.shovels.ready) {
            let shovel = self.0.shovels.all.get(&id).filter(|shovel| shovel.is_moving());
            let Some(spec) = shovel.and_then(|shovel| shovel.spec.clone()) else { continue };
            let mut place = self.shovel(id).parameter.next_offset.get();
            let result = self.take_turn(id, &spec.route, &mut place);
            let Broker { shovels, cx, .. } = self.0;
            let shovel = &mut shovels.all[&id];
            shovel.keep_place(place, cx);
            match result {
                Ok(()) if shovel.remaining == Some(0) => {
                    let key = shovel.parameter.key.clone();
                    _ = self.0.clear_parameter(&key);
                }
                Ok(()) => continue,
                Err(refusal) if matches!(refusal.cause(), Cause::QueueFull { .. } | Cause::NackedOnPurpose) => {
                    shovel.retry_at = cx.clock.now + (FIRST_PAUSE << shovel.refusals.min(6));
                    shovel.refusals = shovel.refusals.saturating_add(1);
                    shovel.enter(State::Running, Some(refusal), cx);
                }
                Err(refusal) => self.fail(id, &spec, refusal),
            }
            self.0.shovels.set_timer(&mut self.0.cx);
        }
    }

    /// `place` follows it through its stream, if it reads one.
    fn take_turn(&mut self, id: OutboxId, route: &Route, place: &mut Option<u64>) -> Result<()> {
        self.0.shovels.ready.insert(id);
        for _ in 0..TURN {
            if self.shovel(id).remaining == Some(0) || !Self::has_work(self.0) {
                break;
            }
            let Some((message, offset)) = self.next_delivery(id, route, place)? else {
                self.0.shovels.ready.swap_remove(&id);
                break;
            };
            self.publish(id, route, &message)?;
            self.take_notice(id);
            *place = place.map(|_| offset + 1);
            let shovel = self.shovel(id);
            (shovel.moved, shovel.refusals) = (shovel.moved + 1, 0);
            shovel.remaining = shovel.remaining.map(|count| count - 1);
            self.0.cx.pending.spend_on_bytes(message.footprint());
            self.0.cx.pending.spend(12 + 2 * self.0.topology.route.targets.len());
            self.0.run_pending();
            if self.0.cx.pending.is_slice_over() {
                break;
            }
        }
        Ok(())
    }

    /// Looks at it without taking it. Any other notice is the end of the consumer, and so a failure.
    fn next_delivery(
        &mut self,
        id: OutboxId,
        route: &Route,
        place: &mut Option<u64>,
    ) -> Result<Option<(Message, u64)>> {
        let source = self.shovel(id).channels[0];
        let next = self.0.connections.preview(id, |notice| {
            ControlFlow::Break(match notice {
                Notice::Delivery(offer) => Ok((offer.message.into_owned(), offer.entry.offset)),
                Notice::ChannelClosed { refusal, .. } | Notice::ConnectionClosed { refusal, .. } => {
                    Err(refusal.clone())
                }
                Notice::Cancelled { .. } => {
                    *place = None;
                    let vhost = &self.0.topology[self.0.connections[source].vhost];
                    Err(refusal!(NotFound { resource: vhost.queue(&route.queue) }))
                }
            })
        });
        next.transpose()
    }

    fn take_notice(&mut self, id: OutboxId) -> bool {
        let Broker { queues, connections, cx, .. } = self.0;
        queues.take_notice(id, true, connections, cx)
    }

    fn publish(&mut self, id: OutboxId, route: &Route, taken: &Message) -> Result<()> {
        let (exchange, key) = (route.exchange_for(taken.exchange()), route.key_for(taken.routing_key()));
        let mut bytes = Vec::with_capacity(taken.footprint() + 512);
        bytes.put(exchange);
        bytes.put(key);
        route.write_properties(taken.property_bytes(), self.0.now(), &mut bytes);
        let properties = (bytes.len() - exchange.len() - key.len()) as u32;
        bytes.put(taken.body());
        let layout = Layout { exchange: exchange.len() as u8, routing_key: key.len() as u8, properties, notes: 0 };
        let message = Message::new(layout, &bytes).map_err(Refusal::malformed_message)?;

        let channel = self.shovel(id).channels[1];
        let routed = self.0.route(channel, &message)?;
        if let Some(queue) = route.target_queue().filter(|_| self.0.topology.route.targets.is_empty()) {
            return Err(refusal!(NotFound {
                resource: self.0.topology[self.0.connections[channel].vhost].queue(queue)
            }));
        }
        match self.0.publish(channel, message, routed, false)? {
            Outcome::Refused(refusal) => Err(refusal),
            Outcome::Accepted(_) | Outcome::Returned(_) => Ok(()),
        }
    }
}
