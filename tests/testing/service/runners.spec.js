// What depends on a runner's globals and its `process`. It runs under Jest, and under Vitest with --globals.
const http = require('node:http');
const amqp = require('amqplib');
const { explore, testBroker } = require('leveret/testing');
const { listen } = require('leveret/node');

test('explore catches what the runner would otherwise be given', async () => {
  const exploring = explore(async (broker) => {
    const channel = await (await amqp.connect('amqp://rabbit.invalid')).createConfirmChannel();
    channel.sendToQueue('jobs', Buffer.from('one'));
    channel.waitForConfirms();
    await broker.idle();
  });
  await expect(exploring).rejects.toThrow(/was refused; then .* nothing caught: message nacked/);
});

test('the management API is served, and intercepted', async () => {
  const broker = testBroker({ protocols: ['amqp', 'http'] });
  const { httpUrl } = await listen(broker, { port: 0, httpPort: 0 });
  const response = await new Promise((resolve) => http.get('http://rabbit.invalid:15672/api/vhosts?page=1', resolve));
  expect([httpUrl, response.resume().statusCode]).toEqual([expect.stringContaining('127.0.0.1'), 200]);
  await broker.close();
});
