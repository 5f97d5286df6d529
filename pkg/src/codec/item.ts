// Reads a message in a batch: a head, and then its parts end to end. `src/wasm/layout.rs` has the layout.
import { Head } from '../../generated/core.js';
import type { Properties } from '../types/message.ts';
import type { Block } from './block.ts';
import { decodeName } from './names.ts';
import { readProperties } from './properties.ts';
import { type Originals, readTable } from './read-fields.ts';
import { Reader } from './reader.ts';

const { ExchangeLength, RoutingKeyLength, PropertiesLength, BodyStart, Size: HEAD_SIZE } = Head;

export function exchangeAt(block: Block, head: number): string {
  return decodeName(block, head + HEAD_SIZE, block.view.getUint8(head + ExchangeLength));
}

export function routingKeyAt(block: Block, head: number): string {
  const { view } = block;
  return decodeName(
    block,
    head + HEAD_SIZE + view.getUint8(head + ExchangeLength),
    view.getUint8(head + RoutingKeyLength),
  );
}

export function propertiesAt(block: Block, head: number): Properties {
  const { view } = block;
  const start = head + HEAD_SIZE + view.getUint8(head + ExchangeLength) + view.getUint8(head + RoutingKeyLength);
  const end = start + view.getInt32(head + PropertiesLength, true);
  const notes = head + HEAD_SIZE + view.getInt32(head + BodyStart, true) - end;
  const originals = notes > 0 ? (readTable(new Reader(block, end), notes) as Originals) : undefined;
  return readProperties(new Reader(block, start), originals);
}
