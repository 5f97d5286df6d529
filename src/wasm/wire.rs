//! Sockets: the host moves their bytes, and their protocol does the rest.

use wasm_bindgen::prelude::*;

use super::layout::{SocketOrigin, SocketProtocol, SocketStatus};
use super::values::table;
use super::{Core, from_handle, to_handle};
use crate::connection::Address;
use crate::mqtt;
use crate::session::{Origin, Status, Transport};
use crate::{amqp, stomp};

#[wasm_bindgen]
extern "C" {
    /// The `Copier` of `pkg/src/engine/transport.ts`.
    pub type Copier;

    #[wasm_bindgen(method)]
    fn copy(this: &Copier, bytes: &[u8]) -> js_sys::Uint8Array;
}

/// From `{ host, port }`.
fn address(value: JsValue) -> Option<Address> {
    let fields = table(value).ok()?;
    Some(Address { host: fields.get("host")?.as_str()?.into(), port: fields.get("port")?.as_count()?.try_into().ok()? })
}

#[wasm_bindgen]
impl Core {
    #[wasm_bindgen(js_name = acceptSocket)]
    pub fn accept_socket(
        &mut self,
        name: &str,
        client: JsValue,
        server: JsValue,
        origin: SocketOrigin,
        protocol: SocketProtocol,
        is_web: bool,
    ) -> f64 {
        let origin = match origin {
            SocketOrigin::Remote => Origin::Remote,
            SocketOrigin::Loopback => Origin::Loopback,
            SocketOrigin::Intercepted => Origin::Intercepted,
            SocketOrigin::Broker => Origin::Broker,
        };
        let speak = match protocol {
            SocketProtocol::Stomp => stomp::speak,
            SocketProtocol::Amqp => amqp::speak,
            SocketProtocol::Mqtt => mqtt::speak,
        };
        let transport =
            Transport { name: name.into(), client: address(client), server: address(server), origin, is_web };
        to_handle(self.sockets.accept(&mut self.sessions, transport, speak))
    }

    pub fn receive(&mut self, socket: f64, bytes: &[u8]) {
        self.sockets.receive(&mut self.sessions, from_handle(socket), bytes);
    }

    /// Returns false if the host may not keep that much. The connection is then closed.
    pub fn withhold(&mut self, socket: f64, size: usize) -> bool {
        self.sockets.withhold(&mut self.sessions, from_handle(socket), size)
    }

    #[wasm_bindgen(js_name = maxBodySize)]
    pub fn max_body_size(&self) -> usize {
        self.broker().cx.release.max_body_size
    }

    /// Whether more than heartbeats has crossed a socket since this was last asked.
    #[wasm_bindgen(js_name = takeTraffic)]
    pub fn take_traffic(&mut self) -> bool {
        self.sockets.take_traffic()
    }

    #[wasm_bindgen(js_name = setWritable)]
    pub fn set_writable(&mut self, socket: f64, is_writable: bool) {
        self.sockets.set_writable(from_handle(socket), is_writable);
    }

    #[wasm_bindgen(js_name = shutDownSockets)]
    pub fn shut_down_sockets(&mut self, sockets: &[f64]) {
        self.sockets.shut_down(&mut self.sessions, &Vec::from_iter(sockets.iter().copied().map(from_handle)));
    }

    #[wasm_bindgen(js_name = removeSocket)]
    pub fn remove_socket(&mut self, socket: f64) {
        self.sockets.remove(&mut self.sessions, from_handle(socket));
    }

    #[wasm_bindgen(js_name = tickSockets)]
    pub fn tick_sockets(&mut self, elapsed: u32) {
        self.sockets.tick(&mut self.sessions, elapsed.into());
    }

    #[wasm_bindgen(js_name = heartbeatOf)]
    pub fn heartbeat_of(&self, socket: f64) -> u32 {
        self.sockets.heartbeat_of(from_handle(socket)) as u32
    }

    #[wasm_bindgen(js_name = silenceLimitOf)]
    pub fn silence_limit_of(&self, socket: f64) -> u32 {
        self.sockets.silence_limit_of(from_handle(socket)) as u32
    }

    #[wasm_bindgen(js_name = sendHeartbeat)]
    pub fn send_heartbeat(&mut self, socket: f64) {
        self.sockets.send_heartbeat(from_handle(socket));
    }

    /// The next socket that `pollSocket` has something for, or zero.
    #[wasm_bindgen(js_name = nextSocket)]
    pub fn next_socket(&mut self) -> f64 {
        self.sockets.next_ready(&self.sessions).map_or(0.0, to_handle)
    }

    /// Returns the bytes to send, if any. `socketStatus` then says what to do with the socket.
    #[wasm_bindgen(js_name = pollSocket)]
    pub fn poll_socket(&mut self, socket: f64, copier: &Copier) -> Option<js_sys::Uint8Array> {
        // An ack time-out runs from the delivery.
        self.tick();
        let mut output = None;
        let send = |bytes: &[u8]| output = Some(copier.copy(bytes));
        self.socket_status = match self.sockets.poll(&mut self.sessions, from_handle(socket), send) {
            Status::Read => SocketStatus::Read,
            Status::Pause => SocketStatus::Pause,
            Status::HangUp => SocketStatus::HangUp,
        };
        output
    }

    #[wasm_bindgen(js_name = socketStatus)]
    pub fn socket_status(&self) -> SocketStatus {
        self.socket_status
    }
}
