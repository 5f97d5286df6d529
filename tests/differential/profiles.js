// What each profile draws from. Tables of options read `key: [probability, ...values]`.
import { typed } from '../conformance/helpers.js';

export const QUEUES = ['q1', 'q2', 'q3'];
export const EXCHANGES = ['x1', 'x2', 'x3'];

const core = {
  clients: 3,
  consumersPerClient: 2,
  /** Whether each client has a STOMP connection too. */
  stomp: false,
  /** Channels are in confirm mode, or else transactional. */
  confirms: true,
  /** The consumer prefetch with which each channel starts. */
  prefetch: 0,
  /** Milliseconds to allow for work that no round trip waits for. */
  pause: 0,
  /** Whether the queues allow `basic.get`. */
  gets: true,
  /** Whether message and consumer counts are exact enough to compare. */
  counts: true,
  /** The share of publishes that go through a named exchange or carry CC, and so may reach several queues. */
  spread: 0.5,
  /** Changes to the operations' default weights. */
  weights: {},
  queueOptions: { durable: [0.2, false], exclusive: [0.05, true], autoDelete: [0.15, true] },
  queueArguments: { 'x-single-active-consumer': [0.2, true, true, false], 'x-unheard-of': [0.1, 1] },
  /** Arguments that are invalid, or valid only for some types of queue. */
  oddArguments: { 'x-single-active-consumer': [0.3, 1], 'x-queue-type': [0.3, 'classic', 'no-such'] },
  consumeOptions: { noAck: [0.2, true], exclusive: [0.1, true], priority: [0.25, -1, 0, 5] },
  consumeArguments: {},
  publishOptions: { mandatory: [0.4, true], persistent: [0.2, true], userId: [0.05, 'guest'] },
};

/** The core profile with these changes; tables are merged. */
function profile(...changes) {
  const merged = { ...core };
  for (const [key, value] of changes.flatMap(Object.entries)) {
    merged[key] = typeof value === 'object' ? { ...merged[key], ...value } : value;
  }
  return merged;
}

const deadLetters = {
  pause: 3,
  // Two queues that dead-letter one publish into a third would race.
  spread: 0,
  weights: { reject: 10, get: 12 },
  queueArguments: {
    'x-dead-letter-exchange': [0.95, '', '', '', '', 'x1', 'absent'],
    'x-dead-letter-routing-key': [0.8, ...QUEUES],
    'x-message-ttl': [0.25, 0, 0, 3_600_000],
    'x-max-length': [0.3, 0, 1, 2],
  },
  oddArguments: {
    'x-dead-letter-exchange': [0.3, 1],
    'x-message-ttl': [0.3, -1, '1'],
    'x-expires': [0.3, 0, 3_600_000],
  },
  publishOptions: { expiration: [0.1, '3600000'] },
};

const limits = {
  queueArguments: {
    'x-max-length': [0.6, 0, 1, 2, 3, typed('long', 2)],
    'x-max-length-bytes': [0.3, 0, 5, 10],
    'x-overflow': [0.6, 'drop-head', 'reject-publish', 'reject-publish-dlx'],
  },
  oddArguments: { 'x-max-length': [0.3, -1, 1.5], 'x-overflow': [0.3, 'no-such', 1] },
};

const priorities = {
  queueArguments: { 'x-max-priority': [0.8, 0, 1, 5] },
  oddArguments: { 'x-max-priority': [0.3, -1, 256, '1'] },
  publishOptions: { priority: [0.8, 0, 1, 4, 5, 9] },
};

const replicated = {
  pause: 15,
  queueOptions: { durable: [0.02, false], exclusive: [0.02, true], autoDelete: [0.02, true] },
  oddArguments: { 'x-max-priority': [0.3, 1], 'x-max-age': [0.3, '1D'], 'x-queue-mode': [0.3, 'lazy'] },
};

export const PROFILES = {
  core,
  routing: profile({
    spread: 1,
    weights: { bindQueue: 25, bindExchange: 12, unbindQueue: 6, unbindExchange: 4, publish: 50, consume: 1, get: 2 },
  }),
  // With a second consumer, who gets a freed place is a race inside RabbitMQ.
  'channel-prefetch': profile({ clients: 1, consumersPerClient: 1, weights: { prefetchChannel: 8 } }),
  // RabbitMQ may close the connection at a commit to a queue that has gone, so here none goes.
  transactions: profile({
    confirms: false,
    weights: { select: 1, commit: 20, rollback: 4, deleteQueue: 0 },
    queueOptions: { exclusive: [0], autoDelete: [0] },
  }),
  'dead-letters': profile(deadLetters),
  limits: profile(limits),
  priorities: profile(priorities, { queueArguments: { 'x-max-length': [0.3, 1, 3] } }),
  mixed: profile(deadLetters, limits, priorities),
  quorum: profile(deadLetters, replicated, {
    queueArguments: {
      'x-queue-type': [1, 'quorum'],
      'x-delivery-limit': [0.5, 0, 1, 2, -1],
      'x-overflow': [0.3, 'drop-head', 'reject-publish'],
      'x-message-ttl': [0.1, 3_600_000],
    },
    publishOptions: priorities.publishOptions,
  }),
  streams: profile(replicated, {
    counts: false,
    gets: false,
    prefetch: 2,
    // RabbitMQ serves a channel's consumers of one stream in no set order.
    consumersPerClient: 1,
    weights: { consume: 12, get: 1, drain: 0 },
    queueArguments: { 'x-queue-type': [1, 'stream'], 'x-single-active-consumer': [0], 'x-max-age': [0.2, '1D'] },
    consumeOptions: { noAck: [0.03, true], priority: [0.03, 1] },
    consumeArguments: { 'x-stream-offset': [0.8, 'first', 'first', 'last', 'next', 0, 1, 3] },
  }),
  policies: profile(deadLetters, {
    weights: { setPolicy: 8, clearPolicy: 2 },
    queueArguments: {
      'x-dead-letter-exchange': [0.3, ''],
      'x-dead-letter-routing-key': [0],
      'x-overflow': [0.2, 'reject-publish'],
    },
  }),
  // AMQP makes the topology, publishes and gets. Only STOMP consumes, so that a client's events have one order.
  stomp: profile({
    stomp: true,
    pause: 3,
    weights: {
      ...{ publish: 12, consume: 0, cancel: 0, prefetch: 0, ack: 1, nack: 1, reject: 0, ackTag: 0, get: 4 },
      ...{ assertExchange: 1, checkExchange: 0, bindExchange: 0, unbindExchange: 0, assertQueue: 2, bindQueue: 3 },
      ...{ SEND: 60, reply: 4, SUBSCRIBE: 24, UNSUBSCRIBE: 6, ACK: 12, NACK: 10, DISCONNECT: 4 },
      ...{ BEGIN: 10, COMMIT: 6, ABORT: 1 },
    },
  }),
};
