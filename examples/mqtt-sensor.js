// A sensor publishes over MQTT, and a worker consumes over AMQP. A topic's slashes are a routing key's dots.
import amqp from 'amqplib';
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import mqtt from 'mqtt';

const broker = new Broker();
const server = await listen(broker, { port: 0, mqttPort: 0 });

const worker = await amqp.connect(server.url);
const channel = await worker.createChannel();
await channel.assertQueue('readings');
await channel.bindQueue('readings', 'amq.topic', 'sensors.*.heat');
await channel.prefetch(10);
await channel.consume('readings', (message) => {
  console.log(`${message.fields.routingKey}: ${message.content} ${message.properties.headers.unit}`);
  channel.ack(message);
});

const sensor = await mqtt.connectAsync(server.mqttUrl, { protocolVersion: 5, clientId: 'attic' });
for (const degrees of ['21.5', '22.0']) {
  await sensor.publishAsync('sensors/attic/heat', degrees, { qos: 1, properties: { userProperties: { unit: '°C' } } });
}

await broker.idle();
await sensor.endAsync();
await worker.close();
await server.close();
