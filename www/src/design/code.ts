// A design as a program. What the user typed appears only in literals: never in a variable's name or a comment.
import { Editor } from './edits.ts';
import { type ConsumerSpec, type Design, isTable, type ProducerSpec, RESTART_TIME } from './schema.ts';

type Library = 'leveret' | 'amqplib';

/** A timer counts in whole milliseconds, so a producer faster than this sends several messages at a time. */
const MAX_TIMER_RATE = 50;

function literal(value: unknown, string: (text: string) => string = JSON.stringify): string {
  if (typeof value === 'string') return string(value);
  if (Array.isArray(value)) return `[${value.map((item) => literal(item)).join(', ')}]`;
  if (!isTable(value)) return JSON.stringify(value);
  // Written plainly, `__proto__` would set the prototype.
  const name = (key: string) => (/^[a-z]+$/i.test(key) ? key : key === '__proto__' ? '["__proto__"]' : literal(key));
  const entries = Object.entries(value).map(
    ([key, item]) => `${name(key)}: ${isTable(item) ? literal(item) : literal(item, string)}`,
  );
  return entries.length > 0 ? `{ ${entries.join(', ')} }` : '{}';
}

const isEmpty = (value: unknown): boolean => isTable(value) && Object.keys(value).length === 0;
/** Without what both libraries assume: that it is durable, and nothing else. */
const stated = (options: object): object =>
  Object.fromEntries(
    Object.entries(options).filter(([key, value]) => value !== (key === 'durable') && !isEmpty(value)),
  );
const call = (method: string, ...values: unknown[]): string =>
  `${method}(${values
    .slice(0, isEmpty(values.at(-1)) ? -1 : undefined)
    .map((value) => literal(value))
    .join(', ')});`;
const indent = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
/** A template's text, with the variable `n` for each `{n}`. */
const numbered = (text: string): string =>
  text.includes('{n}') ? `${literal(text)}.replaceAll("{n}", n)` : literal(text);

export function generateCode(design: Design, vhost: string, library: Library): string {
  const parts = new Editor(design, vhost);
  const isLeveret = library === 'leveret';
  const verb = isLeveret ? 'channel.declare' : 'await channel.assert';
  const channel = isLeveret ? 'channel' : 'await channel';
  const sections = [
    isLeveret ? openLeveret(parts, vhost) : openAmqplib(parts, vhost),
    parts
      .all('exchanges')
      .map(({ vhost: _, name, type, ...options }) => call(`${verb}Exchange`, name, type, stated(options))),
    parts.all('queues').map(({ vhost: _, name, ...options }) => call(`${verb}Queue`, name, stated(options))),
    parts.all('bindings').map((binding) => {
      const method = `${channel}.bind${binding.destinationType === 'queue' ? 'Queue' : 'Exchange'}`;
      return call(method, binding.destination, binding.source, binding.routingKey, binding.arguments);
    }),
    ...parts.all('consumers').map((consumer) => consume(consumer, isLeveret)),
    ...parts.all('producers').map((producer) => produce(producer, isLeveret)),
  ];
  const text = sections.filter((lines) => lines.length > 0).map((lines) => lines.join('\n'));
  return `${text.join('\n\n')}\n`;
}

const SLEEP = 'import { setTimeout as sleep } from "node:timers/promises";';

function openLeveret(parts: Editor, vhost: string): string[] {
  return [
    SLEEP,
    'import { Broker } from "leveret";',
    '',
    'const broker = new Broker();',
    ...(vhost === '/' ? [] : [call('broker.addVhost', vhost)]),
    ...parts.all('policies').map(({ name, ...policy }) => call('broker.setPolicy', name, policy)),
    `const connection = ${call('broker.connect', { vhost })}`,
    'const channel = connection.channel();',
  ];
}

function openAmqplib(parts: Editor, vhost: string): string[] {
  const url = `amqp://localhost/${encodeURIComponent(vhost)}`;
  return [
    SLEEP,
    'import amqp from "amqplib";',
    '',
    ...(parts.all('policies').length > 0 ? ['// AMQP cannot set policies: import the exported definitions too.'] : []),
    `const connection = await amqp.connect(process.env.AMQP_URL ?? ${literal(url)});`,
    'const channel = await connection.createChannel();',
  ];
}

function settle({ behaviour, failures, requeue }: ConsumerSpec, isLeveret: boolean): string[] {
  const [ack, reject] = ['channel.ack(message);', `channel.reject(message, ${requeue});`];
  const sometimes = `if (Math.random() < ${failures / 100})`;
  const reply = isLeveret
    ? 'channel.reply(message, message.body);'
    : 'channel.sendToQueue(message.properties.replyTo, message.content, { correlationId: message.properties.correlationId });';
  return {
    ack: [ack],
    fail: [`${sometimes} ${reject}`, `else ${ack}`],
    reject: [reject],
    hold: ['// Never acknowledged.'],
    crash: [
      `${sometimes} {`,
      ...indent(['isUp = false;', 'await channel.close();', `setTimeout(start, ${RESTART_TIME});`]),
      `} else ${ack}`,
    ],
    reply: [`if (message.properties.replyTo) ${reply}`, ack],
    noAck: [],
  }[behaviour];
}

function consume(consumer: ConsumerSpec, isLeveret: boolean): string[] {
  if (consumer.queue === null) return [];
  const wait = isLeveret ? '' : 'await ';
  const crashes = consumer.behaviour === 'crash';
  const options = stated({ noAck: consumer.behaviour === 'noAck', arguments: consumer.arguments });
  const work = [
    `await sleep(${consumer.workTime});`,
    ...(crashes ? ['if (!isUp) return;'] : []),
    `console.log("%s: %s", ${literal(consumer.name)}, message.${isLeveret ? 'text()' : 'content.toString()'});`,
    ...settle(consumer, isLeveret),
  ];
  return [
    'setTimeout(async function start() {',
    ...indent([
      `const channel = ${isLeveret ? 'connection.channel()' : 'await connection.createChannel()'};`,
      ...(crashes ? ['let isUp = true;'] : []),
      'let work = Promise.resolve();',
      `${wait}channel.prefetch(${consumer.prefetch});`,
      `${wait}channel.consume(${literal(consumer.queue)}, (message) => {`,
      ...indent(['work = work.then(async () => {', ...indent(work), '});']),
      isEmpty(options) ? '});' : `}, ${literal(options)});`,
    ]),
    `}, ${consumer.joinsAfter});`,
  ];
}

function produce(producer: ProducerSpec, isLeveret: boolean): string[] {
  const { exchange, keys, rate, body, headers, properties, mandatory } = producer;
  if (exchange === null) return [];
  const options = literal(stated({ ...properties, headers, mandatory }), numbered);
  const content = isLeveret ? numbered(body) : `Buffer.from(${numbered(body)})`;
  const publish = `channel.publish(${literal(exchange)}, keys[(n - 1) % keys.length], ${content}, ${options});`;
  // Leveret throws when a message is returned, or a full queue refuses it.
  const send = isLeveret
    ? ['try {', `  ${publish}`, '} catch (error) {', '  console.warn(error.message);', '}']
    : [publish];
  const burst = Math.ceil(rate / MAX_TIMER_RATE);
  const once = ['n++;', ...send];
  return [
    '{',
    ...indent([
      `const keys = ${literal(keys)};`,
      'let n = 0;',
      `${rate > 0 ? 'setInterval' : 'setTimeout'}(() => {`,
      ...indent(burst > 1 ? [`for (let i = 0; i < ${burst}; i++) {`, ...indent(once), '}'] : once),
      `}, ${rate > 0 ? Math.round((1000 * burst) / rate) : 0});`,
    ]),
    '}',
  ];
}
