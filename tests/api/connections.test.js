import { describe, expect } from 'vitest';
import { collect, expectRefusal, inProcess, open, ready, refusal, send, test, texts } from './fixtures.js';

describe('channels', () => {
  test('a refusal closes the channel alone, and later calls say why', async ({ broker }) => {
    const connection = broker.connect();
    const [channel, other] = [connection.channel(), connection.channel()];
    send(channel, 'a');
    const held = channel.get('q');
    expectRefusal(() => channel.checkQueue('no'), 404);
    for (const act of [() => channel.checkQueue('q'), () => send(channel, 'b'), () => channel.ack(held)]) {
      expectRefusal(act, 504, "no queue 'no'");
    }
    expect(await channel.closed).toEqual(refusal(404));
    expect(other.get('q')).toMatchObject({ redelivered: true });
  });

  test('a wrong argument closes nothing', ({ channel }) => {
    expect(() => channel.declareQueue(7)).toThrow(TypeError);
    expect(channel.sendToQueue('q', 'a')).toBe(1);
  });

  test.for(['channel', 'connection'])(
    'closing a %s hands its messages to the next consumer',
    async (what, { broker }) => {
      const connection = broker.connect();
      const parts = { connection, channel: connection.channel() };
      collect(parts.channel);
      send(broker, 'ab');
      broker.flush();
      const next = collect(broker);
      parts[what].close();
      parts[what].close();
      broker.flush();
      expect(texts(next)).toEqual(['a', 'b']);
      expect(next).toMatchObject([{ redelivered: true }, { redelivered: true }]);
      expect(await parts[what].closed).toBeUndefined();
      expectRefusal(() => parts.channel.get('q'), 504, 'closed');
    },
  );

  test('a closed channel never stands for the one opened after it', ({ broker }) => {
    const connection = broker.connect();
    const old = connection.channel();
    old.close();
    const fresh = connection.channel();
    expectRefusal(() => send(old, 'a'), 504);
    old.close();
    expect(fresh.checkQueue('q').messageCount).toBe(0);
  });

  test('a connection has at most 2047, and none once closed', ({ broker }) => {
    const connection = broker.connect();
    const channels = Array.from({ length: 2047 }, () => connection.channel());
    expectRefusal(() => connection.channel(), 530, '2047');
    channels[5].close();
    connection.channel();
    connection.close();
    expectRefusal(() => connection.channel(), 504, 'connection is closed');
  });
});

describe('vhosts and users', () => {
  test('vhosts are isolated', ({ broker }) => {
    broker.addVhost('other');
    const channel = broker.connect({ vhost: 'other' }).channel();
    channel.declareQueue('q');
    send(channel, 'a');
    expect([ready(broker), ready(broker.vhost('other'))]).toEqual([[], ['a']]);
    expectRefusal(() => broker.connect({ vhost: 'no' }), 530, 'vhost no not found');
  });

  test('deleting a vhost closes its connections and empties it', async ({ broker }) => {
    broker.addVhost('other');
    const connection = broker.connect({ vhost: 'other' });
    broker.vhost('other').declareQueue('q');
    broker.deleteVhost('other');
    expect(await connection.closed).toEqual(refusal(320));
    broker.addVhost('other');
    expectRefusal(() => broker.vhost('other').checkQueue('q'), 404);
  });

  test('a user needs the password and permissions', async ({ broker }) => {
    const login = { username: 'ann', password: 'secret' };
    broker.addUser('ann', 'secret');
    expectRefusal(() => broker.connect({ ...login, password: 'wrong' }), 403);
    expectRefusal(() => broker.connect(login), 530, "refused for user 'ann'");
    broker.setPermissions('ann', '/', { configure: '^ann-', write: '.*', read: '' });
    const connection = broker.connect(login);
    connection.channel().declareQueue('ann-1');
    expectRefusal(() => connection.channel().declareQueue('bob-1'), 403, 'configure access');
    expectRefusal(() => connection.channel().get('q'), 403, 'read access');
    expectRefusal(() => connection.channel().peek('q'), 403, 'read access');
    expectRefusal(() => connection.channel().sendToQueue('q', '', { userId: 'bob' }), 406, 'user_id');
    broker.clearPermissions('ann', '/');
    expectRefusal(() => broker.connect(login), 530);
    broker.deleteUser('ann');
    expect(await connection.closed).toEqual(refusal(320));
  });
});

describe('closing the broker', () => {
  test('refuses later calls, and spares delivered messages and other brokers', async ({ broker, channel }) => {
    const other = open();
    send(broker, 'a');
    const message = broker.get('q');
    await Promise.all([broker.close(), broker.close()]);
    for (const act of [
      () => send(broker, 'b'),
      () => broker.ack(message),
      () => broker.inspect(),
      () => broker.flush(),
      () => broker.connect(),
      () => channel.get('q'),
    ]) {
      expectRefusal(act, 504, 'broker is closed');
    }
    await expect(broker.idle()).rejects.toEqual(refusal(504));
    channel.close();
    expect([message.text(), message.routingKey]).toEqual(['a', 'q']);
    expectRefusal(() => other.checkQueue('q'), 404);
  });

  test.for(['dispose', 'asyncDispose'])('is what Symbol.%s does', async (name, { broker }) => {
    await broker[Symbol[name]]();
    expectRefusal(() => broker.get('q'), 504);
  });

  test('frees its memory, even while the object is kept', async () => {
    const main = async (Broker) => {
      const kept = [];
      for (let count = 0; count < 20; count++) {
        const broker = new Broker();
        broker.declareQueue('q', { messageTtl: 60_000 });
        broker.sendToQueue('q', new Uint8Array(16 << 20));
        kept.push(broker, broker.connect().channel());
        await broker.close();
        globalThis.gc();
      }
      console.log(kept.length && process.memoryUsage().external >> 20);
    };
    expect(Number(await inProcess(main, ['--expose-gc']))).toBeLessThan(160);
  });

  test('is not needed: a pending expiry holds the process only for a consumer', async () => {
    const main = (Broker) => {
      const broker = new Broker();
      broker.declareQueue('long', { messageTtl: 3_600_000 });
      broker.declareQueue('short', { messageTtl: 50, deadLetterExchange: '', deadLetterRoutingKey: 'late' });
      broker.declareQueue('late');
      const consumer = broker.consume('late', (message) => {
        console.log(message.text());
        consumer.cancel();
      });
      for (const queue of ['long', 'short']) broker.sendToQueue(queue, queue);
    };
    expect(await inProcess(main)).toBe('short');
  });
});
