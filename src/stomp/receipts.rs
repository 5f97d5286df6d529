//! The receipts of SEND frames. Each waits until its message is safe, and they leave in order.

use std::collections::VecDeque;

use super::output::Frames;
use crate::message::shrink_if_sparse;
use crate::store::Receipt;

#[derive(Default)]
pub struct Receipts {
    /// Their frames, end to end.
    frames: Vec<u8>,
    runs: VecDeque<Run>,
}

/// The frames that wait for one sync.
struct Run {
    count: u64,
    length: usize,
    receipt: Receipt,
}

impl Receipts {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// The bytes that it keeps.
    pub fn size(&self) -> usize {
        self.frames.capacity() + self.runs.capacity() * size_of::<Run>()
    }

    pub fn push(&mut self, id: &[u8], receipt: Receipt) {
        let start = self.frames.len();
        self.frames.receipt(id);
        let length = self.frames.len() - start;
        match self.runs.back_mut() {
            Some(run) if run.receipt >= receipt => (run.count, run.length) = (run.count + 1, run.length + length),
            _ => self.runs.push_back(Run { count: 1, length, receipt }),
        }
    }

    /// Writes those that are safe, and returns how many they were.
    pub fn write(&mut self, out: &mut Vec<u8>, is_safe: &dyn Fn(Receipt) -> bool) -> u64 {
        let (mut count, mut length) = (0, 0);
        while let Some(run) = self.runs.pop_front_if(|run| is_safe(run.receipt)) {
            (count, length) = (count + run.count, length + run.length);
        }
        if count > 0 {
            out.extend_from_slice(&self.frames[..length]);
            self.frames.drain(..length);
            self.frames.shrink_to(2 * self.frames.len());
            shrink_if_sparse(&mut self.runs);
        }
        count
    }
}
