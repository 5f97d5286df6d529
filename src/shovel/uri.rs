//! The URI of one end of a shovel, read far enough to tell whether it means this broker.

use crate::definition::Item;
use crate::message::{Field, Name, text};
use crate::refusal::{Result, refusal};

#[derive(Debug)]
pub struct Uri {
    /// With no login and no options, either of which may hold a password.
    pub shown: String,
    /// The vhost, if it is one of this broker's.
    pub local_vhost: Option<Name>,
}

impl Uri {
    /// Of a list, it takes the first. A file's `amqp://localhost` means the broker that the file is for, so that is
    /// this one unless `dials_localhost`.
    pub fn read(item: Item<'_>, key: &str, dials_localhost: bool) -> Result<Self> {
        let given = item.get(key).ok_or_else(|| refusal!(MissingField { key }))?;
        let first = given.as_array().map_or(Some(given), |mut all| all.next());
        let uri = first.and_then(Field::as_str).and_then(|uri| Self::parse(uri, dials_localhost));
        uri.ok_or_else(|| refusal!(InvalidField { key, wanted: "an amqp:// or amqps:// URI" }))
    }

    fn parse(uri: &str, dials_localhost: bool) -> Option<Self> {
        let scheme = ["amqp://", "amqps://"].into_iter().find(|scheme| uri.starts_with(scheme))?;
        let rest = uri[scheme.len()..].split('?').next()?;
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let address = authority.split('@').next_back()?;
        let port = address.split(']').next_back()?.split(':').nth(1);
        // A password with a bare `/` in it would otherwise be shown as a port.
        if port.is_some_and(|port| port.is_empty() || !port.bytes().all(|byte| byte.is_ascii_digit())) {
            return None;
        }
        let host = address.strip_suffix(if scheme == "amqp://" { ":5672" } else { ":5671" }).unwrap_or(address);
        let is_local = address.is_empty() || (!dials_localhost && matches!(host, "localhost" | "127.0.0.1" | "[::1]"));
        let vhost = if path.len() > 1 { decode(&path[1..])? } else { "/".into() };
        Some(Self { shown: format!("{scheme}{address}{path}"), local_vhost: is_local.then_some(vhost) })
    }
}

fn decode(escaped: &str) -> Option<Name> {
    let (mut bytes, mut decoded) = (escaped.bytes(), Vec::new());
    while let Some(byte) = bytes.next() {
        let mut digit = || char::from(bytes.next()?).to_digit(16);
        decoded.push(if byte == b'%' { (digit()? * 16 + digit()?) as u8 } else { byte });
    }
    Some((*text(&decoded)).into())
}
