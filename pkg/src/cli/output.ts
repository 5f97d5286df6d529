import { printable, withoutPasswords } from '../log/text.ts';

/** Writes to standard error. A URL that was given in place of a host or a path loses its password. */
export function complain(text: string): void {
  console.error(`leveret: ${withoutPasswords(text).split('\n').map(printable).join('\n')}`);
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
