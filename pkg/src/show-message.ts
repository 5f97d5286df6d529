import type { Message } from './message.ts';

/** How much of a body an error shows. */
export const MAX_BODY = 120;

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
