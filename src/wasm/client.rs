//! Shovels: the host opens their sockets and moves their bytes, and `client` does the rest.

use wasm_bindgen::prelude::*;

use super::time::system_time;
use super::values::table;
use crate::client;
use crate::definition::{Item, SHOVEL};
use crate::refusal::Result;
use crate::shovel::{Route, Spec};
use crate::topology::{Parameter, ParameterKey};

#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum End {
    Source,
    Target,
}

impl From<End> for client::End {
    fn from(end: End) -> Self {
        match end {
            End::Source => Self::Source,
            End::Target => Self::Target,
        }
    }
}

/// Each method is that of [`client::Shovel`].
#[wasm_bindgen]
pub struct Shovel(client::Shovel);

#[wasm_bindgen]
impl Shovel {
    #[wasm_bindgen(constructor)]
    pub fn new(route: JsValue) -> Result<Shovel> {
        Ok(Self(client::Shovel::new(Route::new(table(route)?.fields()))))
    }

    /// For one of the core's `remoteShovels`, with `isStream` added.
    pub fn defined(shovel: JsValue) -> Result<Shovel> {
        let shovel = table(shovel)?;
        let shovel = Item(shovel.fields());
        let key = ParameterKey::new(shovel.name("vhost")?, SHOVEL, shovel.name("name")?);
        let parameter = Parameter::new(key, (&shovel.table("value")?).into(), true);
        let mut core = client::Shovel::new(Spec::read(&parameter, shovel.text("cluster")?.unwrap_or(""))?.route);
        if shovel.flag("isStream", false)? {
            core.read_stream_from(shovel.count("nextOffset"));
        }
        Ok(Self(core))
    }

    #[wasm_bindgen(js_name = nextOffset)]
    pub fn next_offset(&self) -> Option<f64> {
        self.0.next_offset().map(|offset| offset as f64)
    }

    #[wasm_bindgen(js_name = isFinished)]
    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    pub fn open(&mut self, end: End, login: JsValue) -> Result<()> {
        self.0.open(end.into(), client::Login::new(table(login)?.fields()));
        Ok(())
    }

    pub fn close(&mut self, end: End) {
        self.0.close(end.into());
    }

    pub fn disconnect(&mut self, end: End) {
        self.0.disconnect(end.into());
    }

    pub fn resume(&mut self) {
        self.0.set_time(system_time());
        self.0.resume();
    }

    pub fn pause(&mut self) {
        self.0.pause();
    }

    #[wasm_bindgen(js_name = countFailure)]
    pub fn count_failure(&mut self) -> u32 {
        self.0.count_failure()
    }

    #[wasm_bindgen(js_name = countSource)]
    pub fn count_source(&mut self) {
        self.0.count_source();
    }

    pub fn receive(&mut self, end: End, bytes: &[u8]) {
        self.0.set_time(system_time());
        self.0.receive(end.into(), bytes);
    }

    #[wasm_bindgen(js_name = takeOutput)]
    pub fn take_output(&mut self, end: End) -> Option<js_sys::Uint8Array> {
        self.0.take_output(end.into(), |bytes| bytes.into())
    }

    pub fn tick(&mut self, end: End, elapsed: u32) {
        self.0.tick(end.into(), elapsed.into());
    }

    #[wasm_bindgen(js_name = wantsInput)]
    pub fn wants_input(&self, end: End) -> bool {
        self.0.wants_input(end.into())
    }

    #[wasm_bindgen(js_name = isReady)]
    pub fn is_ready(&self, end: End) -> bool {
        self.0.is_ready(end.into())
    }

    #[wasm_bindgen(js_name = isClosed)]
    pub fn is_closed(&self, end: End) -> bool {
        self.0.is_closed(end.into())
    }

    pub fn failure(&self, end: End) -> Option<String> {
        self.0.failure(end.into()).map(client::Failure::to_string)
    }

    #[wasm_bindgen(js_name = failureCode)]
    pub fn failure_code(&self, end: End) -> Option<u16> {
        self.0.failure(end.into())?.code()
    }

    #[wasm_bindgen(js_name = awaitsConfirms)]
    pub fn awaits_confirms(&self) -> bool {
        self.0.awaits_confirms()
    }

    #[wasm_bindgen(js_name = isDrained)]
    pub fn is_drained(&self) -> Option<bool> {
        self.0.is_drained()
    }

    pub fn moved(&self) -> f64 {
        self.0.moved() as f64
    }
}
