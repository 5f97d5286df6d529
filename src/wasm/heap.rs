//! Growing wasm's memory in few, large steps.

use std::arch::wasm32::memory_size;
use std::hint::black_box;

const PAGE: usize = 64 << 10;
const MAX_STEP: usize = 128 << 20;

/// The allocator asks for one page at a time, and each request costs the host tens of microseconds and can start a
/// garbage collection. Pages that are never touched cost nothing.
#[derive(Debug)]
pub struct Heap {
    pages: usize,
}

impl Heap {
    pub fn new() -> Self {
        Self { pages: memory_size::<0>() }
    }

    /// If the memory has had to grow, doubles it.
    #[inline]
    pub fn keep_ahead(&mut self) {
        if memory_size::<0>() != self.pages {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        let mut room = Vec::<u8>::new();
        // The allocator keeps what is freed. If there is no more to be had, it goes on by single pages.
        _ = room.try_reserve_exact(memory_size::<0>().min(MAX_STEP / PAGE) * PAGE);
        drop(black_box(room));
        self.pages = memory_size::<0>();
    }
}
