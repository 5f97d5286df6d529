import { isRecord } from '../check.ts';

/** Stands where the keys of `headers` end. */
const END = Symbol();

/**
 * What the last publish's options held. Most publishers give the same ones each time, and comparing them is several
 * times cheaper than encoding them.
 */
export class Shadow {
  /** Each key and then its value, with the headers' in place of `headers`. */
  readonly #seen: unknown[] = [];
  #length = 0;
  #isSame = false;

  /** Takes `options` in, and returns whether they would be encoded as the last were. */
  repeats(options: unknown): boolean {
    const before = this.#length;
    this.#length = 0;
    this.#isSame = true;
    if (options !== undefined) this.#walk(options, true);
    return this.#isSame && this.#length === before;
  }

  #walk(record: unknown, isTop: boolean): void {
    if (!isRecord(record)) {
      this.#note(Number.NaN);
      return;
    }
    for (const key in record) {
      const value = record[key];
      this.#note(key);
      // What is nested more deeply may have changed inside. `NaN` equals nothing.
      if (isTop && key === 'headers' && value !== undefined) this.#walk(value, false);
      else this.#note(typeof value === 'object' && value !== null ? Number.NaN : value);
    }
    this.#note(END);
  }

  #note(value: unknown): void {
    const seen = this.#seen[this.#length];
    // Zero is apart because `===` cannot tell it from -0, which is sent as a double.
    if (seen !== value || (value === 0 && !Object.is(seen, value))) {
      this.#seen[this.#length] = value;
      this.#isSame = false;
    }
    this.#length++;
  }
}
