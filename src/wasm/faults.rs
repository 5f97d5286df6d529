//! Planned faults: the host adds them, hears when one strikes, and finishes it.

use wasm_bindgen::prelude::*;

use super::Core;
use super::values::{table, to_js};
use crate::fault::PlannedFault;
use crate::refusal::{Result, refusal};

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(js_name = planFault)]
    pub fn plan_fault(&mut self, fault: JsValue) -> Result<()> {
        let fault = PlannedFault::new(table(fault)?.fields());
        let fault = fault.ok_or_else(|| refusal!(InvalidField { key: "fault", wanted: "a step and an action" }))?;
        self.sessions.command().faults.plan.get_or_insert_default().add(fault);
        Ok(())
    }

    /// From now on the core keeps every point at which a fault could strike.
    #[wasm_bindgen(js_name = startExploring)]
    pub fn start_exploring(&mut self) {
        self.sessions.command().faults.plan.get_or_insert_default().is_exploring = true;
    }

    /// Ends the plan, and returns the points that were reached.
    #[wasm_bindgen(js_name = stopExploring)]
    pub fn stop_exploring(&mut self) -> Result<JsValue, JsValue> {
        self.release_slow_consumers();
        to_js(&self.sessions.command().faults.plan.take().unwrap_or_default().points())
    }

    /// The points that faults have struck since the last call, or undefined.
    #[wasm_bindgen(js_name = takeStrikes)]
    pub fn take_strikes(&mut self) -> Result<JsValue, JsValue> {
        match self.sessions.command().faults.plan.as_mut().filter(|plan| plan.has_strikes()) {
            Some(plan) => to_js(&plan.take_strikes()),
            None => Ok(JsValue::UNDEFINED),
        }
    }

    #[wasm_bindgen(js_name = releaseSlowConsumers)]
    pub fn release_slow_consumers(&mut self) {
        if let Some(striker) = self.sessions.command().striker() {
            striker.release_slow_consumers();
        }
    }
}
