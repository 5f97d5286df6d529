// A load for each feature of the class, with the options of the broker that it needs.
import { backlog, byConsumer, flow, ONE_QUEUE } from './loads.js';
import { peers } from './peers.js';

const HOUR = 3_600_000;
export const PLAIN = 'plain queue';
const priorities = Array.from({ length: 10 }, (_, priority) => ({ priority }));
const keys = Array.from({ length: 1000 }, (_, index) => `customer-${index}`);
const anHourLater = (peer) => peer.broker.advance(HOUR);

/** The messages wait in the queue before they are consumed, since most features act only on those that do. */
const queued = (queueArguments, properties) => ({ load: backlog(1000, byConsumer, { queueArguments, properties }) });

export const features = {
  [PLAIN]: queued(),
  'queue TTL': queued({ 'x-message-ttl': HOUR }),
  'message TTL': queued({}, [{ expiration: HOUR }]),
  '10 priorities': queued({ 'x-max-priority': 9 }, priorities),
  'length limit': queued({ 'x-max-length': 2000, 'x-overflow': 'reject-publish' }),
  'quorum queue': queued({ 'x-queue-type': 'quorum' }),
  stream: {
    load: flow('direct', ONE_QUEUE, {
      queueArguments: { 'x-queue-type': 'stream', 'x-max-length-bytes': 1_000_000 },
      consume: { prefetch: 1000 },
    }),
  },
  'consistent hash over 8 queues': {
    load: flow(
      'x-consistent-hash',
      [...'abcdefgh'].map((queue) => [queue, '1']),
      { keys },
    ),
  },
  'delayed exchange': {
    options: { clock: 'manual' },
    load: flow('x-delayed-message', ONE_QUEUE, {
      exchangeArguments: { 'x-delayed-type': 'direct' },
      properties: [{ headers: { 'x-delay': HOUR } }],
      drain: anHourLater,
    }),
  },
  'expired and dead-lettered': {
    options: { clock: 'manual' },
    async load(peer) {
      const run = await flow('direct', [['q', 'dead']], { drain: anHourLater })(peer);
      peer.queue('wait', { 'x-message-ttl': HOUR, 'x-dead-letter-exchange': 'x', 'x-dead-letter-routing-key': 'dead' });
      peer.bind('wait', 'x', 'k');
      return run;
    },
  },
  'for await': {
    load: backlog(1000, async (peer, tally, depth) => {
      let left = depth;
      for await (const message of peer.broker.messages('q')) {
        tally.handle(message);
        if (--left === 0) break;
      }
    }),
  },
  'an async handler': {
    load: backlog(1000, async (peer, tally) => {
      const consumer = peer.consume('q', async (message) => tally.handle(await message), { prefetch: 10 });
      await peer.broker.idle();
      consumer.cancel();
    }),
  },
  'one at a time': {
    async load(peer) {
      const one = await flow('direct', ONE_QUEUE, { batch: 1 })(peer);
      return async () => {
        for (let sent = 0; sent < 1000; sent++) await one();
        return 1000;
      };
    },
  },
  'request and reply, with JSON': {
    load({ broker }) {
      broker.declareQueue('q');
      broker.consume('q', (request) => broker.reply(request, request.json().n + 1), { noAck: true });
      return async () => {
        let n = 0;
        while (n < 1000) n = (await broker.request('', 'q', { n })).json();
        return n;
      };
    },
  },
  'history on': { ...queued(), options: { history: true } },
  'a trace listener': {
    load(peer) {
      peer.broker.on('trace', () => {});
      return queued().load(peer);
    },
  },
};

/** Sets a feature's load up, and returns the function that runs one batch. */
export const batchOf = (name) => features[name].load(peers.Leveret(features[name].options));
