// Storage in IndexedDB. The core reads synchronously, so every segment is also kept in memory.
import { type Chunk, Chunks, connect, isOverQuota, within } from './chunks.ts';
import type { Disk, Unlock } from './disk.ts';
import { Reserve } from './reserve.ts';
import { lock } from './web-lock.ts';

// Taken now, before a test can fake them.
const { setTimeout, setInterval, clearInterval } = globalThis;

const MAX_CAPACITY = 128 * 2 ** 20;
/** At its largest the log has what is in use, as much garbage, and the copies that compaction is making. */
const LOG_PER_BYTE_IN_USE = 3;
/** How often the room that is left is looked at, in milliseconds. */
const CHECK_PERIOD = 1000;
/** The milliseconds between tries of a sync that was over the quota. A browser takes a moment to free what is dropped. */
const RETRY_DELAYS = [0, 50, 200, 750, 2000];
/** Chromium keeps a smaller value inside its own database, where deleting it takes more room for a long time. */
const OWN_FILE_SIZE = 2 ** 16;
/** The newest segments are not merged, since without a backlog they soon go anyway. */
const UNMERGED_SEGMENTS = 3;

class Segment {
  bytes = new Uint8Array();
  length = 0;
  /** How much of it the database has been given. */
  saved = 0;
  /** How much of that is in small chunks. */
  scattered = 0;

  /** Whatever it had from `offset` on is replaced. */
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

  /** Notes that the database has the rest of it, as one chunk. */
  markSaved(): void {
    const size = this.length - this.saved;
    if (size < OWN_FILE_SIZE) this.scattered += size;
    this.saved = this.length;
  }
}

export async function openDatabase(name: string): Promise<Disk> {
  const unlock = await lock(name);
  try {
    return await loadDatabase(new Chunks(await connect(name)), unlock);
  } catch (error) {
    await unlock();
    throw error;
  }
}

/** If this fails, it closes `chunks`. */
export async function loadDatabase(chunks: Chunks, unlock: Unlock): Promise<Disk> {
  try {
    // Or the browser may evict it. Firefox asks the user, so the answer is not waited for. Only a page can ask.
    navigator.storage.persist?.().catch(() => {});
    return await new Database(chunks, await load(chunks), await Reserve.find(chunks), unlock).start();
  } catch (error) {
    chunks.close();
    throw error;
  }
}

async function load(chunks: Chunks): Promise<Map<number, Segment>> {
  const segments = new Map<number, Segment>();
  for (const [[number, offset], bytes] of await chunks.readFrom(1)) {
    const segment = segments.get(number) ?? new Segment();
    // Chunks overlap after a truncation, or if a merge was cut short. The later one counts.
    segment.saved = offset;
    segment.write(offset, bytes);
    segment.markSaved();
    segments.set(number, segment);
  }
  return segments;
}

/**
 * Each sync saves all that was appended since the last, or none of it.
 *
 * At the origin's quota it gives up its reserve, and has no capacity until it can take that back. So publishers are
 * blocked, and the room goes to those who drain the queues.
 */
class Database implements Disk {
  readonly segmentSize = 2 ** 20;
  capacity = 0;
  onCapacity: Disk['onCapacity'];
  readonly #chunks: Chunks;
  readonly #segments: Map<number, Segment>;
  readonly #reserve: Reserve;
  readonly #unlock: Unlock;
  /** The chunks that the next sync deletes first. */
  readonly #dropped: IDBKeyRange[] = [];
  /** What the browser's estimate of the quota allows. */
  #allowed = MAX_CAPACITY;
  #isAtQuota = false;
  /** Syncs and checks take turns, so that a check never takes the room that a sync has just made. */
  #lastTurn: Promise<unknown> = Promise.resolve();
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(chunks: Chunks, segments: Map<number, Segment>, reserve: Reserve, unlock: Unlock) {
    this.#chunks = chunks;
    this.#segments = segments;
    this.#reserve = reserve;
    this.#unlock = unlock;
  }

  async start(): Promise<this> {
    await this.#check();
    // A database that is broken fails the next sync too, and that is where it is reported.
    this.#timer = setInterval(() => this.#takeTurn(() => this.#check()).catch(() => {}), CHECK_PERIOD);
    return this;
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
    this.#dropped.push(within(number));
  }

  truncate(number: number, length: number): void {
    for (const each of this.#segments.keys()) if (each > number) this.remove(each);
    const segment = this.#segments.get(number);
    if (!segment || segment.length === length) return;
    this.#dropped.push(within(number, length));
    segment.length = length;
    segment.saved = Math.min(segment.saved, length);
  }

  sync(): Promise<void> {
    return this.#takeTurn(async () => {
      const [dropped, unsaved] = [this.#dropped.splice(0), this.#takeUnsaved()];
      if (dropped.length > 0) await this.#chunks.drop(dropped);
      await this.#save(unsaved);
      if (!this.#isAtQuota || dropped.length > 0) await this.#keepRoom();
    });
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.onCapacity = undefined;
    await this.#lastTurn;
    this.#chunks.close();
    this.#segments.clear();
    await this.#unlock();
  }

  #takeTurn(work: () => Promise<void>): Promise<void> {
    const turn = this.#lastTurn.then(work);
    this.#lastTurn = turn.catch(() => {});
    return turn;
  }

  #takeUnsaved(): Chunk[] {
    const unsaved: Chunk[] = [];
    for (const [number, segment] of this.#segments) {
      const { bytes, saved, length } = segment;
      if (saved < length) unsaved.push([[number, saved], bytes.slice(saved, length)]);
      segment.markSaved();
    }
    return unsaved;
  }

  async #save(unsaved: Chunk[]): Promise<void> {
    for (const delay of RETRY_DELAYS) {
      try {
        return await this.#chunks.put(unsaved);
      } catch (error) {
        if (!isOverQuota(error)) throw error;
      }
      this.#setAtQuota(true);
      await this.#reserve.release();
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
    await this.#chunks.put(unsaved);
  }

  async #check(): Promise<void> {
    const { quota = Number.POSITIVE_INFINITY, usage = 0 } = await navigator.storage.estimate();
    this.#allowed = Math.min(Math.max(quota - usage + this.#logSize(), 0) / LOG_PER_BYTE_IN_USE, MAX_CAPACITY);
    await this.#keepRoom();
  }

  /** Sees to it that the log could be drained from here, and blocks publishers if it has no room to. */
  async #keepRoom(): Promise<void> {
    try {
      await this.#reserve.holdFor(this.#logSize());
      await this.#mergeOneSegment();
      this.#setAtQuota(false);
    } catch (error) {
      if (!isOverQuota(error)) throw error;
      this.#setAtQuota(true);
    }
  }

  /** Rewrites an older segment's small chunks as one, so that removing it will give its room back at once. */
  async #mergeOneSegment(): Promise<void> {
    const older = [...this.#segments].slice(0, -UNMERGED_SEGMENTS);
    const found = older.find(([, { scattered }]) => scattered > OWN_FILE_SIZE);
    if (!found) return;
    const [number, segment] = found;
    const whole = segment.bytes.slice(0, segment.saved);
    await this.#chunks.put([[[number, 0], whole]]);
    await this.#chunks.drop([within(number, 1, whole.length)]);
    segment.scattered = 0;
  }

  #logSize(): number {
    return [...this.#segments.values()].reduce((size, { saved }) => size + saved, 0);
  }

  #setAtQuota(isAtQuota: boolean): void {
    const capacity = isAtQuota ? 0 : Math.floor(this.#allowed);
    this.#isAtQuota = isAtQuota;
    if (capacity === this.capacity) return;
    this.capacity = capacity;
    this.onCapacity?.(capacity);
  }
}
