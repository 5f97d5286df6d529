import amqp from 'amqplib';
import { audit, testBroker } from 'leveret/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { declareRetryLoop, MINUTE, URL } from '../support.js';
import { attempt, DOORS, found, repeat } from './support.js';

const QUORUM = { arguments: { 'x-queue-type': 'quorum' } };

function start(options) {
  const broker = testBroker(options);
  onTestFinished(() => broker.close());
  return broker;
}

const upgrades = (broker) => audit(broker).filter(({ rule }) => rule === 'breaks-on-upgrade');

describe.each(Object.entries(DOORS))('through %s', (_, connect) => {
  const DECLARATIONS = {
    DeprecatedFeature: ({ declare }) => declare('events', { durable: false, autoDelete: true }),
    TooManyHashes: async ({ declare, bind }) => {
      await declare('events', { exclusive: true });
      await bind('events', 'amq.topic', '#.a.#.b.#');
    },
  };

  test.for(Object.entries(DECLARATIONS))('%s is found, and 4.3 does refuse it', async ([kind, declare]) => {
    const broker = start();
    const client = await connect(broker);
    await declare(client);
    await client.close();
    broker.deleteQueue('events');
    expect(audit(broker)).toMatchObject([
      { rule: 'breaks-on-upgrade', level: 'error', count: 1, queue: 'events', detail: { refusal: { kind } } },
    ]);

    const newest = start({ rabbitmq: '4.3' });
    await attempt(async () => declare(await connect(newest)));
    expect(audit(newest)).toMatchObject([{ rule: 'refused', detail: { refusal: { kind } } }]);
  });

  test('an exclusive queue and a key with two # are no finding', async () => {
    const broker = start();
    const { declare, bind } = await connect(broker);
    await declare('events', { durable: false, exclusive: true });
    await bind('events', 'amq.topic', '#.a.#');
    expect(found(broker)).toEqual([]);
  });

  test.for([
    ['nack', undefined, ['breaks-on-upgrade NacksUncounted']],
    ['nack', '4.3', ['poison-loop RequeueLoop']],
    ['reject', undefined, []],
    ['reject', '4.3', []],
  ])('a consumer that always calls %s, on %s', async ([verb, rabbitmq, findings]) => {
    const broker = start({ rabbitmq });
    broker.declareQueue('parked');
    broker.declareQueue('jobs', { ...QUORUM, deadLetterExchange: '', deadLetterRoutingKey: 'parked' });
    broker.sendToQueue('jobs', 'poison');
    const { channel } = await connect(broker);
    await channel.prefetch(1);
    let deliveries = 0;
    await channel.consume('jobs', (message) => {
      if (++deliveries < 40) verb === 'nack' ? channel.nack(message) : channel.reject(message, true);
    });
    await broker.idle();
    expect(found(broker)).toEqual(findings);
  });
});

test('it is advice once a release is given, and nothing if the feature is permitted', () => {
  const levels = [{}, { rabbitmq: '4.2' }, { permitDeprecated: { transient_nonexcl_queues: true } }].map((options) => {
    const broker = start(options);
    broker.declareQueue('events', { durable: false });
    return audit(broker).map(({ level }) => level);
  });
  expect(levels).toEqual([['error'], ['advice'], []]);
});

test('definitions are judged with no traffic, until they are mended', () => {
  const broker = start({
    rabbitmq: '3.13',
    definitions: {
      queues: [{ vhost: '/', name: 'events', durable: false }],
      exchanges: [{ vhost: '/', name: 'later', type: 'x-delayed-message', arguments: { 'x-delayed-type': 'direct' } }],
      policies: [{ vhost: '/', name: 'mirror', pattern: '.*', definition: { 'ha-mode': 'all' } }],
    },
  });
  expect(upgrades(broker).map(({ message }) => message.split('. ')[0])).toEqual([
    "RabbitMQ 4.3 refuses the queue 'events': it is neither durable nor exclusive",
    "RabbitMQ 4.3 refuses the exchange 'later': unknown exchange type 'x-delayed-message'",
    "RabbitMQ 4.3 refuses the policy 'mirror': it has no setting `ha-mode`",
  ]);
  broker.deleteQueue('events');
  broker.deleteExchange('later');
  broker.clearPolicy('mirror');
  expect(found(broker)).toEqual([]);
});

test.for(['3.13', '4.2', '4.3'])(
  'a key that an import kept is judged under %s, unless no release has it',
  (rabbitmq) => {
    const policies = [
      { name: 'mirror', pattern: 'a', definition: { 'ha-mode': 'all', 'federation-upstream-set': 'all' } },
      { name: 'federate', pattern: 'b', definition: { 'federation-upstream-set': 'all', 'max-length': 5 } },
    ];
    const broker = start({ rabbitmq });
    broker.importDefinitions({ policies });
    expect(upgrades(broker).map(({ message }) => message.split('. ')[0])).toEqual([
      "RabbitMQ 4.3 refuses the policy 'mirror': it has no setting `ha-mode`",
    ]);
  },
);

describe('from 3.13', () => {
  test('a small frame_max and a large body', async () => {
    const broker = start({ rabbitmq: '3.13' });
    broker.declareQueue('files');
    await (await amqp.connect(`${URL}?frameMax=4096`)).close();
    const channel = broker.connect().channel();
    channel.sendToQueue('files', new Uint8Array(16 << 20));
    expect(upgrades(broker)).toMatchObject([{ detail: { what: 'connection', refusal: { asked: 4096, least: 8192 } } }]);
    channel.sendToQueue('files', new Uint8Array((16 << 20) + 1));
    expect(upgrades(broker)[1]).toMatchObject({ detail: { what: 'message', refusal: { kind: 'BodyTooLarge' } } });
  });

  test.for([
    [20, {}, []],
    [25, {}, ['breaks-on-upgrade DeliveryLimitAppears']],
    [25, { 'x-delivery-limit': 30 }, []],
  ])('a message that fails %d times in a quorum queue with %j', async ([failures, limit, findings]) => {
    const broker = start({ rabbitmq: '3.13' });
    broker.declareQueue('jobs', { arguments: { ...QUORUM.arguments, ...limit } });
    broker.sendToQueue('jobs', 'slow');
    await repeat(failures, () => broker.reject(broker.get('jobs'), true));
    broker.ack(broker.get('jobs'));
    expect(found(broker)).toEqual(findings);
  });

  test('retries that are counted in a republished x-death', async () => {
    const broker = start({ rabbitmq: '3.13' });
    declareRetryLoop(broker, MINUTE);
    broker.sendToQueue('wait', 'm');
    await broker.advance(MINUTE);
    expect(found(broker)).toEqual([]);
    const { body, properties } = broker.get('work', { noAck: true });
    broker.sendToQueue('wait', body, { headers: properties.headers });
    await broker.advance(MINUTE);
    expect(audit(broker)).toMatchObject([{ level: 'advice', queue: 'wait', detail: { kind: 'DeathsUncounted' } }]);
  });
});
