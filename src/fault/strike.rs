//! Where a planned fault meets a message, and what it does there.

use super::plan::Action::{self, CutAfter, CutBefore, Delay, Duplicate, Nack, RestartAfter, RestartBefore};
use super::plan::{FaultPlan, Point, Step};
use crate::connection::{Connections, Party, State, Verdict};
use crate::context::Context;
use crate::ids::{ChannelId, ConsumerId, QueueId};
use crate::message::{Entry, Message, text};
use crate::queue::{Kind, Queues};

const CUTS: [Action; 4] = [CutBefore, CutAfter, RestartBefore, RestartAfter];

/// What is to become of a publish.
#[derive(Debug, PartialEq, Eq)]
pub enum Fate {
    Normal,
    Nacked,
    /// Its connection is cut before it arrives.
    Lost,
}

/// A plan, with the parts of the broker that its faults touch.
pub struct Striker<'a> {
    pub plan: &'a mut FaultPlan,
    pub connections: &'a mut Connections,
    pub queues: &'a mut Queues,
    pub cx: &'a mut Context,
}

impl Striker<'_> {
    /// `id` is the one that the message is about to get. A direct reply is never nacked.
    #[cold]
    pub fn on_publish(mut self, channel: ChannelId, message: &Message, id: u64, is_reply: bool) -> Fate {
        if self.connections[channel].party == Party::Broker && self.plan.is_exploring {
            self.plan.spared.insert(id);
        }
        if self.is_cut(channel) {
            return Fate::Lost;
        }
        let allows = (!is_reply).then_some(Nack).into_iter().chain(CUTS).collect();
        match self.reach(Step::Publish, channel, None, Some(message), allows) {
            Some(Nack) => Fate::Nacked,
            Some(action) if action.loses_step() => Fate::Lost,
            _ => Fate::Normal,
        }
    }

    /// Looks for new consumers and new assignments, once a command is over and before any client can hear of them.
    #[cold]
    pub fn after_command(mut self) {
        self.plan.assigned.retain(|&id, _| self.connections.consumer(id).is_some());
        for id in self.connections.consumers().map(|(id, _)| id).collect::<Vec<_>>() {
            let count = self.connections[id].assigned.len();
            let known = self.plan.assigned.insert(id, count);
            if known.is_none() {
                self.on_consume(id);
            }
            for index in known.unwrap_or(0)..count {
                self.on_assign(id, index);
            }
            // What was assigned to a consumer must reach it before the news that it has ended.
            if self.connections[id].state == State::Cancelled
                && let Some(withheld) = self.plan.withheld.swap_remove(&id)
            {
                self.connections.post_withheld(id, withheld);
            }
        }
    }

    fn on_consume(&mut self, id: ConsumerId) {
        let (channel, queue) = (self.connections[id].channel, self.connections[id].queue);
        // A temporary queue is consumed for one request, and says nothing of whether a service is starting.
        if self.queues.get(queue).is_some_and(|queue| !queue.spec.exclusive && !queue.spec.auto_delete) {
            self.reach(Step::Consume, channel, Some(queue), None, Vec::new());
        }
    }

    /// Whatever strikes here withholds the notice. For a cut, the host releases it once the link has gone.
    fn on_assign(&mut self, id: ConsumerId, index: usize) {
        let consumer = &self.connections[id];
        let (channel, queue, message) = (consumer.channel, consumer.queue, consumer.assigned[index].message.clone());
        let is_slow = self.plan.withheld.contains_key(&id);
        let mut allows = Vec::new();
        if !is_slow && self.connections.consumers().len() > 1 {
            allows.push(Delay);
        }
        // Only on a socket is a delivery ever on its way.
        if !is_slow && !self.connections[self.connections[channel].connection].peer.name.is_empty() {
            allows.extend([CutBefore, RestartBefore]);
        }
        if self.reach(Step::Assign, channel, Some(queue), Some(&message), allows).is_some() || is_slow {
            *self.plan.withheld.get_or_default(id) += 1;
            self.connections.withhold_last(id);
        }
    }

    pub fn release_slow_consumers(self) {
        for (id, withheld) in self.plan.withheld.drain(..) {
            self.connections.post_withheld(id, withheld);
        }
    }

    /// For the delivery whose notice has just been taken.
    #[cold]
    pub fn on_deliver(mut self, id: ConsumerId, entry: Entry) {
        if let Some(count) = self.plan.assigned.get_mut(&id) {
            *count = count.saturating_sub(1);
        }
        let Some((channel, queue)) = self.connections.consumer(id).map(|each| (each.channel, each.queue)) else {
            return;
        };
        let tag = self.connections[channel].unacked.upcoming_tag() - 1;
        let allows = self.may_duplicate(channel, tag).then_some(Duplicate).into_iter().chain([CutAfter, RestartAfter]);
        if self.reach(Step::Deliver, channel, Some(queue), Some(&entry.message), allows.collect()) == Some(Duplicate) {
            self.plan.superseded.insert((channel, tag));
            self.queues.requeue_copy(channel, tag, self.connections, self.cx);
        }
    }

    /// What a client's ack, nack or reject comes to. It is `None` if that is lost with its connection.
    #[cold]
    pub fn on_settle(mut self, channel: ChannelId, tag: u64, multiple: bool, verdict: Verdict) -> Option<Verdict> {
        let Ok(unacked) = self.connections.channel(channel).map(|channel| &channel.unacked) else {
            return Some(verdict);
        };
        if self.is_cut(channel) {
            return None;
        }
        let Some((queue, message)) = unacked.get(tag).map(|held| (held.queue, held.entry.message.clone())) else {
            return Some(verdict);
        };
        let is_superseded = self.plan.superseded.swap_remove(&(channel, tag)) && !multiple;
        let may_lose_ack = verdict == Verdict::Ack && !multiple && !is_superseded && self.may_duplicate(channel, tag);
        let allows = may_lose_ack.then_some(Duplicate).into_iter().chain(CUTS).collect();
        match self.reach(Step::Settle, channel, Some(queue), Some(&message), allows) {
            Some(action) if action.loses_step() => None,
            Some(Duplicate) => Some(Verdict::Abandon),
            _ if is_superseded => Some(Verdict::Ack),
            _ => Some(verdict),
        }
    }

    /// A message comes again only to a consumer that acks, from a queue that takes messages back.
    fn may_duplicate(&self, channel: ChannelId, tag: u64) -> bool {
        let held = self.connections[channel].unacked.get(tag).filter(|held| held.consumer.is_some());
        held.and_then(|held| self.queues.get(held.queue)).is_some_and(|queue| queue.kind != Kind::Stream)
    }

    fn is_cut(&self, channel: ChannelId) -> bool {
        self.plan.cut.contains(&self.connections[channel].connection)
    }

    /// Notes a point, and returns the fault that strikes there.
    fn reach(
        &mut self,
        step: Step,
        id: ChannelId,
        queue: Option<QueueId>,
        message: Option<&Message>,
        mut allows: Vec<Action>,
    ) -> Option<Action> {
        let channel = &self.connections[id];
        if channel.party == Party::Shovel || channel.transaction.is_some() || self.is_cut(id) {
            return None;
        }
        // Of what is done on the broker itself, only its handlers are clients. The rest is the test's.
        allows.retain(|action| channel.party == Party::Client || matches!(action, Duplicate | Delay));
        let action = self.plan.reach(Point {
            step,
            index: 0,
            allows,
            struck_by: None,
            at: self.cx.trace.history().count(),
            time: self.cx.clock.wall_time(),
            connection: channel.site.connection,
            id: message.filter(|_| step != Step::Publish).map(Message::id),
            queue: queue.and_then(|id| self.queues.get(id)).map(|queue| queue.name.clone()),
            exchange: (*text(message.map_or(&[], Message::exchange))).into(),
            routing_key: (*text(message.map_or(&[], Message::routing_key))).into(),
        })?;
        match action {
            _ if step == Step::Assign => {}
            CutBefore | CutAfter => _ = self.plan.cut.insert(channel.connection),
            RestartBefore | RestartAfter => {
                let clients = self.connections.connections().filter(|(_, each)| each.party == Party::Client);
                self.plan.cut.extend(clients.map(|(id, _)| id));
            }
            Duplicate | Nack | Delay => {}
        }
        Some(action)
    }
}
