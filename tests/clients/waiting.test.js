// `idle` sees the handlers of every client, whatever they wait for and whether or not they ack.
import { pbkdf2 } from 'node:crypto';
import { readFile } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { intercepted, URL } from '../testing/support.js';
import { consumers } from './consumers.js';

/** Ends a wait from outside the handler, as the reply on a pooled database connection does. */
function pool() {
  const waiting = [];
  const timer = setInterval(() => waiting.shift()?.(), 20).unref();
  return { query: () => new Promise((resolve) => waiting.push(resolve)), [Symbol.dispose]: () => clearInterval(timer) };
}

/** Each calls `done` in its own time, and may return a promise. */
const work = {
  'awaits a timer': (done) => sleep(20).then(done),
  'sets a timer': (done) => void setTimeout(done, 20),
  'reads a file and hashes it': (done) =>
    readFile(import.meta.filename, (_error, file) => pbkdf2(file, 'salt', 20_000, 8, 'sha1', done)),
  async 'awaits a pooled connection twice'(done, database) {
    await database.query();
    await database.query();
    done();
  },
  async 'races a time-out that it never clears'(done, database) {
    const timeout = sleep(3000).then(() => 'late');
    await Promise.race([database.query(), timeout]);
    done();
  },
};

function withJobs() {
  const broker = intercepted();
  broker.declareQueue('jobs');
  const send = () => broker.sendToQueue('jobs', { pattern: 'job', data: 7 });
  return { broker, send };
}

describe.for(Object.keys(consumers))('%s', (client) => {
  // The application's own loop may as well be waiting for its next message, so a bare promise shows nothing there.
  const isSeen = (kind) => !(client.includes('for await') && /pooled|races/.test(kind));

  describe.for([false, true])('with noAck %s', (noAck) => {
    test.for(Object.keys(work).filter(isSeen))('idle waits for a handler that acks and then %s', async (kind) => {
      const { broker, send } = withJobs();
      const database = pool();
      let finished = 0;
      await consumers[client](URL, { noAck }, (ack) => {
        ack();
        return work[kind](() => void finished++, database);
      });
      for (const expected of [1, 2]) {
        send();
        await broker.idle({ timeout: 2500 });
        expect(finished).toBe(expected);
      }
      database[Symbol.dispose]();
    });

    if (!isSeen('pooled')) return;
    test('idle names a handler that does not finish', async () => {
      const { broker, send } = withJobs();
      const { promise, resolve } = gate();
      await consumers[client](URL, { noAck }, async (ack) => {
        await promise;
        ack();
      });
      send();
      await expect(broker.idle({ timeout: 50 })).rejects.toThrow(
        /of queue 'jobs', on {"pattern":"job","data":7} .*\n.* a promise at .*waiting.test.js:\d+/,
      );
      resolve();
      await broker.idle();
    });
  });
});

function gate() {
  let resolve;
  const promise = new Promise((open) => {
    resolve = open;
  });
  return { promise, resolve };
}
