//! What the core borrows from JavaScript: a place to keep bytes.

use wasm_bindgen::prelude::*;

use crate::store::{Disk, DiskResult};

#[wasm_bindgen]
extern "C" {
    /// The `Disk` of `pkg/src/storage/disk.ts`.
    pub type JsDisk;

    /// Numbers and lengths, alternating.
    #[wasm_bindgen(method, catch)]
    fn list(this: &JsDisk) -> Result<Vec<u32>, js_sys::Error>;

    #[wasm_bindgen(method, catch)]
    fn read(this: &JsDisk, segment: u32, offset: u32, into: &mut [u8]) -> Result<(), js_sys::Error>;

    #[wasm_bindgen(method, catch)]
    fn append(this: &JsDisk, segment: u32, bytes: &[u8]) -> Result<(), js_sys::Error>;

    #[wasm_bindgen(method, catch)]
    fn remove(this: &JsDisk, segment: u32) -> Result<(), js_sys::Error>;

    #[wasm_bindgen(method, catch)]
    fn truncate(this: &JsDisk, segment: u32, length: u32) -> Result<(), js_sys::Error>;
}

fn message(error: js_sys::Error) -> String {
    error.message().into()
}

impl Disk for JsDisk {
    fn list(&mut self) -> DiskResult<Vec<(u32, u32)>> {
        Ok(Self::list(self).map_err(message)?.as_chunks().0.iter().map(|&[number, length]| (number, length)).collect())
    }

    fn read(&mut self, segment: u32, offset: u32, into: &mut [u8]) -> DiskResult<()> {
        Self::read(self, segment, offset, into).map_err(message)
    }

    fn append(&mut self, segment: u32, bytes: &[u8]) -> DiskResult<()> {
        Self::append(self, segment, bytes).map_err(message)
    }

    fn remove(&mut self, segment: u32) -> DiskResult<()> {
        Self::remove(self, segment).map_err(message)
    }

    fn truncate(&mut self, segment: u32, length: u32) -> DiskResult<()> {
        Self::truncate(self, segment, length).map_err(message)
    }
}
