export type LogLevel = 'debug' | 'info' | 'warning' | 'error';

/** What a log event is about, as far as that is known. These are as clients gave them, so treat them as untrusted. */
export interface LogDetails {
  /** The connection's id, as in `inspect` and the history. */
  connection?: number;
  /** The ends of the socket, such as `127.0.0.1:50000 -> 127.0.0.1:5672`. */
  peer?: string;
  /** Such as `AMQP 0-9-1` or `Web STOMP 1.2`. */
  protocol?: string;
  /** The name that the client gave its connection. */
  client?: string;
  user?: string;
  vhost?: string;
  channel?: number;
  /** The reply code of a refusal. */
  code?: number;
  /** The text of a refusal or of a failure. */
  reason?: string;
  /** Why a login was refused, which its client is not told. */
  login?: 'anonymous' | 'unknown-user' | 'wrong-password' | 'not-loopback';
  alarm?: 'memory' | 'disk' | 'fault';
  count?: number;
  [other: string]: unknown;
}

/** One line of the log. It never holds a password or a message's body. */
export interface LogEvent extends LogDetails {
  /** The broker's time, in milliseconds since 1970. */
  time: number;
  level: LogLevel;
  /** What happened, such as `'connection-opened'` or `'login-refused'`. */
  event: string;
  /** The same in a sentence, which is safe to print: it is one line, and control characters are escaped. */
  message: string;
}
