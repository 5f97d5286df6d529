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
