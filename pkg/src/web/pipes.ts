import { engineOf } from '../engine/door.ts';
import { type FarEnd, Pipe, type PipeClient, type PipeOptions } from '../engine/pipe.ts';
import type { Ends } from '../engine/transport.ts';

/** The method by which something that stands for a broker, as one in another tab does, takes a socket. */
export const OPEN_PIPE: unique symbol = Symbol.for('leveret.openPipe');

/** A broker that is somewhere else can take time to say whether it took the connection. */
export interface WebPipe extends Omit<FarEnd, 'connect'> {
  connect(ends: Ends): boolean | Promise<boolean>;
}

export interface PipeOpener {
  [OPEN_PIPE](client: PipeClient, options: PipeOptions): WebPipe;
}

export function openPipe(broker: object, client: PipeClient, options: PipeOptions): WebPipe {
  if (OPEN_PIPE in Object(broker)) return (broker as PipeOpener)[OPEN_PIPE](client, options);
  return new Pipe(engineOf(broker), client, options);
}
