// What a source reports of a topology: its nodes, and the links between them.
import type { ExchangeInfo, Hop, QueueInfo, Step } from 'leveret';
import { type NodeId, nodeId } from '../design/kinds.ts';

/** Why an exchange or a queue that is drawn is not in the broker. An inert one is of a kind that only RabbitMQ has. */
export type Absence = 'missing' | 'inert' | 'expired' | 'auto-deleted';

interface Named {
  id: NodeId;
  name: string;
  /** What the broker last refused it. */
  refusal?: Error;
  absence?: Absence;
}

// What is optional here is what some source cannot know.
export interface ProducerNode extends Named {
  kind: 'producer';
  sent?: number;
  refused?: number;
  rate?: number;
}

export interface ExchangeNode extends Named {
  kind: 'exchange';
  published: number;
  alternate: string | null;
  info?: ExchangeInfo;
}

export interface QueueNode extends Named {
  kind: 'queue';
  ready: number;
  unacked: number;
  deadLetter: string | null;
  info?: QueueInfo;
}

export interface ConsumerNode extends Named {
  kind: 'consumer';
  queue: string | null;
  holding: number;
  prefetch?: number;
  done?: number;
  workTime?: number;
  status?: 'away' | 'crashed' | 'standby';
}

export type Node = ProducerNode | ExchangeNode | QueueNode | ConsumerNode;

export interface Link {
  kind: 'publish' | 'binding' | 'default' | 'alternate' | 'dead-letter' | 'consume';
  from: NodeId;
  to: NodeId;
}

export const edgeId = ({ kind, from, to }: Link): string => `${kind}/${from}/${to}`;

export const nameIn = (id: NodeId): string => decodeURIComponent(id.slice(id.indexOf(':') + 1));

/** The edge that a hop of a trace, or a step of an explanation, goes along. */
export function linkOf({ exchange, via, destination, destinationType }: Hop | Step): Link | undefined {
  if (destination === null || destinationType === null || via === 'delay' || via === 'none') return undefined;
  return { kind: via, from: nodeId('exchange', exchange), to: nodeId(destinationType, destination) };
}

export function exchangeNode(info: ExchangeInfo): ExchangeNode {
  const { name, published, alternateExchange } = info;
  return { kind: 'exchange', id: nodeId('exchange', name), name, published, alternate: alternateExchange, info };
}

export function bareExchange(name: string, absence?: Absence): ExchangeNode {
  return { kind: 'exchange', id: nodeId('exchange', name), name, published: 0, alternate: null, absence };
}

export function bareQueue(name: string, absence?: Absence): QueueNode {
  return { kind: 'queue', id: nodeId('queue', name), name, ready: 0, unacked: 0, deadLetter: null, absence };
}

export function queueNode(info: QueueInfo): QueueNode {
  const { name, ready, unacked, deadLetterExchange } = info;
  return { kind: 'queue', id: nodeId('queue', name), name, ready, unacked, deadLetter: deadLetterExchange, info };
}
