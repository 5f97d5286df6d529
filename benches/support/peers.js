// Each in-process broker behind one shape, with its fastest settings that still deliver and ack every message.
import { Broker } from 'leveret';
import * as smqp from 'smqp';

export const peers = {
  Leveret(options) {
    const broker = new Broker(options);
    return {
      broker,
      exchange: (name, type, args) => broker.declareExchange(name, type, { arguments: args }),
      queue: (name, args) => broker.declareQueue(name, { arguments: args }),
      bind: (queue, exchange, key, args) => broker.bindQueue(queue, exchange, key, args),
      publish: (exchange, key, body, properties) => broker.publish(exchange, key, body, properties),
      consume: (queue, handler, settings) => broker.consume(queue, handler, settings),
      get: (queue) => broker.get(queue),
      body: (message) => message.body,
      encode: (value) => value,
      decode: (message) => message.json(),
      ack: (message) => broker.ack(message),
      drain: () => broker.flush(),
      close: () => broker.close(),
    };
  },

  smqp() {
    const broker = new smqp.Broker();
    return {
      exchange: (name, type) => broker.assertExchange(name, type, { autoDelete: false }),
      queue: (name) => broker.assertQueue(name, { autoDelete: false }),
      bind: (queue, exchange, key) => broker.bindQueue(queue, exchange, key),
      publish: (exchange, key, body, properties) => broker.publish(exchange, key, body, properties),
      consume: (queue, handler, { prefetch = 1000 } = {}) =>
        broker.consume(queue, (_key, message) => handler(message), { prefetch }),
      get: (queue) => broker.get(queue),
      body: (message) => message.content,
      encode: (value) => value,
      decode: (message) => message.content,
      ack: (message) => message.ack(),
      drain() {},
      close: () => broker.reset(),
    };
  },

  async 'mock-amqplib'() {
    const { default: mock } = await import('mock-amqplib');
    const channel = await (await mock.connect()).createChannel();
    const consumers = [];
    return {
      exchange: (name, type) => channel.assertExchange(name, type),
      queue: (name, args) => channel.assertQueue(name, { arguments: args }),
      bind: (queue, exchange, key, args) => channel.bindQueue(queue, exchange, key, args),
      publish: (exchange, key, body, properties) => channel.publish(exchange, key, body, properties),
      consume: (queue, handler) => consumers.push(queue) && channel.consume(queue, handler),
      get: (queue) => channel.get(queue),
      isGetAsync: true,
      body: (message) => message.content,
      encode: (value) => Buffer.from(JSON.stringify(value)),
      decode: (message) => JSON.parse(message.content.toString()),
      ack: (message) => channel.ack(message),
      drain() {},
      // Its queues are global, and outlive the connection.
      close: () => Promise.all(consumers.map((queue) => channel.cancel(queue))),
    };
  },
};
