import { type NodeId, nodeId } from '../design/kinds.ts';
import { edgeId, type Link, linkOf } from '../sources/nodes.ts';
import { isOfMessage, type SourceEvent, type TracedEvent } from '../sources/source.ts';

/** A message on its way along an edge. */
export interface Dot {
  event: TracedEvent;
  edge: string;
  start: number;
  isBackwards: boolean;
}

/** A word that appears over a node when something happens to a message there. */
interface Flash {
  node: NodeId;
  word: 'returned' | 'unroutable' | 'delayed' | 'requeued' | 'rejected' | 'expired' | 'dropped';
  start: number;
}

export const HOP_TIME = 600;
export const FLASH_TIME = 1100;
const MAX_DOTS = 1500;
/** A message that is busier than its dot can show is not allowed to fall further behind than this. */
const MAX_LAG = 6 * HOP_TIME;

/**
 * Turns events into dots. The broker routes in no time at all, so each hop of a message waits for its last to end.
 */
export class Traffic {
  dots: Dot[] = [];
  flashes: Flash[] = [];
  /** The time of the animation, which stands still while the page is paused. */
  now = 0;
  /** When a message's dot reaches a node. */
  readonly #arrivals = new Map<string, number>();

  advance(ms: number): void {
    this.now += ms;
    const { now } = this;
    this.dots = this.dots.filter(({ start }) => start + HOP_TIME > now);
    this.flashes = this.flashes.filter(({ start }) => start + FLASH_TIME > now);
    for (const [key, time] of this.#arrivals) if (time < now) this.#arrivals.delete(key);
  }

  clear(): void {
    this.dots = [];
    this.flashes = [];
    this.#arrivals.clear();
  }

  add(event: SourceEvent): void {
    if (this.dots.length >= MAX_DOTS || !isOfMessage(event)) return;
    const { type, actor } = event;
    const exchange = nodeId('exchange', event.message.exchange);
    const queue = nodeId('queue', event.queue ?? '');
    const publish: Link | undefined = actor ? { kind: 'publish', from: actor, to: exchange } : undefined;
    const consume: Link | undefined = actor ? { kind: 'consume', from: queue, to: actor } : undefined;
    switch (type) {
      case 'published':
        this.#travel(event, publish);
        break;
      case 'routed':
        for (const hop of event.hops ?? []) this.#travel(event, linkOf(hop));
        break;
      case 'unroutable':
        this.#flash(event, exchange, event.returned ? 'returned' : type);
        this.#travel(event, event.returned ? publish : undefined, true);
        break;
      case 'delayed':
        this.#flash(event, exchange, type);
        break;
      case 'delivered':
        this.#travel(event, consume);
        break;
      case 'requeued':
      case 'rejected':
        this.#flash(event, actor ?? queue, type);
        this.#travel(event, consume, true);
        break;
      case 'dead-lettered':
        this.#travel(event, { kind: 'dead-letter', from: queue, to: exchange });
        break;
      case 'expired':
        this.#flash(event, queue, type);
        break;
      case 'dropped':
        this.#flash(event, queue, event.reason === 'expired' ? 'expired' : type);
        break;
    }
  }

  #timeAt({ id }: TracedEvent, node: NodeId): number {
    return this.#arrivals.get(`${id} ${node}`) ?? this.now;
  }

  #travel(event: TracedEvent, link: Link | undefined, isBackwards = false): void {
    if (!link) return;
    const [from, to] = isBackwards ? [link.to, link.from] : [link.from, link.to];
    const start = this.#timeAt(event, from);
    if (start > this.now + MAX_LAG) return;
    this.dots.push({ event, edge: edgeId(link), start, isBackwards });
    this.#arrivals.set(`${event.id} ${to}`, start + HOP_TIME);
  }

  #flash(event: TracedEvent, node: NodeId, word: Flash['word']): void {
    const start = this.#timeAt(event, node);
    // One at a time on a node, so that they can be read.
    if (this.flashes.some((flash) => flash.node === node && Math.abs(flash.start - start) < FLASH_TIME * 0.8)) return;
    this.flashes.push({ node, word, start });
  }
}
