// Small services, each with one planted mistake. With `isFixed`, each is its correct twin.
// `test` is what its owner would write, and `story` is what `explore` must say of the mistake.
import 'reflect-metadata';
import assert from 'node:assert/strict';
import { setImmediate as turn } from 'node:timers/promises';
import { AMQPClient } from '@cloudamqp/amqp-client';
import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Ctx, EventPattern, Payload, Transport } from '@nestjs/microservices';
import { connect } from 'amqp-connection-manager';
import amqp from 'amqplib';
import { Connection } from 'rabbitmq-client';
import rascal from 'rascal';

const URL = 'amqp://rabbit.invalid';
const RECONNECT_DELAY = 5000;
const ignore = () => {};

/** A table whose every operation takes a turn of the event loop. */
class Table {
  rows = [];

  async has(id) {
    await turn();
    return this.rows.includes(id);
  }

  async insert(id) {
    await turn();
    this.rows.push(id);
  }

  /** As with a unique key. */
  async insertOnce(id) {
    await turn();
    if (!this.rows.includes(id)) this.rows.push(id);
  }
}

/** Calls `open` again after each disconnection. It is given the function to call then, and returns the connection. */
async function stayConnected(open, reconnects = true) {
  let connection;
  let timer;
  let isStopped = false;
  const retry = () => {
    if (isStopped || timer || !reconnects) return;
    timer = setTimeout(() => {
      timer = undefined;
      start().catch(retry);
    }, RECONNECT_DELAY);
  };
  const start = async () => {
    connection = await open(retry);
  };
  await start();
  return async () => {
    isStopped = true;
    clearTimeout(timer);
    await Promise.resolve(connection.close()).catch(ignore);
  };
}

/** Settling a message on a channel that has closed throws. The broker has requeued it by then. */
async function ifOpen(settle) {
  try {
    await settle();
  } catch {}
}

function consumeWithAmqplib(handler, reconnects) {
  return stayConnected(async (onLost) => {
    const connection = (await amqp.connect(URL)).on('error', ignore).on('close', onLost);
    const channel = await connection.createConfirmChannel();
    await channel.assertQueue('orders');
    await channel.assertQueue('invoices');
    await channel.prefetch(10);
    await channel.consume('orders', (message) => handler(channel, message, JSON.parse(message.content).data));
    return connection;
  }, reconnects);
}

/** A test that starts a service, has `act` put it to work, and checks the outcome. */
function scenario({ start, act, check }) {
  return (isFixed) => async (broker) => {
    const table = new Table();
    const service = await start({ isFixed, table, broker });
    try {
      await act(broker, service);
      await broker.idle();
      check({ table, broker });
    } finally {
      await (service.stop ?? service)();
    }
  };
}

function placeOrders(broker) {
  for (const id of [1, 2]) broker.sendToQueue('orders', { pattern: 'order', data: { id } });
}

function chargedOnce({ table }) {
  assert(table.rows.length === 2, `expected 2 charges, got ${table.rows.length}`);
}

function bothInvoiced({ broker }) {
  const ids = new Set(broker.peek('invoices').map((message) => message.json().data.id));
  assert(ids.size === 2, `expected 2 invoices, got ${ids.size}`);
}

async function sendInvoices(_broker, service) {
  for (const id of [1, 2]) await service.send({ data: { id } });
}

async function untilSent(send) {
  for (;;) {
    try {
      return await send();
    } catch {}
  }
}

export const services = {
  'not idempotent, on amqplib': {
    story: "the ack of message 1 on 'orders' was lost, so it was delivered again; then expected 2 charges, got 3",
    test: scenario({
      start: ({ isFixed, table }) =>
        consumeWithAmqplib(async (channel, message, { id }) => {
          await (isFixed ? table.insertOnce(id) : table.insert(id));
          ifOpen(() => channel.ack(message));
        }),
      act: placeOrders,
      check: chargedOnce,
    }),
  },

  'check-then-act under prefetch, on amqp-connection-manager': {
    story: "message 1 on 'orders' was delivered again before its first delivery was acked; then expected 2 charges",
    test: scenario({
      async start({ isFixed, table }) {
        const manager = connect(URL);
        const channel = manager.createChannel({ setup: (each) => each.assertQueue('orders') });
        const handler = async (message) => {
          const { id } = JSON.parse(message.content).data;
          if (isFixed) await table.insertOnce(id);
          else if (!(await table.has(id))) await table.insert(id);
          ifOpen(() => channel.ack(message));
        };
        await channel.waitForConnect();
        await channel.consume('orders', handler, { prefetch: 10 });
        return () => manager.close();
      },
      act: placeOrders,
      check: chargedOnce,
    }),
  },

  'ack before the work, on @cloudamqp/amqp-client': {
    story: "the publish of message 3 to queue 'invoices' was refused; then expected 2 invoices, got 1",
    test: scenario({
      start: ({ isFixed }) =>
        stayConnected(async (onLost) => {
          const client = Object.assign(new AMQPClient(URL), { onerror: onLost, ondisconnect: onLost });
          const channel = await (await client.connect()).channel();
          await channel.confirmSelect();
          for (const queue of ['orders', 'invoices']) await channel.queueDeclare(queue, { durable: true });
          await channel.basicConsume('orders', { noAck: false }, async (message) => {
            const invoice = () => channel.basicPublish('', 'invoices', message.body, { deliveryMode: 2 });
            if (!isFixed) return ifOpen(() => message.ack().then(invoice));
            await ifOpen(() =>
              invoice().then(
                () => message.ack(),
                () => message.nack(true),
              ),
            );
          });
          return client;
        }),
      act: placeOrders,
      check: bothInvoiced,
    }),
  },

  'no confirms, on amqp-connection-manager': {
    story: "the publish of message 1 to queue 'invoices' was refused; then expected 2 invoices, got 1",
    test: scenario({
      async start({ isFixed }) {
        const manager = connect(URL);
        const setup = (each) => each.assertQueue('invoices');
        const channel = manager.createChannel({ json: true, confirm: isFixed, setup });
        await channel.waitForConnect();
        return {
          send: (invoice) => untilSent(() => channel.sendToQueue('invoices', invoice, { persistent: true })),
          stop: () => manager.close(),
        };
      },
      act: sendInvoices,
      check: bothInvoiced,
    }),
  },

  'an ignored nack, on amqplib': {
    story: "the publish of message 3 to queue 'invoices' was refused; then expected 2 invoices, got 1",
    test: scenario({
      start: ({ isFixed }) =>
        consumeWithAmqplib((channel, message) => {
          channel.sendToQueue('invoices', message.content, { persistent: true }, (refused) =>
            ifOpen(() => (refused && isFixed ? channel.nack(message) : channel.ack(message))),
          );
        }),
      act: placeOrders,
      check: bothInvoiced,
    }),
  },

  'a forgotten persistent flag, on rabbitmq-client': {
    story: /^the broker restarted .*, and message 1 on 'invoices' was not persistent; then expected 2 invoices, got 1/,
    test: scenario({
      async start({ isFixed }) {
        const rabbit = new Connection(URL).on('error', ignore);
        const publisher = rabbit.createPublisher({ confirm: true, queues: [{ queue: 'invoices', durable: true }] });
        return {
          send: (invoice) => untilSent(() => publisher.send({ routingKey: 'invoices', durable: isFixed }, invoice)),
          stop: () => publisher.close().then(() => rabbit.close()),
        };
      },
      act: sendInvoices,
      check: bothInvoiced,
    }),
  },

  'an order assumed across queues, on the class': {
    story: "message 1 on 'created' was slow to reach its consumer, so other deliveries came first; then it is created",
    test: scenario({
      start: ({ isFixed, table, broker }) =>
        stayConnected((onLost) => {
          const connection = broker.connect();
          connection.closed.then(onLost);
          const channel = connection.channel();
          for (const status of ['created', 'paid']) {
            channel.declareQueue(status);
            channel.consume(status, (message) => {
              // The mistake guards against duplicates, but not against a late first delivery.
              if (isFixed ? !table.rows.includes('paid') : !table.rows.includes(status)) table.rows.push(status);
              return ifOpen(() => channel.ack(message));
            });
          }
          return connection;
        }),
      act(broker) {
        for (const status of ['created', 'paid']) broker.sendToQueue(status, { id: 1 });
      },
      check: ({ table }) => assert(table.rows.at(-1) === 'paid', `it is ${table.rows.at(-1)}, not paid`),
    }),
  },

  'no reconnection, on amqplib': {
    story: /^the connection was cut .* a client that did not come back to consume from 'orders'/,
    test: scenario({
      start: ({ isFixed, table }) =>
        consumeWithAmqplib(async (channel, message, { id }) => {
          await table.insertOnce(id);
          ifOpen(() => channel.ack(message));
        }, isFixed),
      act: placeOrders,
      check: chargedOnce,
    }),
  },

  'trusting the redelivered flag, on rascal': {
    story: /^the connection was cut .*; then expected 2 charges, got/,
    test: scenario({
      async start({ isFixed, table }) {
        const subscriptions = { orders: { queue: 'orders', prefetch: 1, closeTimeout: 1 } };
        const vhosts = { '/': { connection: { url: URL }, queues: ['orders'], subscriptions } };
        const app = (await rascal.BrokerAsPromised.create(rascal.withDefaultConfig({ vhosts }))).on('error', ignore);
        const subscription = (await app.subscribe('orders')).on('error', ignore);
        subscription.on('message', async (message, content, settle) => {
          if (isFixed || !message.fields.redelivered) await table.insertOnce(content.data.id);
          await ifOpen(settle);
        });
        await new Promise((resolve) => subscription.once('subscribed', resolve));
        return () => app.shutdown();
      },
      act: placeOrders,
      check: chargedOnce,
    }),
  },

  'automatic acks, on NestJS': {
    story: /^the connection was cut while message 1 on 'orders' was on its way to its consumer; then expected 2/,
    test: scenario({
      async start({ isFixed, table }) {
        class Orders {
          async place({ id }, context) {
            await table.insertOnce(id);
            if (isFixed) ifOpen(() => context.getChannelRef().ack(context.getMessage()));
          }
        }
        class App {}
        // What TypeScript's decorators come to.
        EventPattern('order')(Orders.prototype, 'place', Object.getOwnPropertyDescriptor(Orders.prototype, 'place'));
        Payload()(Orders.prototype, 'place', 0);
        Ctx()(Orders.prototype, 'place', 1);
        Controller()(Orders);
        Module({ controllers: [Orders] })(App);
        const options = { urls: [URL], queue: 'orders', noAck: !isFixed };
        const app = await NestFactory.createMicroservice(App, { transport: Transport.RMQ, options, logger: false });
        await app.listen();
        return () => app.close();
      },
      act: placeOrders,
      check: chargedOnce,
    }),
  },
};
