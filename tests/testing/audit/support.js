import amqp from 'amqplib';
import { audit } from 'leveret/testing';
import { URL } from '../support.js';

/** The same small client on the class and on amqplib, so that each rule is tried through both. */
export const DOORS = {
  async class(broker) {
    const connection = broker.connect();
    const open = () => {
      const channel = connection.channel();
      return {
        channel,
        publish: (exchange, key, options) => channel.publish(exchange, key, 'm', { persistent: true, ...options }),
        declare: (queue, options) => channel.declareQueue(queue, options),
        bind: (queue, exchange, key) => channel.bindQueue(queue, exchange, key),
      };
    };
    return { ...open(), open, close: () => connection.close() };
  },

  async amqplib() {
    const connection = await amqp.connect(URL);
    connection.on('error', () => {});
    const open = async () => {
      const channel = await connection.createConfirmChannel();
      channel.on('error', () => {});
      return {
        channel,
        publish(exchange, key, options) {
          channel.publish(exchange, key, Buffer.from('m'), { persistent: true, ...options });
          return channel.waitForConfirms();
        },
        declare: (queue, options) => channel.assertQueue(queue, options),
        bind: (queue, exchange, key) => channel.bindQueue(queue, exchange, key),
      };
    };
    return { ...(await open()), open, close: () => connection.close() };
  },
};

/** Each finding as its rule and the kind of its detail. */
export const found = (broker) => audit(broker).map(({ rule, detail }) => `${rule} ${detail.kind}`);

/** The class throws a refusal, and amqplib rejects with it. */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    return error;
  }
}

export async function repeat(times, action) {
  for (let index = 0; index < times; index++) await action(index);
}
