// The in-process loads. Each sets a broker up, and returns a function that runs one batch and says how many messages
// it published. Every delivery is read and acked, and a batch fails unless the right number arrived.
import { copiesAlone, jsonAlone } from './floor.js';

const BATCH = 1000;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const PROPERTIES = {
  contentType: 'application/json',
  messageId: 'order-1234',
  headers: { tenant: 'acme', attempt: 1 },
};

/** Counts the deliveries whose first and last bytes, and a header if there is one, are as sent. */
class Tally {
  count = 0;

  constructor(peer, size, readsHeaders = false) {
    this.body = new Uint8Array(size).fill(1);
    this.read = (message) => {
      const body = peer.body(message);
      this.count += body[0] & body[size - 1] & (readsHeaders ? message.properties.headers.attempt : 1);
    };
    this.handle = (message) => {
      this.read(message);
      peer.ack(message);
    };
  }

  expect(count) {
    if (this.count !== count) throw new Error(`${this.count} deliveries arrived whole, of ${count}`);
    this.count = 0;
  }
}

async function declare(peer, type, bindings, { queueArguments, exchangeArguments } = {}) {
  await peer.exchange('x', type, exchangeArguments);
  const queues = [...new Set(bindings.map(([queue]) => queue))];
  for (const queue of queues) await peer.queue(queue, queueArguments);
  for (const [queue, key, args] of bindings) await peer.bind(queue, 'x', key, args);
  return queues;
}

/** Publishes to attached consumers. `keys` and `properties` are gone through in turn. */
export function flow(type, bindings, settings = {}) {
  const { size = 100, keys = ['k'], properties = [undefined], copies = 1, batch = BATCH, readsHeaders } = settings;
  return async (peer) => {
    const tally = new Tally(peer, size, readsHeaders);
    for (const queue of await declare(peer, type, bindings, settings))
      await peer.consume(queue, tally.handle, settings.consume);
    let sent = 0;
    return async () => {
      for (const end = sent + batch; sent < end; sent++) {
        peer.publish('x', keys[sent % keys.length], tally.body, properties[sent % properties.length]);
      }
      await (settings.drain ?? peer.drain)(peer);
      tally.expect(batch * copies);
      return batch;
    };
  };
}

export const ONE_QUEUE = [['q', 'k']];

const TENANTS = ['acme', 'globex', 'initech'];

const order = (id) => ({
  id,
  customer: `customer-${id % 977}`,
  status: 'placed',
  total: (id % 10_000) / 4,
  items: [{ sku: `sku-${id % 113}`, quantity: 1 + (id % 3) }],
});

/**
 * What a service sends: JSON that differs each time, a new `messageId`, and two headers that the handler reads, to
 * queues with a dead-letter exchange.
 */
function service(type, bindings, { keys = ['k'], copies = 1, isAsync = false } = {}) {
  const load = async (peer) => {
    let [sent, handled] = [0, 0];
    const handle = (message) => {
      const { tenant, attempt } = message.properties.headers;
      if (TENANTS[peer.decode(message).id % 3] === tenant) handled += attempt;
      peer.ack(message);
    };
    const handleLater = async (message) => {
      await undefined;
      handle(message);
    };
    await peer.exchange('dead', 'fanout');
    const queueArguments = { 'x-dead-letter-exchange': 'dead' };
    for (const queue of await declare(peer, type, bindings, { queueArguments })) {
      await peer.consume(queue, isAsync ? handleLater : handle);
    }
    return async () => {
      for (const end = sent + BATCH; sent < end; sent++) {
        peer.publish('x', keys[sent % keys.length], peer.encode(order(sent)), {
          contentType: 'application/json',
          messageId: `order-${sent}`,
          headers: { tenant: TENANTS[sent % 3], attempt: 1 },
        });
      }
      await peer.drain();
      if (handled !== sent * copies) throw new Error(`${handled} orders arrived whole, of ${sent * copies}`);
      return BATCH;
    };
  };
  return Object.assign(load, { copies });
}

const EVENTS = ['placed', 'paid', 'shipped'];
const FOUR_QUEUES = times(4, (index) => [`q${index}`, '#']);

export const SERVICES = {
  'service: a work queue': service('direct', ONE_QUEUE),
  'service: by topic': service(
    'topic',
    EVENTS.map((event) => [event, `order.*.${event}`]),
    { keys: ['eu', 'us', 'asia', 'africa'].flatMap((region) => EVENTS.map((event) => `order.${region}.${event}`)) },
  ),
  'service: to four queues': service('fanout', FOUR_QUEUES, { copies: 4 }),
  'service: an async handler': service('direct', ONE_QUEUE, { isAsync: true }),
};

function topic(patterns) {
  // Of one width, because mock-amqplib lets `shop1.#` match `shop11`.
  const shop = (index) => `shop${10_000 + index}`;
  const bindings = times(patterns, (index) => [`q${index % 10}`, `${shop(index)}.${index % 2 ? '*.created' : '#'}`]);
  const keys = times(20_000, (index) => `${shop((index * 7919) % patterns)}.order${index}.created`);
  return flow('topic', bindings, { keys, batch: patterns > 100 ? 100 : BATCH });
}

function headers(count) {
  const wanted = (index) => ({ tenant: `tenant${index}`, attempt: 1 });
  const properties = times(count, (index) => ({ headers: wanted(index) }));
  return flow(
    'headers',
    times(count, (index) => [`q${index}`, '', wanted(index)]),
    { properties },
  );
}

/** Fills a queue, and then has `empty` take all of it. */
export function backlog(depth, empty, settings = {}) {
  return async (peer) => {
    const tally = new Tally(peer, 100);
    const { properties = [undefined] } = settings;
    await declare(peer, 'direct', ONE_QUEUE, settings);
    return async () => {
      for (let sent = 0; sent < depth; sent++) peer.publish('x', 'k', tally.body, properties[sent % properties.length]);
      await empty(peer, tally, depth);
      tally.expect(depth);
      return depth;
    };
  };
}

export async function byConsumer(peer, tally) {
  const consumer = await peer.consume('q', tally.handle, { prefetch: 1000 });
  await peer.drain();
  await (consumer?.cancel ? consumer.cancel() : peer.close());
}

async function byGet(peer, tally, depth) {
  for (let got = 0; got < depth; got++) tally.handle(peer.isGetAsync ? await peer.get('q') : peer.get('q'));
}

async function outOfOrder(peer) {
  const [tally, held] = [new Tally(peer, 100), []];
  await declare(peer, 'direct', ONE_QUEUE);
  await peer.consume('q', (message) => held.push(message), { prefetch: BATCH });
  return async () => {
    for (let sent = 0; sent < BATCH; sent++) peer.publish('x', 'k', tally.body);
    await peer.drain();
    for (let index = 0; index < BATCH; index++) tally.handle(held[(index * 387) % BATCH]);
    held.length = 0;
    tally.expect(BATCH);
    return BATCH;
  };
}

/** The plainest loads: the size of a body, and how many are in flight. */
const SIZES = {
  'one queue, 100 B': [100, BATCH],
  'body of 16 B': [16, BATCH],
  'body of 1 KiB': [1 << 10, BATCH],
  'body of 64 KiB': [64 << 10, 100],
  'body of 1 MiB': [1 << 20, 10],
};

/** What a load costs with no broker at all, where that is known. */
export function floorOf(load) {
  if (load in SERVICES) return jsonAlone(order, SERVICES[load].copies, BATCH);
  return SIZES[load] && copiesAlone(...SIZES[load]);
}

export const loads = {
  ...SERVICES,
  ...Object.fromEntries(
    Object.entries(SIZES).map(([name, [size, batch]]) => [name, flow('direct', ONE_QUEUE, { size, batch })]),
  ),
  'with properties': flow('direct', ONE_QUEUE, { properties: [PROPERTIES] }),
  'with properties that vary, read back': flow('direct', ONE_QUEUE, {
    properties: times(5000, (index) => ({ ...PROPERTIES, messageId: `order-${index}` })),
    readsHeaders: true,
  }),
  '700 B, with properties that are read': flow('direct', ONE_QUEUE, {
    size: 700,
    properties: [PROPERTIES],
    readsHeaders: true,
  }),
  'fan-out to 8': flow(
    'fanout',
    times(8, (index) => [`q${index}`, '#']),
    { copies: 8 },
  ),
  'topic, 10 patterns': topic(10),
  'topic, 1,000 patterns': topic(1000),
  'topic, 10,000 patterns': topic(10_000),
  'headers, 10 bindings': headers(10),
  'backlog of 10,000 drained': backlog(10_000, byConsumer),
  get: backlog(BATCH, byGet),
  'out-of-order acks': outOfOrder,
};
