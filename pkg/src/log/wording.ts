// The level and the sentence for each of the entries that `src/context/log.rs` has.
import type { LogDetails, LogLevel } from '../types/log.ts';

const CONNECTION_FORCED = 320;

const LOGIN_FAILURES = {
  anonymous:
    'anonymous clients are not let in from there; see anonymous_login_user, mqtt.allow_anonymous and loopback_users',
  'unknown-user': 'there is no such user',
  'wrong-password': 'the password is wrong',
  'not-loopback': 'that user can only connect via localhost; see loopback_users',
};

const ALARMS = { memory: 'memory alarm', disk: 'disk alarm', fault: 'faults.block()' };

function who({ connection, client, peer, protocol, user, vhost }: LogDetails): string {
  const name = `${connection ? `connection ${connection}` : 'shovel'}${client ? ` '${client}'` : ''}`;
  return `${name} (${peer ? `${peer}, ${protocol}, ` : ''}user '${user}', vhost '${vhost}')`;
}

const from = ({ peer }: LogDetails): string => (peer ? ` (${peer})` : '');

/** A connection with no socket is the class's, or lasts for one request to the management API. */
const routine = ({ peer }: LogDetails): LogLevel => (peer ? 'info' : 'debug');

export const WORDING = {
  'connection-opened': (entry) => [routine(entry), `${who(entry)} opened`],
  'connection-closed': (entry) =>
    entry.code
      ? [entry.code === CONNECTION_FORCED ? routine(entry) : 'error', `${who(entry)} closed: ${entry.reason}`]
      : [routine(entry), `${who(entry)} closed`],
  'connection-lost': (entry) => ['warning', `${who(entry)} lost: the client unexpectedly closed its socket`],
  'heartbeats-missed': (entry) => ['error', `${who(entry)} closed: the client missed its heartbeats`],
  'handshake-timed-out': (entry) => ['warning', `connection${from(entry)} closed: its handshake timed out`],
  'login-refused': (entry) => [
    'warning',
    `login refused${entry.user ? ` for user '${entry.user}'` : ''}${from(entry)}: ${entry.login && LOGIN_FAILURES[entry.login]}`,
  ],
  'connection-refused': (entry) => ['warning', `connection refused${from(entry)}: ${entry.reason}`],
  'channel-closed': (entry) => ['error', `channel ${entry.channel} of ${who(entry)} closed: ${entry.reason}`],
  'request-refused': (entry) => ['warning', `request refused on ${who(entry)}: ${entry.reason}`],
  'alarm-raised': ({ alarm }) => ['warning', `publishers are blocked: ${alarm && ALARMS[alarm]} is set`],
  'alarm-cleared': ({ alarm }) => ['warning', `publishers are unblocked: ${alarm && ALARMS[alarm]} is cleared`],
  'shovel-started': ({ client, vhost }) => ['info', `shovel '${client}' in vhost '${vhost}' started`],
  'shovel-failed': ({ client, vhost, reason }) => ['error', `shovel '${client}' in vhost '${vhost}' failed: ${reason}`],
  'events-dropped': ({ count }) => ['warning', `${count} events came too fast to be logged`],
} satisfies Record<string, (entry: LogDetails) => [LogLevel, string]>;
