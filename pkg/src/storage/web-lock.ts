// One broker to a database. The browser ends the lock with the tab or worker that holds it.
import { inUseError, type Unlock } from './disk.ts';

/** How long a page that is being reloaded or closed gets to let go, in milliseconds. */
const LOCK_PATIENCE = 500;

function requestLock(name: string, options: LockOptions): Promise<Unlock | undefined> {
  return new Promise((resolve, reject) => {
    const held = navigator.locks.request(`leveret:${name}`, options, (lock) => {
      if (!lock) return resolve(undefined);
      return new Promise<void>((release) =>
        resolve(async () => {
          release();
          await held;
        }),
      );
    });
    held.catch(reject);
  });
}

export async function lock(name: string, mode?: LockMode): Promise<Unlock> {
  if (!globalThis.navigator?.locks) throw new Error('storage needs Web Locks, which a page has on HTTPS or localhost');
  // A busy browser can miss the deadline even for a free lock, so only the second request may refuse.
  const unlock = await requestLock(name, { mode, signal: AbortSignal.timeout(LOCK_PATIENCE) }).catch(() =>
    requestLock(name, { mode, ifAvailable: true }),
  );
  if (!unlock) throw inUseError();
  return unlock;
}
