const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** A definitions file whose queues are dealt out among topic exchanges. Every fifth has dead letters. */
export function manyQueues(queues, exchanges) {
  const declared = { vhost: '/', durable: true, auto_delete: false };
  return {
    exchanges: [
      ...times(exchanges, (index) => ({ ...declared, name: `exchange-${index}`, type: 'topic' })),
      { ...declared, name: 'dead', type: 'fanout' },
    ],
    queues: times(queues, (index) => ({
      ...declared,
      name: `queue-${index}`,
      arguments: index % 5 === 0 ? { 'x-dead-letter-exchange': 'dead' } : {},
    })),
    bindings: times(queues, (index) => ({
      vhost: '/',
      source: `exchange-${index % exchanges}`,
      destination: `queue-${index}`,
      destination_type: 'queue',
      routing_key: `key.${index}.#`,
    })),
  };
}

/** A design of 60 nodes that carries 10,000 messages a second. */
export const BUSY = {
  producers: times(5, (index) => ({
    name: `producer-${index}`,
    exchange: `exchange-${index}`,
    rate: 2000,
    keys: times(5, (key) => `key-${key}`),
  })),
  exchanges: times(5, (index) => ({ name: `exchange-${index}` })),
  queues: times(25, (index) => ({ name: `queue-${index}` })),
  bindings: times(25, (index) => ({
    source: `exchange-${Math.floor(index / 5)}`,
    destination: `queue-${index}`,
    routingKey: `key-${index % 5}`,
  })),
  consumers: times(25, (index) => ({ name: `consumer-${index}`, queue: `queue-${index}`, workTime: 2, prefetch: 8 })),
};

const entry = (vhost, name, table = {}) => ({ name, vhost, durable: true, auto_delete: false, arguments: table });
const exchange = (vhost, name, type) => ({ ...entry(vhost, name), type, internal: false });
const binding = (source, destination, key, type = 'queue', table = {}) => ({
  source,
  vhost: 'prod',
  destination,
  destination_type: type,
  routing_key: key,
  arguments: table,
});
const policy = (name, pattern, definition, applyTo = 'queues') => ({
  vhost: 'prod',
  name,
  pattern,
  'apply-to': applyTo,
  definition,
  priority: 0,
});

const DOMAINS = { orders: ['created', 'cancelled', 'shipped'], payments: ['authorized', 'captured', 'refunded'] };
const EVENTS = Object.entries(DOMAINS).flatMap(([domain, events]) =>
  events.map((event) => ({ domain, event, queue: `acme.commerce.${domain}.fulfilment-service.${event}.v1` })),
);

/** A company's export, with long names that differ only at their ends. It is text, for the sake of its large number. */
export const COMPANY = JSON.stringify({
  rabbitmq_version: '4.2.0',
  users: [{ name: 'alice', password_hash: 'kI3GCqW5JLMJa4iX1lo7X4D6XbYqlLgxIs30+P6tENUV2POR', tags: [] }],
  vhosts: [{ name: 'prod' }, { name: 'staging', metadata: { description: 'Trials', default_queue_type: 'quorum' } }],
  permissions: [{ user: 'alice', vhost: 'prod', configure: '.*', write: '.*', read: '.*' }],
  parameters: [
    { vhost: 'prod', component: 'vhost-limits', name: 'limits', value: { 'max-connections': 500 } },
    {
      vhost: 'prod',
      component: 'operator_policy',
      name: 'cap',
      value: { pattern: '.*', 'apply-to': 'queues', priority: 0, definition: { 'max-length': 1000 } },
    },
  ],
  policies: [
    policy('mail', '^acme[.]mail', { 'dead-letter-exchange': 'acme.platform.dead-letter', 'message-ttl': 60_000 }),
    policy('federated', '^acme[.]platform[.]events$', { 'federation-upstream-set': 'all' }, 'exchanges'),
  ],
  queues: [
    ...EVENTS.flatMap(({ domain, event, queue }) => [
      entry('prod', queue, {
        'x-queue-type': 'quorum',
        'x-dead-letter-exchange': 'acme.platform.dead-letter',
        'x-dead-letter-routing-key': `${domain}.${event}.dead`,
      }),
      entry('prod', `${queue}.dlq`),
    ]),
    entry('prod', 'acme.mail.outbound', { 'x-message-ttl': 5000 }),
    entry('prod', 'acme.legacy.import', { 'x-dead-letter-exchange': 'acme.legacy.gone' }),
    entry('staging', 'acme.staging.loyalty.worker'),
  ],
  exchanges: [
    ...['platform.events', 'platform.dead-letter', 'commerce.orders.events', 'commerce.payments.events'].map((name) =>
      exchange('prod', `acme.${name}`, 'topic'),
    ),
    exchange('prod', 'acme.mail.dispatch', 'headers'),
  ],
  bindings: [
    ...Object.keys(DOMAINS).map((domain) =>
      binding('acme.platform.events', `acme.commerce.${domain}.events`, `acme.commerce.${domain}.#`, 'exchange'),
    ),
    ...EVENTS.flatMap(({ domain, event, queue }) => [
      binding(`acme.commerce.${domain}.events`, queue, `acme.commerce.${domain}.*.${event}`),
      binding('acme.platform.dead-letter', `${queue}.dlq`, `${domain}.${event}.dead`),
    ]),
    binding('acme.mail.dispatch', 'acme.mail.outbound', '', 'queue', { 'x-match': 'all', tenant: 'LARGE' }),
  ],
}).replace('"LARGE"', '1234567890123456789');
