import type { Core } from '../engine/core.ts';
import type { Engine } from '../engine/engine.ts';
import { BrokerError, CHANNEL_ERROR, closedError } from '../errors.ts';

/** One channel of the core, and those who must hear when it closes. */
export class Link {
  readonly engine: Engine;
  readonly id: number;
  /** Each is given the refusal that closed the channel, if one did. */
  readonly onClose = new Set<(error?: BrokerError) => void>();
  #closedBy: BrokerError | undefined;

  constructor(engine: Engine, id: number) {
    this.engine = engine;
    this.id = id;
    engine.deliveries.channels.set(id, (error) => this.closed(error));
  }

  get isOpen(): boolean {
    return this.engine.isOpen && this.engine.boundary.wasm.core.isOpen(this.id);
  }

  call<T>(command: (core: Core, id: number) => T): T {
    try {
      return this.engine.call((core) => command(core, this.id));
    } catch (error) {
      if (!(error instanceof BrokerError) || !this.engine.isOpen || this.isOpen) throw error;
      if (error.code === CHANNEL_ERROR) throw closedError('channel', this.#closedBy);
      this.#closedBy = error;
      throw error;
    }
  }

  /** Throws the refusal of the last publish, get or ack. Those return a negative number instead, which is faster. */
  refused(): never {
    this.call((core) => core.throwRefusal());
    throw new Error('the core refused a call and gave no reason');
  }

  /** The core has closed the channel. If a refusal did so first, that is what listeners are told. */
  closed(error?: BrokerError): void {
    this.#closedBy ??= error;
    this.engine.deliveries.channels.delete(this.id);
    for (const listener of this.onClose) listener(this.#closedBy);
    this.onClose.clear();
  }
}
