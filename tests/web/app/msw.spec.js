import { Broker } from 'leveret';
import { intercept } from 'leveret/web';
import { ws } from 'msw';
import { setupServer } from 'msw/node';
import { expect, onTestFinished, test } from 'vitest';
import { connectStomp, next } from './support.js';

test.for(['before', 'after'])('MSW keeps its own sockets if it starts %s', async (when) => {
  const prices = ws.link('wss://prices.invalid').addEventListener('connection', ({ client }) => client.send('42'));
  const [broker, server] = [new Broker(), setupServer(prices)];
  const start = () => server.listen({ onUnhandledRequest: 'bypass' });
  if (when === 'before') start();
  const { restore } = intercept(broker);
  if (when === 'after') start();
  onTestFinished(() => {
    restore();
    server.close();
    return broker.close();
  });

  const client = await connectStomp();
  const received = new Promise((resolve) => client.subscribe('/queue/jobs', resolve));
  client.publish({ destination: '/queue/jobs', body: 'hello' });
  expect((await received).body).toBe('hello');
  expect((await next(new WebSocket('wss://prices.invalid'), 'message')).data).toBe('42');
});
