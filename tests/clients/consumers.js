// One consumer of the queue `jobs` on each client. `handler` is given a function that acks, and may return a promise.
import 'reflect-metadata';
import { AMQPClient } from '@cloudamqp/amqp-client';
import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Ctx, EventPattern, Transport } from '@nestjs/microservices';
import { connect } from 'amqp-connection-manager';
import amqp from 'amqplib';
import { Connection } from 'rabbitmq-client';
import rascal from 'rascal';
import { onTestFinished } from 'vitest';
import { next } from '../testing/support.js';

async function cloudamqpChannel(url) {
  const connection = await new AMQPClient(url).connect();
  onTestFinished(() => connection.close());
  return connection.channel();
}

export const consumers = {
  async amqplib(url, { noAck }, handler) {
    const channel = await (await amqp.connect(url)).createChannel();
    await channel.consume('jobs', (message) => handler(() => noAck || channel.ack(message)), { noAck });
  },

  async 'amqp-connection-manager'(url, { noAck }, handler) {
    const manager = connect(url);
    onTestFinished(() => manager.close());
    const channel = manager.createChannel();
    await channel.consume('jobs', (message) => handler(() => noAck || channel.ack(message)), { noAck });
    await channel.waitForConnect();
  },

  /** It acks by itself, when the handler ends. */
  async 'rabbitmq-client'(url, { noAck }, handler) {
    const rabbit = new Connection(url).on('error', () => {});
    onTestFinished(() => rabbit.unsafeDestroy());
    const options = { queue: 'jobs', queueOptions: { durable: true }, noAck };
    await next(
      rabbit.createConsumer(options, () => handler(() => {})).on('error', () => {}),
      'ready',
    );
  },

  async '@cloudamqp/amqp-client'(url, { noAck }, handler) {
    const channel = await cloudamqpChannel(url);
    await channel.basicConsume('jobs', { noAck }, (message) => handler(() => noAck || message.ack()));
  },

  async '@cloudamqp/amqp-client, by for await'(url, { noAck }, handler) {
    const consumer = await (await cloudamqpChannel(url)).basicConsume('jobs', { noAck });
    (async () => {
      for await (const message of consumer.messages) await handler(() => noAck || message.ack());
    })().catch(() => {});
  },

  async NestJS(url, { noAck }, handler) {
    class Jobs {
      run(context) {
        return handler(() => noAck || context.getChannelRef().ack(context.getMessage()));
      }
    }
    class App {}
    // What TypeScript's decorators come to.
    EventPattern('job')(Jobs.prototype, 'run', Object.getOwnPropertyDescriptor(Jobs.prototype, 'run'));
    Ctx()(Jobs.prototype, 'run', 0);
    Controller()(Jobs);
    Module({ controllers: [Jobs] })(App);
    const options = { urls: [url], queue: 'jobs', noAck };
    const app = await NestFactory.createMicroservice(App, { transport: Transport.RMQ, options, logger: false });
    onTestFinished(() => app.close());
    await app.listen();
  },

  async rascal(url, { noAck }, handler) {
    const subscriptions = { jobs: { queue: 'jobs', options: { noAck }, closeTimeout: 1 } };
    const vhosts = { '/': { connection: { url }, queues: ['jobs'], subscriptions } };
    const app = await rascal.BrokerAsPromised.create(rascal.withDefaultConfig({ vhosts }));
    onTestFinished(() => app.shutdown());
    const subscription = await app.on('error', () => {}).subscribe('jobs');
    subscription.on('error', () => {}).on('message', (_message, _body, settle) => handler(() => noAck || settle()));
    await next(subscription, 'subscribed');
  },
};
