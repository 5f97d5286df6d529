import type { Draft } from './schema.ts';

const queues = (...names: string[]) => names.map((name) => ({ name }));
const bind = (source: string, destination: string, ...keys: string[]) =>
  (keys.length > 0 ? keys : ['']).map((routingKey) => ({ source, destination, routingKey }));

export const EXAMPLES = {
  simple: {
    queues: queues('hello'),
    producers: [{ name: 'sender', exchange: '', keys: ['hello'], body: 'Hello no. {n}' }],
    consumers: [{ name: 'receiver', queue: 'hello', workTime: 800 }],
  },
  work: {
    exchanges: [{ name: 'tasks', type: 'fanout' }],
    queues: queues('prefetch-off', 'prefetch-on'),
    bindings: [...bind('tasks', 'prefetch-off'), ...bind('tasks', 'prefetch-on')],
    producers: [{ name: 'boss', exchange: 'tasks', rate: 4, body: 'task {n}' }],
    consumers: [
      { name: 'fast-a', queue: 'prefetch-off', workTime: 10, prefetch: 0 },
      { name: 'slow-a', queue: 'prefetch-off', workTime: 1000, prefetch: 0 },
      { name: 'fast-b', queue: 'prefetch-on', workTime: 10 },
      { name: 'slow-b', queue: 'prefetch-on', workTime: 1000 },
    ],
  },
  pubsub: {
    exchanges: [{ name: 'signups', type: 'fanout' }],
    queues: queues('welcome', 'billing', 'analytics'),
    bindings: ['welcome', 'billing', 'analytics'].flatMap((queue) => bind('signups', queue)),
    producers: [{ name: 'website', exchange: 'signups', body: 'user {n}' }],
    consumers: [
      { name: 'mailer', queue: 'welcome', workTime: 700 },
      { name: 'accounts', queue: 'billing', workTime: 900, prefetch: 3 },
      { name: 'dashboard', queue: 'analytics', workTime: 300, prefetch: 5 },
    ],
  },
  routing: {
    exchanges: [{ name: 'logs', type: 'direct' }],
    queues: queues('alerts', 'archive', 'console'),
    bindings: [
      ...bind('logs', 'alerts', 'error'),
      ...bind('logs', 'archive', 'warning', 'error'),
      ...bind('logs', 'console', 'info'),
    ],
    producers: [
      {
        name: 'app',
        exchange: 'logs',
        rate: 1.5,
        keys: ['info', 'error', 'warning', 'error', 'info', 'debug'],
        body: 'line {n}',
      },
    ],
    consumers: [
      { name: 'pager', queue: 'alerts', workTime: 1900 },
      { name: 'disk', queue: 'archive', workTime: 1300, prefetch: 2 },
      { name: 'screen', queue: 'console', workTime: 700, prefetch: 5 },
    ],
  },
  topics: {
    exchanges: [
      { name: 'events', type: 'topic', arguments: { 'alternate-exchange': 'unmatched' } },
      { name: 'unmatched', type: 'fanout' },
    ],
    queues: [...queues('orders', 'europe'), { name: 'strays', arguments: { 'x-max-length': 10 } }],
    bindings: [
      ...bind('events', 'orders', 'order.#'),
      ...bind('events', 'europe', '*.eu.*'),
      ...bind('unmatched', 'strays'),
    ],
    producers: [
      {
        name: 'shop',
        exchange: 'events',
        keys: ['order.eu.paid', 'user.eu.new', 'order.us.paid', 'user.us.new'],
        body: 'event {n}',
      },
    ],
    consumers: [
      { name: 'warehouse', queue: 'orders', workTime: 1500, prefetch: 2 },
      { name: 'compliance', queue: 'europe', workTime: 1800, prefetch: 2 },
    ],
  },
  headers: {
    exchanges: [{ name: 'files', type: 'headers' }],
    queues: queues('to-print', 'to-review'),
    bindings: [
      { source: 'files', destination: 'to-print', arguments: { 'x-match': 'all', format: 'pdf', urgent: true } },
      { source: 'files', destination: 'to-review', arguments: { 'x-match': 'any', format: 'png', urgent: true } },
    ],
    producers: [
      { name: 'invoices', exchange: 'files', rate: 0.5, keys: ['invoice'], headers: { format: 'pdf', urgent: true } },
      { name: 'photos', exchange: 'files', rate: 0.4, keys: ['photo'], headers: { format: 'png' } },
      { name: 'manuals', exchange: 'files', rate: 0.3, keys: ['manual'], headers: { format: 'pdf' } },
    ],
    consumers: [
      { name: 'printer', queue: 'to-print', workTime: 1500 },
      { name: 'editor', queue: 'to-review', workTime: 900, prefetch: 3 },
    ],
  },
  rpc: {
    queues: queues('requests', 'replies'),
    producers: [
      {
        name: 'caller',
        exchange: '',
        rate: 0.4,
        keys: ['requests'],
        body: 'question {n}',
        properties: { replyTo: 'replies', correlationId: 'call-{n}' },
      },
    ],
    consumers: [
      { name: 'server', queue: 'requests', workTime: 1200, behaviour: 'reply' },
      { name: 'caller-inbox', queue: 'replies', workTime: 100 },
    ],
  },
  retry: {
    exchanges: [{ name: 'work' }, { name: 'retry', type: 'fanout' }],
    queues: [
      { name: 'payments', arguments: { 'x-dead-letter-exchange': 'retry' } },
      { name: 'wait-3s', arguments: { 'x-message-ttl': 3000, 'x-dead-letter-exchange': 'work' } },
    ],
    bindings: [...bind('work', 'payments', 'pay'), ...bind('retry', 'wait-3s')],
    producers: [{ name: 'checkout', exchange: 'work', rate: 0.7, keys: ['pay'], body: 'payment {n}' }],
    consumers: [{ name: 'bank', queue: 'payments', workTime: 600, behaviour: 'fail', failures: 40 }],
  },
  backoff: {
    rabbitmq: '4.3',
    exchanges: [{ name: 'work' }, { name: 'given-up', type: 'fanout' }],
    queues: [
      {
        name: 'payments',
        arguments: {
          'x-queue-type': 'quorum',
          'x-delayed-retry-type': 'failed',
          'x-delayed-retry-min': 2000,
          'x-delayed-retry-max': 6000,
          'x-delivery-limit': 2,
          'x-dead-letter-exchange': 'given-up',
        },
      },
      { name: 'failed' },
    ],
    bindings: [...bind('work', 'payments', 'pay'), ...bind('given-up', 'failed')],
    producers: [{ name: 'checkout', exchange: 'work', rate: 0.5, keys: ['pay'], body: 'payment {n}' }],
    consumers: [{ name: 'bank', queue: 'payments', workTime: 400, behaviour: 'fail', failures: 70, requeue: true }],
  },
  priorities: {
    exchanges: [{ name: 'support', type: 'fanout' }],
    queues: [{ name: 'tickets', arguments: { 'x-max-priority': 5, 'x-message-ttl': 12_000 } }],
    bindings: bind('support', 'tickets'),
    producers: [
      {
        name: 'routine',
        exchange: 'support',
        rate: 1.5,
        keys: ['routine'],
        body: 'routine {n}',
        properties: { priority: 1 },
      },
      {
        name: 'urgent',
        exchange: 'support',
        rate: 0.3,
        keys: ['urgent'],
        body: 'urgent {n}',
        properties: { priority: 5 },
      },
    ],
    consumers: [{ name: 'agent', queue: 'tickets', workTime: 1000 }],
  },
  stream: {
    exchanges: [{ name: 'bank', type: 'fanout' }],
    queues: [{ name: 'ledger', arguments: { 'x-queue-type': 'stream' } }],
    bindings: bind('bank', 'ledger'),
    producers: [{ name: 'teller', exchange: 'bank', rate: 1.5, body: 'entry {n}' }],
    consumers: [
      { name: 'follower', queue: 'ledger', workTime: 200, arguments: { 'x-stream-offset': 'next' } },
      {
        name: 'auditor',
        queue: 'ledger',
        workTime: 200,
        prefetch: 3,
        joinsAfter: 6000,
        arguments: { 'x-stream-offset': 'first' },
      },
    ],
  },
} satisfies Record<string, Draft>;

export type Example = keyof typeof EXAMPLES;

export const isExample = (name: unknown): name is Example => typeof name === 'string' && Object.hasOwn(EXAMPLES, name);
