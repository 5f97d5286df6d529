import { BrokerError, type Channel, type Connection, type PublishOptions } from 'leveret';
import { toFields } from '../../design/json.ts';
import { nodeId } from '../../design/kinds.ts';
import type { ProducerSpec } from '../../design/schema.ts';
import type { ProducerNode } from '../nodes.ts';

const NO_ROUTE = 312;

export function optionsOf({ properties, headers, mandatory }: ProducerSpec, number: number): PublishOptions {
  const options: Record<string, unknown> = { headers: toFields(headers), mandatory };
  for (const [key, value] of Object.entries(toFields(properties))) {
    options[key] = typeof value === 'string' ? fill(value, number) : value;
  }
  return options;
}

const fill = (template: string, number: number): string => template.replaceAll('{n}', String(number));

/** Publishes at a steady rate, on a connection of its own. */
export class Producer {
  readonly connection: Connection;
  /** When it next publishes. */
  due = Number.POSITIVE_INFINITY;
  spec: ProducerSpec;
  #channel: Channel;
  #sent = 0;
  #refused = 0;
  #refusal: Error | undefined;

  constructor(spec: ProducerSpec, connection: Connection) {
    this.spec = spec;
    this.connection = connection;
    this.#channel = connection.channel();
  }

  follow(spec: ProducerSpec, now: number): void {
    const isSending = spec.rate > 0 && spec.exchange !== null;
    const isOnTime = spec.rate === this.spec.rate && Number.isFinite(this.due);
    this.due = isSending ? (isOnTime ? this.due : now + 1) : Number.POSITIVE_INFINITY;
    this.spec = spec;
    this.#refusal = undefined;
  }

  run(now: number): void {
    for (; this.due <= now; this.due += 1000 / this.spec.rate) this.send();
  }

  send(): void {
    const { exchange, keys, body } = this.spec;
    if (exchange === null) return;
    const number = this.#sent + this.#refused + 1;
    const key = keys[(number - 1) % keys.length] as string;
    try {
      this.#channel.publish(exchange, key, fill(body, number), optionsOf(this.spec, number));
      this.#sent++;
      this.#refusal = undefined;
    } catch (error) {
      if (!(error instanceof BrokerError || error instanceof RangeError)) throw error;
      // A message that comes back was taken, and routed to no queue.
      if (error instanceof BrokerError && error.code === NO_ROUTE) this.#sent++;
      else this.#refused++;
      this.#refusal = error;
      // Most refusals close the channel.
      this.#channel.close();
      this.#channel = this.connection.channel();
    }
  }

  get node(): ProducerNode {
    const { name, rate } = this.spec;
    const counts = { sent: this.#sent, refused: this.#refused };
    return { kind: 'producer', id: nodeId('producer', name), name, rate, ...counts, refusal: this.#refusal };
  }
}
