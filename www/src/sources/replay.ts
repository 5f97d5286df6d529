import type { BindingInfo } from 'leveret';
import * as v from 'valibot';
import { nodeId } from '../design/kinds.ts';
import { parse, table } from '../design/schema.ts';
import { EVENT_TYPES } from '../text/en.ts';
import type { ConsumerNode, ExchangeNode, Node, ProducerNode, QueueNode } from './nodes.ts';
import { actorOf, Sightings } from './sightings.ts';
import type { Clock, Happening, MessageData, Snapshot, Source } from './source.ts';

const text = v.optional(v.string());
const History = v.pipe(
  v.array(
    v.object({
      type: v.picklist(EVENT_TYPES),
      time: v.number(),
      id: v.number(),
      vhost: v.string(),
      message: v.object({
        exchange: v.string(),
        routingKey: v.string(),
        properties: table,
        body: v.string(),
        encoding: v.optional(v.literal('base64')),
      }),
      queue: text,
      connection: v.optional(v.number()),
      consumerTag: text,
      redelivered: v.optional(v.boolean()),
      reason: text,
      queues: v.optional(v.array(v.string())),
      hops: v.optional(
        v.array(
          v.object({
            exchange: v.string(),
            via: v.picklist(['binding', 'default', 'alternate']),
            bindingKey: text,
            destination: v.string(),
            destinationType: v.picklist(['queue', 'exchange']),
          }),
        ),
      ),
    }),
  ),
  v.nonEmpty('The history has no events'),
);

/** Checks what `JSON.stringify(broker.history())` wrote. */
export const parseHistory = (input: unknown): Happening[] => parse(History, input);

/** A test is over in a moment, or skips hours. Gaps between events are kept within these, to be watchable. */
const MIN_GAP = 250;
const MAX_GAP = 2000;

/** Plays a recorded history. It routes nothing: the topology and the counts are those that the events show. */
export class Replay implements Source, Clock {
  readonly kind = 'replay';
  readonly clock = this;
  readonly history: Happening[];
  readonly vhosts: string[];
  readonly vhost: string;
  readonly start: number;
  listener: Source['listener'] = () => {};
  readonly #cues: { at: number; event: Happening }[] = [];
  readonly #nodes = new Map<string, Node>();
  readonly #bindings = new Map<string, BindingInfo>();
  readonly #sightings = new Sightings();
  /** By queue, then by message. */
  readonly #ready = new Map<string, Map<number, MessageData>>();
  readonly #totals = { published: 0, acked: 0 };
  #played = 0;
  elapsed = 0;

  constructor(history: Happening[], vhost?: string) {
    this.history = history;
    this.vhosts = [...new Set(history.map((event) => event.vhost))];
    this.vhost = vhost ?? (this.vhosts[0] as string);
    this.start = history[0]?.time ?? 0;
    let [at, time] = [0, this.start];
    for (const recorded of history.filter((event) => event.vhost === this.vhost)) {
      const event = { ...recorded, actor: actorOf(recorded) };
      at += Math.min(Math.max(event.time - time, MIN_GAP), MAX_GAP);
      time = event.time;
      this.#cues.push({ at, event });
      this.#survey(event);
    }
  }

  #node<Found extends Node>(blank: Found): Found {
    if (!this.#nodes.has(blank.id)) this.#nodes.set(blank.id, blank);
    return this.#nodes.get(blank.id) as Found;
  }

  #exchange(name: string): ExchangeNode {
    return this.#node({ kind: 'exchange', id: nodeId('exchange', name), name, alternate: null, published: 0 });
  }

  #queue(name: string): QueueNode {
    return this.#node({ kind: 'queue', id: nodeId('queue', name), name, deadLetter: null, ready: 0, unacked: 0 });
  }

  #producer({ actor = '', connection }: Happening): ProducerNode {
    return this.#node({
      kind: 'producer',
      id: actor,
      name: connection ? `connection ${connection}` : 'broker',
      sent: 0,
    });
  }

  #consumer({ actor, consumerTag = '', queue = '' }: Happening): ConsumerNode | undefined {
    if (actor === undefined) return undefined;
    return this.#node<ConsumerNode>({ kind: 'consumer', id: actor, name: consumerTag, queue, holding: 0, done: 0 });
  }

  /** Adds what an event shows of the topology. */
  #survey(event: Happening): void {
    const { type, queue, message, hops = [] } = event;
    this.#sightings.note(event);
    if (type === 'published') this.#producer(event);
    else this.#consumer(event);
    if (type === 'published' || type === 'dead-lettered') this.#exchange(message.exchange);
    if (queue !== undefined) this.#queue(queue);
    if (queue !== undefined && type === 'dead-lettered') this.#queue(queue).deadLetter = message.exchange;
    for (const hop of hops) {
      const { exchange, via, bindingKey = '', destination, destinationType } = hop;
      const source = this.#exchange(exchange);
      if (destinationType === 'queue') this.#queue(destination);
      else this.#exchange(destination);
      if (via === 'alternate') source.alternate = destination;
      if (via !== 'binding') continue;
      const binding = { vhost: this.vhost, source: exchange, destination, destinationType, routingKey: bindingKey };
      this.#bindings.set(JSON.stringify(binding), { ...binding, arguments: {} });
    }
  }

  #waiting(queue: string): Map<number, MessageData> {
    const messages = this.#ready.get(queue) ?? new Map();
    this.#ready.set(queue, messages);
    return messages;
  }

  #play(event: Happening): void {
    const { type, id, message, queue, queues = [] } = event;
    if (type === 'published') {
      this.#producer(event).sent++;
      this.#exchange(message.exchange).published++;
    }
    if (type === 'published' || type === 'acked') this.#totals[type]++;
    for (const reached of queues) this.#waiting(reached).set(id, message);
    if (queue !== undefined) {
      if (type === 'requeued') this.#waiting(queue).set(id, message);
      else if (type !== 'acked' && type !== 'rejected') this.#waiting(queue).delete(id);
      const change = type === 'delivered' ? 1 : ['acked', 'rejected', 'requeued'].includes(type) ? -1 : 0;
      // A history keeps only its last events, so it may settle what it never shows delivered.
      const [node, consumer] = [this.#queue(queue), this.#consumer(event)];
      node.unacked = Math.max(node.unacked + change, 0);
      if (consumer) consumer.holding = Math.max(consumer.holding + change, 0);
      if (consumer && type === 'acked') consumer.done = (consumer.done ?? 0) + 1;
    }
    this.listener(event);
  }

  async advance(ms: number): Promise<void> {
    this.elapsed = Math.min(this.elapsed + ms, this.#cues.at(-1)?.at ?? 0);
    for (let cue = this.#cues[this.#played]; cue && cue.at <= this.elapsed; cue = this.#cues[++this.#played]) {
      this.#play(cue.event);
    }
  }

  #until(isWanted: (event: Happening) => boolean): number | undefined {
    const cue = this.#cues.find(({ event }, index) => index >= this.#played && isWanted(event));
    return cue && cue.at - this.elapsed;
  }

  untilNextEvent(): number | undefined {
    return this.#until(() => true);
  }

  untilNextExpiry(): number | undefined {
    return this.#until(({ type }) => type === 'expired');
  }

  read(): Snapshot {
    const totals = { ...this.#totals, ready: 0, unacked: 0 };
    const nodes = [...this.#nodes.values()].map((node): Node => {
      if (node.kind !== 'queue') return { ...node };
      const ready = this.#waiting(node.name).size;
      totals.ready += ready;
      totals.unacked += node.unacked;
      return { ...node, ready };
    });
    return {
      elapsed: this.elapsed,
      nodes,
      bindings: [...this.#bindings.values()],
      links: this.#sightings.keep(nodes),
      totals,
      every: 1,
      progress: this.#played / this.#cues.length,
    };
  }

  async peek(queue: string, limit: number): Promise<MessageData[]> {
    return [...this.#waiting(queue).values()].slice(0, limit);
  }

  close(): void {}
}
