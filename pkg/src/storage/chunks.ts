// The object store that a browser's storage is kept in.
import { type DBSchema, type IDBPDatabase, openDB } from 'idb';

const CHUNKS = 'leveret-chunks';
const DURABLE = { durability: 'strict' } as const;

export type Key = [segment: number, offset: number];

export type Chunk = [Key, Uint8Array];

interface Schema extends DBSchema {
  /** A piece of a segment: what one sync added to it, or what many did. */
  [CHUNKS]: { key: Key; value: Uint8Array };
}

/** A segment's chunks that start at `start` or later, and before `end`. */
export function within(segment: number, start = 0, end = Number.POSITIVE_INFINITY): IDBKeyRange {
  return IDBKeyRange.bound([segment, start], [segment, end], false, true);
}

export const isOverQuota = (error: unknown): boolean => Object(error).name === 'QuotaExceededError';

/**
 * Each change is one durable transaction, which either puts or drops. A browser lets one that only drops pass at any
 * quota. And when Chromium refuses one that does both, it goes on counting what would have been dropped as free.
 */
export class Chunks {
  readonly #database: IDBPDatabase<Schema>;

  private constructor(database: IDBPDatabase<Schema>) {
    this.#database = database;
  }

  static async open(name: string): Promise<Chunks> {
    const database = await openDB<Schema>(name, undefined, { upgrade: (created) => created.createObjectStore(CHUNKS) });
    if (database.objectStoreNames.contains(CHUNKS)) return new Chunks(database);
    database.close();
    throw new Error('that database is not a Leveret store');
  }

  keys(range: IDBKeyRange): Promise<Key[]> {
    return this.#database.getAllKeys(CHUNKS, range);
  }

  /** The chunks of a segment and of all later ones, in order. */
  async readFrom(segment: number): Promise<Chunk[]> {
    const [{ store }, range] = [this.#database.transaction(CHUNKS), IDBKeyRange.lowerBound([segment])];
    const [keys, chunks] = await Promise.all([store.getAllKeys(range), store.getAll(range)]);
    return keys.map((key, index) => [key, chunks[index] as Uint8Array]);
  }

  async put(chunks: readonly Chunk[]): Promise<void> {
    const { store, done } = this.#database.transaction(CHUNKS, 'readwrite', DURABLE);
    await Promise.all([done, ...chunks.map(([key, bytes]) => store.put(bytes, key))]);
  }

  async drop(ranges: readonly IDBKeyRange[]): Promise<void> {
    const { store, done } = this.#database.transaction(CHUNKS, 'readwrite', DURABLE);
    await Promise.all([done, ...ranges.map((range) => store.delete(range))]);
  }

  close(): void {
    this.#database.close();
  }
}
