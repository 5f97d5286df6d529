// Checks of callers' arguments. Each returns the value, or throws an error that names the argument.

import { describe, kindOf } from './errors.ts';
import { encoder } from './utf8.ts';

export type Check<T> = (value: unknown, what: string) => T;

export const MAX_NAME = 255;

export function wrongType(what: string, wanted: string, value: unknown): TypeError {
  return new TypeError(`${what} must be ${wanted}, not ${describe(value)}`);
}

export function tooLong(what: string, bytes: number): RangeError {
  return new RangeError(`${what} must be at most ${MAX_NAME} bytes, not ${bytes}`);
}

export const text: Check<string> = (value, what) => {
  if (typeof value !== 'string') throw wrongType(what, 'a string', value);
  return value;
};

/** Like `text`, but the value never shows in the error. */
export const secret: Check<string> = (value, what) => {
  if (typeof value !== 'string') throw new TypeError(`${what} must be a string`);
  return value;
};

export const name: Check<string> = (value, what) => {
  const checked = text(value, what);
  const bytes = checked.length * 3 > MAX_NAME ? encoder.encode(checked).length : 0;
  if (bytes > MAX_NAME) throw tooLong(what, bytes);
  return checked;
};

export const flag: Check<boolean> = (value, what) => {
  if (typeof value !== 'boolean') throw wrongType(what, 'true or false', value);
  return value;
};

export function integer(least: number, most: number): Check<number> {
  return (value, what) => {
    if (typeof value !== 'number') throw wrongType(what, 'a number', value);
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    const range = most === Number.MAX_SAFE_INTEGER && least >= 0 ? `of ${least} or more` : `from ${least} to ${most}`;
    throw new RangeError(`${what} must be a whole number ${range}, not ${value}`);
  };
}

export const count = integer(0, Number.MAX_SAFE_INTEGER);
export const signed = integer(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
export const octet = integer(0, 0xff);
export const short = integer(0, 0xffff);
export const long = integer(0, 0xffff_ffff);
/** The most that a platform's timer can wait. */
export const MAX_DELAY = 2 ** 31 - 1;
export const delay = integer(0, MAX_DELAY);

export const record: Check<Record<string, unknown>> = (value, what) => {
  if (!isRecord(value)) throw wrongType(what, 'an object', value);
  return value;
};

export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  return value.constructor === Object || kindOf(value) === 'Object';
}

export const callback: Check<(...args: never[]) => unknown> = (value, what) => {
  if (typeof value !== 'function') throw wrongType(what, 'a function', value);
  return value as () => unknown;
};

export const anything: Check<unknown> = (value) => value;

export function oneOf<const T extends string>(...choices: T[]): Check<T> {
  return (value, what) => {
    const choice = choices.find((each) => each === value);
    if (choice === undefined) throw wrongType(what, choices.map((each) => `'${each}'`).join(' or '), value);
    return choice;
  };
}

export function matching(pattern: RegExp, wanted: string): Check<string> {
  return (value, what) => {
    if (pattern.test(text(value, what))) return value as string;
    throw wrongType(what, wanted, value);
  };
}

export function nonEmpty<T extends { length: number }>(check: Check<T>): Check<T> {
  return (value, what) => {
    const checked = check(value, what);
    if (checked.length === 0) throw new RangeError(`${what} must not be empty`);
    return checked;
  };
}

export function listOf<T>(check: Check<T>): Check<T[]> {
  return (value, what) => {
    if (!Array.isArray(value)) throw wrongType(what, 'an array', value);
    return Array.from(value, (item, index) => check(item, `${what}[${index}]`));
  };
}

export function unknownOption(key: string, known: Iterable<string>): TypeError {
  return new TypeError(`unknown option '${key}'; the options are ${[...known].join(', ')}`);
}

/** A check for each of an options type's keys. */
export type Checks<T> = { readonly [K in keyof T]-?: Check<unknown> };

/** A copy of the options that are given. One that is misspelt is refused, not ignored. */
export function options<T extends object>(given: T | undefined, checks: Checks<NoInfer<T>>): Partial<T> {
  const checked: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(given === undefined ? {} : record(given, 'options'))) {
    if (!Object.hasOwn(checks, key)) throw unknownOption(key, Object.keys(checks));
    if (value !== undefined) checked[key] = checks[key as keyof T](value, key);
  }
  return checked as Partial<T>;
}
