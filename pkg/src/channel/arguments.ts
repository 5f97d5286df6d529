// From the options of declarations and consumers to RabbitMQ's arguments.
import * as check from '../check.ts';
import { kindOf } from '../errors.ts';
import type { ConsumeOptions, ExchangeOptions, QueueOptions } from '../types/options.ts';

const QUEUE_SHORTHANDS = {
  type: check.name,
  messageTtl: check.count,
  expires: check.count,
  deadLetterExchange: check.name,
  deadLetterRoutingKey: check.name,
  maxLength: check.count,
  maxLengthBytes: check.count,
  overflow: check.name,
  maxPriority: check.count,
  deliveryLimit: check.integer(-1, Number.MAX_SAFE_INTEGER),
};
const QUEUE_CHECKS = {
  durable: check.flag,
  exclusive: check.flag,
  autoDelete: check.flag,
  arguments: check.record,
  ...QUEUE_SHORTHANDS,
};

/** `maxLength` stands for `x-max-length`, and so on. */
const argumentFor = (shorthand: string): string =>
  shorthand === 'type' ? 'x-queue-type' : `x-${shorthand.replace(/[A-Z]/g, '-$&').toLowerCase()}`;

export function queueSpec(options: QueueOptions | undefined) {
  const {
    durable = true,
    autoDelete = false,
    exclusive = false,
    arguments: given,
    ...shorthands
  } = check.options(options, QUEUE_CHECKS);
  const table = { ...given };
  for (const [name, value] of Object.entries(shorthands)) table[argumentFor(name)] = value;
  return { durable, autoDelete, exclusive, table };
}

export function exchangeSpec(options: ExchangeOptions | undefined) {
  const {
    durable = true,
    autoDelete = false,
    internal = false,
    alternateExchange,
    arguments: given,
  } = check.options(options, {
    durable: check.flag,
    autoDelete: check.flag,
    internal: check.flag,
    alternateExchange: check.name,
    arguments: check.record,
  });
  const table = { ...given, ...(alternateExchange !== undefined && { 'alternate-exchange': alternateExchange }) };
  return { durable, autoDelete, internal, table };
}

const position = check.oneOf('first', 'last', 'next');

const offset: check.Check<unknown> = (value, what) => {
  // An AMQP timestamp would lose the milliseconds.
  if (kindOf(value) === 'Date') return { ms: check.count(Math.max(Number(value), 0), what) };
  return typeof value === 'number' ? check.count(value, what) : position(value, what);
};

export function consumerSpec(options: ConsumeOptions | undefined) {
  const {
    noAck = false,
    exclusive = false,
    priority,
    offset: start,
    arguments: given,
    ...rest
  } = check.options(options, {
    noAck: check.flag,
    prefetch: check.short,
    exclusive: check.flag,
    priority: check.signed,
    consumerTag: check.name,
    offset,
    arguments: check.record,
    onCancel: check.callback,
  });
  const table = { ...given };
  if (priority !== undefined) table['x-priority'] = priority;
  if (start !== undefined) table['x-stream-offset'] = start;
  return { table, noAck, exclusive, ...rest };
}
