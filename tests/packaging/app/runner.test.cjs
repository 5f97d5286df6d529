require('./scenario.js');

test('the scenario', async () => {
  expect(typeof document).toBe(process.env.DOCUMENT);
  expect(await scenario(require('leveret'))).toBe(process.env.OUTCOME);
});

test('a socket from leveret/web reaches a broker', async () => {
  const broker = new (require('leveret').Broker)();
  const socket = require('leveret/web').createWebSocket(broker);
  socket.onopen = () => socket.send('CONNECT\n\n\0');
  expect((await new Promise((resolve) => socket.addEventListener('message', resolve))).data).toMatch(/^CONNECTED/);
  await broker.close();
});
