/** A seeded source of choices (Mulberry32), so that a seed always names the same sequence. */
export class Random {
  #state;

  constructor(seed) {
    this.#state = seed;
  }

  fraction() {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 15), this.#state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  chance = (probability) => this.fraction() < probability;
  below = (limit) => Math.floor(this.fraction() * limit);
  pick = (values) => values[this.below(values.length)];

  /** A key of `{ key: weight }`. */
  weighted(weights) {
    return this.pick(Object.entries(weights).flatMap(([key, weight]) => Array(weight).fill(key)));
  }

  /** From `{ key: [probability, ...values] }`, an object that has each key with that probability. */
  some = (table) => {
    const present = Object.entries(table).filter(([, [probability]]) => this.chance(probability));
    return Object.fromEntries(present.map(([key, [, ...values]]) => [key, this.pick(values)]));
  };
}
