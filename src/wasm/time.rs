//! Where the time comes from.

use wasm_bindgen::prelude::*;

use crate::message::Millis;

/// If the wall clock and the steady one come this far apart between two readings, the wall clock has been set.
const STEP: f64 = 250.0;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn steady_time() -> f64;
}

pub fn system_time() -> Millis {
    js_sys::Date::now() as Millis
}

pub enum TimeSource {
    /// It moves only when the host says so.
    Manual,
    /// `Date.now()`, whose jumps count as time that has passed, since that is how fake timers move it.
    System,
    /// The same, but checked against a clock that cannot be set.
    Steady { wall_minus_steady: f64 },
}

impl TimeSource {
    pub fn steady() -> Self {
        Self::Steady { wall_minus_steady: js_sys::Date::now() - steady_time() }
    }

    /// The wall clock's time, and how far that has been set since the last reading.
    #[inline]
    pub fn read(&mut self) -> Option<(Millis, i64)> {
        match self {
            Self::Manual => None,
            Self::System => Some((system_time(), 0)),
            Self::Steady { wall_minus_steady } => {
                let (wall, before) = (js_sys::Date::now(), *wall_minus_steady);
                *wall_minus_steady = wall - steady_time();
                let step = *wall_minus_steady - before;
                Some((wall as Millis, if step.abs() > STEP { step as i64 } else { 0 }))
            }
        }
    }
}
