// A design as a program. What the user typed appears only in literals: never in a variable's name or a comment.
import { Editor } from './edits.ts';
import { typedArguments } from './entries.ts';
import { isDigits, isTable, numberOf } from './json.ts';
import { active, type ConsumerSpec, type Design, type ProducerSpec, REPLY_PREFIX, RESTART_TIME } from './schema.ts';

export type Library = 'leveret' | 'amqplib';

/** A timer counts in whole milliseconds, so a producer faster than this sends several messages at a time. */
const MAX_TIMER_RATE = 50;

function literal(value: unknown, string: (text: string) => string = JSON.stringify): string {
  if (typeof value === 'string') return string(value);
  if (Array.isArray(value)) return `[${value.map((item) => literal(item)).join(', ')}]`;
  if (isDigits(value)) {
    const number = numberOf(value);
    return typeof number === 'bigint' ? `{ "!": "long", value: ${number}n }` : String(number);
  }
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
const block = (head: string, lines: string[], foot = '}'): string[] => [`${head} {`.trim(), ...indent(lines), foot];
const when = (isWanted: boolean, ...lines: string[]): string[] => (isWanted ? lines : []);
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
    active(parts.all('exchanges')).map(({ name, type, durable, autoDelete, internal, arguments: table }) =>
      call(`${verb}Exchange`, name, type, stated({ durable, autoDelete, internal, arguments: table })),
    ),
    active(parts.all('queues')).map((queue) => {
      const { name, durable, autoDelete, exclusive } = queue;
      return call(
        `${verb}Queue`,
        name,
        stated({ durable, autoDelete, exclusive, arguments: typedArguments(queue, design) }),
      );
    }),
    active(parts.all('bindings')).map((binding) => {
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
    `const broker = ${call('new Broker', { rabbitmq: parts.design.rabbitmq })}`,
    ...when(vhost !== '/', call('broker.addVhost', vhost)),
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
    ...when(parts.all('policies').length > 0, '// AMQP cannot set policies: import the exported definitions too.'),
    `const connection = await amqp.connect(process.env.AMQP_URL ?? ${literal(url)});`,
    'const channel = await connection.createChannel();',
  ];
}

function settle({ behaviour, requeue }: ConsumerSpec, isLeveret: boolean): string[] {
  const [ack, reject] = ['channel.ack(message);', `channel.reject(message, ${requeue});`];
  const reply = isLeveret
    ? `channel.reply(message, ${literal(REPLY_PREFIX)} + text);`
    : `channel.sendToQueue(replyTo, Buffer.from(${literal(REPLY_PREFIX)} + text), { correlationId });`;
  const crash = ['isUp = false;', 'await channel.close();', `setTimeout(start, ${RESTART_TIME});`];
  return {
    ack: [ack],
    fail: [`if (fails()) ${reject}`, `else ${ack}`],
    reject: [reject],
    hold: ['// Never acknowledged.'],
    crash: block('if (fails())', crash, `} else ${ack}`),
    reply: [
      `const { replyTo${isLeveret ? '' : ', correlationId'} } = message.properties;`,
      `if (replyTo) ${reply}`,
      ack,
    ],
    noAck: [],
  }[behaviour];
}

function consume(consumer: ConsumerSpec, isLeveret: boolean): string[] {
  const { name, queue, behaviour, failures, joinsAfter } = consumer;
  if (queue === null) return [];
  const wait = isLeveret ? '' : 'await ';
  const crashes = behaviour === 'crash';
  const options = stated({ noAck: behaviour === 'noAck', arguments: consumer.arguments });
  const work = [
    `await sleep(${consumer.workTime});`,
    ...when(crashes, 'if (!isUp) return;'),
    `const text = message.${isLeveret ? 'text()' : 'content.toString()'};`,
    `console.log("%s: %s", ${literal(name)}, text);`,
    ...settle(consumer, isLeveret),
  ];
  const onMessage = [
    ...when(!isLeveret, 'if (message === null) return; // The queue was deleted.'),
    ...block('work = work.then(async () =>', work, '});'),
  ];
  const start = [
    `const channel = ${isLeveret ? 'connection.channel()' : 'await connection.createChannel()'};`,
    ...when(crashes, 'let isUp = true;'),
    'let work = Promise.resolve();',
    `${wait}channel.prefetch(${consumer.prefetch});`,
    ...block(
      `${wait}channel.consume(${literal(queue)}, (message) =>`,
      onMessage,
      isEmpty(options) ? '});' : `}, ${literal(options)});`,
    ),
  ];
  const fails = block('function fails()', [`risk = (risk % 100) + ${failures};`, 'return risk >= 100;']);
  return block('', [
    ...when(crashes || behaviour === 'fail', 'let risk = 50;', ...fails),
    ...block('async function start()', start),
    joinsAfter > 0 ? `setTimeout(start, ${joinsAfter});` : 'await start();',
  ]);
}

/** The lines that open a producer's channel, and those that publish on it and report what comes back. */
function publisher(producer: ProducerSpec, isLeveret: boolean): { open: string[]; publish: string[] } {
  const { name, exchange, body, headers, properties, mandatory } = producer;
  const options = literal(stated({ headers, mandatory, ...properties }), numbered);
  const content = isLeveret ? numbered(body) : `Buffer.from(${numbered(body)})`;
  const publish = `channel.publish(${literal(exchange)}, keys[(n - 1) % keys.length], ${content}, ${options}`;
  const warn = (text: string) => `console.warn("%s: %s", ${literal(name)}, ${text})`;
  if (isLeveret) {
    const recover = [`${warn('error.message')};`, 'channel.close();', 'channel = connection.channel();'];
    return {
      open: ['let channel = connection.channel();'],
      publish: [
        ...block('try', [`${publish});`], '} catch (error) {'),
        ...indent(['// It was returned or refused. Most refusals close the channel.', ...recover]),
        '}',
      ],
    };
  }
  const open = [
    'channel = undefined;',
    'channel = await connection.createConfirmChannel();',
    `channel.on("return", ({ fields }) => ${warn('fields.replyText')});`,
    ...block('channel.on("error", (error) =>', [`${warn('error.message')};`, 'open();'], '});'),
  ];
  return {
    open: ['let channel;', ...block('async function open()', open), 'await open();'],
    publish: [`${publish.replace('channel.', 'channel?.')}, (error) => error && ${warn('error.message')});`],
  };
}

function produce(producer: ProducerSpec, isLeveret: boolean): string[] {
  const { exchange, keys, rate } = producer;
  if (exchange === null) return [];
  const { open, publish } = publisher(producer, isLeveret);
  const burst = Math.ceil(rate / MAX_TIMER_RATE);
  const tick = burst > 1 ? `() => { for (let i = 0; i < ${burst}; i++) send(); }` : 'send';
  return block('', [
    `const keys = ${literal(keys)};`,
    'let n = 0;',
    ...open,
    ...block('function send()', ['n++;', ...publish]),
    ...(rate > 0
      ? ['send();', `setInterval(${tick}, ${Math.round((1000 * burst) / rate)});`]
      : ['// Its rate is 0: press Enter to send one.', 'process.stdin.on("data", send);']),
  ]);
}
