import { expect, test } from 'vitest';
import { inProcess } from './fixtures.js';

/** 48 MB for JavaScript, and 64 MiB for each broker. Past either, the process dies. */
const CAPPED = ['--max-old-space-size=48', '--wasm-max-mem-pages=1024'];

test('input past each limit is refused within a cap on memory and time, and the broker carries on', async () => {
  const output = await inProcess((Broker) => {
    const broker = new Broker();
    const connection = broker.connect();
    const send = (body, headers) => broker.sendToQueue('q', body, { headers });
    const forEver = (act) => () => {
      for (let times = 0; times < 1e7; times++) act();
    };
    // Small to hold, and 2^60 values to write out.
    const doubling = Array.from({ length: 60 }).reduce((inner) => [inner, inner], 0);
    broker.declareQueue('q');
    for (const act of [
      () => send(new Uint8Array(2 ** 30)),
      () => send('', { doubling }),
      () => send('', { sparse: new Array(2 ** 30) }),
      () =>
        send(
          '',
          Array.from({ length: 65 }).reduce((inner) => ({ inner }), 0),
        ),
      () => broker.declareQueue('x'.repeat(2 ** 20)),
      () => broker.declareQueue('x', { messageTtl: 2 ** 50 }),
      forEver(() => connection.channel()),
      forEver(() => broker.connect()),
    ]) {
      try {
        act();
      } catch (error) {
        console.log(error.message);
      }
    }
    console.log(send('still here'));
  }, CAPPED);
  expect(output.split('\n')).toEqual(
    [
      'message size 1073741824 is larger than configured max size 16777216',
      'less than 128 KiB',
      'less than 128 KiB',
      'nested more than 64 deep',
      'at most 255 bytes',
      'value_too_large',
      'at most 2047 channels',
      'the limit of 65536 connections',
      '1',
    ].map((text) => expect.stringContaining(text)),
  );
});

test.for([0, 100, 1 << 20])('at memoryLimit, %i-byte messages have not taken much more than it', async (size) => {
  const fill = `(Broker) => {
    const [broker, body] = [new Broker({ memoryLimit: 24 << 20 }), new Uint8Array(${size})];
    broker.declareQueue('q');
    try {
      for (;;) broker.sendToQueue('q', body);
    } catch (error) {
      console.log(error.message);
    }
  }`;
  expect(await inProcess(fill, CAPPED)).toBe('RESOURCE_ERROR - publishers are blocked: low on memory');
});
