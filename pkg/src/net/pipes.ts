import type { Engine } from '../engine/engine.ts';
import { engineOf } from '../engine/engine-of.ts';
import { type FarEnd, Pipe, type PipeClient, type PipeOptions } from '../engine/pipe.ts';
import type { Ends } from '../engine/transport.ts';

/** The method by which something that stands for a broker, as one in another tab does, takes a socket. */
export const OPEN_PIPE: unique symbol = Symbol.for('leveret.openPipe');

/** A broker that is somewhere else can take time to say whether it took the connection. */
export interface WebPipe extends Omit<FarEnd, 'connect'> {
  connect(ends: Ends): boolean | Promise<boolean>;
}

interface PipeOpener {
  [OPEN_PIPE](client: PipeClient, options: PipeOptions): WebPipe;
}

/** Undefined for something that only stands for a broker. It throws for what is neither. */
export function localEngineOf(broker: object): Engine | undefined {
  return OPEN_PIPE in Object(broker) ? undefined : engineOf(broker);
}

export function openPipe(broker: object, client: PipeClient, options: PipeOptions): WebPipe {
  const engine = localEngineOf(broker);
  return engine ? new Pipe(engine, client, options) : (broker as PipeOpener)[OPEN_PIPE](client, options);
}
