import type { Kind } from './kinds.ts';

/** What a value should have been. */
export type Expected =
  | { type: 'number'; min: number; max: number; isWhole: boolean }
  | { type: 'choice'; choices: readonly string[] }
  | { type: 'short'; max: number; unit: 'bytes' | 'characters' | 'items' }
  | { type: 'name' | 'text' | 'flag' | 'table' | 'list' | 'known' | 'valid' };

export type Flaw =
  /** `path` leads to the value, as in `['consumers', 0, 'prefetch']`. `owner` names the entry that has it. */
  | { kind: 'invalid'; path: (string | number)[]; owner?: string; expected: Expected }
  | { kind: 'name-taken'; name: string }
  | { kind: 'not-in-design'; what: Kind; name: string }
  | { kind: 'too-large'; megabytes: number }
  | { kind: 'not-json'; line?: number }
  | { kind: 'not-utf-8' | 'no-topology' | 'no-events' | 'cut-link' | 'unknown-example' | 'storage' };

/** What the page itself refuses. It carries data and no sentence, so that either language can word it. */
export class Mistake extends Error {
  readonly flaw: Flaw;

  constructor(flaw: Flaw, options?: ErrorOptions) {
    super(JSON.stringify(flaw), options);
    this.flaw = flaw;
  }
}

export const invalid = (expected: Expected): Mistake => new Mistake({ kind: 'invalid', path: [], expected });
