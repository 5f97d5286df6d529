import { afterRealTime } from '#platform';
import type { Engine } from '../engine/engine.ts';
import { Runaway } from './runaway.ts';

/** How often progress is looked for within the time-out. */
const LOOKS = 16;
const MAX_LISTED = 10;

/** Fails an `idle` that gets nowhere for a whole time-out, however busy it is, and says who is holding what. */
export class Watchdog {
  error: Error | undefined;
  stop: () => void;
  readonly #engine: Engine;
  readonly #timeout: number;
  readonly #runaway: Runaway;
  #stalls = 0;

  constructor(engine: Engine, timeout: number) {
    this.#engine = engine;
    this.#timeout = timeout;
    this.#runaway = new Runaway(engine);
    this.stop = this.#wait();
  }

  #wait(): () => void {
    return afterRealTime(this.#timeout / LOOKS, () => this.#look());
  }

  #look(): void {
    if (!this.#engine.isOpen) return;
    this.#stalls = this.#runaway.isProgressing() ? 0 : this.#stalls + 1;
    if (this.#stalls < LOOKS) {
      this.stop = this.#wait();
      return;
    }
    const why = this.#runaway.describe() ?? this.#describeHandlers() ?? this.#describeClients();
    this.error = new Error(`idle() got nowhere in ${this.#timeout} ms, because of ${why}`);
    this.#engine.scheduler.halt();
    this.#engine.activity.wake();
  }

  #describeHandlers(): string | undefined {
    const held = this.#engine.deliveries.running
      .toSorted((one, other) => one.message.deliveryTag - other.message.deliveryTag)
      .map(
        ({ receiver, message }) =>
          `${consumer(receiver)} is holding delivery ${message.deliveryTag}, with key '${message.routingKey}'`,
      );
    if (held.length === 0) return undefined;
    return `handlers that have not settled:${list(held)}\nIf they need longer, pass { timeout }.`;
  }

  #describeClients(): string {
    const consumers = this.#engine.inspect('consumers').filter(({ unacked }) => unacked > 0);
    const clients = this.#engine.inspect('connections').filter(({ name }) => name !== '');
    const lines = clients.flatMap(({ id, name }) => {
      const holders = consumers.filter(({ connection }) => connection === id);
      const held = holders.map((holder) => `${consumer(holder)} is holding ${holder.unacked} unacked, on ${name}`);
      return held.length > 0 ? held : `${name} is connected`;
    });
    return `clients that have not gone quiet:${list(lines)}`;
  }
}

function consumer({ consumerTag, queue }: { consumerTag: string | undefined; queue: string }): string {
  return `consumer '${consumerTag}' of queue '${queue}'`;
}

function list(lines: string[]): string {
  const more = lines.length > MAX_LISTED ? [`and ${lines.length - MAX_LISTED} more`] : [];
  return [...lines.slice(0, MAX_LISTED), ...more].map((line) => `\n  ${line}`).join('');
}
