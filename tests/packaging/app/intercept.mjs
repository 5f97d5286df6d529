// A real client reaches the broker in memory. Nothing listens at its address.
import amqplib from 'amqplib';
import { Broker } from 'leveret';
import { intercept } from 'leveret/node';

const broker = new Broker();
intercept(broker);
const connection = await amqplib.connect('amqp://127.0.0.1:5672');
const channel = await connection.createConfirmChannel();
await channel.assertQueue('q');
channel.sendToQueue('q', Buffer.from('intercepted'));
await channel.waitForConfirms();
await connection.close();
console.log(broker.get('q').text());
await broker.close();
