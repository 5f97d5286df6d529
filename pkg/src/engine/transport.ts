// A transport is one byte duplex with back-pressure: `Transport` is the half that the broker calls, and `Port` is the
// half that calls the broker. TCP, memory and anything else that carries bytes need no more than these.

/** Copies what the broker has written out of wasm's memory. */
export interface Copier {
  copy(view: Uint8Array): Uint8Array;
}

export const TO_NEW_BUFFER: Copier = { copy: (view) => new Uint8Array(view) };

/** The way to one client. */
export interface Transport {
  /** Makes the bytes that `write` is given, if the transport has something better for them than a new buffer. */
  readonly copier?: Copier;
  /** Returns false if it can take no more until it calls `Port.drained`. */
  write(bytes: Uint8Array): boolean;
  /** Whether the broker wants more of the client's bytes. */
  setReading(on: boolean): void;
  /** Closes it, once what was written has gone. */
  end(): void;
  /** Closes it now, as a broken network does. */
  reset(): void;
  /** Asks a client in this process for any bytes that it has yet to write. */
  prompt?(): void;
  /** `idle` or `advance` has been called. */
  onWaiting?(): void;
  /** Whether the network has bytes that are about to reach either end. It can tell only if both are in this process. */
  hasBytesInFlight?(): boolean;
}

/** How a transport tells the broker what has happened. All of it is harmless once either end has closed. */
export interface Port {
  /** The core's handle for the socket. */
  readonly id: number;
  /** `hasMore` says that more is likely to follow in this turn of the event loop, so the answer can wait for that. */
  receive(bytes: Uint8Array, hasMore?: boolean): void;
  /** It keeps this many bytes for the next `receive`. Returns false if it may not, and the broker then closes it. */
  withhold(size: number): boolean;
  /** It can take more again. */
  drained(): void;
  closed(): void;
  /** Has the broker write what it has for this client now, rather than soon. */
  flush(): void;
  /** The heartbeat that the client chose, in milliseconds. Zero for none, and until the connection is open. */
  heartbeat(): number;
  sendHeartbeat(): void;
}

/** The two ends of a socket. */
export type Ends = Record<'client' | 'server', { host: string | undefined; port: number | undefined }>;

export const nameOf = ({ client, server }: Ends): string =>
  `${client.host}:${client.port} -> ${server.host}:${server.port}`;

export type Protocol = 'amqp' | 'stomp' | 'mqtt';

/** What a client speaks, and over what. */
export interface Dialect {
  readonly protocol: Protocol;
  /** Over WebSocket. */
  readonly isWeb?: boolean;
}

/** A port that `listen` serves. */
export interface Endpoint {
  /** As RabbitMQ names listeners: `amqp`, `stomp/ssl`, `http/web-mqtt`, `https` and so on. */
  readonly protocol: string;
  readonly host: string;
  readonly port: number;
  readonly tls: boolean;
  readonly url: string;
}

/** Who is at the other end. */
export interface Peer extends Dialect, Partial<Ends> {
  /** As RabbitMQ names a connection: `client -> server`. */
  readonly name: string;
  /** It is on this machine, so `guest` may log in. */
  readonly isLocal: boolean;
  /** It is in this process, under a test's clock. */
  readonly isIntercepted: boolean;
  /** It is a part of the broker, as a shovel is, so it needs no login and has every right. */
  readonly isOwn?: boolean;
  /** How long `idle` waits for it to settle a message that it holds in silence, in real milliseconds. The default depends on what can be seen. */
  readonly grace?: number;
}
