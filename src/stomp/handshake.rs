//! From CONNECT to an open connection.

use super::connection::Connection;
use super::error::{Error, Result, mistake};
use super::head::Head;
use super::output::Frames;
use super::syntax::integer;
use crate::connection::ProtocolFamily;
use crate::message::{Millis, Put, Table, text};
use crate::refusal::{Cause, Refusal, refusal, violation};
use crate::session::{Sessions, Stage};

/// In milliseconds. Twice this is still within what a host's timer can wait.
const MAX_HEARTBEAT: i64 = 1_000_000_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Version {
    #[default]
    V10,
    V11,
    V12,
}

impl Version {
    /// The newest of those that the client accepts.
    fn agreed_with(head: &Head) -> Option<Self> {
        let accepted = head.get("accept-version").unwrap_or(b"1.0");
        let is_accepted = |version: &Self| accepted.split(|&byte| byte == b',').any(|each| each == version.number());
        [Self::V12, Self::V11, Self::V10].into_iter().find(is_accepted)
    }

    fn protocol(self) -> &'static str {
        ["STOMP 1.0", "STOMP 1.1", "STOMP 1.2"][self as usize]
    }

    fn number(self) -> &'static [u8] {
        &self.protocol().as_bytes()["STOMP ".len()..]
    }
}

impl Connection {
    pub(super) fn connect(&mut self, sessions: &mut Sessions, head: &mut Head) -> Result<()> {
        self.version = Version::agreed_with(head)
            .ok_or_else(|| fatal("Version mismatch", "Supported versions are 1.0,1.1,1.2\n"))?;
        if self.version == Version::V10 {
            head.trim_values();
        }
        let malformed = || fatal("Processing error", "The header 'heart-beat' must be two integers, such as 0,0");
        let (promised, wanted) = heartbeats(head.get("heart-beat").unwrap_or(b"0,0")).ok_or_else(malformed)?;
        self.open(sessions, head)?;
        let (sent, expected) = (in_whole_seconds(wanted), in_whole_seconds(promised));
        (self.socket.heartbeat, self.socket.silence_limit) = (sent, 2 * promised.max(expected));

        let (cx, out) = (&sessions.broker().cx, &mut self.socket.outgoing.bytes);
        out.put(b"CONNECTED\n");
        if !cx.config.stomp.hide_server_info {
            let server = format!("Leveret/{} (RabbitMQ/{})", env!("CARGO_PKG_VERSION"), cx.release.version);
            out.header("server", server.as_bytes());
        }
        out.header("session", self.session.as_bytes());
        out.header("heart-beat", format!("{sent},{expected}").as_bytes());
        out.header("version", self.version.number());
        out.body(&[]);
        Ok(())
    }

    /// For a client whose first frame is not CONNECT.
    #[cold]
    pub(super) fn connect_implicitly(&mut self, sessions: &mut Sessions) -> Result<()> {
        match sessions.broker().cx.config.stomp.implicit_connect {
            true => self.open(sessions, &Head::default()),
            false => Err(mistake!("Illegal command", "You must log in using CONNECT first")),
        }
    }

    fn open(&mut self, sessions: &mut Sessions, head: &Head) -> Result<()> {
        let config = &sessions.broker().cx.config.stomp;
        let user = head.get("login").unwrap_or(config.default_user.as_bytes());
        let password = head.get("passcode").unwrap_or(config.default_pass.as_bytes());
        let vhost = text(head.get("host").unwrap_or(config.default_vhost.as_bytes())).into_owned();
        let login = self.socket.log_in(sessions, user, password);
        let login = login.ok_or_else(|| turned_away(refusal!(LoginRefused { user: text(user) })))?;
        let properties = Table::default().with("product", "STOMP client");
        let protocol = (ProtocolFamily::Stomp, self.version.protocol());
        self.socket.connect(sessions, protocol, login, &vhost, properties).map_err(turned_away)?;
        if let Stage::Open(connection) = self.socket.stage {
            let mut broker = sessions.command();
            self.channel = broker.open_channel(connection, None).map_err(turned_away)?;
            self.session = broker.generate_name("session-", &|_, _| false);
        }
        Ok(())
    }
}

/// How often the client will send, and how often it wants to be sent to. Zero is never.
fn heartbeats(header: &[u8]) -> Option<(Millis, Millis)> {
    let interval = |digits| integer(digits).map(|millis| millis.clamp(0, MAX_HEARTBEAT).cast_unsigned());
    let comma = header.iter().position(|&byte| byte == b',')?;
    interval(&header[..comma]).zip(interval(&header[comma + 1..]))
}

fn in_whole_seconds(interval: Millis) -> Millis {
    if interval == 0 { 0 } else { (interval / 1000).max(1) * 1000 }
}

fn fatal(title: &'static str, detail: &str) -> Error {
    Error::Fatal(title, detail.into(), Some(violation!(CommandInvalid, "{}", detail.trim_ascii())))
}

fn turned_away(refusal: Refusal) -> Error {
    let detail = match refusal.cause() {
        Cause::LoginRefused { user } => format!("Access refused for user '{user}'"),
        Cause::VhostNotFound { vhost } | Cause::VhostNotPermitted { vhost, .. } => {
            format!("Virtual host '{vhost}' access denied")
        }
        cause => cause.to_string(),
    };
    Error::Fatal("Bad CONNECT", detail, Some(refusal))
}
