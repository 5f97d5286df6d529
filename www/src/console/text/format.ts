import { rounded, TIME_UNITS } from '../../text/format.ts';
import { distinct } from '../../text/names.ts';
import type { ChannelRow } from '../broker/rows.ts';

const SIZES = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

export const rate = (perSecond: number | undefined): string =>
  perSecond === undefined ? '…' : `${rounded(perSecond)}/s`;

export function size(bytes: number): string {
  const power = Math.floor(Math.log2(Math.max(bytes, 1)) / 10);
  return `${rounded(bytes / 1024 ** power)} ${SIZES[power]}`;
}

/** In whole units of the largest size that it has two of. */
export function age(ms: number): string {
  const [length, unit] = TIME_UNITS.find(([each]) => ms >= 2 * each) ?? [1000, 's'];
  return `${Math.floor(ms / length)} ${unit}`;
}

/** Sixteen bytes to a line: where they start, their values, and those that are ASCII. */
export function hexDump(bytes: Uint8Array): string {
  return Array.from({ length: Math.ceil(bytes.length / 16) }, (_, line) => {
    const row = [...bytes.subarray(16 * line, 16 * line + 16)];
    const hex = row.map((byte) => byte.toString(16).padStart(2, '0')).join(' ');
    const ascii = String.fromCharCode(...row.map((byte) => (byte >= 0x20 && byte < 0x7f ? byte : 0x2e)));
    return `${(16 * line).toString(16).padStart(8, '0')}  ${hex.padEnd(47)}  ${ascii}`;
  }).join('\n');
}

export const channelName = ({ owner, connection, number }: ChannelRow): string =>
  `${distinct(owner?.title ?? String(connection))} (${number})`;
