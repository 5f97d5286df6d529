// Compiled and never run.
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import { matchers } from 'leveret/testing';

export const names: string[] = Object.keys(matchers);

export async function start(): Promise<string> {
  // @ts-expect-error
  await listen(new Broker(), { port: '5672' });
  // @ts-expect-error
  (await listen(new Broker(), { port: false, stompPort: 0 })).url;
  return (await listen(new Broker(), { port: 0 })).url;
}
