import { Broker } from 'leveret';
import { expect, test } from 'vitest';
import { inProcess, newLocation } from './support/directory.js';

const CRASHED = 7;

async function work({ Broker }, location, exitCode) {
  const broker = await Broker.open(location);
  broker.consume('jobs', (job) => (job.text() === 'poison' ? process.exit(exitCode) : broker.ack(job)));
  await broker.idle();
  await broker.close();
}

test('a message whose handler ends the process dies at its delivery limit, and takes no other with it', async () => {
  const location = newLocation();
  const broker = await Broker.open(location);
  broker.declareQueue('dead');
  broker.declareQueue('jobs', {
    type: 'quorum',
    deliveryLimit: 2,
    deadLetterExchange: '',
    deadLetterRoutingKey: 'dead',
  });
  for (const job of ['before', 'poison', 'after']) broker.sendToQueue('jobs', job);
  await broker.close();

  const exits = [];
  for (let run = 0; run < 4; run++) exits.push(await inProcess(work, [location, CRASHED]).exited);
  expect(exits).toEqual([CRASHED, CRASHED, CRASHED, 0]);

  const reopened = await Broker.open(location);
  const [jobs, dead] = [reopened.peek('jobs'), reopened.peek('dead')];
  await reopened.close();
  expect(jobs).toEqual([]);
  expect(dead.map((job) => [job.text(), job.properties.headers['x-first-death-reason']])).toEqual([
    ['poison', 'delivery_limit'],
  ]);
});
