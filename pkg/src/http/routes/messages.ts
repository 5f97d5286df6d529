import type { Message } from '../../message.ts';
import type { PublishOptions } from '../../types/message.ts';
import { Fields } from '../body.ts';
import { badRequest, isRefusal } from '../errors.ts';
import { excerpt, plain } from '../message.ts';
import { type Call, JSON_TYPE, ok, route, streamed } from '../route.ts';
import type { Work } from '../slices.ts';
import { exchangeOf } from './exchanges.ts';
import { queueOf } from './queues.ts';

/** A `get` ends early once its messages take this much: in the reply, or in the broker, which holds them whole. */
const MAX_GET_BYTES = 32 * 2 ** 20;

const ACK_MODES = ['ack_requeue_true', 'ack_requeue_false', 'reject_requeue_true', 'reject_requeue_false'] as const;

const TEXTS = [
  'contentType',
  'contentEncoding',
  'correlationId',
  'replyTo',
  'expiration',
  'messageId',
  'type',
  'userId',
  'appId',
  'clusterId',
];
const NUMBERS = ['deliveryMode', 'priority', 'timestamp'];

const snakeCase = (name: string): string => name.replace(/[A-Z]/g, '_$&').toLowerCase();

/** Like RabbitMQ, it passes over keys that are not properties. */
function propertiesFrom(fields: Fields): PublishOptions {
  const given = (names: string[], read: (key: string) => unknown) =>
    names.filter((name) => fields.all[snakeCase(name)] != null).map((name) => [name, read(snakeCase(name))]);
  return Object.fromEntries([
    ...given(TEXTS, (key) => fields.all[key]),
    ...given(NUMBERS, (key) => fields.count(key)),
    ...given(['headers'], (key) => fields.table(key)),
  ]);
}

function payloadFrom(fields: Fields): string | Buffer {
  const payload = fields.text('payload');
  if (fields.choice('payload_encoding', 'string', 'base64') === 'string') return payload;
  // Node would skip what is not Base64, and publish the rest.
  if (/[^A-Za-z0-9+/=\s]|=[^=\s]/.test(payload)) throw badRequest('payload is not Base64');
  return Buffer.from(payload, 'base64');
}

/** RabbitMQ's words for a header that is not text. */
const showBytes = (bytes: Buffer): string => `Not UTF-8, base64 is: ${bytes.toString('base64')}`;

function describe(message: Message, left: number, limit: number, wantsBase64: boolean) {
  const { body } = message;
  const { text, isBase64 } = wantsBase64
    ? { text: Buffer.from(body.subarray(0, limit)).toString('base64'), isBase64: true }
    : excerpt(body, limit);
  const properties = Object.entries(message.properties)
    .filter(([name, value]) => name !== 'headers' || Object.keys(value).length > 0)
    .map(([name, value]) => [snakeCase(name), plain(value, showBytes)]);
  return {
    payload_bytes: body.length,
    redelivered: message.redelivered,
    exchange: message.exchange,
    routing_key: message.routingKey,
    message_count: left,
    // RabbitMQ writes an empty list for none.
    properties: properties.length > 0 ? Object.fromEntries(properties) : [],
    payload: text,
    payload_encoding: isBase64 ? 'base64' : 'string',
  };
}

/** Gives each message as JSON. If the client leaves meanwhile, they all go back to the queue. */
function* get(call: Call<{ vhost: string; name: string }>): Work<string[]> {
  const [{ vhost, name, ready }, { body }] = [queueOf(call), call];
  const mode = body.choice('ackmode', ...ACK_MODES);
  const [count, limit] = [body.count('count'), body.count('truncate', Number.MAX_SAFE_INTEGER)];
  const wantsBase64 = body.choice('encoding', 'auto', 'base64') === 'base64';
  const connection = call.user.connect(vhost);
  try {
    const channel = connection.channel();
    const got: string[] = [];
    const taken: Message[] = [];
    for (let bytes = 0; got.length < count && bytes < MAX_GET_BYTES; yield) {
      const message = channel.get(name);
      if (!message) break;
      const json = JSON.stringify(describe(message, Math.max(ready - got.length - 1, 0), limit, wantsBase64));
      got.push(json);
      bytes += Math.max(json.length, message.body.length);
      taken.push(message);
    }
    const last = taken.at(-1);
    if (last && mode === 'ack_requeue_false') channel.ack(last, true);
    else if (last && mode === 'ack_requeue_true') channel.nack(last, true);
    else for (const message of taken) channel.reject(message, mode === 'reject_requeue_true');
    return got;
  } finally {
    connection.close();
  }
}

function* arrayOf(items: string[]): Work {
  yield '[';
  for (const [index, item] of items.entries()) yield index === 0 ? item : `,${item}`;
  yield ']';
}

export const MESSAGES = [
  route('POST', '/api/exchanges/:vhost/:name/publish', 'management', (call) => {
    const [{ vhost, name }, { body }] = [exchangeOf(call), call];
    const [key, payload] = [body.text('routing_key'), payloadFrom(body)];
    const properties = propertiesFrom(new Fields(body.table('properties')));
    try {
      return ok({
        routed: call.user.onChannel(vhost, (channel) => channel.publish(name, key, payload, properties)) > 0,
      });
    } catch (error) {
      // Here, and only here, RabbitMQ answers a lack of permission with 400.
      throw isRefusal(error) && error.code === 403 ? badRequest(`403 ${error.message}`) : error;
    }
  }),

  route('POST', '/api/queues/:vhost/:name/get', 'management', async (call) =>
    streamed(JSON_TYPE, arrayOf(await call.finish(get(call)))),
  ),
];
