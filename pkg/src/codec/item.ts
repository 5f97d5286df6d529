// An item of a batch, as `src/wasm/batch.rs` writes it: a head, and for a message its parts, end to end.
import type { Properties } from '../types/message.ts';
import { decodeName } from './names.ts';
import { readProperties } from './properties.ts';
import { type Originals, readTable } from './read-fields.ts';
import { type Block, Reader } from './reader.ts';

/** Where each field of the head is. */
const EXCHANGE = 1;
const ROUTING_KEY = 2;
export const TOKEN = 4;
const PROPERTIES = 8;
export const BODY_START = 12;
export const BODY_END = 16;
export const ADDRESS = 20;
export const HEAD_SIZE = 24;

export function exchangeAt(block: Block, head: number): string {
  return decodeName(block, head + HEAD_SIZE, block.view.getUint8(head + EXCHANGE));
}

export function routingKeyAt(block: Block, head: number): string {
  const { view } = block;
  return decodeName(block, head + HEAD_SIZE + view.getUint8(head + EXCHANGE), view.getUint8(head + ROUTING_KEY));
}

export function propertiesAt(block: Block, head: number): Properties {
  const { view } = block;
  const start = head + HEAD_SIZE + view.getUint8(head + EXCHANGE) + view.getUint8(head + ROUTING_KEY);
  const end = start + view.getInt32(head + PROPERTIES, true);
  const notes = head + HEAD_SIZE + view.getInt32(head + BODY_START, true) - end;
  const originals = notes > 0 ? (readTable(new Reader(block, end), notes) as Originals) : undefined;
  return readProperties(new Reader(block, start), originals);
}
