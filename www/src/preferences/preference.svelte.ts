/** A choice that follows the browser until the user makes it, and then survives a reload. */
export class Preference<Value extends string> {
  readonly #key: string;
  readonly #fallback: () => Value;
  #chosen = $state<Value>();

  constructor(key: string, values: readonly Value[], fallback: () => Value) {
    this.#key = key;
    this.#fallback = fallback;
    this.#chosen = values.find((value) => value === withStorage((storage) => storage.getItem(key)));
  }

  get current(): Value {
    return this.#chosen ?? this.#fallback();
  }

  set current(value: Value) {
    this.#chosen = value;
    withStorage((storage) => storage.setItem(this.#key, value));
  }
}

/** Where the browser forbids storage, a choice lasts until the page closes. */
export function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
