import { resolve } from 'node:path';
import type { GivenPath } from '../files.ts';
import type { Kind } from '../values.ts';

/** One key of `rabbitmq.conf`, from a file, the environment or `--set`. */
export interface Setting {
  readonly key: string;
  readonly value: string;
  /** Such as `rabbitmq.conf:12`. */
  readonly origin: string;
  /** What a relative path in it starts from. */
  readonly directory: string;
}

export const refusal = ({ origin, key }: Setting, why: string): Error => new Error(`${origin}: ${key} ${why}`);

/** For a key that keeps somebody out of RabbitMQ whom Leveret would let in. */
export const unenforceable = (setting: Setting, why: string): Error =>
  refusal(setting, `restricts access in a way that Leveret cannot: ${why}. To start without that, remove the key`);

const inOrder = new Intl.Collator('en', { numeric: true }).compare;

/** The settings, each read as it is asked for. Those that nobody asks for do not apply. */
export class Conf {
  readonly files: readonly string[];
  readonly #settings: Map<string, Setting>;
  readonly #unread: Set<string>;

  /** Of two settings with one key, the later holds. */
  constructor(settings: readonly Setting[], files: readonly string[]) {
    this.files = files;
    this.#settings = new Map(settings.map((setting) => [setting.key, setting]));
    this.#unread = new Set(this.#settings.keys());
  }

  get unread(): Setting[] {
    return [...this.#settings.values()].filter(({ key }) => this.#unread.has(key));
  }

  /** Does not count as reading it. */
  find(key: string): Setting | undefined {
    return this.#settings.get(key);
  }

  /** The settings whose keys start with `prefix` and a dot, with `.2` before `.10`. Does not count as reading them. */
  under(prefix: string): Setting[] {
    const found = [...this.#settings.values()].filter(({ key }) => key.startsWith(`${prefix}.`));
    return found.sort((a, b) => inOrder(a.key, b.key));
  }

  read<T>(setting: Setting, kind: Kind<T>): T {
    const value = kind.read(setting.value);
    if (value === undefined) throw refusal(setting, `must be ${kind.wanted}, not '${setting.value}'`);
    this.#unread.delete(setting.key);
    return value;
  }

  get<T>(key: string, kind: Kind<T>): T | undefined {
    const setting = this.find(key);
    return setting && this.read(setting, kind);
  }

  /** The values of keys such as `prefix.1` and `prefix.2`, if there are any. */
  list<T>(prefix: string, kind: Kind<T>): T[] | undefined {
    const values = this.under(prefix).map((setting) => this.read(setting, kind));
    return values.length > 0 ? values : undefined;
  }

  /** The values of keys such as `prefix.NAME`, by those names. */
  named<T>(prefix: string, kind: Kind<T>): Map<string, T> {
    const nameOf = ({ key }: Setting): string => key.slice(prefix.length + 1).replaceAll('\\.', '.');
    return new Map(this.under(prefix).map((setting) => [nameOf(setting), this.read(setting, kind)]));
  }

  path(key: string): GivenPath | undefined {
    const setting = this.find(key);
    this.#unread.delete(key);
    return setting && { path: resolve(setting.directory, setting.value), origin: setting.origin };
  }

  /** No error quotes it. */
  password(key: string): string | undefined {
    const setting = this.find(key);
    this.#unread.delete(key);
    if (setting?.value.startsWith('encrypted:')) throw refusal(setting, 'is encrypted; give it as $(NAME) or $(<FILE)');
    // RabbitMQ never takes a blank password, and an empty variable is the likely cause.
    if (setting?.value === '') throw refusal(setting, 'is empty');
    return setting?.value;
  }
}
