/** Writes a line to standard error. A URL that was given in place of a host or a path loses its password. */
export function complain(text: string): void {
  console.error(`leveret: ${text.replace(/(:\/\/[^\s:]*:)\S*@/g, '$1***@')}`);
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
