//! A queue's messages in the store: adding them, noting what becomes of them, and reading them back.

use std::mem;
use std::ops::Range;

use super::Store;
use super::index::Slot;
use super::record::{Added, Content, Record, Run, State};
use crate::message::{Entry, Message, Millis, Reader};

/// A smaller message costs less as a copy in each queue than the extra read that a link takes.
const WORTH_SHARING: usize = 2048;

/// A stored message, as far as it is known without reading it.
#[derive(Debug, Clone, Copy)]
pub struct Stub {
    pub offset: u64,
    pub time: Millis,
    pub lane: u8,
    pub body_size: usize,
    pub state: State,
    /// It was out with a consumer when the broker stopped.
    pub was_cut_short: bool,
}

impl State {
    pub fn of(entry: &Entry) -> Self {
        Self { returns: entry.returns, failures: entry.failures, ..Self::default() }
    }
}

impl Store {
    /// Returns false if the store has failed. The change is then never synced, so nobody is told that it is safe.
    pub fn add(&mut self, queue: u64, entry: &Entry) -> bool {
        self.add_record(queue, entry, |added| Record::Add(added, Content::Message(&entry.message)))
    }

    /// Like `add`, for a copy of a message that more has happened to than its entry says.
    pub fn add_with_state(&mut self, queue: u64, entry: &Entry, state: State) {
        if self.add(queue, entry) && state != State::of(entry) {
            self.set_state(queue, entry.offset, state);
        }
    }

    /// Like `add`, for a message that other queues take too. They all pass the same `shared`, which starts as `None`.
    pub fn add_shared(&mut self, queue: u64, entry: &Entry, shared: &mut Option<u64>) -> bool {
        let message = &entry.message;
        if message.as_bytes().len() < WORTH_SHARING || self.failure().is_some() {
            return self.add(queue, entry);
        }
        let shared = *shared.get_or_insert_with(|| {
            let id = self.new_id();
            self.append(&Record::Share { id, content: Content::Message(message) });
            id
        });
        self.add_record(queue, entry, |added| Record::Link { added, shared, body_size: message.body_size() as u32 })
    }

    fn add_record<'a>(&mut self, queue: u64, entry: &Entry, record: impl FnOnce(Added) -> Record<'a>) -> bool {
        if self.failure().is_some() {
            self.changes += 1;
            return false;
        }
        let Entry { offset, time, lane, returns, failures, .. } = *entry;
        self.change(&record(Added {
            queue,
            offset,
            time,
            message_id: entry.message.id(),
            returns: saturate(returns),
            lane,
        }));
        if failures != returns {
            self.set_state(queue, offset, State::of(entry));
        }
        true
    }

    /// If the message is not removed before the next recovery, it will have come back `returns` times.
    pub fn mark_delivered(&mut self, queue: u64, offset: u64, returns: u32) {
        let (run, returns) = (Run { queue, first: offset, count: 1 }, saturate(returns));
        self.index.set_returns(queue, run.offsets(), returns);
        if !(self.delivered.1 == returns && extend(&mut self.delivered.0, run)) {
            self.end_delivered((run, returns));
        }
        self.is_dirty = true;
    }

    pub fn set_state(&mut self, queue: u64, offset: u64, state: State) {
        self.append(&Record::State { queue, offset, state });
        self.is_dirty = true;
    }

    pub fn remove(&mut self, queue: u64, offset: u64) {
        self.unindex(queue, offset);
        let run = Run { queue, first: offset, count: 1 };
        if !extend(&mut self.removed, run) {
            self.end_removed(run);
        }
        self.is_dirty = true;
    }

    /// For a queue whose definition is deleted. That says all that recovery needs to know.
    pub fn forget_all(&mut self, queue: u64) {
        let (places, links) = self.index.remove_queue(queue);
        places.for_each(|place| self.log.count_dead(place));
        links.for_each(|id| self.shared.unlink(id));
    }

    pub(super) fn end_delivered(&mut self, next: (Run, u16)) {
        let (run, returns) = mem::replace(&mut self.delivered, next);
        if run.count > 0 {
            self.log.append(&Record::Deliver { run, returns });
        }
    }

    pub(super) fn end_removed(&mut self, next: Run) {
        let run = mem::replace(&mut self.removed, next);
        if run.count > 0 {
            self.log.append(&Record::Remove(run));
        }
    }

    pub fn stub(&self, queue: u64, offset: u64) -> Option<Stub> {
        Some(self.stub_of(queue, offset, self.index.get(queue, offset)?))
    }

    /// Short runs of offsets, in order, that take in all of a queue's messages.
    pub fn pages(&self, queue: u64) -> Vec<Range<u64>> {
        self.index.pages(queue)
    }

    /// A queue's messages, oldest first.
    pub fn stubs(&self, queue: u64) -> impl Iterator<Item = Stub> {
        self.pages(queue).into_iter().flatten().filter_map(move |offset| self.stub(queue, offset))
    }

    fn stub_of(&self, queue: u64, offset: u64, slot: Slot) -> Stub {
        let mut state = self.index.state(queue, offset).unwrap_or_default();
        // Each delivery since the state was written ended with the broker, which counts as a failure.
        let cut_short = u32::from(slot.returns).saturating_sub(state.returns);
        (state.returns, state.failures) = (state.returns + cut_short, state.failures.saturating_add(cut_short));
        Stub {
            offset,
            time: slot.time,
            lane: slot.lane,
            body_size: slot.body_size as usize,
            state,
            was_cut_short: cut_short > 0,
        }
    }

    /// `None` if the message is not there, or cannot be read, which fails the store.
    pub fn load(&mut self, queue: u64, offset: u64) -> Option<Entry> {
        let slot = self.index.get(queue, offset)?;
        let Stub { time, lane, state: State { returns, failures, .. }, .. } = self.stub_of(queue, offset, slot);
        let message = self.read_message(slot).map_err(|failure| self.fail(failure)).ok()?;
        Some(Entry { message, offset, time, returns, failures, lane, stored: true })
    }

    fn read_message(&mut self, slot: Slot) -> Result<Message, String> {
        let position = slot.place.start;
        let wrong = || format!("the record in {position} is not a message");
        let (added, content) = match self.log.read(position)?.0 {
            Record::Add(added, content) => (added, content),
            Record::Link { added, shared, .. } => {
                match self.log.read(self.shared.place(shared).ok_or_else(wrong)?.start)?.0 {
                    Record::Share { content, .. } => (added, content),
                    _ => return Err(wrong()),
                }
            }
            _ => return Err(wrong()),
        };
        let Content::Written(bytes) = content else { return Err(wrong()) };
        let message = Message::read(&mut Reader(bytes)).map_err(|_| wrong())?;
        message.set_id(added.message_id);
        Ok(message)
    }
}

fn saturate(returns: u32) -> u16 {
    returns.try_into().unwrap_or(u16::MAX)
}

/// Adds `next` to `run` if it follows on.
fn extend(run: &mut Run, next: Run) -> bool {
    let follows = (1..u16::MAX).contains(&run.count) && run.queue == next.queue && run.offsets().end == next.first;
    run.count += u16::from(follows);
    follows
}
