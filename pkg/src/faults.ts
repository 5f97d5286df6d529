import * as check from './check.ts';
import type { Engine } from './engine/engine.ts';

/** Makes things go wrong on purpose, to test how an application copes. */
export class Faults {
  readonly #engine: Engine;

  /** @internal */
  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Closes every connection with 320, and requeues what they had not acknowledged. The broker's own methods go on. */
  dropConnections(): void {
    this.#engine.call((core) => core.dropConnections());
  }

  /** Like `dropConnections`, but as a broken network does it: a client on a socket gets `ECONNRESET` and no reason. */
  resetConnections(): void {
    this.#engine.tick();
    this.#engine.sockets.reset();
    this.dropConnections();
  }

  /**
   * Lets nothing cross the sockets that are open now, either way, until called with `false`. Only heartbeats show it:
   * the broker drops a client that has missed two. New connections work.
   */
  silence(on = true): void {
    const { sockets, clock } = this.#engine;
    this.#engine.tick();
    if (check.flag(on, 'on')) sockets.silence((ms, callback) => clock.after(ms, callback));
    else sockets.endSilence();
  }

  /** Refuses new connections, until called with `false`. */
  refuseConnections(on = true): void {
    this.#engine.call((core) => core.refuseConnections(check.flag(on, 'on')));
  }

  /** Acts as a memory alarm does: clients that publish get `connection.blocked` and wait, and `publish` throws. */
  block(): void {
    this.#engine.call((core) => core.block(true));
  }

  unblock(): void {
    this.#engine.call((core) => core.block(false));
  }

  /** Refuses the next publishes: a client in confirm mode gets a nack, and `publish` throws. */
  nackNext(count = 1): void {
    this.#engine.call((core) => core.nackNext(check.long(count, 'count')));
  }

  /** Drops every connection and keeps only what is durable and persistent, which exposes a forgotten flag. */
  restart(): void {
    this.#engine.call((core) => core.restart());
  }
}
