//! The shovels that parameters define: how they are doing, and what the host needs to run those that name another host.

use wasm_bindgen::prelude::*;

use super::values::list;
use super::{Core, from_handle, to_handle};
use crate::broker::Shovelling;
use crate::definition::SHOVEL;
use crate::ids::OutboxId;
use crate::message::{Field, Table};
use crate::refusal::{Result, refusal};
use crate::shovel::{Shovel, State};
use crate::topology::ParameterKey;

#[wasm_bindgen]
impl Core {
    /// As `ShovelInfo` has them.
    pub(super) fn shovels(&self) -> Result<JsValue, JsValue> {
        list(self.broker().shovels.all.values().map(|shovel| {
            let Shovel { parameter, spec, state, failure, since, moved, .. } = shovel;
            let reason = failure.as_ref().map(|refusal| refusal.cause().to_string());
            Table::default()
                .with("vhost", &parameter.key.vhost)
                .with("name", &parameter.key.name)
                .with("state", state.name())
                .with("since", since.cast_signed())
                .with("moved", moved.cast_signed())
                .with("from", spec.as_ref().map(|spec| &*spec.source.shown))
                .with("to", spec.as_ref().map(|spec| &*spec.target.shown))
                .with("reason", reason.as_deref())
        }))
    }

    /// As `RemoteShovel` in `pkg/src/shovel/defined.ts` has them.
    #[wasm_bindgen(js_name = remoteShovels)]
    pub fn remote_shovels(&self) -> Result<JsValue, JsValue> {
        let broker = self.broker();
        list(broker.shovels.all.iter().filter_map(|(&id, Shovel { parameter, spec, .. })| {
            let spec = spec.as_ref().filter(|spec| spec.local_vhosts().is_none())?;
            let entry = Table::default()
                .with("id", Field::Double(to_handle(id)))
                .with("vhost", &parameter.key.vhost)
                .with("name", &parameter.key.name)
                .with("value", parameter.value())
                .with("isTrusted", parameter.is_trusted)
                .with("cluster", broker.topology.parameters.cluster_name())
                .with("sourceVhost", spec.source.local_vhost.as_ref())
                .with("targetVhost", spec.target.local_vhost.as_ref())
                .with("nextOffset", parameter.next_offset.get().map(u64::cast_signed));
            Some(entry)
        }))
    }

    /// For one of `remoteShovels`, unless it has gone.
    #[wasm_bindgen(js_name = reportShovel)]
    pub fn report_shovel(
        &mut self,
        id: f64,
        state: &str,
        reason: Option<String>,
        moved: f64,
        next_offset: Option<f64>,
    ) {
        let broker = &mut *self.sessions.command();
        let Some(shovel) = broker.shovels.all.get_mut(&from_handle::<OutboxId>(id)) else { return };
        let state = State::ALL.into_iter().find(|each| each.name() == state).unwrap_or(State::Terminated);
        shovel.enter(state, reason.map(|detail| refusal!(InvalidShovel { detail })), &mut broker.cx);
        shovel.keep_place(next_offset.map(|offset| offset as u64), &mut broker.cx);
        shovel.moved = moved as u64;
    }

    /// Keeps new ones from starting, and starts them when it is turned off.
    #[wasm_bindgen(js_name = holdShovels)]
    pub fn hold_shovels(&mut self, on: bool) {
        let mut broker = self.sessions.command();
        broker.shovels.are_held = on;
        Shovelling(&mut broker).start_all();
    }

    /// It keeps its place in a stream.
    #[wasm_bindgen(js_name = restartShovel)]
    pub fn restart_shovel(&mut self, vhost: &str, name: &str) -> Result<()> {
        let (mut broker, key) = (self.sessions.command(), ParameterKey::new(vhost, SHOVEL, name));
        let parameter = broker.topology.parameters.get(&key).cloned().ok_or_else(|| refusal!(NoParameter { name }))?;
        let mut shovelling = Shovelling(&mut broker);
        shovelling.remove(&key);
        shovelling.add(parameter);
        shovelling.start_all();
        Ok(())
    }
}
