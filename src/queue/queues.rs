//! All of a broker's queues: making and removing them, and passing each command to the right kind.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use slotmap::SlotMap;

use super::kind::Contents;
use super::{AppliedPolicies, Arrival, Dispatch, Queue, QueueSpec, Ready, Role, Waiting};
use crate::connection::Connections;
use crate::context::{Context, Dropped, Timer, Use};
use crate::ids::{QueueId, VhostId};
use crate::message::{Field, Message, Millis, NEVER, Name, Table};
use crate::refusal::Result;
use crate::store::Stub;

#[derive(Default)]
pub struct Queues {
    /// Boxed, so that the buffer that must double as they grow in number is small.
    queues: SlotMap<QueueId, (Box<Queue>, Box<dyn Contents>)>,
    reply_queues: usize,
}

impl Index<QueueId> for Queues {
    type Output = Queue;

    #[inline]
    fn index(&self, id: QueueId) -> &Queue {
        &self.queues[id].0
    }
}

impl IndexMut<QueueId> for Queues {
    #[inline]
    fn index_mut(&mut self, id: QueueId) -> &mut Queue {
        &mut self.queues[id].0
    }
}

impl Queues {
    #[inline]
    pub fn get(&self, id: QueueId) -> Option<&Queue> {
        self.queues.get(id).map(|(queue, _)| &**queue)
    }

    #[inline]
    pub fn get_mut(&mut self, id: QueueId) -> Option<&mut Queue> {
        self.queues.get_mut(id).map(|(queue, _)| &mut **queue)
    }

    #[inline]
    pub(super) fn with_contents(&mut self, id: QueueId) -> Option<(&mut Queue, &mut dyn Contents)> {
        self.queues.get_mut(id).map(|(queue, contents)| (&mut **queue, &mut **contents as _))
    }

    pub(super) fn contents(&self, id: QueueId) -> &dyn Contents {
        &*self.queues[id].1
    }

    pub fn iter(&self) -> impl Iterator<Item = &Queue> {
        self.queues.values().map(|(queue, _)| &**queue)
    }

    pub fn ids(&self) -> Vec<QueueId> {
        self.queues.keys().collect()
    }

    /// Each has one consumer, which waits for direct replies.
    pub fn reply_queue_count(&self) -> usize {
        self.reply_queues
    }

    /// In the order that they would be delivered.
    pub fn ready(&self, id: QueueId) -> impl Iterator<Item = Ready<'_>> {
        self.contents(id).ready(0)
    }

    /// As a declare reports it.
    pub fn consumer_count(&self, id: QueueId) -> usize {
        self.contents(id).consumer_count(&self[id])
    }

    pub fn add(
        &mut self,
        name: Name,
        vhost: (VhostId, Name),
        spec: QueueSpec,
        role: Role,
        cx: &mut Context,
    ) -> QueueId {
        cx.memory.charge(Use::Declarations, spec.footprint(&name));
        self.reply_queues += usize::from(role == Role::ReplyTo);
        let contents = (spec.kind().rules().new_contents)(&cx.release);
        let id = self.queues.insert_with_key(|id| {
            (Box::new(Queue::new(id, name, vhost, spec, role, Rc::clone(&cx.release))), contents)
        });
        let queue = &mut self[id];
        queue.store_id = cx.new_store_id(queue.spec.durable);
        queue.renew_lease(cx);
        queue.save(cx);
        if role == Role::Deleted {
            // This is also what removes it, once it has none.
            queue.schedule_dead_letters(cx);
        }
        id
    }

    /// They take effect at once.
    pub fn apply_policies(&mut self, id: QueueId, policies: AppliedPolicies, cx: &mut Context) {
        let queue = &mut self[id];
        if queue.is_visible() && policies != queue.policies {
            queue.policies = policies;
            queue.settings = queue.sources().settings();
            queue.renew_lease(cx);
            queue.schedule_dispatch(cx);
        }
    }

    /// Changes its `x-expires`, as an MQTT client does to the queues of its session.
    pub fn set_expires(&mut self, id: QueueId, expires: Millis, cx: &mut Context) {
        const KEY: &str = "x-expires";
        let expires = (expires != NEVER).then_some(expires);
        let Some(queue) = self.get_mut(id) else { return };
        if queue.spec.arguments.get(KEY).and_then(Field::as_count) == expires {
            return;
        }
        cx.memory.refund(Use::Declarations, queue.spec.footprint(&queue.name));
        queue.spec.arguments = queue.spec.arguments.fields().without(KEY);
        if let Some(expires) = expires {
            queue.spec.arguments.set(KEY, expires.cast_signed().into());
        }
        cx.memory.charge(Use::Declarations, queue.spec.footprint(&queue.name));
        queue.settings = queue.sources().settings();
        queue.renew_lease(cx);
        queue.save(cx);
    }

    /// Returns the number of messages that a delete reports.
    pub fn check_delete(&self, id: QueueId, if_unused: bool, if_empty: bool) -> Result<usize> {
        self.contents(id).check_delete(&self[id], if_unused, if_empty)
    }

    /// Drops its messages and cancels its consumers. Dead letters that have not been offered yet still go on.
    pub fn remove(&mut self, id: QueueId, connections: &mut Connections, cx: &mut Context) {
        let Some((mut queue, mut contents)) = self.queues.remove(id) else { return };
        cx.memory.refund(Use::Declarations, queue.spec.footprint(&queue.name));
        self.reply_queues -= usize::from(queue.role == Role::ReplyTo);
        for timer in [Timer::Expiry(id), Timer::Retention(id)] {
            cx.timers.set(timer, &mut { queue.expiry_due }, NEVER);
        }
        cx.timers.set(Timer::Unused(id), &mut queue.unused_due, NEVER);
        for consumer in queue.consumers.ids() {
            connections.announce_cancel(consumer);
        }
        if queue.store_id.is_some() {
            cx.erase(&|| queue.describe(queue.store_id));
        }

        let is_final = queue.role == Role::Deleted || queue.settings.dead_letter.is_none() || cx.is_stopping;
        queue.drop_dead_letters(Dropped::Deleted, &|letter| is_final || letter.taken_by.is_some(), cx);
        if queue.dead_letters.front().is_some() {
            self.keep_dead_letters_of(&mut queue, cx);
        } else if let Some((store, store_id)) = cx.store_for(queue.store_id.take()) {
            store.forget_all(store_id);
        }
        contents.clear(&mut queue, Dropped::Deleted, cx);
    }

    /// Leaves in a deleted queue's place one that has only its dead letters, and its route for them.
    fn keep_dead_letters_of(&mut self, deleted: &mut Queue, cx: &mut Context) {
        let mut arguments = Table::default();
        for (key, value, _) in deleted.sources().in_effect() {
            if matches!(key, "dead-letter-exchange" | "dead-letter-routing-key") {
                arguments = arguments.with(&format!("x-{key}"), value);
            }
        }
        let spec = QueueSpec { durable: deleted.spec.durable, arguments, ..QueueSpec::default() };
        let vhost = (deleted.vhost, deleted.vhost_name.clone());
        let id = self.add(
            deleted.name.clone(),
            vhost,
            spec.with_default_kind(deleted.kind, &deleted.release),
            Role::Deleted,
            cx,
        );
        self[id].inherit_dead_letters(deleted, cx);
    }

    /// Drops the messages that are ready or wait to be retried, and returns how many there were.
    pub fn purge(&mut self, id: QueueId, cx: &mut Context) -> Result<usize> {
        let (queue, contents) = &mut self.queues[id];
        contents.check_purge(queue)?;
        let mut count = queue.ready + queue.retries.len();
        if cx.release.purge_takes_dead_letters {
            count += queue.dead_letters.refused_count();
            queue.drop_dead_letters(Dropped::Purged, &|letter| letter.taken_by.is_some(), cx);
        }
        contents.clear(queue, Dropped::Purged, cx);
        queue.schedule_dispatch(cx);
        Ok(count)
    }

    /// Empties every queue, streams too, and starts their counts afresh.
    pub fn reset(&mut self, cx: &mut Context) {
        for (queue, contents) in self.queues.values_mut() {
            queue.drop_dead_letters(Dropped::Purged, &|_| true, cx);
            if queue.ready + queue.retries.len() > 0 {
                contents.clear(queue, Dropped::Purged, cx);
                // No message is left to tell a restart where a stream's offsets had got to.
                queue.save(cx);
            }
            (queue.counters, queue.counts, queue.tally) = Default::default();
            queue.schedule_dispatch(cx);
        }
    }

    /// Drops the messages that a restart would lose.
    pub fn drop_transient_messages(&mut self, id: QueueId, is_lost: &dyn Fn(&Message) -> bool, cx: &mut Context) {
        let (queue, contents) = &mut self.queues[id];
        contents.drop_transient(queue, is_lost, cx);
        if !queue.rules().is_always_durable {
            let is_lost = |waiting: &Waiting| matches!(waiting, Waiting::InMemory(entry) if is_lost(&entry.message));
            queue.drop_dead_letters(Dropped::Restart, &|letter| is_lost(&letter.waiting), cx);
        }
        queue.schedule_dispatch(cx);
    }

    /// Returns false if the queue is full, and refused the message.
    #[inline]
    pub fn accept(
        &mut self,
        id: QueueId,
        arrival: &mut Arrival<'_>,
        connections: &mut Connections,
        cx: &mut Context,
    ) -> bool {
        let (queue, contents) = &mut self.queues[id];
        contents.accept(queue, arrival, connections, cx)
    }

    /// Runs a dispatch that was scheduled.
    pub fn dispatch(&mut self, id: QueueId, connections: &mut Connections, cx: &mut Context) {
        if let Some((queue, contents)) = self.with_contents(id)
            && queue.dispatch == Dispatch::Scheduled
        {
            queue.dispatch = Dispatch::Done;
            contents.dispatch(queue, connections, cx);
        }
    }

    /// For a queue that waited for memory, for a sync, or for the next slice.
    pub fn wake(&mut self, id: QueueId, cx: &mut Context) {
        if let Some(queue) = self.get_mut(id) {
            queue.schedule_dispatch(cx);
        }
    }

    /// Schedules what earlier slices left undone.
    pub fn resume_deferred(&mut self, cx: &mut Context) {
        for id in std::mem::take(&mut cx.pending.deferred_dispatches) {
            if let Some(queue) = self.get_mut(id) {
                queue.dispatch = Dispatch::Done;
                queue.schedule_dispatch(cx);
            }
        }
        cx.pending.dead_letters.extend(cx.pending.deferred_dead_letters.drain(..));
    }

    /// Its timer for expiry or retention has fired.
    pub fn on_timer(&mut self, id: QueueId, timer: Timer, cx: &mut Context) {
        let queue = &mut self[id];
        cx.timers.set(timer, &mut queue.expiry_due, NEVER);
        queue.retry_dead_letters_if_due(cx);
        queue.schedule_dispatch(cx);
    }

    /// Adds a message from a store or a snapshot, after those before it.
    pub fn restore(&mut self, id: QueueId, stub: Stub, waiting: Waiting, cx: &mut Context) -> Result<(), String> {
        let (queue, contents) = &mut self.queues[id];
        queue.next_offset = queue.next_offset.max(stub.offset + 1);
        if let Waiting::InMemory(entry) = &waiting {
            cx.memory.hold(&entry.message);
        }
        queue.schedule_dispatch(cx);
        match stub.state.death {
            Some(reason) => queue.add_dead_letter(waiting, reason, cx),
            // It was out with a consumer when the queue was deleted.
            None if queue.role == Role::Deleted => queue.forget(waiting.as_ready(), cx),
            None => contents.restore(queue, stub, waiting, cx)?,
        }
        Ok(())
    }
}
