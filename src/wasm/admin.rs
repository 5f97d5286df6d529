//! What only an administrator does: vhosts, users, policies, definitions, inspection and faults.

use wasm_bindgen::prelude::*;

use super::Core;
use super::values::{list, table, to_js};
use crate::access::{Login, Right, Secret, User};
use crate::broker::Broker;
use crate::connection::Party;
use crate::definition::{Defined, Item, OPERATOR_POLICY, Section};
use crate::message::Name;
use crate::observe::{Export, Inspector, Outline};
use crate::queue::Kind;
use crate::refusal::{Result, refusal};
use crate::topology::{ParameterKey, PolicySpec, Vhost, VhostSpec};

fn names(names: &[String]) -> Vec<Name> {
    names.iter().map(|name| name.as_str().into()).collect()
}

#[wasm_bindgen]
impl Core {
    /// Its `creator` may do anything in it, if it is new. An empty `queue_type` stands for the broker's.
    #[wasm_bindgen(js_name = addVhost)]
    pub fn add_vhost(
        &mut self,
        name: &str,
        queue_type: &str,
        description: &str,
        tags: Vec<String>,
        creator: &str,
    ) -> Result<()> {
        let spec = VhostSpec {
            default_queue_type: if queue_type.is_empty() { None } else { Some(Kind::named(queue_type)?) },
            description: description.into(),
            tags: names(&tags),
        };
        self.sessions.command().put_vhost(name, spec, creator)
    }

    #[wasm_bindgen(js_name = deleteVhost)]
    pub fn delete_vhost(&mut self, name: &str) -> Result<()> {
        self.sessions.command().delete_vhost(name)
    }

    #[wasm_bindgen(js_name = addUser)]
    pub fn add_user(&mut self, name: &str, password: &str, tags: Vec<String>) -> Result<()> {
        self.sessions.command().put_user(name, Secret::Password(password), names(&tags))
    }

    #[wasm_bindgen(js_name = deleteUser)]
    pub fn delete_user(&mut self, name: &str) -> Result<()> {
        self.sessions.command().delete_user(name)
    }

    /// Whether an intercepted client is let in whoever it says it is.
    #[wasm_bindgen(js_name = acceptsAnyLogin)]
    pub fn accepts_any_login(&self) -> bool {
        matches!(self.broker().access.log_in_leniently(b"", b""), Some(Login::Trusted(_)))
    }

    /// The user's tags, or `null` if the login is refused.
    #[wasm_bindgen(js_name = logIn)]
    pub fn log_in(&self, user: &str, password: &str, is_local: bool) -> Result<JsValue, JsValue> {
        let broker = self.broker();
        to_js(&broker.log_in(user.as_bytes(), password.as_bytes(), is_local).map(|_| broker.access.tags(user)))
    }

    #[wasm_bindgen(js_name = hasPermissionsIn)]
    pub fn has_permissions_in(&self, user: &str, vhost: &str) -> bool {
        self.broker().access.permissions(user, vhost).is_some()
    }

    pub fn permits(&self, user: &str, vhost: &str, right: &str, name: &str) -> bool {
        Right::ALL.into_iter().any(|each| each.name() == right && self.broker().access.permits(user, vhost, each, name))
    }

    #[wasm_bindgen(js_name = setPermissions)]
    pub fn set_permissions(&mut self, user: &str, vhost: &str, configure: &str, write: &str, read: &str) -> Result<()> {
        self.sessions.command().set_permissions(user, vhost, [configure, write, read])
    }

    #[wasm_bindgen(js_name = clearPermissions)]
    pub fn clear_permissions(&mut self, user: &str, vhost: &str) -> Result<()> {
        self.sessions.command().clear_permissions(user, vhost)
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
        self.sessions
            .command()
            .set_policy(vhost, PolicySpec { name, pattern, apply_to, priority, definition, operator })
    }

    #[wasm_bindgen(js_name = clearPolicy)]
    pub fn clear_policy(&mut self, vhost: &str, name: &str, operator: bool) -> Result<()> {
        self.sessions.command().clear_policy(vhost, name, operator)
    }

    /// Returns the warnings.
    #[wasm_bindgen(js_name = importDefinitions)]
    pub fn import_definitions(&mut self, document: JsValue, vhost: &str) -> Result<Vec<String>> {
        self.sessions.command().import_definitions(table(document)?.fields(), vhost)
    }

    /// One entry of a section of a definitions file. `author` is the user who sent it over HTTP.
    #[wasm_bindgen(js_name = putDefinition)]
    pub fn put_definition(&mut self, section: &str, entry: JsValue, author: Option<String>) -> Result<()> {
        let section = Section::named(section).ok_or_else(|| refusal!(UnknownField { key: section }))?;
        self.sessions.command().put_definition(section, Item(table(entry)?.fields()), author.as_deref())
    }

    #[wasm_bindgen(js_name = clearTopicPermissions)]
    pub fn clear_topic_permissions(&mut self, user: &str, vhost: &str, exchange: Option<String>) -> Result<()> {
        self.sessions.command().clear_topic_permissions(user, vhost, exchange.as_deref())
    }

    /// A global one has an empty vhost and component.
    #[wasm_bindgen(js_name = clearParameter)]
    pub fn clear_parameter(&mut self, vhost: &str, component: &str, name: &str) -> Result<()> {
        self.sessions.command().clear_parameter(&ParameterKey::new(vhost, component, name))
    }

    #[wasm_bindgen(js_name = setUserLimits)]
    pub fn set_user_limits(&mut self, user: &str, limits: JsValue) -> Result<()> {
        self.sessions.command().set_user_limits(user, table(limits)?)
    }

    #[wasm_bindgen(js_name = exportDefinitions)]
    pub fn export_definitions(&self) -> Result<JsValue, JsValue> {
        to_js(&Export(self.broker()))
    }

    /// What `exportDefinitions` gives, with every list empty.
    #[wasm_bindgen(js_name = emptyDefinitions)]
    pub fn empty_definitions(&self) -> Result<JsValue, JsValue> {
        to_js(&Outline(self.broker()))
    }

    /// The entry of a vhost, a user, a user's permissions, a policy or a parameter, or `null`.
    #[wasm_bindgen(js_name = findDefinition)]
    pub fn find_definition(&self, section: &str, vhost: &str, component: &str, name: &str) -> Result<JsValue, JsValue> {
        let Broker { access, topology, .. } = self.broker();
        let home = topology.vhost_id(vhost).ok().map(|id| &topology[id]);
        let policy = |is_operator| home.and_then(|home| Some(home.policy(name, is_operator)?.describe(&home.name)));
        let stored = match Section::named(section) {
            Some(Section::Vhosts) => home.map(Vhost::describe),
            Some(Section::Users) => access.user(name).ok().map(User::describe),
            Some(Section::Permissions) => access.permissions(name, vhost).map(|each| each.describe()),
            Some(Section::Policies) => policy(false),
            Some(Section::Parameters) if component == OPERATOR_POLICY => policy(true),
            Some(Section::Parameters | Section::GlobalParameters) => {
                topology.parameters.get(&ParameterKey::new(vhost, component, name)).map(|each| each.describe())
            }
            _ => None,
        };
        to_js(&stored.map(|stored| stored.definition))
    }

    /// The totals, with `null` for those that would take a look at every queue.
    pub fn status(&self) -> Result<JsValue, JsValue> {
        to_js(&Inspector(self.broker()).status())
    }

    pub fn inspect(&self, part: &str) -> Result<JsValue, JsValue> {
        let inspector = Inspector(self.broker());
        match part {
            "vhosts" => list(inspector.vhosts()),
            "exchanges" => list(inspector.exchanges()),
            "queues" => list(inspector.queues()),
            "bindings" => list(inspector.bindings()),
            "connections" => list(inspector.connections()),
            "channels" => list(inspector.channels()),
            "consumers" => list(inspector.consumers()),
            "shovels" => self.shovels(),
            _ => to_js(&inspector.totals()),
        }
    }

    /// One of the `queues` or `exchanges`, if it exists.
    #[wasm_bindgen(js_name = inspectOne)]
    pub fn inspect_one(&self, part: &str, vhost: &str, name: &str) -> Result<JsValue, JsValue> {
        let (broker, name) = (self.broker(), name.as_bytes());
        let vhost = broker.topology.vhost_id(vhost).ok().map(|id| &broker.topology[id]);
        let view = if part == "queues" {
            let queue = vhost.and_then(|vhost| vhost.queues.get(name)).map(|&id| &broker.queues[id]);
            queue.filter(|queue| queue.is_visible()).map(|queue| to_js(&Inspector(broker).queue(queue)))
        } else {
            vhost.and_then(|vhost| vhost.exchanges.get(name)).map(|&id| to_js(&Inspector(broker).exchange(id)))
        };
        view.unwrap_or(Ok(JsValue::UNDEFINED))
    }

    /// Closes the connection that `inspect` lists under `id`.
    #[wasm_bindgen(js_name = forceClose)]
    pub fn force_close(&mut self, id: f64, reason: &str) {
        let refusal = refusal!(ClosedByOperator { reason });
        self.sessions
            .command()
            .close_connections_where(&|each| each.party == Party::Client && each.serial == id as u64, &refusal);
    }

    #[wasm_bindgen(js_name = dropConnections)]
    pub fn drop_connections(&mut self) {
        self.sessions
            .whole_command()
            .close_connections_where(&|each| each.party == Party::Client, &refusal!(ConnectionDropped));
    }

    pub fn restart(&mut self) {
        self.sessions.whole_command().restart();
    }

    pub fn block(&mut self, on: bool) {
        self.sessions.command().faults.blocked = on;
    }

    #[wasm_bindgen(js_name = refuseConnections)]
    pub fn refuse_connections(&mut self, on: bool) {
        self.sessions.command().faults.refuse_connections = on;
    }

    /// For a vhost that has none of its own.
    #[wasm_bindgen(js_name = defaultQueueType)]
    pub fn default_queue_type(&self) -> String {
        self.broker().topology.default_queue_type(&VhostSpec::default()).name().into()
    }

    #[wasm_bindgen(js_name = isAtConnectionLimit)]
    pub fn is_at_connection_limit(&self) -> bool {
        self.broker().is_at_connection_limit()
    }

    #[wasm_bindgen(js_name = refusesConnections)]
    pub fn refuses_connections(&self) -> bool {
        self.broker().faults.refuse_connections
    }

    #[wasm_bindgen(js_name = nackNext)]
    pub fn nack_next(&mut self, count: u32) {
        self.sessions.command().faults.nack_next = count;
    }
}
