import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const PRELUDE = `
  import './fence.cjs';
  import amqp from 'amqplib';
  import { Broker } from 'leveret';
  import { intercept } from 'leveret/node';`;

/** Resolves with what the program printed, once it has exited by itself. */
async function run(program, prelude = PRELUDE) {
  const args = ['--expose-gc', '--input-type=module', '--eval', prelude + program];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: import.meta.dirname, timeout: 280_000 });
  return JSON.parse(stdout);
}

test('a process that closes and restores nothing still exits', async () => {
  const unacked = await run(`
    const broker = new Broker();
    intercept(broker);
    const channel = await (await amqp.connect('amqp://rabbit.invalid')).createChannel();
    await channel.assertQueue('jobs', { expires: 3_600_000 });
    await channel.consume('jobs', () => {});
    channel.sendToQueue('jobs', Buffer.from('never acked'));
    await broker.idle();
    console.log(broker.inspect('totals').unacked);`);
  expect(unacked).toBe(1);
});

test('a request that has been answered does not count as a consumer', async () => {
  const ready = await run(`
    const broker = new Broker();
    broker.declareQueue('jobs', { messageTtl: 3_600_000 });
    const { cancel } = broker.consume('jobs', (request) => broker.reply(request, ''), { noAck: true });
    await broker.request('', 'jobs', '');
    cancel();
    broker.sendToQueue('jobs', 'waiting to expire');
    console.log(broker.inspect('totals').ready);`);
  expect(ready).toBe(1);
});

test("clients of listen that come and go do not keep the process's promises slow, until idle is called", async () => {
  const areHooked = await run(`
    import { executionAsyncId } from 'node:async_hooks';
    import { listen } from 'leveret/node';
    import { allowed } from './fence.cjs';
    const broker = new Broker();
    const { url, port } = await listen(broker, { port: 0 });
    allowed.add(port);
    // A promise has an id only while there are hooks.
    const isHooked = () => Promise.resolve().then(() => executionAsyncId() !== 0);
    let whileConnected;
    for (let visit = 0; visit < 12; visit++) {
      const connection = await amqp.connect(url, { noDelay: true });
      const channel = await connection.createChannel();
      for (let read = 0; read < 100; read++) await channel.checkExchange('amq.topic');
      whileConnected = await isHooked();
      await connection.close();
    }
    await amqp.connect(url);
    await broker.idle();
    console.log(JSON.stringify([whileConnected, await isHooked()]));
    process.exit();`);
  expect(areHooked).toEqual([false, true]);
});

test('handlers that clear their time-outs leave memory flat, though idle is never called', async () => {
  const [early, late] = await run(`
    const broker = new Broker();
    intercept(broker);
    broker.declareQueue('jobs');
    const channel = await (await amqp.connect('amqp://rabbit.invalid')).createChannel();
    let onHandled;
    await channel.consume('jobs', (message) => {
      clearTimeout(setTimeout(() => {}, 60_000));
      channel.ack(message);
      onHandled();
    });
    async function handle(count) {
      for (let sent = 0; sent < count; sent++) {
        broker.sendToQueue('jobs', 'work');
        await new Promise((resolve) => (onHandled = resolve));
      }
      gc();
      return process.memoryUsage().heapUsed / 2 ** 20;
    }
    console.log(JSON.stringify([await handle(1000), await handle(3000)]));`);
  // Each delivery that stayed would be over 4 KB.
  expect(late - early).toBeLessThan(4);
});

test('what a client held of a deleted queue is forgotten with its channel', async () => {
  const [early, late] = await run(`
    const broker = new Broker();
    intercept(broker);
    const connection = await amqp.connect('amqp://rabbit.invalid');
    async function abandon(count) {
      broker.declareQueue('jobs');
      for (let sent = 0; sent < count; sent++) broker.sendToQueue('jobs', 'work');
      const channel = await connection.createChannel();
      await new Promise((resolve) => channel.consume('jobs', (message) => message?.fields.deliveryTag === count && resolve()));
      broker.deleteQueue('jobs');
      await channel.close();
      await broker.idle();
      gc();
      return process.memoryUsage().heapUsed / 2 ** 20;
    }
    console.log(JSON.stringify([await abandon(1000), await abandon(30_000)]));`);
  // Each delivery that stayed would be about 500 bytes.
  expect(late - early).toBeLessThan(4);
});

test('10,000 brokers that are dropped without close leave memory flat', { timeout: 300_000 }, async () => {
  const [early, late] = await run(`
    async function churn(count) {
      for (let made = 0; made < count; made++) {
        const broker = new Broker({ history: true });
        broker.declareQueue('jobs', { messageTtl: 3_600_000 });
        broker.sendToQueue('jobs', 'waiting to expire');
        const { restore } = intercept(broker);
        if (made % 10 === 0) await amqp.connect('amqp://rabbit.invalid');
        restore();
      }
      await new Promise(setImmediate);
      gc();
      await new Promise(setImmediate);
      gc();
      const { heapUsed, external } = process.memoryUsage();
      return (heapUsed + external) / 2 ** 20;
    }
    console.log(JSON.stringify([await churn(500), await churn(9500)]));`);
  // One broker that stayed would be a megabyte.
  expect(late - early).toBeLessThan(20);
});

test.for([
  ['node:test', "(await import('node:test')).mock.timers.enable()"],
  ['sinon', "(await import('@sinonjs/fake-timers')).default.install({ toNotFake: ['nextTick'] })"],
])('loaded after %s has faked the timers, idle waits, and gives up, in real time', async ([, fake]) => {
  const program = `
    ${fake};
    await import('./fence.cjs');
    const { default: amqp } = await import('amqplib');
    const broker = (await import('leveret/testing')).testBroker();
    const channel = await (await amqp.connect('amqp://rabbit.invalid')).createChannel();
    await channel.assertQueue('jobs');
    channel.sendToQueue('jobs', Buffer.from('one'));
    await broker.idle();
    const { ready } = broker.inspect('totals');
    broker.consume('jobs', () => new Promise(() => {}));
    console.log(JSON.stringify([ready, await broker.idle({ timeout: 32 }).catch(String)]));`;
  expect(await run(program, '')).toEqual([1, expect.stringContaining('handlers that have not settled')]);
});
