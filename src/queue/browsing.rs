//! An operator's way to a queue's ready messages: any of them, by its offset, wherever it stands.

use super::{Got, Queues, Ready, Waiting};
use crate::context::{Context, Dropped};
use crate::ids::QueueId;
use crate::message::Entry;
use crate::refusal::Result;

impl Queues {
    /// In the order that they would be delivered, less the first `skip`.
    pub fn ready_offsets(&self, id: QueueId, skip: usize) -> impl Iterator<Item = u64> {
        self.contents(id).ready(skip).map(Ready::offset)
    }

    /// `None` if it is not ready any more.
    pub fn read_ready(&self, id: QueueId, offset: u64, cx: &mut Context) -> Result<Option<Entry>> {
        let Some(ready) = self.contents(id).find_ready(offset) else { return Ok(None) };
        self[id].read(ready, cx).map(Some).ok_or_else(|| self[id].unreadable(cx))
    }

    /// As a consumer would get it.
    pub fn show_ready(&self, id: QueueId, offset: u64, cx: &mut Context) -> Result<Option<Got>> {
        Ok(self.read_ready(id, offset, cx)?.map(|entry| Got::new(&self[id], &entry)))
    }

    /// Memory and storage still have the message, until the queue is told to `forget` it.
    pub fn remove_ready(&mut self, id: QueueId, offset: u64, cx: &mut Context) -> Result<Option<Waiting>> {
        let Some((queue, contents)) = self.with_contents(id) else { return Ok(None) };
        contents.check_purge(queue)?;
        let Some(stub) = contents.find_ready(offset).and_then(|ready| queue.stub(ready, cx)) else { return Ok(None) };
        queue.count_out(stub.body_size);
        queue.schedule_dispatch(cx);
        Ok(contents.remove_ready(offset, &mut cx.memory))
    }

    /// Returns whether it was there.
    pub fn drop_ready(&mut self, id: QueueId, offset: u64, cx: &mut Context) -> Result<bool> {
        let Some(waiting) = self.remove_ready(id, offset, cx)? else { return Ok(false) };
        self[id].counters.dropped += 1;
        self[id].drop_unread(waiting.as_ready(), Dropped::Purged, cx);
        Ok(true)
    }
}
