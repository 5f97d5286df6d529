// What a shovel needs of its two ends, whichever broker each is on.
import type { Properties } from '../types/message.ts';
import type { ShovelTarget } from './options.ts';

/** A message on its way. */
export interface Parcel {
  readonly routingKey: string;
  readonly body: Uint8Array;
  readonly properties: Properties;
  /** At the source. */
  ack(): void;
}

export interface Source {
  /** How many messages are ready in the queue. */
  depth(): Promise<number>;
  /** Gives back what is unacknowledged. Never rejects. */
  close(): Promise<void>;
}

export interface Target {
  /** Calls `settle` once: with nothing if the message is safe there, or with why it is not. */
  send(parcel: Parcel, settle: (error?: Error) => void): void;
  /** Never rejects. */
  close(): Promise<void>;
}

export type Fail = (error: Error) => void;

/** Each opens an end, which calls `fail` if it later breaks. */
export type OpenSource = (take: (parcel: Parcel) => void, fail: Fail) => Promise<Source>;
export type OpenTarget = (fail: Fail) => Promise<Target>;

/** How a parcel is published. A key of the target's replaces all of the parcel's, so `CC` cannot send copies elsewhere. */
export function addressed({ exchange = '', queue, routingKey }: ShovelTarget, parcel: Parcel) {
  const key = queue ?? routingKey;
  let { properties } = parcel;
  if (key !== undefined && properties.headers && 'CC' in properties.headers) {
    const { CC, ...headers } = properties.headers;
    properties = { ...properties, headers };
  }
  return { exchange, key: key ?? parcel.routingKey, properties };
}

export const cancelled = (queue: string): Error => new Error(`the consumer of queue '${queue}' was cancelled`);
