// A vhost as the tables show it: each part with its rates and its relatives, and each queue with its trouble.
import type { ChannelInfo, ConnectionInfo, ConsumerInfo, ExchangeInfo, Inspection, QueueInfo } from 'leveret';
import type { Meter } from './meter.ts';

type Rate = number | undefined;

export interface ConnectionRow extends ConnectionInfo {
  /** What the management API calls it. */
  address: string;
  /** What its client calls it, or else its address. */
  title: string;
  consumers: number;
  unacked: number;
  publishRate: Rate;
  deliverRate: Rate;
}

export interface ChannelRow extends ChannelInfo {
  key: string;
  owner: ConnectionRow | undefined;
  publishRate: Rate;
  ackRate: Rate;
  /** The milliseconds since it last acknowledged anything, as far as is known. */
  quietFor: number;
}

export interface ConsumerRow extends ConsumerInfo {
  /** A tag is unique only within its channel. */
  key: string;
  /** The broker's own consumers have none, and other users' connections may be hidden. */
  owner: ConnectionRow | undefined;
  /** The milliseconds for which it has held a message and acknowledged nothing, if that is too long. */
  stuckFor: number | undefined;
}

/** Why messages are piling up, the most severe kind first. */
export type Trouble = { kind: 'stuck'; consumer: ConsumerRow } | { kind: 'unconsumed' | 'slow' | 'dead' };

export interface QueueRow extends QueueInfo {
  publishRate: Rate;
  deliverRate: Rate;
  /** How many more are ready with each second. */
  growth: number;
  trouble: Trouble | undefined;
}

export interface ExchangeRow extends ExchangeInfo {
  publishRate: Rate;
  bindings: number;
}

export interface Rows {
  inspection: Inspection;
  publishRate: Rate;
  deliverRate: Rate;
  queues: QueueRow[];
  exchanges: ExchangeRow[];
  connections: ConnectionRow[];
  channels: ChannelRow[];
  consumers: ConsumerRow[];
}

/** How long a consumer may acknowledge nothing while messages wait behind it, and while none do. */
const STUCK_WITH_BACKLOG = 5000;
const STUCK = 30_000;

/** A `message-ttl` of this much or more is taken for a limit on a backlog, and not for a delay. */
const LONG_TTL = 3_600_000;

export const channelKey = (connection: number, number: number): string => `${connection}/${number}`;

const sum = <Item>(items: Item[] = [], of: (item: Item) => number): number =>
  items.reduce((total, item) => total + of(item), 0);

const holdsWill = ({ name }: QueueInfo): boolean => name.startsWith('mqtt-will-');

/** Whether it is there to make messages wait, until they expire into another queue. */
function isDelay(queue: QueueInfo): boolean {
  const { settings, counters, deadLetterExchange } = queue;
  if (holdsWill(queue)) return true;
  return deadLetterExchange !== null && counters.delivered === 0 && Number(settings['message-ttl']?.value) < LONG_TTL;
}

/** The queues that dead letters are sent to, by a route that clients do not publish along. */
function deadLetterQueues({ queues, exchanges, bindings }: Inspection): Set<string> {
  const used = new Set(exchanges.filter(({ published }) => published > 0).map(({ name }) => name));
  const carriers = new Set(queues.filter((queue) => !holdsWill(queue)).map((queue) => queue.deadLetterExchange));
  const bound = bindings.filter(({ source }) => carriers.has(source) && !used.has(source));
  return new Set([
    ...bound.flatMap(({ destination, destinationType }) => (destinationType === 'queue' ? [destination] : [])),
    ...queues.flatMap((queue) => (queue.deadLetterExchange === '' ? (queue.deadLetterRoutingKey ?? []) : [])),
  ]);
}

function troubleOf(queue: QueueInfo, growth: number, consumers: ConsumerRow[], isOfDead: boolean): Trouble | undefined {
  const consumer = consumers.find(({ stuckFor }) => stuckFor !== undefined);
  if (consumer) return { kind: 'stuck', consumer };
  if (queue.ready === 0 || queue.type === 'stream') return undefined;
  if (queue.consumers > 0)
    return growth > 0 && queue.ready > sum(consumers, (each) => each.prefetch) ? { kind: 'slow' } : undefined;
  if (isDelay(queue)) return undefined;
  return { kind: isOfDead ? 'dead' : 'unconsumed' };
}

export function rowsOf(inspection: Inspection, addresses: Record<number, string>, meter: Meter): Rows {
  const { now } = inspection.totals;
  meter.begin(now);

  const channelsOf = Map.groupBy(inspection.channels, ({ connection }) => connection);
  const connections = inspection.connections.map((connection): ConnectionRow => {
    const { id, counters, clientProperties } = connection;
    const [address = '', given] = [addresses[id], clientProperties.connection_name ?? clientProperties.client_id];
    return {
      ...connection,
      address,
      title: typeof given === 'string' && given ? given : address,
      consumers: sum(channelsOf.get(id), ({ consumers }) => consumers),
      unacked: sum(channelsOf.get(id), ({ unacked }) => unacked),
      publishRate: meter.counter(`connection in ${id}`, counters.published).rate,
      deliverRate: meter.counter(`connection out ${id}`, counters.delivered).rate,
    };
  });
  const owners = new Map(connections.map((connection) => [connection.id, connection]));

  const channels = inspection.channels.map((channel): ChannelRow => {
    const key = channelKey(channel.connection, channel.number);
    const { rate: ackRate, stillFor: quietFor } = meter.counter(`channel ack ${key}`, channel.counters.acked);
    const publishRate = meter.counter(`channel in ${key}`, channel.counters.published).rate;
    return { ...channel, key, owner: owners.get(channel.connection), publishRate, ackRate, quietFor };
  });
  const quietOf = new Map(channels.map(({ key, quietFor }) => [key, quietFor]));

  const consumersOf = Map.groupBy(inspection.consumers, ({ queue }) => queue);
  const ofDead = deadLetterQueues(inspection);
  const consumers: ConsumerRow[] = [];
  const queues = inspection.queues.map((queue): QueueRow => {
    const { name, counters, ready } = queue;
    const queueQuiet = meter.counter(`queue ack ${name}`, counters.acked).stillFor;
    const own = (consumersOf.get(name) ?? []).map((consumer): ConsumerRow => {
      const channel = channelKey(consumer.connection, consumer.channel);
      // Acks are counted for queues and for channels. If either has had none, this consumer has sent none.
      const quiet = Math.min(now - (consumer.unackedSince ?? now), Math.max(queueQuiet, quietOf.get(channel) ?? 0));
      const stuckFor = quiet >= (ready > 0 ? STUCK_WITH_BACKLOG : STUCK) ? quiet : undefined;
      return {
        ...consumer,
        key: `${channel}/${consumer.consumerTag}`,
        owner: owners.get(consumer.connection),
        stuckFor,
      };
    });
    for (const consumer of own) consumers.push(consumer);
    const growth = ready > 0 ? (meter.level(`queue ready ${name}`, ready).rate ?? 0) : 0;
    return {
      ...queue,
      publishRate: meter.counter(`queue in ${name}`, counters.published).rate,
      deliverRate: meter.counter(`queue out ${name}`, counters.delivered).rate,
      growth,
      trouble: troubleOf(queue, growth, own, ofDead.has(name)),
    };
  });

  const bindingsOf = Map.groupBy(inspection.bindings, ({ source }) => source);
  const exchanges = inspection.exchanges.map((exchange) => ({
    ...exchange,
    publishRate: meter.counter(`exchange ${exchange.name}`, exchange.published).rate,
    bindings: bindingsOf.get(exchange.name)?.length ?? 0,
  }));
  const publishRate = meter.counter('published', inspection.totals.published).rate;
  const deliverRate = publishRate === undefined ? undefined : sum(queues, (queue) => queue.deliverRate ?? 0);
  return { inspection, publishRate, deliverRate, queues, exchanges, connections, channels, consumers };
}

const SEVERITY: Trouble['kind'][] = ['dead', 'slow', 'unconsumed', 'stuck'];

/** Higher is worse: a queue that is filling up, and then by the kind of its trouble and by its depth. */
export function severityOf({ trouble, growth, ready }: QueueRow): number {
  if (!trouble) return 0;
  return (growth > 0 ? SEVERITY.length : 0) + SEVERITY.indexOf(trouble.kind) + 2 - 1 / (ready + 1);
}
