import * as check from './check.ts';
import type { Engine } from './engine/engine.ts';
import { type PlannedFault, planFault } from './strikes.ts';

/** Where a connection is cut for each thing to be lost. */
const CUTS = {
  publish: { step: 'publish', action: 'cut-before' },
  confirm: { step: 'publish', action: 'cut-after' },
  delivery: { step: 'assign', action: 'cut-before' },
  ack: { step: 'settle', action: 'cut-before' },
} as const satisfies Record<string, PlannedFault>;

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

  /**
   * Has the next message that is to be acked, from any queue or from `queue`, delivered twice: `'after'` its ack, which
   * is the default, or `'during'` its first delivery, if the consumer's prefetch allows.
   */
  duplicateNext(options?: { queue?: string; when?: 'after' | 'during' }): void {
    const { queue, when } = check.options(options, { queue: check.name, when: check.oneOf('after', 'during') });
    planFault(this.#engine, { step: when === 'during' ? 'deliver' : 'settle', action: 'duplicate', queue });
  }

  /** Has the next delivery, from any queue or from `queue`, wait until other consumers have had theirs. */
  delayNext(options?: { queue?: string }): void {
    planFault(this.#engine, { step: 'assign', action: 'delay', ...check.options(options, { queue: check.name }) });
  }

  /** Resets a client's connection at the next such frame, so that it is lost. */
  cutNext(lost: 'publish' | 'confirm' | 'delivery' | 'ack'): void {
    planFault(this.#engine, CUTS[check.oneOf('publish', 'confirm', 'delivery', 'ack')(lost, 'lost')]);
  }

  /** Drops every connection and keeps only what is durable and persistent, which exposes a forgotten flag. */
  restart(): void {
    this.#engine.call((core) => core.restart());
  }
}
