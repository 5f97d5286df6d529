import { expect } from 'vitest';
import { bodies, collect, depth, drain } from '../helpers.js';
import { since } from '../release.js';

/** The queue types that hand each message to one consumer and then forget it. */
export const WORK_QUEUES = ['classic', 'quorum'];

/** Long enough never to come due during a test. */
export const HOUR = 3_600_000;

/** Arguments that send a queue's dead letters to the consumer that `watchDeadLetters` gives. */
export const TO_DLX = { 'x-dead-letter-exchange': 'dlx' };

export const declare = (channel, queue, type, args, options) =>
  channel.assertQueue(queue, { ...options, arguments: { 'x-queue-type': type, ...args } });

/** A 406 as `attempt` reports it. */
export const failed = (method, reason) => `channel 406 ${method}: PRECONDITION_FAILED - ${reason}`;

/** A 540 as `attempt` reports it. */
export const unsupported = (method, reason) => `connection 540 ${method}: NOT_IMPLEMENTED - ${reason}`;

/** How a refusal names a queue. */
export const named = (queue) => `queue '${queue}' in vhost 'V'`;

/** The order in which messages that are dropped together are dead-lettered. */
export const inDropOrder = (type, dropped) => (type === 'quorum' && !since('4.2.1') ? dropped.toReversed() : dropped);

/** Empties a queue and gives the bodies it held. */
export const contents = async (channel, queue) => bodies(await drain(channel, queue));

/** For an effect that no reply waits for, such as a hop between two queues. */
export const eventually = (read) => expect.poll(read, { interval: 10 });

export const reachesDepth = (channel, queue, count) => eventually(() => depth(channel, queue)).toBe(count);

/** Lets time pass until `isDone`, for what RabbitMQ looks at only on a slow tick. */
export async function passUntil(target, limit, isDone) {
  const deadline = target.now() + limit;
  while (!(await isDone())) {
    if (target.now() > deadline) throw new Error(`still waiting after ${limit} ms`);
    await target.pass(250);
  }
}

/** Publishes the bodies one at a time, and gives those that were confirmed rather than nacked. */
export async function offer(channel, queue, offered, options = {}) {
  const confirmed = [];
  for (const body of offered) {
    const nack = await new Promise((resolve) => channel.sendToQueue(queue, Buffer.from(body), options, resolve));
    if (!nack) confirmed.push(body);
  }
  return confirmed;
}

/** Sends bodies such as `a5`, whose digits are the message's priority. */
export function fillByPriority(channel, queue, sent) {
  for (const body of sent) {
    channel.sendToQueue(queue, Buffer.from(body), { priority: body.length > 1 ? Number(body.slice(1)) : undefined });
  }
  return channel.waitForConfirms();
}

/** Declares the exchange `dlx` and consumes everything that reaches it. */
export async function watchDeadLetters(channel) {
  await channel.assertExchange('dlx', 'fanout');
  await channel.assertQueue('dead');
  await channel.bindQueue('dead', 'dlx', '');
  return collect(channel, 'dead', { noAck: true });
}

/** Waits for a queue's next message and leaves it unacknowledged. */
export async function next(channel, queue) {
  let message;
  await eventually(async () => {
    message = await channel.get(queue);
    return message;
  }).toBeTruthy();
  return message;
}

export const rejectNext = async (channel, queue) => channel.reject(await next(channel, queue), false);

export const header = (name) => (message) => message.properties.headers[name];

/** A message's `x-death`, newest first, as lines such as `work rejected 2`. */
export const deaths = (message) =>
  header('x-death')(message).map(({ queue, reason, count }) => `${queue} ${reason} ${count}`);

/** Records what a connection receives, and gives a function from a field's name to its type tag, which amqplib hides. */
export function watchFieldTypes(connection) {
  const chunks = [];
  connection.connection.stream.on('data', (chunk) => chunks.push(chunk));
  return (name) => {
    const received = Buffer.concat(chunks).toString('latin1');
    const key = String.fromCharCode(name.length) + name;
    return received.includes(key) ? received[received.lastIndexOf(key) + key.length] : undefined;
  };
}

/** Starts a stream consumer at an offset, on a channel of its own. */
export async function replay(connection, stream, offset, args) {
  const channel = await connection.createChannel();
  await channel.prefetch(1000);
  return collect(channel, stream, { arguments: { 'x-stream-offset': offset, ...args } });
}
