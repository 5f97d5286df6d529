import { isRecord } from '../check.ts';

/** What a table last held. Most publishers give the same headers each time, and comparing them is cheaper than writing. */
export class LastTable {
  /** Each key and then its value. */
  readonly #seen: unknown[] = [];
  #length = -1;

  /** Takes `table` in, and returns whether it would be written as the last was. */
  repeats(table: unknown): boolean {
    const seen = this.#seen;
    const before = this.#length;
    let length = 0;
    let isSame = true;
    this.#length = -1;
    if (!isRecord(table)) return false;
    for (const key in table) {
      const value = table[key];
      // What is nested may have changed inside.
      if (typeof value === 'object') return false;
      if (seen[length] !== key || !Object.is(seen[length + 1], value)) {
        seen[length] = key;
        seen[length + 1] = value;
        isSame = false;
      }
      length += 2;
    }
    this.#length = length;
    return isSame && length === before;
  }

  forget(): void {
    this.#length = -1;
  }
}
