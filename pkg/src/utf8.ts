import { TextDecoder, TextEncoder } from '#platform';

export const encoder = new TextEncoder();
export const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
/** Drops a byte order mark, which `JSON.parse` would refuse. */
export const jsonDecoder = new TextDecoder();
