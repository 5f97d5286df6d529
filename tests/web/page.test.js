// The tests in app/, run as a user would run them, on the packed package.
import { once } from 'node:events';
import { join } from 'node:path';
import { listen } from 'leveret/node';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { launchBrowser, launchOptions } from '../../scripts/browser.js';
import { root } from '../../scripts/shell.js';
import { consumer } from '../packaging/consumer.js';
import { serve } from '../packaging/fixtures.js';
import { newBroker } from '../server/helpers.js';

const CLIENTS = ['@stomp/stompjs', '@cloudamqp/amqp-client', 'mqtt', 'msw', 'ws'];
let app;

beforeAll(async () => {
  app = await consumer(join(import.meta.dirname, 'app'), {
    link: [...CLIENTS, 'vitest', '@vitest/browser-playwright'],
  });
});

async function startEcho() {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => server.close());
  server.on('connection', (socket) => socket.on('message', (text) => socket.send(String(text))));
  await once(server, 'listening');
  return `ws://127.0.0.1:${server.address().port}/`;
}

test.for([
  ['node', 1],
  ['jsdom', 4],
  ['browser', 4],
])("they pass in Vitest's %s mode", async ([project, files], { signal }) => {
  const server = await listen(newBroker(), { port: false, webStompPort: 0, webMqttPort: 0, webAmqpPort: 0 });
  const listener = { stomp: server.webStompUrl, mqtt: server.webMqttUrl, amqp: server.webAmqpUrl };
  const env = { SETTINGS: JSON.stringify({ echo: await startEcho(), listener, launchOptions: launchOptions() }) };
  const { stdout } = await app.run('vitest', ['run', `--project=${project}`], { env, signal });
  expect(stdout).toContain(`Test Files  ${files} passed (${files})`);
});

test('the chat example runs, and comes back when its connections break', async () => {
  const chat = await consumer(join(root, 'examples/chat'), { link: ['@stomp/stompjs'] });
  await chat.run('vite', ['build']);
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(await serve(chat, 'dist'));
  const panes = page.locator('section');
  async function say(speaker, text) {
    await page.getByText('online').nth(1).waitFor();
    await panes.nth(speaker).getByLabel('Message').fill(text);
    await panes.nth(speaker).getByRole('button').click();
    await panes
      .nth(1 - speaker)
      .getByText(text)
      .waitFor();
  }

  await say(0, '<b>hello</b>');
  await page.getByText('Break the connections').click();
  await say(1, 'still here');
  expect(await panes.first().getByRole('listitem').allTextContents()).toEqual([
    'Ada: <b>hello</b>',
    'Grace: still here',
  ]);
});
