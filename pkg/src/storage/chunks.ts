// The object store that a browser's storage is kept in.
import { type DBSchema, type IDBPDatabase, type IDBPObjectStore, openDB } from 'idb';

const CHUNKS = 'leveret-chunks';
const DURABLE = { durability: 'strict' } as const;

export type Key = [segment: number, offset: number];

export type Chunk = [Key, Uint8Array];

interface Schema extends DBSchema {
  /** A piece of a segment: what one sync added to it, or what many did. The keys that are strings are `openShared`'s. */
  [CHUNKS]: { key: Key | string; value: Uint8Array };
}

export type Connection = IDBPDatabase<Schema>;
export type ChunkStore = IDBPObjectStore<Schema, [typeof CHUNKS], typeof CHUNKS, 'readwrite'>;
export type Transaction = Pick<ChunkStore['transaction'], 'commit' | 'done'>;
/** Makes all the requests of a transaction. */
export type Change = (store: ChunkStore) => Promise<unknown>[];

/** A segment's chunks that start at `start` or later, and before `end`. */
export function within(segment: number, start = 0, end = Number.POSITIVE_INFINITY): IDBKeyRange {
  return IDBKeyRange.bound([segment, start], [segment, end], false, true);
}

export const isOverQuota = (error: unknown): boolean => Object(error).name === 'QuotaExceededError';

export async function connect(name: string): Promise<Connection> {
  const database = await openDB<Schema>(name, undefined, { upgrade: (created) => created.createObjectStore(CHUNKS) });
  if (database.objectStoreNames.contains(CHUNKS)) return database;
  database.close();
  throw new Error('that database is not a Leveret store');
}

/**
 * Each change is one durable transaction, which either puts or drops. A browser lets one that only drops pass at any
 * quota. And when Chromium refuses one that does both, it goes on counting what would have been dropped as free.
 */
export class Chunks {
  readonly #database: Connection;

  constructor(database: Connection) {
    this.#database = database;
  }

  keys(range: IDBKeyRange): Promise<Key[]> {
    const transaction = this.#database.transaction(CHUNKS);
    return this.finish(transaction, transaction.store.getAllKeys(range) as Promise<Key[]>);
  }

  /** The chunks of a segment and of all later ones, in order. */
  async readFrom(segment: number): Promise<Chunk[]> {
    const [transaction, range] = [this.#database.transaction(CHUNKS), IDBKeyRange.lowerBound([segment])];
    const { store } = transaction;
    const [keys, chunks] = await this.finish(transaction, Promise.all([store.getAllKeys(range), store.getAll(range)]));
    return keys.map((key, index) => [key as Key, chunks[index] as Uint8Array]);
  }

  put(chunks: readonly Chunk[]): Promise<void> {
    return this.change((store) => chunks.map(([key, bytes]) => store.put(bytes, key)));
  }

  drop(ranges: readonly IDBKeyRange[]): Promise<void> {
    return this.change((store) => ranges.map((range) => store.delete(range)));
  }

  close(): void {
    this.#database.close();
  }

  protected begin(): ChunkStore {
    return this.#database.transaction(CHUNKS, 'readwrite', DURABLE).store;
  }

  protected async change(change: Change, store = this.begin()): Promise<void> {
    await this.finish(store.transaction, Promise.all(change(store)));
  }

  /** Waits for a transaction whose requests have all been made. */
  protected async finish<T>(transaction: Transaction, results: Promise<T>): Promise<T> {
    return (await Promise.all([transaction.done, results]))[1];
  }
}
