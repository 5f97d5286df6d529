import { closeSync, openSync } from 'node:fs';
import { hasCode } from './system-error.ts';

/** The process, or the whole system, has no more file descriptors. */
const isOutOfDescriptors = (error: unknown): boolean => hasCode(error, 'EMFILE', 'ENFILE');

/**
 * Opens files even when clients' sockets have taken every other descriptor of the process. It holds spare ones, and
 * gives up one for each file that could not be opened otherwise.
 */
export class Descriptors {
  readonly #path: string;
  readonly #count: number;
  readonly #spares: number[] = [];

  /** `count` is the most files that will be open at once. The spares are handles on `path`. */
  constructor(path: string, count: number) {
    this.#path = path;
    this.#count = count;
    this.#takeSpares();
  }

  open(path: string, flags: string): number {
    for (;;) {
      try {
        return openSync(path, flags, 0o600);
      } catch (error) {
        const spare = isOutOfDescriptors(error) ? this.#spares.pop() : undefined;
        if (spare === undefined) throw error;
        closeSync(spare);
      }
    }
  }

  close(file: number): void {
    closeSync(file);
    // At once, before a new socket can take its place.
    this.#takeSpares();
  }

  /** For when every file is closed. */
  release(): void {
    for (const spare of this.#spares.splice(0)) closeSync(spare);
  }

  #takeSpares(): void {
    try {
      while (this.#spares.length < this.#count) this.#spares.push(openSync(this.#path, 'r'));
    } catch (error) {
      if (!isOutOfDescriptors(error)) throw error;
    }
  }
}
