// A front end's clients, each as `{ publish(body), close() }`, subscribed to what it publishes and acknowledging it.
import { AMQPWebSocketClient } from '@cloudamqp/amqp-client/amqp-websocket-client';
import { Client } from '@stomp/stompjs';
import mqtt from 'mqtt';

const CLIENTS = {
  async stomp(brokerURL, onMessage) {
    const client = new Client({ brokerURL });
    await new Promise((onConnect) => Object.assign(client, { onConnect }).activate());
    const handle = (message) => {
      message.ack();
      onMessage();
    };
    await new Promise((resolve) => {
      client.watchForReceipt('ready', resolve);
      client.subscribe('/topic/bench', handle, { ack: 'client-individual', receipt: 'ready' });
    });
    return {
      publish: (body) => client.publish({ destination: '/topic/bench', body }),
      close: () => client.deactivate(),
    };
  },

  async mqtt(url, onMessage) {
    const client = (await mqtt.connectAsync(url)).on('message', onMessage);
    await client.subscribeAsync('bench', { qos: 1 });
    return { publish: (body) => client.publish('bench', body, { qos: 1 }), close: () => client.endAsync(true) };
  },

  async amqp(url, onMessage) {
    const connection = await new AMQPWebSocketClient(url).connect();
    const channel = await connection.channel();
    const { name } = await channel.queueDeclare('');
    await channel.basicConsume(name, { noAck: false }, (message) => {
      message.ack();
      onMessage();
    });
    return { publish: (body) => channel.basicPublish('', name, body), close: () => connection.close() };
  },
};

const BODY = 'x'.repeat(100);
const ROUND_MS = 1000;

/** Messages a second, with `window` of them on their way at once: the better of two rounds. */
export async function rateOf(protocol, url, window) {
  let onMessage;
  const client = await CLIENTS[protocol](url, () => onMessage());
  const round = () =>
    new Promise((resolve) => {
      const start = performance.now();
      let [sent, received] = [0, 0];
      const send = () => {
        sent++;
        client.publish(BODY);
      };
      onMessage = () => {
        const elapsed = performance.now() - start;
        received++;
        if (elapsed < ROUND_MS) send();
        else if (received === sent) resolve((1000 * received) / elapsed);
      };
      while (sent < window) send();
    });
  const rate = Math.max(await round(), await round());
  await client.close();
  return rate;
}
