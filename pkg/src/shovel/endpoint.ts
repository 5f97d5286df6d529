// What a shovel needs to reach a broker, whatever carries the bytes.
import type { Port, Transport } from '../engine/transport.ts';

/** The shovel's way to a broker. */
export interface Wire extends Pick<Transport, 'setReading' | 'reset'> {
  /** It never has to wait, since a shovel holds only so much, and writes each message once to a wire. */
  write(bytes: Uint8Array): void;
}

/** How a wire tells the shovel what has happened. */
export interface WireListener extends Pick<Port, 'receive'> {
  closed(cause?: Error): void;
}

/** Starts to connect. The wire takes bytes at once, and calls `listener` only after this has returned. */
export type Dial = (listener: WireListener) => Wire;

/** The `Login` of `src/client/handshake.rs`. */
export interface Login {
  readonly user: string;
  readonly password: string;
  readonly vhost: string;
  readonly locale: string;
  readonly channelMax?: number | undefined;
  readonly frameMax?: number | undefined;
  readonly heartbeat?: number | undefined;
}

export interface Endpoint {
  /** For errors, so it has no password in it. */
  readonly name: string;
  readonly login: Login;
  readonly dial: Dial;
}
