//! What only an administrator does: vhosts, users, policies, definitions, inspection and faults.

use serde::Serialize;
use wasm_bindgen::prelude::*;

use super::{Core, to_js};
use crate::broker::{PolicySpec, Right, Secret, Section, VhostSpec};
use crate::message::{Name, Result, Table, refusal};
use crate::queue::Kind;

fn names(names: &[String]) -> Vec<Name> {
    names.iter().map(|name| name.as_str().into()).collect()
}

fn list(items: impl Iterator<Item = impl Serialize>) -> Result<JsValue, JsValue> {
    let array = js_sys::Array::new();
    for item in items {
        array.push(&to_js(&item)?);
    }
    Ok(array.into())
}

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(js_name = addVhost)]
    pub fn add_vhost(&mut self, name: &str, queue_type: &str, description: &str, tags: Vec<String>) -> Result<()> {
        let spec = VhostSpec {
            default_queue_type: Kind::named(queue_type)?,
            description: description.into(),
            tags: names(&tags),
        };
        self.broker.add_vhost(name, spec)
    }

    #[wasm_bindgen(js_name = deleteVhost)]
    pub fn delete_vhost(&mut self, name: &str) -> Result<()> {
        self.broker.delete_vhost(name)
    }

    #[wasm_bindgen(js_name = addUser)]
    pub fn add_user(&mut self, name: &str, password: &str, tags: Vec<String>) -> Result<()> {
        self.broker.add_user(name, Secret::Password(password), names(&tags))
    }

    #[wasm_bindgen(js_name = deleteUser)]
    pub fn delete_user(&mut self, name: &str) -> Result<()> {
        self.broker.delete_user(name)
    }

    /// The user's tags, or `null` if the login is refused.
    #[wasm_bindgen(js_name = logIn)]
    pub fn log_in(&self, user: &str, password: &str, is_local: bool) -> Result<JsValue, JsValue> {
        to_js(&self.broker.log_in(user.as_bytes(), password.as_bytes(), is_local).map(|_| self.broker.tags(user)))
    }

    #[wasm_bindgen(js_name = vhostsOf)]
    pub fn vhosts_of(&self, user: &str) -> Vec<String> {
        self.broker.vhosts_of(user).map(Name::to_string).collect()
    }

    pub fn permits(&self, user: &str, vhost: &str, right: &str, name: &str) -> bool {
        Right::ALL.into_iter().any(|each| each.name() == right && self.broker.permits(user, vhost, each, name))
    }

    #[wasm_bindgen(js_name = setPermissions)]
    pub fn set_permissions(&mut self, user: &str, vhost: &str, configure: &str, write: &str, read: &str) -> Result<()> {
        self.broker.set_permissions(user, vhost, [configure, write, read])
    }

    #[wasm_bindgen(js_name = clearPermissions)]
    pub fn clear_permissions(&mut self, user: &str, vhost: &str) -> Result<()> {
        self.broker.clear_permissions(user, vhost)
    }

    #[wasm_bindgen(js_name = setPolicy)]
    #[expect(clippy::too_many_arguments, reason = "each crosses as a plain value")]
    pub fn set_policy(
        &mut self,
        vhost: &str,
        name: &str,
        pattern: &str,
        apply_to: &str,
        priority: f64,
        operator: bool,
        definition: usize,
    ) -> Result<()> {
        let (priority, definition) = (priority as i64, self.inbox.table(definition)?);
        self.broker.set_policy(vhost, PolicySpec { name, pattern, apply_to, priority, definition, operator })
    }

    #[wasm_bindgen(js_name = clearPolicy)]
    pub fn clear_policy(&mut self, vhost: &str, name: &str, operator: bool) -> Result<()> {
        self.broker.clear_policy(vhost, name, operator)
    }

    /// Returns the warnings.
    #[wasm_bindgen(js_name = importDefinitions)]
    pub fn import_definitions(&mut self, document: JsValue, vhost: &str) -> Result<Vec<String>> {
        let document: Table = serde_wasm_bindgen::from_value(document).map_err(|error| {
            let cause = String::from(JsValue::from(error).unchecked_into::<js_sys::Error>().message());
            refusal!(PreconditionFailed, "this is not a definitions file: {cause}")
        })?;
        self.broker.import_definitions(document.fields(), vhost)
    }

    #[wasm_bindgen(js_name = exportDefinitions)]
    pub fn export_definitions(&self) -> Result<JsValue, JsValue> {
        to_js(&self.broker.export_definitions())
    }

    /// One list of `exportDefinitions`.
    #[wasm_bindgen(js_name = exportSection)]
    pub fn export_section(&self, name: &str) -> Result<JsValue, JsValue> {
        let section = Section::ALL.into_iter().find(|section| section.name() == name);
        list(section.map(|section| self.broker.export_section(section)).unwrap_or_default().iter())
    }

    pub fn inspect(&self, part: &str) -> Result<JsValue, JsValue> {
        self.view(part, None)
    }

    /// One of the `queues` or `exchanges`, if it exists.
    #[wasm_bindgen(js_name = inspectOne)]
    pub fn inspect_one(&self, part: &str, vhost: &str, name: &str) -> Result<JsValue, JsValue> {
        Ok(self.view(part, Some((vhost, name)))?.unchecked_into::<js_sys::Array>().get(0))
    }

    fn view(&self, part: &str, only: Option<(&str, &str)>) -> Result<JsValue, JsValue> {
        let broker = &self.broker;
        match part {
            "vhosts" => list(broker.inspect_vhosts()),
            "exchanges" => list(broker.inspect_exchanges(only)),
            "queues" => list(broker.inspect_queues(only)),
            "bindings" => list(broker.inspect_bindings()),
            "connections" => list(broker.inspect_connections()),
            "channels" => list(broker.inspect_channels()),
            "consumers" => list(broker.inspect_consumers()),
            _ => to_js(&broker.inspect_totals()),
        }
    }

    #[wasm_bindgen(js_name = forceClose)]
    pub fn force_close(&mut self, id: f64, reason: &str) {
        self.broker.force_close(id as u64, reason);
    }

    #[wasm_bindgen(js_name = dropConnections)]
    pub fn drop_connections(&mut self) {
        self.broker.drop_connections();
    }

    pub fn restart(&mut self) {
        self.broker.restart();
    }

    pub fn block(&mut self, on: bool) {
        self.broker.faults.blocked = on;
    }

    #[wasm_bindgen(js_name = refuseConnections)]
    pub fn refuse_connections(&mut self, on: bool) {
        self.broker.faults.refuse_connections = on;
    }

    #[wasm_bindgen(js_name = refusesConnections)]
    pub fn refuses_connections(&self) -> bool {
        self.broker.faults.refuse_connections
    }

    #[wasm_bindgen(js_name = nackNext)]
    pub fn nack_next(&mut self, count: u32) {
        self.broker.faults.nack_next = count;
    }
}
