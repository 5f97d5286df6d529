// A real client reaches the broker over TCP, whichever of the ESM and CommonJS builds each part comes from.
import { mkdtempSync } from 'node:fs';
import { createRequire } from 'node:module';
import amqplib from 'amqplib';
import * as core from 'leveret';
import * as node from 'leveret/node';

const require = createRequire(import.meta.url);

for (const [{ Broker }, { listen }] of [
  [core, node],
  [core, require('leveret/node')],
  [require('leveret'), node],
]) {
  const directory = mkdtempSync('data-');
  const broker = await Broker.open(directory);
  const server = await listen(broker, { port: 0 });
  const connection = await amqplib.connect(server.url);
  const channel = await connection.createConfirmChannel();
  await channel.assertQueue('q');
  channel.sendToQueue('q', Buffer.from('kept'), { persistent: true });
  await channel.waitForConfirms();
  await connection.close();
  await broker.close();

  const reopened = await Broker.open(directory);
  console.log(reopened.get('q').text());
  await reopened.close();
}
