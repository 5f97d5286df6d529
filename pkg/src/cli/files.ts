import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from './output.ts';

/** A path, and the line or the variable that gave it, unless a flag did. */
export interface GivenPath {
  readonly path: string;
  readonly origin?: string;
}

/** Runs `act`, and has what it throws say what could not be done, and who asked for it. */
export function explained<T>(what: string, act: () => T, origin?: string): T {
  try {
    return act();
  } catch (cause) {
    throw new Error(`${origin ? `${origin}: ` : ''}cannot ${what}: ${messageOf(cause)}`, { cause });
  }
}

export const read = ({ path, origin }: GivenPath): Buffer =>
  explained(`read ${path}`, () => readFileSync(path), origin);

export const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** A folder's files in order of name, without the hidden ones, such as those that Kubernetes adds to a volume. */
export function filesIn({ path, origin }: GivenPath): string[] {
  const names = explained(`read ${path}`, () => readdirSync(path), origin).filter((name) => !name.startsWith('.'));
  return names
    .sort()
    .map((name) => join(path, name))
    .filter((each) => !isFolder(each));
}
