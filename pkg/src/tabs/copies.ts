// Messages and arguments as they go between tabs. Posting a view clones its whole buffer, so bytes are copied out first.
import { wrongType } from '../check.ts';
import { Block } from '../codec/block.ts';
import { Message } from '../message.ts';
import type { Properties } from '../types/message.ts';

export type Copy = Pick<Message, 'exchange' | 'routingKey' | 'properties' | 'body' | 'deliveryTag' | 'redelivered'>;

export function copyOf({ exchange, routingKey, properties, body, deliveryTag, redelivered }: Message): Copy {
  return { exchange, routingKey, properties, body: body.slice(), deliveryTag, redelivered };
}

/** What a delivery takes of its consumer's window. */
export const costOf = ({ body }: Copy): number => 4096 + body.length;

export const NO_BLOCK = new Block(new Uint8Array());

/** A message from another tab, whose names and properties come decoded. */
export class CopiedMessage extends Message {
  readonly #copy: Copy;

  /** `channel` is what it can be acknowledged on. */
  constructor(copy: Copy, channel?: object, consumerTag?: string) {
    super(NO_BLOCK, 0, copy.body, copy.deliveryTag, copy.redelivered, { channel, consumerTag });
    this.#copy = copy;
  }

  override get exchange(): string {
    return this.#copy.exchange;
  }

  override get routingKey(): string {
    return this.#copy.routingKey;
  }

  override get properties(): Properties {
    return this.#copy.properties;
  }
}

/** An argument as it is now, since it is posted later, with others that a wrong one must not spoil. */
export function copyArgument<T>(value: T): T {
  if (value instanceof Uint8Array) return new Uint8Array(value) as T;
  if (Object(value) !== value && typeof value !== 'symbol') return value;
  try {
    return structuredClone(value);
  } catch {
    throw wrongType('an argument', 'plain data, with no function or proxy in it', value);
  }
}
