import type { Engine } from '../engine/engine.ts';
import type { QueueInfo } from '../types/inspection.ts';

/** How many slices of a flush pass between two looks at the queues. */
const CHECK_EVERY = 1024;
/** The redeliveries that may pass with the backlog getting no smaller, besides those allowed for each message in it. */
const ALLOWANCE = 500_000;
const ALLOWANCE_EACH = 50;
/** A long chain of publishes is likelier to be meant than a long chain of redeliveries. */
const PUBLISHES_PER_REDELIVERY = 10;

/** The ways that consumers are given more to do, by the counter that shows each. */
const LOOPS = {
  requeued: ['redelivery loop', 'redeliveries', 'A handler requeues the same messages again and again'],
  deadLettered: ['dead-letter loop', 'dead letters', 'What a handler rejects comes straight back to it'],
  published: ['loop', 'publishes', 'Handlers publish as fast as they consume'],
  delivered: ['replay', 'deliveries', 'A handler reads the same stream again and again'],
} as const;

type Counter = keyof QueueInfo['counters'];

/** Tells a loop that will never end from a long run that will: in the loop, consumers' backlog never gets smaller. */
export class Runaway {
  readonly #engine: Engine;
  readonly #readings: number;
  #slices = 0;
  #smallest = Number.POSITIVE_INFINITY;
  /** The queues that are being consumed: as last seen, and when their backlog was smallest. */
  #queues: QueueInfo[] = [];
  #atSmallest: QueueInfo[] = [];

  /** `readings` is how often each consumer may read a whole stream before that counts as a replay. */
  constructor(engine: Engine, readings = ALLOWANCE_EACH) {
    this.#readings = readings;
    this.#engine = engine;
  }

  /** Looks at the queues. Returns whether the backlog is smaller than it has ever been, or a stream is being read. */
  isProgressing(handlersAtWork: number): boolean {
    const before = this.#queues;
    const queues = this.#engine.inspect('queues').filter((queue) => queue.counters.delivered > 0);
    this.#queues = queues;
    const backlog = queues.reduce((sum, queue) => sum + queue.ready + queue.unacked, handlersAtWork);
    const grew = (counter: Counter): boolean => total(queues, counter) > total(before, counter);
    if (backlog >= this.#smallest) {
      // A stream gets no shorter by being read.
      const isReading = (grew('delivered') || grew('acked')) && !grew('published') && !grew('requeued');
      return isReading && this.#replayed() <= 0;
    }
    this.#smallest = backlog;
    this.#atSmallest = queues;
    return true;
  }

  /** Throws if far too much has gone round without progress. It is for `flush`, which has no time-out. */
  check(): void {
    if (++this.#slices % CHECK_EVERY !== 0 || !this.#engine.isOpen) return;
    if (this.isProgressing(this.#engine.deliveries.running.length)) return;
    const redeliveries = this.#made('requeued') + this.#made('deadLettered') + Math.max(this.#replayed(), 0);
    const made = redeliveries + this.#made('published') / PUBLISHES_PER_REDELIVERY;
    if (made > ALLOWANCE + ALLOWANCE_EACH * this.#smallest) throw new Error(`flush() gave up on ${this.describe()}`);
  }

  /** The loop that has gone round since the backlog was smallest, if one has. */
  describe(): string | undefined {
    // A dead letter also counts as published to its new queue, so it goes first.
    const [counter = this.#replayed() > 0 ? 'delivered' : 'published'] = (['requeued', 'deadLettered'] as const).filter(
      (each) => 2 * this.#made(each) > this.#made('published'),
    );
    if (this.#made(counter) <= 0) return undefined;
    const made = (queue: QueueInfo): number => {
      const before = this.#atSmallest.filter(({ vhost, name }) => vhost === queue.vhost && name === queue.name);
      return queue.counters[counter] - total(before, counter);
    };
    const busiest = this.#queues.reduce((most, queue) => (made(queue) > made(most) ? queue : most));
    const [loop, unit, cause] = LOOPS[counter];
    return `an endless ${loop}: ${this.#made(counter)} ${unit}, most of all in queue '${busiest.name}'. ${cause}`;
  }

  /** The deliveries from streams beyond what it takes for each consumer to read all of its stream as often as it may. */
  #replayed(): number {
    const streams = (queues: QueueInfo[]): QueueInfo[] => queues.filter(({ type }) => type === 'stream');
    const [now, then] = [streams(this.#queues), streams(this.#atSmallest)];
    const oneReading = now.reduce(
      (sum, { ready, counters, consumers }) => sum + (ready + counters.dropped) * Math.max(consumers, 1),
      0,
    );
    return total(now, 'delivered') - total(then, 'delivered') - this.#readings * oneReading;
  }

  #made(counter: Counter): number {
    return total(this.#queues, counter) - total(this.#atSmallest, counter);
  }
}

function total(queues: QueueInfo[], counter: Counter): number {
  return queues.reduce((sum, queue) => sum + queue.counters[counter], 0);
}
