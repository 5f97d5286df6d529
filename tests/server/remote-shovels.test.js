// Which of the shovels that name another host run, and that they lose nothing.
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import { expect, test } from 'vitest';
import { apiAt, certificate, EVERYTHING, eventually, newBroker, range, serve, temporaryDirectory } from './helpers.js';

const held = (broker, queue) => broker.peek(queue, { limit: 10_000 }).map((message) => message.text());
const stateOf = (broker) => broker.inspect('shovels')[0].state;
const fileWith = (value) => ({ parameters: [{ vhost: '/', component: 'shovel', name: 's', value }] });

async function production(options) {
  const { broker, url } = await serve(newBroker(), options);
  broker.declareQueue('orders');
  broker.sendToQueue('orders', 'precious');
  return { broker, value: { 'src-uri': url, 'src-queue': 'orders', 'dest-uri': 'amqp://', 'dest-queue': 'orders' } };
}

const arrives = (broker) => eventually(() => expect(held(broker, 'orders')).toEqual(['precious']));

test('one from a file, an import over HTTP or a policymaker runs only with remoteShovels', async () => {
  const { broker: remote, value } = await production();
  const { broker, api, httpUrl } = await serve(newBroker({ definitions: fileWith(value) }));
  expect(stateOf(broker)).toBe('terminated');
  await api('POST definitions', fileWith({ ...value, 'reconnect-delay': 1 }));
  expect(stateOf(broker)).toBe('terminated');
  broker.addUser('maker', 'secret', { tags: ['policymaker'] });
  broker.setPermissions('maker', '/', EVERYTHING);
  expect((await apiAt(httpUrl, 'maker:secret')('PUT parameters/shovel/%2F/s', { value })).status).toBe(204);
  expect((await api('GET shovels')).body).toMatchObject([
    { state: 'terminated', reason: expect.stringContaining('--remote-shovels') },
  ]);
  expect(remote.inspect('connections')).toEqual([]);

  const listener = await listen(broker, { port: 0, remoteShovels: true });
  await arrives(broker);
  await listener.close();
  await eventually(() => expect(remote.inspect('connections')).toEqual([]));
});

test("an administrator's runs after a restart too, until a file changes it", async () => {
  const [{ broker: remote, value }, directory] = [await production(), temporaryDirectory()];
  const first = await serve(await Broker.open(directory));
  await first.api('PUT parameters/shovel/%2F/s', { value });
  await arrives(first.broker);
  await first.broker.close();

  const { broker } = await serve(await Broker.open(directory, { definitions: fileWith(value) }));
  remote.sendToQueue('orders', 'later');
  await eventually(() => expect(held(broker, 'orders').at(-1)).toBe('later'));
  broker.importDefinitions(fileWith({ ...value, 'src-queue': 'payments' }));
  await eventually(() => expect(remote.inspect('connections')).toEqual([]));
  expect(stateOf(broker)).toBe('terminated');
  await broker.close();
});

test("it keeps its place in the other broker's stream, when either restarts", async () => {
  const [{ broker: remote, value }, directory] = [await production(), temporaryDirectory()];
  remote.declareQueue('log', { type: 'stream' });
  const definitions = fileWith({ ...value, 'src-queue': 'log', 'src-consumer-args': { 'x-stream-offset': 'first' } });
  const start = async () =>
    (await serve(await Broker.open(directory, { definitions }), { remoteShovels: true })).broker;
  let sent = 0;
  async function sendAndAwait(broker) {
    for (const _ of range(100)) remote.sendToQueue('log', String(sent++), { persistent: true });
    await eventually(() => expect(held(broker, 'orders')).toEqual(range(sent).map(String)));
    await broker.idle();
  }
  const first = await start();
  await sendAndAwait(first);
  remote.faults.restart();
  await sendAndAwait(first);
  await first.close();
  const second = await start();
  await sendAndAwait(second);
  await second.close();
});

test('over TLS it trusts the cacertfile of its URI, and says why it fails without one', async () => {
  const { certFile, cert, key } = await certificate();
  const { value } = await production({ tls: { cert, key } });
  const { broker } = await serve(newBroker({ definitions: fileWith(value) }), { remoteShovels: true });
  await eventually(() => expect(broker.inspect('shovels')[0].reason).toMatch(/self.signed/));
  broker.setParameter('shovel', 's', { ...value, 'src-uri': `${value['src-uri']}?cacertfile=${certFile}` });
  await arrives(broker);
});

test('the log has its failure with no password, and nothing when it is stopped after one', async () => {
  const { value } = await production();
  const uri = value['src-uri'].replace('//', '//guest:hunter2@');
  const broker = newBroker({ definitions: fileWith({ ...value, 'src-uri': uri }) });
  const logged = [];
  broker.on('log', ({ event, message }) => event.startsWith('shovel') && logged.push(message));
  const listener = await listen(broker, { port: 0, remoteShovels: true });
  await eventually(() => expect(logged).not.toEqual([]));
  await listener.close();
  await broker.idle();
  expect(logged).toEqual([
    expect.stringMatching(/^shovel 's' in vhost '\/' failed: 127\.0\.0\.1:\d+: 403 ACCESS_REFUSED/),
  ]);
  expect(logged[0]).not.toContain('hunter2');
});
