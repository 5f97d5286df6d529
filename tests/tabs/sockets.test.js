import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { launchBrowser } from '../../scripts/browser.js';
import { range } from '../server/helpers.js';
import { PATIENT } from './every-browser.js';
import { useTabs } from './support.js';

const newTab = useTabs(() => launchBrowser());

const [CLIENTS] = buildSync({
  stdin: {
    contents: `
      import { AMQPWebSocketClient } from '@cloudamqp/amqp-client/amqp-websocket-client';
      import { Client } from '@stomp/stompjs';
      import mqtt from 'mqtt';
      Object.assign(globalThis, { AMQPWebSocketClient, Client, mqtt });`,
    resolveDir: fileURLToPath(new URL('.', import.meta.url)),
  },
  bundle: true,
  write: false,
}).outputFiles;

async function openTab() {
  const tab = await (await newTab()).open(PATIENT);
  await tab.page.addScriptTag({ content: CLIENTS.text });
  return tab;
}

test('STOMP clients of two tabs hear each other, and connect again after a takeover', async () => {
  const [holder, first, second] = [await openTab(), await openTab(), await openTab()];
  const join = (isIntercepted) => {
    if (isIntercepted) intercept(broker);
    Object.assign(globalThis, { heard: [], closes: [], joins: 0 });
    globalThis.client = new Client({
      brokerURL: 'ws://rabbit.invalid:15674/ws',
      webSocketFactory: isIntercepted ? undefined : () => createWebSocket(broker),
      reconnectDelay: 10,
      onWebSocketClose: ({ code }) => closes.push(code),
      onConnect() {
        client.watchForReceipt('joined', () => joins++);
        client.subscribe('/topic/chat', ({ body }) => heard.push(body), { receipt: 'joined' });
      },
    });
    client.activate();
  };
  await first.run(join, true);
  await second.run(join, false);
  const say = (body) => client.publish({ destination: '/topic/chat', body });
  for (const tab of [first, second]) await tab.until(() => joins === 1);
  await first.run(say, 'before');
  await second.until(() => heard.length === 1);
  const names = await first.run(async () => (await broker.inspect('connections')).map(({ name }) => name));
  expect(new Set(names).size).toBe(2);

  await holder.page.close();
  for (const tab of [first, second]) await tab.until(() => joins === 2);
  await second.run(say, 'after');
  await first.until(() => heard.length === 2);
  expect(await first.run(() => [heard, closes, uncaught])).toEqual([['before', 'after'], [1006], []]);

  await second.page.close();
  await first.until(async () => (await broker.inspect('connections')).length === 1);
  await first.run(() => client.deactivate());
  expect(await first.run(() => broker.inspect('connections'))).toEqual([]);
});

test('an AMQP client moves more than the windows between tabs hold, in order', async () => {
  await openTab();
  const tab = await openTab();
  const received = await tab.run(async () => {
    intercept(broker);
    const connection = await new AMQPWebSocketClient('ws://rabbit.invalid:15670/ws').connect();
    const channel = await connection.channel();
    await channel.confirmSelect();
    await channel.queueDeclare('jobs');
    const bodies = Array.from({ length: 100 }, (_, index) => new Uint8Array(50_000).fill(index));
    await Promise.all(bodies.map((body) => channel.basicPublish('', 'jobs', body, { deliveryMode: 2 })));
    const received = [];
    await new Promise((resolve) =>
      channel.basicConsume('jobs', { noAck: true }, ({ body }) => received.push(body.at(-1)) === 100 && resolve()),
    );
    await connection.close();
    return received;
  });
  expect(received).toEqual(range(100));
});

test("heartbeats come even if the holder's timers are held back, as a hidden tab's are", async () => {
  const holder = await openTab();
  await holder.run(() => {
    globalThis.setInterval = () => 0;
  });
  const tab = await openTab();
  const heartbeat = await tab.run(async () => {
    const socket = createWebSocket(broker);
    const next = (type) => new Promise((resolve) => socket.addEventListener(type, resolve, { once: true }));
    await next('open');
    socket.send('CONNECT\naccept-version:1.2\nheart-beat:0,1000\n\n\0');
    await next('message');
    return (await next('message')).data;
  });
  expect(heartbeat).toBe('\n');
});

test("a page can open it twice, as after a hot reload, and an MQTT client's session outlives the first", async () => {
  const tab = await openTab();
  const heard = await tab.run(async (options) => {
    const reloaded = await openShared('app', options);
    intercept(reloaded);
    const url = 'ws://rabbit.invalid:15675/ws';
    const client = await mqtt.connectAsync(url, { clientId: 'page', clean: false, reconnectPeriod: 10 });
    await client.subscribeAsync('news/+', { qos: 1 });
    const message = new Promise((resolve) => client.on('message', (topic, body) => resolve(`${topic} ${body}`)));
    await broker.close();
    await reloaded.publish('amq.topic', 'news.sport', 'goal');
    return [await message, reloaded.isHolder];
  }, PATIENT);
  expect(heard).toEqual(['news/sport goal', true]);
});
