import { expect, onTestFinished, test } from 'vitest';
import { next } from './support.js';

test('stompjs reaches a broker in its worker', async () => {
  const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
  onTestFinished(() => worker.terminate());
  expect((await next(worker, 'message')).data).toBe('from a worker');
});
