// Every operation: how often it is drawn, how its arguments are generated, and how a client runs it.
// One with no `run` is the amqplib channel method of the same name.
import { drain } from '../conformance/helpers.js';
import { EXCHANGES, QUEUES } from './profiles.js';
import { STOMP_OPERATIONS } from './stomp-operations.js';
import { Values } from './values.js';

const none = () => [];

const transaction = (name) => ({ weight: 0, generate: none, run: (client) => client.transact(name) });

/** Settles the nth unsettled message, so that the step still means something when earlier ones are shrunk away. */
const settling = (name, weight, flags) => ({
  weight,
  generate: (v) => [{ nth: v.below(4), orGetFrom: v.queue() }, ...flags(v)],
  async run(client, { nth, orGetFrom }, ...rest) {
    await client.stockUp(orGetFrom);
    const deliveryTag = client.release(nth, name !== 'reject' && rest[0]);
    if (deliveryTag === undefined) return 'nothing to settle';
    client.channel[name]({ fields: { deliveryTag } }, ...rest);
    return { deliveryTag };
  },
});

/** The brokers word a refused policy differently, so only the fact is compared. */
const administering = (name, generate) => ({
  weight: 0,
  generate,
  async run({ target }, ...args) {
    try {
      await target[name](...args);
    } catch {
      return 'refused';
    }
  },
});

export const OPERATIONS = {
  assertExchange: { weight: 4, generate: (v) => v.exchangeDeclaration() },
  checkExchange: { weight: 2, generate: (v) => [v.exchange()] },
  deleteExchange: { weight: 1, generate: (v) => [v.exchange(), v.some({ ifUnused: [0.5, true] })] },
  bindExchange: { weight: 3, generate: (v) => v.binding('exchange') },
  unbindExchange: { weight: 1, generate: (v) => v.earlierBinding('exchange') },

  assertQueue: { weight: 6, generate: (v) => v.queueDeclaration(), run: (client, ...args) => client.declare(...args) },
  checkQueue: { weight: 1, generate: (v) => [v.queue()] },
  purgeQueue: { weight: 1, generate: (v) => [v.queue()] },
  deleteQueue: { weight: 1, generate: (v) => [v.queue(), v.some({ ifUnused: [0.3, true], ifEmpty: [0.3, true] })] },
  bindQueue: { weight: 8, generate: (v) => v.binding('queue') },
  unbindQueue: { weight: 2, generate: (v) => v.earlierBinding('queue') },

  publish: { weight: 36, generate: (v) => v.publication(), run: (client, ...args) => client.publish(...args) },
  get: {
    weight: 7,
    generate: (v) => [v.queue(), v.some({ noAck: [0.2, true] })],
    run: (client, ...args) => client.get(...args),
  },
  drain: {
    weight: 1,
    generate: (v) => [v.queue()],
    run: async (client, queue) => void (await drain(client, queue)),
  },
  consume: {
    weight: 7,
    generate: (v) => [v.queue(), v.consumeOptions()],
    run: (client, ...args) => client.consume(...args),
  },
  cancel: { weight: 3, generate: (v) => [v.consumerTag()], run: (client, tag) => client.cancel(tag) },
  prefetch: { weight: 4, generate: (v) => [v.pick([0, 1, 1, 2, 3])] },
  prefetchChannel: {
    weight: 0,
    generate: (v) => [v.below(4)],
    run: ({ channel }, count) => channel.prefetch(count, true),
  },

  ack: settling('ack', 6, (v) => [v.chance(0.3)]),
  nack: settling('nack', 5, (v) => [v.chance(0.3), v.chance(0.6)]),
  reject: settling('reject', 3, (v) => [v.chance(0.4)]),
  ackTag: {
    weight: 1,
    generate: (v) => [v.below(4), v.chance(0.5)],
    run: ({ channel }, deliveryTag, multiple) => channel.ack({ fields: { deliveryTag } }, multiple),
  },
  recover: { weight: 1, generate: none, run: (client) => client.recover() },

  select: transaction('select'),
  commit: transaction('commit'),
  rollback: transaction('rollback'),

  closeChannel: { weight: 2, generate: none, run: ({ channel }) => channel.close() },
  closeConnection: { weight: 1, generate: none, run: ({ connection }) => connection.close() },

  setPolicy: administering('setPolicy', (v) => v.policy()),
  clearPolicy: administering('clearPolicy', (v) => [`p${v.below(3)}`, { operator: v.chance(0.25) }]),

  ...STOMP_OPERATIONS,
};

const RECEIVING = ['get', 'consume', 'SUBSCRIBE'];
const AFTER_RECEIVING = ['ack', 'nack', 'reject', 'recover', 'cancel', 'ACK', 'NACK', 'UNSUBSCRIBE', 'reply'];

/** A topology, then `length` random steps, then a look at what the queues hold. A step is `{ client, name, args }`. */
export function generateSteps(seed, profile, length) {
  const values = new Values(seed, profile);
  const defaults = Object.entries(OPERATIONS).map(([name, { weight }]) => [name, weight]);
  const weights = { ...Object.fromEntries(defaults), ...profile.weights };
  const receivers = [];
  const step = (name, args = OPERATIONS[name].generate(values)) => {
    // A client picked at random would seldom have anything to settle.
    const client =
      (AFTER_RECEIVING.includes(name) ? values.pick(receivers) : undefined) ?? values.below(profile.clients);
    if (RECEIVING.includes(name)) receivers.push(client);
    return { client, name, args };
  };
  return [
    ...EXCHANGES.map((name) => step('assertExchange', values.exchangeDeclaration(name))),
    ...QUEUES.map((name) => step('assertQueue', values.queueDeclaration(name))),
    ...QUEUES.map(() => step('bindQueue')),
    ...Array.from({ length }, () => step(values.weighted(weights))),
    ...(profile.gets ? QUEUES.map((name) => step('drain', [name])) : []),
  ];
}
