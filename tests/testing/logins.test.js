import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import amqp from 'amqplib';
import { Broker } from 'leveret';
import { intercept } from 'leveret/node';
import { describe, expect, onTestFinished, test } from 'vitest';
import { newBroker } from './support.js';

/** Whether an intercepted client gets in as `guest` with the right password, and with a wrong one. */
async function logins(broker) {
  const { restore } = intercept(broker);
  const outcomes = [];
  for (const password of ['guest', 'wrong']) {
    const connection = await amqp.connect(`amqp://guest:${password}@rabbit.invalid`).catch(() => undefined);
    outcomes.push(connection !== undefined);
    await connection?.close();
  }
  restore();
  return outcomes;
}

describe.for([
  ['no users', () => {}, true],
  ['definitions with no users', (broker) => broker.importDefinitions({ users: [], queues: [] }), true],
  ['guest by addUser', (broker) => broker.addUser('guest', 'guest'), false],
  ['only guest in definitions', (broker) => broker.importDefinitions(broker.exportDefinitions()), false],
])('a broker that was given %s', ([, give, letsAnyoneIn]) => {
  const expected = [true, letsAnyoneIn];

  test(`${letsAnyoneIn ? 'takes any' : 'checks the'} password, and so does its snapshot`, async () => {
    const broker = newBroker();
    give(broker);
    expect(await logins(broker)).toEqual(expected);
    const restored = Broker.restore(broker.snapshot());
    expect(await logins(restored)).toEqual(expected);
    await restored.close();
  });

  test('is the same when its store is opened again', async () => {
    const directory = await mkdtemp(join(tmpdir(), 'leveret-'));
    onTestFinished(() => rm(directory, { recursive: true }));
    const broker = await Broker.open(directory);
    give(broker);
    await broker.close();
    const reopened = await Broker.open(directory);
    expect(await logins(reopened)).toEqual(expected);
    await reopened.close();
  });
});
