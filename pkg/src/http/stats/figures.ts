// Which figures have rates and samples, for each kind of part. `src/context/figures.rs` has all that the core counts.
import type { Part } from '../rows.ts';

export interface Group {
  /** The start of the query parameters that ask for its samples. Lengths go up and down, and the rest are counters. */
  readonly range: 'lengths' | 'msg_rates' | 'data_rates';
  /** The field that it is shown under, if any. */
  readonly under?: 'message_stats' | 'churn_rates';
  readonly names: readonly string[];
}

const messageStats = (...names: string[]): Group => ({ range: 'msg_rates', under: 'message_stats', names });

const DELIVERIES = ['deliver', 'deliver_no_ack', 'get', 'get_no_ack', 'get_empty', 'deliver_get', 'redeliver', 'ack'];
const TRAFFIC = messageStats('publish', 'confirm', 'return_unroutable', 'drop_unroutable', ...DELIVERIES);
const LENGTHS: Group = { range: 'lengths', names: ['messages', 'messages_ready', 'messages_unacknowledged'] };
const BYTES: Group = { range: 'data_rates', names: ['recv_oct', 'send_oct'] };
const CHURN: Group = {
  range: 'msg_rates',
  under: 'churn_rates',
  names: [
    'connection_created',
    'connection_closed',
    'channel_created',
    'channel_closed',
    'queue_declared',
    'queue_created',
    'queue_deleted',
  ],
};

export const GROUPS = {
  vhosts: [LENGTHS, TRAFFIC, BYTES, CHURN],
  exchanges: [messageStats('publish_in', 'publish_out')],
  queues: [LENGTHS, messageStats('publish', ...DELIVERIES)],
  connections: [BYTES],
  channels: [TRAFFIC],
} satisfies { [P in Part]?: Group[] };

export type Sampled = keyof typeof GROUPS;

export const isSampled = (part: Part): part is Sampled => part in GROUPS;

/** In the order that a sample has them. */
export const figuresOf = (part: Sampled): string[] => GROUPS[part].flatMap(({ names }) => names);
