// Storage in IndexedDB. The core reads synchronously, so every segment is also kept in memory.
import { type DBSchema, type IDBPDatabase, openDB } from 'idb';
import { type Disk, IN_USE, type Unlock } from './disk.ts';

const CHUNKS = 'leveret-chunks';
/** How long a page that is being reloaded or closed gets to let go. */
const LOCK_PATIENCE = 500;

interface Schema extends DBSchema {
  /** What one sync added to one segment. */
  [CHUNKS]: { key: [segment: number, offset: number]; value: Uint8Array };
}

class Segment {
  bytes = new Uint8Array();
  length = 0;
  /** How much of it the database has been given. */
  saved = 0;

  write(offset: number, bytes: Uint8Array): void {
    const end = offset + bytes.length;
    if (end > this.bytes.length) {
      const before = this.bytes;
      this.bytes = new Uint8Array(Math.max(end, Math.ceil(before.length * 1.25)));
      this.bytes.set(before);
    }
    this.bytes.set(bytes, offset);
    this.length = end;
  }
}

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

async function lock(name: string): Promise<Unlock> {
  if (!globalThis.navigator?.locks) throw new Error('storage needs Web Locks, which a page has on HTTPS or localhost');
  // A busy browser can miss the deadline even for a free lock, so only the second request may refuse.
  const unlock = await requestLock(name, { signal: AbortSignal.timeout(LOCK_PATIENCE) }).catch(() =>
    requestLock(name, { ifAvailable: true }),
  );
  if (!unlock) throw new Error(IN_USE);
  return unlock;
}

export async function openDatabase(name: string): Promise<Disk> {
  const unlock = await lock(name);
  let database: IDBPDatabase<Schema> | undefined;
  try {
    database = await openDB<Schema>(name, undefined, { upgrade: (created) => created.createObjectStore(CHUNKS) });
    if (!database.objectStoreNames.contains(CHUNKS)) throw new Error('that database is not a Leveret store');
    // Or the browser may evict it. Firefox asks the user, so the answer is not waited for. Only a page can ask.
    navigator.storage.persist?.().catch(() => {});
    return new Database(database, await load(database), unlock);
  } catch (error) {
    database?.close();
    await unlock();
    throw error;
  }
}

async function load(database: IDBPDatabase<Schema>): Promise<Map<number, Segment>> {
  const { store } = database.transaction(CHUNKS);
  const [keys, chunks] = await Promise.all([store.getAllKeys(), store.getAll()]);
  const segments = new Map<number, Segment>();
  for (const [index, [number, offset]] of keys.entries()) {
    const segment = segments.get(number) ?? new Segment();
    segment.write(offset, chunks[index] as Uint8Array);
    segment.saved = segment.length;
    segments.set(number, segment);
  }
  return segments;
}

/** Each sync is one transaction, which has all that happened since the last or none of it. */
class Database implements Disk {
  readonly segmentSize = 2 ** 20;
  readonly capacity = 128 * 2 ** 20;
  readonly #database: IDBPDatabase<Schema>;
  readonly #segments: Map<number, Segment>;
  readonly #unlock: Unlock;
  /** The segments whose chunks the next sync deletes. */
  readonly #dropped = new Set<number>();

  constructor(database: IDBPDatabase<Schema>, segments: Map<number, Segment>, unlock: Unlock) {
    this.#database = database;
    this.#segments = segments;
    this.#unlock = unlock;
  }

  list(): Uint32Array {
    return Uint32Array.from([...this.#segments].flatMap(([number, { length }]) => [number, length]));
  }

  read(number: number, offset: number, into: Uint8Array): void {
    const segment = this.#segments.get(number);
    if (!segment || offset + into.length > segment.length) throw new Error(`segment ${number} ends early`);
    into.set(segment.bytes.subarray(offset, offset + into.length));
  }

  append(number: number, bytes: Uint8Array): void {
    const segment = this.#segments.get(number) ?? new Segment();
    segment.write(segment.length, bytes);
    this.#segments.set(number, segment);
  }

  remove(number: number): void {
    this.#segments.delete(number);
    this.#dropped.add(number);
  }

  truncate(number: number, length: number): void {
    for (const each of this.#segments.keys()) if (each > number) this.remove(each);
    const segment = this.#segments.get(number);
    if (!segment || segment.length === length) return;
    // The place may be in the middle of a chunk, so the segment is saved afresh.
    this.#dropped.add(number);
    segment.length = length;
    segment.saved = 0;
  }

  async sync(): Promise<void> {
    const { store, done } = this.#database.transaction(CHUNKS, 'readwrite', { durability: 'strict' });
    const requests: Promise<unknown>[] = [];
    for (const number of this.#dropped) requests.push(store.delete(IDBKeyRange.bound([number], [number + 1])));
    this.#dropped.clear();
    for (const [number, segment] of this.#segments) {
      const { bytes, saved, length } = segment;
      if (saved < length) requests.push(store.put(bytes.slice(saved, length), [number, saved]));
      segment.saved = length;
    }
    await Promise.all([done, ...requests]);
  }

  async close(): Promise<void> {
    this.#database.close();
    this.#segments.clear();
    await this.#unlock();
  }
}
