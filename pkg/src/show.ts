// How errors show messages and lists.
import type { Message } from './message.ts';

/** How much of a body an error shows. */
export const MAX_BODY = 120;
export const MAX_LISTED = 20;

/** The start of a body, on one line, or its size if it is not text. */
export function showBody(message: Message): string {
  const text = message.text();
  const isText = !/[\p{Cc}\uFFFD]/u.test(text.replace(/\s/g, ' '));
  const start = text.slice(0, MAX_BODY).replace(/\s+/g, ' ');
  return isText && text ? `${start}${text.length > MAX_BODY ? '…' : ''}` : `(${message.body.length} bytes)`;
}

export function showMessage(message: Message): string {
  return `${showBody(message)} with key '${message.routingKey}' on '${message.exchange}'`;
}

/** A heading and, indented under it, the last of `items`. It is empty if they are. */
export function section<T>(heading: string, items: readonly T[], describe: (item: T) => string): string {
  if (items.length === 0) return '';
  const lines = items.slice(-MAX_LISTED).map(describe);
  if (items.length > MAX_LISTED) lines.unshift(`… and ${items.length - MAX_LISTED} before these`);
  return `\n\n${heading}:${indent(lines.join('\n'))}`;
}

/** As lines of its own, under whatever it follows. */
export function indent(text: string | undefined): string {
  return text ? `\n${text}`.replaceAll('\n', '\n  ') : '';
}
