//! Connections, channels and their methods. An `arguments` parameter is the length of a table in the inbox.

use wasm_bindgen::prelude::*;

use super::values::to_js;
use super::{Core, from_handle, to_handle};
use crate::access::Login;
use crate::broker::Broker;
use crate::connection::{ConsumeOptions, Peer};
use crate::exchange::{ExchangeSpec, Likeness};
use crate::ids::{ChannelId, OutboxId};
use crate::message::{Fields, Layout};
use crate::observe::explain;
use crate::queue::QueueSpec;
use crate::refusal::{Result, refusal};
use crate::topology::{BindingSpec, Target};

#[wasm_bindgen]
impl Core {
    fn on<T>(
        &mut self,
        channel: f64,
        arguments: usize,
        command: impl FnOnce(&mut Broker, ChannelId, Fields<'_>) -> Result<T>,
    ) -> Result<T> {
        let channel = from_handle(channel);
        let result = command(&mut self.sessions.command(), channel, self.inbox.table(arguments)?);
        result.map_err(|refusal| self.sessions.close_for(channel, refusal))
    }

    pub fn connect(&mut self, vhost: &str, user: &str, password: &str, is_management: bool) -> Result<f64> {
        let login = self.broker().log_in(user.as_bytes(), password.as_bytes(), true);
        let login = login.map(|login| if is_management { Login::Management(user.into()) } else { login });
        let (login, mut broker) = (login.ok_or_else(|| refusal!(LoginRefused { user })), self.sessions.command());
        let connection = login.and_then(|login| broker.connect(login, vhost, self.outbox, Peer::default()));
        connection.map(to_handle).inspect_err(|refusal| broker.refuse_handshake(refusal, &Default::default(), true))
    }

    #[wasm_bindgen(js_name = closeConnection)]
    pub fn close_connection(&mut self, connection: f64) {
        self.sessions.whole_command().close_connection(from_handle(connection));
    }

    #[wasm_bindgen(js_name = isConnected)]
    pub fn is_connected(&self, connection: f64) -> bool {
        self.broker().connections.connection(from_handle(connection)).is_ok()
    }

    #[wasm_bindgen(js_name = openChannel)]
    pub fn open_channel(&mut self, connection: f64) -> Result<f64> {
        self.sessions.command().open_channel(from_handle(connection), None).map(to_handle)
    }

    #[wasm_bindgen(js_name = openOwnChannel)]
    pub fn open_own_channel(&mut self, vhost: &str) -> Result<f64> {
        self.sessions.command().open_own_channel(vhost, self.outbox).map(to_handle)
    }

    /// Nobody holds the connection of an own channel, so it closes with the channel.
    #[wasm_bindgen(js_name = closeOwnChannel)]
    pub fn close_own_channel(&mut self, channel: f64) {
        if let Ok(channel) = self.broker().connections.channel(from_handle(channel)) {
            self.close_connection(to_handle(channel.connection));
        }
    }

    #[wasm_bindgen(js_name = closeChannel)]
    pub fn close_channel(&mut self, channel: f64) {
        self.sessions.whole_command().close_channel(from_handle(channel));
    }

    #[wasm_bindgen(js_name = isOpen)]
    pub fn is_open(&self, channel: f64) -> bool {
        self.broker().connections.is_open(from_handle(channel))
    }

    #[wasm_bindgen(js_name = declareExchange)]
    #[expect(clippy::too_many_arguments, reason = "each crosses as a plain value")]
    pub fn declare_exchange(
        &mut self,
        channel: f64,
        name: &str,
        kind: &str,
        durable: bool,
        auto_delete: bool,
        internal: bool,
        arguments: usize,
    ) -> Result<()> {
        self.on(channel, arguments, |broker, id, arguments| {
            let spec =
                ExchangeSpec { kind: kind.into(), durable, auto_delete, internal, arguments: arguments.to_table() };
            broker.declare_exchange(id, name, spec)
        })
    }

    #[wasm_bindgen(js_name = checkExchange)]
    pub fn check_exchange(&mut self, channel: f64, name: &str) -> Result<()> {
        self.on(channel, 0, |broker, id, _| broker.check_exchange(id, name))
    }

    #[wasm_bindgen(js_name = deleteExchange)]
    pub fn delete_exchange(&mut self, channel: f64, name: &str, if_unused: bool) -> Result<()> {
        self.on(channel, 0, |broker, id, _| broker.delete_exchange(id, name, if_unused))
    }

    #[wasm_bindgen(js_name = declareQueue)]
    pub fn declare_queue(
        &mut self,
        channel: f64,
        name: &str,
        durable: bool,
        auto_delete: bool,
        exclusive: bool,
        arguments: usize,
    ) -> Result<JsValue, JsValue> {
        to_js(&self.on(channel, arguments, |broker, id, arguments| {
            broker.declare_queue(
                id,
                name,
                QueueSpec { durable, exclusive, auto_delete, arguments: arguments.to_table() },
            )
        })?)
    }

    #[wasm_bindgen(js_name = checkQueue)]
    pub fn check_queue(&mut self, channel: f64, name: &str) -> Result<JsValue, JsValue> {
        to_js(&self.on(channel, 0, |broker, id, _| broker.check_queue(id, name))?)
    }

    #[wasm_bindgen(js_name = deleteQueue)]
    pub fn delete_queue(&mut self, channel: f64, name: &str, if_unused: bool, if_empty: bool) -> Result<usize> {
        self.on(channel, 0, |broker, id, _| broker.delete_queue(id, name, if_unused, if_empty))
    }

    #[wasm_bindgen(js_name = purgeQueue)]
    pub fn purge_queue(&mut self, channel: f64, name: &str) -> Result<usize> {
        self.on(channel, 0, |broker, id, _| broker.purge_queue(id, name))
    }

    #[expect(clippy::too_many_arguments, reason = "each crosses as a plain value")]
    pub fn bind(
        &mut self,
        channel: f64,
        destination: &str,
        source: &str,
        key: &str,
        to_exchange: bool,
        unbinds: bool,
        arguments: usize,
    ) -> Result<()> {
        let target = if to_exchange { Target::Exchange } else { Target::Queue };
        self.on(channel, arguments, |broker, id, arguments| {
            let spec = BindingSpec { source, target, destination, key, arguments };
            // A JavaScript number has no width, and JSON has lost still more of what a binding was made with.
            if unbinds {
                broker.unbind(id, spec, Likeness::SameJson)
            } else {
                broker.bind(id, spec, Likeness::SameValues)
            }
        })
    }

    /// An outbox for a `for await` consumer. `collectWork` returns `token` whenever it has had a notice.
    #[wasm_bindgen(js_name = openIterator)]
    pub fn open_iterator(&mut self, token: u32) -> f64 {
        let outbox = self.sessions.command().connections.outboxes.open(self.outbox_limit);
        self.iterators.insert(outbox, token);
        to_handle(outbox)
    }

    /// Its consumer must have ended.
    #[wasm_bindgen(js_name = closeIterator)]
    pub fn close_iterator(&mut self, outbox: f64) {
        self.iterators.swap_remove(&from_handle::<OutboxId>(outbox));
        self.sessions.command().connections.outboxes.close(from_handle(outbox));
    }

    /// Lines up the sockets that have had notices for `nextSocket`, and returns the tokens of the iterators that have.
    #[wasm_bindgen(js_name = collectWork)]
    pub fn collect_work(&mut self) -> Option<Vec<u32>> {
        let mut tokens = Vec::new();
        let Broker { connections, shovels, .. } = &mut *self.sessions.command();
        for outbox in connections.outboxes.drain_filled().filter(|&outbox| outbox != self.outbox) {
            match self.iterators.get(&outbox) {
                Some(&token) => tokens.push(token),
                None if shovels.on_notice(outbox) => {}
                None => self.sockets.on_notice(outbox),
            }
        }
        (!tokens.is_empty()).then_some(tokens)
    }

    #[expect(clippy::too_many_arguments, reason = "each crosses as a plain value")]
    pub fn consume(
        &mut self,
        channel: f64,
        queue: &str,
        tag: &str,
        no_ack: bool,
        exclusive: bool,
        prefetch: Option<u32>,
        token: u32,
        outbox: Option<f64>,
        arguments: usize,
    ) -> Result<String> {
        let outbox = outbox.map(from_handle);
        self.on(channel, arguments, |broker, id, arguments| {
            let (tag, arguments) = (tag.into(), arguments.to_table());
            let options =
                ConsumeOptions { tag, no_ack, exclusive, prefetch, arguments, token, outbox, ..Default::default() };
            broker.consume(id, queue, options).map(|tag| tag.to_string())
        })
    }

    pub fn cancel(&mut self, channel: f64, tag: &str) -> Result<()> {
        self.on(channel, 0, |broker, id, _| broker.cancel(id, tag))
    }

    pub fn prefetch(&mut self, channel: f64, count: u32, global: bool) -> Result<()> {
        self.on(channel, 0, |broker, id, _| broker.set_prefetch(id, count, global))
    }

    pub fn recover(&mut self, channel: f64) -> Result<()> {
        self.on(channel, 0, |broker, id, _| broker.recover(id))
    }

    /// For a message from another channel, whose tag could be that of a different message here.
    #[wasm_bindgen(js_name = refuseTag)]
    pub fn refuse_tag(&mut self, channel: f64, tag: u32) -> Result<()> {
        self.on(channel, 0, |_, _, _| Err(refusal!(DeliveredOnOtherChannel { tag: tag.to_string() })))
    }

    /// Of the message in the inbox, given as to `publish`.
    #[expect(clippy::too_many_arguments, reason = "each crosses as a plain value")]
    pub fn explain(
        &mut self,
        channel: f64,
        exchange: u8,
        routing_key: u8,
        properties: u32,
        notes: u32,
        length: usize,
        edition: u32,
    ) -> Result<JsValue, JsValue> {
        let message = self.inbox.message(Layout { exchange, routing_key, properties, notes }, length, edition)?;
        to_js(&explain(&mut self.sessions.command(), from_handle(channel), &message)?)
    }
}
