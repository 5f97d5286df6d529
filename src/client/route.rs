//! Where a shovel takes messages from, and how it publishes them.

use serde::Deserialize;

use super::connection::Connection;
use super::content::Content;
use crate::message::{Properties, Property, Put};

const PERSISTENT: &[u8] = &[2];

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Route {
    pub queue: String,
    pub prefetch: u16,
    pub exchange: String,
    /// `None` keeps each message's own.
    pub routing_key: Option<String>,
    /// Whether the routing key names a queue, which must be there before anything is taken from the source.
    pub is_to_queue: bool,
    /// Whether a message with no delivery mode is made persistent.
    pub persists: bool,
}

impl Route {
    pub(super) fn key_of<'a>(&'a self, content: &'a Content) -> &'a [u8] {
        self.routing_key.as_ref().map_or(content.routing_key(), String::as_bytes)
    }

    pub(super) fn publish(&self, content: &Content, target: &mut Connection) {
        let properties = |out: &mut Vec<u8>| self.write_properties(content.properties(), out);
        target.publish(self.exchange.as_bytes(), self.key_of(content), properties, content.body());
    }

    fn write_properties(&self, bytes: &[u8], out: &mut Vec<u8>) {
        // Whether properties that cannot be read are acceptable is for the target to say.
        let Ok(mut properties) = Properties::split(bytes) else { return out.put(bytes) };
        // A key of the route's replaces all of the message's, so that `CC` cannot send copies elsewhere.
        let loses_cc = self.routing_key.is_some() && properties.header("CC").is_some();
        let gains_mode = self.persists && properties.get(Property::DeliveryMode).is_none();
        if !loses_cc && !gains_mode {
            return out.put(bytes);
        }
        let headers = loses_cc.then(|| properties.headers().without("CC"));
        if let Some(headers) = &headers {
            properties = properties.with_headers(headers.fields());
        }
        if gains_mode {
            properties = properties.with(Property::DeliveryMode, Some(PERSISTENT));
        }
        properties.write(out);
    }
}
