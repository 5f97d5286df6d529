// Storage in a directory: a file for each segment.
import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { Descriptors } from './descriptors.ts';
import type { Disk, Unlock } from './disk.ts';
import { lock } from './lock.ts';

/** The folder that a repair works in while it swaps the segments. */
export const UNFINISHED_REPAIR = 'unfinished-repair';
const SEGMENT_NAME = /^\d{10}\.log$/;
/** Far more than a full segment and the largest message together. */
const MAX_SEGMENT_SIZE = 2 ** 30;
const MAX_OPEN_FILES = 8;
/** As many as Node has threads for. */
const PARALLEL_SYNCS = 4;
/** Beside those, one syncs the directory after a removal, and one is opened before the stalest is closed. */
const MAX_DESCRIPTORS = MAX_OPEN_FILES + PARALLEL_SYNCS + 2;

const [fdatasync, fsync, unlink] = [promisify(fs.fdatasync), promisify(fs.fsync), promisify(fs.unlink)];

export function segmentNames(directory: string): string[] {
  return fs.readdirSync(directory).filter((name) => SEGMENT_NAME.test(name));
}

/** Windows flushes a directory only if it is open for writing, which other systems refuse. */
const DIRECTORY_FLAGS = process.platform === 'win32' ? 'r+' : 'r';

/** Makes durable which files a directory has. */
export async function syncDirectory(path: string): Promise<void> {
  const directory = fs.openSync(path, DIRECTORY_FLAGS);
  try {
    await fsync(directory);
  } finally {
    fs.closeSync(directory);
  }
}

export async function openFiles(location: string): Promise<Disk> {
  const wanted = resolve(location);
  const created = fs.mkdirSync(wanted, { recursive: true, mode: 0o700 });
  // Each new directory is an entry in the one above.
  for (let path = wanted; created && path.length >= created.length; path = dirname(path)) {
    await syncDirectory(dirname(path));
  }
  const directory = fs.realpathSync(wanted);
  const unlock = await lock(directory);
  try {
    if (fs.existsSync(join(directory, UNFINISHED_REPAIR))) {
      throw new Error('a repair was interrupted: run `leveret repair` on it again');
    }
    return new Files(directory, unlock);
  } catch (error) {
    await unlock();
    throw error;
  }
}

export class Files implements Disk {
  readonly segmentSize = 8 * 2 ** 20;
  readonly capacity = Number.POSITIVE_INFINITY;
  readonly #directory: string;
  readonly #unlock: Unlock | undefined;
  readonly #descriptors: Descriptors;
  readonly #lengths = new Map<number, number>();
  /** By segment, the least recently used first. */
  readonly #open = new Map<number, number>();
  readonly #unsynced = new Set<number>();
  #hasNewFiles = false;
  #removals = Promise.resolve();
  #removalFailure: unknown;

  constructor(directory: string, unlock?: Unlock) {
    this.#directory = directory;
    this.#unlock = unlock;
    for (const name of segmentNames(directory)) {
      const [segment, { size }] = [Number.parseInt(name, 10), fs.statSync(join(directory, name))];
      if (segment >= 2 ** 32 || size > MAX_SEGMENT_SIZE) throw new Error(`${name} cannot be a part of a store`);
      this.#lengths.set(segment, size);
    }
    this.#descriptors = new Descriptors(directory, MAX_DESCRIPTORS);
  }

  list(): Uint32Array {
    return Uint32Array.from([...this.#lengths].flat());
  }

  read(segment: number, offset: number, into: Uint8Array): void {
    for (let done = 0; done < into.length; ) {
      const count = fs.readSync(this.#file(segment), into, done, into.length - done, offset + done);
      if (count === 0) throw new Error(`${this.#path(segment)} ends early, at byte ${offset + done}`);
      done += count;
    }
  }

  append(segment: number, bytes: Uint8Array): void {
    const [file, length] = [this.#file(segment), this.#lengths.get(segment) ?? 0];
    this.#hasNewFiles ||= length === 0;
    this.#lengths.set(segment, length + bytes.length);
    this.#unsynced.add(segment);
    for (let done = 0; done < bytes.length; ) {
      done += fs.writeSync(file, bytes, done, bytes.length - done, length + done);
    }
  }

  /** Freeing a file can take milliseconds, so no confirm waits for it. */
  remove(segment: number): void {
    this.#forget(segment);
    this.#removals = this.#removals.then(async () => {
      if (this.#removalFailure) return;
      try {
        await unlink(this.#path(segment));
        await this.#syncDirectory();
      } catch (error) {
        this.#removalFailure = error;
      }
    });
  }

  truncate(segment: number, length: number): void {
    const later = [...this.#lengths.keys()].filter((each) => each > segment);
    for (const each of later) {
      this.#forget(each);
      fs.unlinkSync(this.#path(each));
    }
    // They must be gone for good before the place that led to them is.
    const directory = this.#descriptors.open(this.#directory, DIRECTORY_FLAGS);
    try {
      fs.fsyncSync(directory);
    } finally {
      this.#descriptors.close(directory);
    }
    if (this.#lengths.get(segment) !== length) fs.ftruncateSync(this.#file(segment), length);
    this.#lengths.set(segment, length);
    for (const each of this.#unsynced.add(segment)) fs.fdatasyncSync(this.#file(each));
    this.#unsynced.clear();
    this.#hasNewFiles = false;
  }

  async sync(): Promise<void> {
    if (this.#removalFailure) throw this.#removalFailure;
    // Each has a descriptor of its own, since those in `#open` may be closed meanwhile.
    const jobs = [...this.#unsynced].map((segment) => () => this.#withFile(this.#path(segment), 'r+', fdatasync));
    if (this.#hasNewFiles) jobs.push(() => this.#syncDirectory());
    this.#unsynced.clear();
    this.#hasNewFiles = false;
    while (jobs.length > 0) {
      const running = jobs.splice(0, PARALLEL_SYNCS).map((job) => job());
      // Even after a failure, none may still be using its descriptor when the store closes.
      await Promise.allSettled(running);
      await Promise.all(running);
    }
  }

  async close(): Promise<void> {
    try {
      await this.#removals;
      for (const segment of this.#open.keys()) this.#closeFile(segment);
    } finally {
      this.#descriptors.release();
      await this.#unlock?.();
    }
  }

  #syncDirectory(): Promise<void> {
    return this.#withFile(this.#directory, DIRECTORY_FLAGS, fsync);
  }

  async #withFile(path: string, flags: string, use: (file: number) => Promise<void>): Promise<void> {
    const file = this.#descriptors.open(path, flags);
    try {
      await use(file);
    } finally {
      this.#descriptors.close(file);
    }
  }

  #path(segment: number): string {
    return join(this.#directory, `${String(segment).padStart(10, '0')}.log`);
  }

  #file(segment: number): number {
    const flags = this.#lengths.has(segment) ? 'r+' : 'wx+';
    const file = this.#open.get(segment) ?? this.#descriptors.open(this.#path(segment), flags);
    this.#open.delete(segment);
    this.#open.set(segment, file);
    const [stalest = segment] = this.#open.keys();
    if (this.#open.size > MAX_OPEN_FILES) this.#closeFile(stalest);
    return file;
  }

  #closeFile(segment: number): void {
    const file = this.#open.get(segment);
    this.#open.delete(segment);
    if (file !== undefined) this.#descriptors.close(file);
  }

  #forget(segment: number): void {
    this.#closeFile(segment);
    this.#lengths.delete(segment);
    this.#unsynced.delete(segment);
  }
}
