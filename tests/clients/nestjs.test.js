import 'reflect-metadata';
import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import {
  ClientProxyFactory,
  Ctx,
  EventPattern,
  MessagePattern,
  Payload,
  RpcException,
  Transport,
} from '@nestjs/microservices';
import { firstValueFrom, of, toArray } from 'rxjs';
import { expect, onTestFinished, test } from 'vitest';
import { through, throughEachDoor, traced } from './doors.js';

class Orders {
  static placed = [];

  total(prices) {
    if (prices.length === 0) throw new RpcException('an empty order');
    return prices.reduce((sum, price) => sum + price);
  }

  track() {
    return of('packed', 'shipped');
  }

  place(order, context) {
    Orders.placed.push(order);
    context.getChannelRef().ack(context.getMessage());
  }
}
class App {}

// What TypeScript's decorators come to.
const decorate = (name, decorator) =>
  decorator(Orders.prototype, name, Object.getOwnPropertyDescriptor(Orders.prototype, name));
decorate('total', MessagePattern('order.total'));
decorate('track', MessagePattern('order.track'));
decorate('place', EventPattern('order.placed'));
Payload()(Orders.prototype, 'place', 0);
Ctx()(Orders.prototype, 'place', 1);
Controller()(Orders);
Module({ controllers: [Orders] })(App);

async function start(url, serverOptions, options) {
  const shared = { urls: [url], queue: 'orders', ...options };
  const transport = Transport.RMQ;
  const app = await NestFactory.createMicroservice(App, {
    transport,
    options: { ...shared, ...serverOptions },
    logger: false,
  });
  await app.listen();
  const client = ClientProxyFactory.create({ transport, options: shared });
  onTestFinished(() => Promise.all([client.close(), app.close()]));
  return client;
}

throughEachDoor(() => {
  test('a request gets its answer, its stream of answers, or its error', async ({ url }) => {
    const client = await start(url);
    expect(await firstValueFrom(client.send('order.total', [1, 2, 3]))).toBe(6);
    expect(await firstValueFrom(client.send('order.track', 7).pipe(toArray()))).toEqual(['packed', 'shipped']);
    await expect(firstValueFrom(client.send('order.total', []))).rejects.toMatchObject({ message: 'an empty order' });
  });

  test('an event goes through a topic exchange, and is acknowledged by hand', async ({ broker, url }) => {
    const client = await start(url, { noAck: false, prefetchCount: 1 }, { wildcards: true, exchange: 'shop' });
    const acked = traced(broker, 'acked');
    await firstValueFrom(client.emit('order.placed', { id: 7 }));
    await acked;
    expect(Orders.placed.splice(0)).toEqual([{ id: 7 }]);
    expect(broker).toHavePublished({ exchange: 'shop', routingKey: 'order.placed', queue: 'orders' });
    expect(broker).toHaveNoUnacked();
  });
});

through('intercept', () => {
  test('idle waits for a client to connect, emit, and be handled', async ({ broker, url }) => {
    const client = await start(url, { noAck: false });
    client.emit('order.placed', { id: 8 });
    await broker.idle();
    expect(Orders.placed.splice(0)).toEqual([{ id: 8 }]);
  });
});
