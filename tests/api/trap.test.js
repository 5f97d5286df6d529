import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { explore, waitFor } from 'leveret/testing';
import { expect, vi } from 'vitest';
import { send, test, thrownBy } from './fixtures.js';

const engineOf = (broker) => broker[Symbol.for('leveret.engine')];
/** No public call is known to panic, so this asks the core to read far past the end of its inbox. */
const panic = (broker) => engineOf(broker).call((core) => core.setPolicy('/', 'p', '', 'all', 0, false, 1 << 30));
const PANIC = /^INTERNAL_ERROR - the broker has stopped: panicked at src.wasm.inbox\.rs.* out of range/;

test('after a panic, every call throws its message, and it is reported once', async ({ broker, channel }) => {
  const listener = vi.fn();
  broker.on('error', listener);
  const read = channel.messages('q').next();
  const failure = thrownBy(() => panic(broker));
  expect(failure).toMatchObject({ name: 'BrokerFailure', code: 541, message: expect.stringMatching(PANIC) });
  for (const call of [() => send(broker, 'a'), () => broker.get('q'), () => channel.checkQueue('q')]) {
    expect(thrownBy(call)).toBe(failure);
  }
  await expect(read).rejects.toBe(failure);
  await expect(broker.idle()).rejects.toBe(failure);
  expect([await channel.closed, await engineOf(broker).failure]).toEqual([failure, failure]);
  await broker.close();
  expect(listener.mock.calls).toEqual([[failure]]);
});

test('a panic under a handler comes out of idle once, and no other handler runs', async ({ broker }) => {
  const handler = vi.fn(() => panic(broker));
  broker.consume('q', handler);
  send(broker, 'abc');
  await expect(broker.idle()).rejects.toThrow(PANIC);
  expect(handler).toHaveBeenCalledOnce();
});

test('a panic comes out of waitFor', async ({ broker }) => {
  broker.on('error', () => {});
  const waiting = waitFor(broker, { queue: 'q' });
  const failure = thrownBy(() => panic(broker));
  await expect(waiting).rejects.toBe(failure);
  await broker.close();
});

test('a panic comes out of explore, whose broker still closes', async () => {
  let closing;
  const exploring = explore((broker) => {
    thrownBy(() => panic(broker));
    closing = broker.close();
  });
  await expect(exploring).rejects.toThrow(PANIC);
  await expect(closing).resolves.toBeUndefined();
});

test('a core that runs out of memory says so', async () => {
  const program = `
    import { Broker } from 'leveret';
    const broker = new Broker().on('error', (error) => console.log(error.message));
    broker.declareQueue('q');
    try {
      for (;;) broker.sendToQueue('q', new Uint8Array(1 << 20));
    } catch {}`;
  const args = ['--wasm-max-mem-pages=512', '--input-type=module', '--eval', program];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: import.meta.dirname });
  expect(stdout).toBe('INTERNAL_ERROR - the broker has stopped: out of memory\n');
});
