import { Duplex } from 'node:stream';
import type { Engine } from '../engine/engine.ts';
import type { PipeClient } from '../engine/pipe.ts';
import type { Ends } from '../engine/transport.ts';
import { LOOPBACK } from '../net/services.ts';

type Done = (error?: Error | null) => void;

/** The server's side of an intercepted connection, for an HTTP server that listens on no port. */
export class MemorySocket extends Duplex {
  readonly remoteAddress = LOOPBACK;
  readonly client: PipeClient;
  readonly ends: Ends;
  /** Whether bytes that cross it keep `idle` waiting. */
  isActivity = true;
  readonly #engine: Engine;
  readonly #close = (): unknown => this.destroy();
  #onDrained: Done | undefined;
  #onRead: Done | undefined;

  constructor(engine: Engine, client: PipeClient, ends: Ends) {
    super();
    this.#engine = engine;
    this.client = client;
    this.ends = ends;
    engine.onClose.add(this.#close);
  }

  /** Takes the client's bytes, and calls `done` when it may send more. */
  receive(bytes: Uint8Array, done: () => void): void {
    if (this.isActivity) this.#engine.activity.note();
    if (this.destroyed || this.push(bytes)) done();
    else this.#onRead = done;
  }

  /** The client has read what it was given. */
  drained(): void {
    const done = this.#onDrained;
    this.#onDrained = undefined;
    done?.();
  }

  override _read(): void {
    const done = this.#onRead;
    this.#onRead = undefined;
    done?.();
  }

  // There is no `_writev`, since Node drops what is written during one, as an answer to the client would be.
  override _write(bytes: Uint8Array, _encoding: string, done: Done): void {
    if (this.isActivity) this.#engine.activity.note();
    if (this.client.push(bytes)) done();
    else this.#onDrained = done;
  }

  override _final(done: Done): void {
    this.client.end();
    done();
  }

  override _destroy(error: Error | null, done: Done): void {
    this.#engine.onClose.delete(this.#close);
    this.client.end();
    done(error);
  }
}
