// Small verbs over amqplib, shared by the conformance suite and the differential tester.
import { describeClose } from './methods.js';

export const ignore = () => {};

/** A field value of an exact wire type, such as `typed('long', 1)`; amqplib would pick the smallest. */
export const typed = (type, value) => ({ '!': type, value });

export const text = (message) => message.content.toString();

/** Bodies as text, with a `*` after each that is marked redelivered. */
export const bodies = (messages) => messages.map((message) => text(message) + (message.fields.redelivered ? '*' : ''));

/** Returns once the broker has read all that was sent on the channel. Needs no permission and changes nothing. */
export const roundTrip = (channel) => channel.cancel('no such consumer');

/** Returns once the queues have handled what the channel sent, and their deliveries to it have arrived. */
export async function settle(channel, ...queues) {
  for (const queue of queues) await channel.checkQueue(queue);
  // A queue's answer may overtake its deliveries, but the next answer cannot.
  await roundTrip(channel);
}

/** Publishes one message on a confirm channel and waits for its confirm. */
export function publish(channel, exchange, key, body = '', options = {}) {
  channel.publish(exchange, key, Buffer.from(body), options);
  return channel.waitForConfirms();
}

/** Sends each body to a queue on a confirm channel and waits for the confirms. */
export function fill(channel, queue, messages, options = {}) {
  for (const body of messages) channel.sendToQueue(queue, Buffer.from(body), options);
  return channel.waitForConfirms();
}

/** Gets messages until the queue is empty. */
export async function drain(channel, queue, options = { noAck: true }) {
  const messages = [];
  for (;;) {
    const message = await channel.get(queue, options);
    if (!message) return messages;
    messages.push(message);
  }
}

/** Declares each queue with the default options. */
export async function declareQueues(channel, ...queues) {
  for (const queue of queues) await channel.assertQueue(queue);
}

/** Declares a queue and sends it these bodies. */
export async function stock(channel, queue, messages, options) {
  await channel.assertQueue(queue, options);
  await fill(channel, queue, messages);
}

/** Empties the queues and gives their bodies by queue name. */
export async function contents(channel, ...queues) {
  const found = {};
  for (const queue of queues) found[queue] = bodies(await drain(channel, queue));
  return found;
}

/** Gathers the messages that the broker returns to the channel. */
export function returns(channel) {
  const messages = [];
  channel.on('return', (message) => messages.push(message));
  return messages;
}

/** The number of ready messages. */
export const depth = async (channel, queue) => (await channel.checkQueue(queue)).messageCount;

/**
 * Starts a consumer that gathers its deliveries in `messages`. `take(count)` waits for the next `count` and removes
 * them, `rest()` removes all that the queue has sent so far, and `cancelled` resolves on the broker's cancel notice.
 */
export async function collect(channel, queue, options) {
  const messages = [];
  let onMessage = ignore;
  let onCancel;
  const cancelled = new Promise((resolve) => {
    onCancel = resolve;
  });
  const receive = (message) => {
    if (message === null) return onCancel(true);
    messages.push(message);
    onMessage();
  };
  const { consumerTag } = await channel.consume(queue, receive, options);
  return {
    consumerTag,
    messages,
    cancelled,
    async take(count) {
      while (messages.length < count) {
        await new Promise((resolve) => {
          onMessage = resolve;
        });
      }
      return messages.splice(0, count);
    },
    async rest() {
      await settle(channel, queue);
      return messages.splice(0);
    },
  };
}

/**
 * Calls `listener(refusal, channelNumber)` whenever the broker closes the connection or one of its channels, with a
 * line such as `channel 404 queue.declare: NOT_FOUND - no queue 'q' in vhost 'V'`.
 */
export function onRefusal({ connection }, vhost, listener) {
  const { accept } = connection;
  // amqplib's connection errors leave out the failing method, so read the frames themselves.
  connection.accept = (frame) => {
    const { channel, fields } = frame;
    if (fields?.methodId !== undefined)
      listener(describeClose(channel ? 'channel' : 'connection', fields, vhost), channel);
    return accept.call(connection, frame);
  };
}

/** Runs `act(channel)` and gives the refusal that closed the channel or its connection, or else `'accepted'`. */
export async function outcome(channel, act, vhost) {
  let refusal;
  onRefusal(channel.on('error', ignore), vhost, (line, number) => {
    if (number === 0 || number === channel.ch) refusal ??= line;
  });
  try {
    await act(channel);
    await roundTrip(channel);
    return 'accepted';
  } catch (error) {
    if (refusal) return refusal;
    throw error;
  }
}
