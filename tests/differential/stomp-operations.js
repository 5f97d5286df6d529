// The operations of a `StompClient`. Tables of headers read `name: [probability, ...values]`.
import { EXCHANGES, QUEUES } from './profiles.js';

/** Those that STOMP declares. The others are declared over AMQP. */
const OWN_QUEUES = ['s1', 's2'];
const MALFORMED = ['', '/queue', '/topic/a/b', '/exchange//k', '/temp-queue/t', '/app/x'];
const IN_TRANSACTION = { transaction: [0.15, 't1', 't1', 't2'] };

function destination(v, keys) {
  const [own, key] = [v.pick(OWN_QUEUES), v.pick(keys)];
  const choices = {
    queue: v.chance(0.8) ? `/queue/${own}` : own,
    existing: `/amq/queue/${v.pick(QUEUES)}`,
    topic: `/topic/${key}`,
    exchange: `/exchange/${v.pick([...EXCHANGES, 'amq.topic', 'amq.fanout'])}${v.pick(['', `/${key}`])}`,
    malformed: v.pick(MALFORMED),
  };
  return choices[v.weighted({ queue: 10, existing: 6, topic: 10, exchange: 4, malformed: 1 })];
}

const SEND_HEADERS = {
  ...IN_TRANSACTION,
  persistent: [0.2, true, 'True'],
  priority: [0.1, 0, 9, 'high'],
  'reply-to': [0.2, '/temp-queue/t', '/temp-queue/u', '/queue/s1', 's2'],
  'content-type': [0.2, 'text/plain'],
  expiration: [0.05, 3_600_000],
  'user-id': [0.03, 'guest'],
  'amqp-message-id': [0.1, 'm'],
  'message-id': [0.02, 'm'],
  'a:b': [0.2, 'line\nbreak', ' padded'],
  'x-max-length': [0.03, 2],
};

const SUBSCRIBE_HEADERS = {
  id: [0.9, 'a', 'b'],
  ack: [0.8, 'client', 'client-individual', 'client-individual'],
  'prefetch-count': [0.4, 0, 1, 2],
  durable: [0.2, true, true, false],
  'auto-delete': [0.2, false, false, true],
  exclusive: [0.05, true, false],
  'x-queue-name': [0.15, 'named'],
  'x-priority': [0.1, 5],
  'x-max-length': [0.05, 2],
};

const settling = (command, headers) => ({
  generate: (v) => [{ nth: v.below(4), ...v.some({ twice: [0.05, true] }) }, v.some(headers)],
  run(client, { nth, twice }, given) {
    const index = nth % client.held.length;
    const id = client.held[index];
    if (!id) return 'nothing to settle';
    const isCumulative = client.subscription?.ack === 'client';
    if (!twice) client.held.splice(isCumulative ? 0 : index, isCumulative ? index + 1 : 1);
    client.settle(command, id, given);
  },
});

const transacting = (command) => ({
  generate: (v) => [v.pick(['t1', 't1', 't2'])],
  run: ({ stomp }, transaction) => stomp.write(command, { transaction }),
});

/** Has the census count the queues that a frame may declare. */
function watch(client) {
  for (const queue of [...OWN_QUEUES, 'named']) client.queues.add(queue);
}

const operations = {
  SEND: {
    generate: (v) => [{ destination: destination(v, ['a', 'a.b', 'b']), ...v.some(SEND_HEADERS) }, `m${v.below(1000)}`],
    run(client, ...args) {
      watch(client);
      return client.send(...args);
    },
  },
  reply: {
    generate: (v) => [`r${v.below(1000)}`],
    run: (client, body) => (client.replyTo ? client.send({ destination: client.replyTo }, body) : 'nobody to answer'),
  },
  SUBSCRIBE: {
    generate: (v) => [{ destination: destination(v, ['a', 'a.*', '#']), ...v.some(SUBSCRIBE_HEADERS) }],
    async run(client, headers) {
      if (client.subscription) return 'has one';
      watch(client);
      client.stomp.write('SUBSCRIBE', headers);
      await client.stomp.roundTrip();
      if (!client.stomp.frames.some(({ command }) => command === 'ERROR')) client.subscription = headers;
    },
  },
  UNSUBSCRIBE: {
    generate: (v) => [v.some({ repeatsAll: [0.5, true] })],
    run(client, { repeatsAll }) {
      const headers = client.subscription ?? { id: 'absent' };
      client.stomp.write('UNSUBSCRIBE', repeatsAll ? headers : { id: headers.id, destination: headers.destination });
      client.subscription = undefined;
    },
  },
  ACK: settling('ACK', IN_TRANSACTION),
  NACK: settling('NACK', { ...IN_TRANSACTION, requeue: [0.4, false, true] }),
  BEGIN: transacting('BEGIN'),
  COMMIT: transacting('COMMIT'),
  ABORT: transacting('ABORT'),
  DISCONNECT: { generate: (v) => [v.pick(['1.0', '1.1', '1.2'])], run: (client, next) => client.reconnect(next) },
};

/** Only a profile that gives them weights draws them. */
export const STOMP_OPERATIONS = Object.fromEntries(
  Object.entries(operations).map(([name, operation]) => [name, { weight: 0, ...operation }]),
);
