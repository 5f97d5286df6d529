import type { Engine } from './engine.ts';

/** How many slices of a flush pass between two looks at the queues. */
const CHECK_EVERY = 1024;
/** The redeliveries that may pass with the broker getting no emptier, besides those allowed for each message in it. */
const ALLOWANCE = 500_000;
const ALLOWANCE_EACH = 50;
/** A long chain of publishes is likelier to be meant than a long chain of redeliveries. */
const PUBLISHES_PER_REDELIVERY = 10;

/** Tells a loop that will never end from a long run that will: in the loop, the broker never gets emptier. */
export class Runaway {
  readonly #engine: Engine;
  #slices = 0;
  #fewest = Number.POSITIVE_INFINITY;
  #atFewest = { published: 0, redeliveries: 0 };

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** The work that has been made since the broker was last at its emptiest. */
  sample(): { published: number; redeliveries: number } {
    const { ready, unacked, published } = this.#engine.inspect('totals');
    const { redeliveries } = this.#engine.dispatcher;
    if (ready + unacked < this.#fewest) {
      this.#fewest = ready + unacked;
      this.#atFewest = { published, redeliveries };
    }
    return {
      published: published - this.#atFewest.published,
      redeliveries: redeliveries - this.#atFewest.redeliveries,
    };
  }

  /** For `flush`, which cannot go by the time. */
  check(): void {
    if (++this.#slices % CHECK_EVERY !== 0 || !this.#engine.isOpen) return;
    const made = this.sample();
    if (made.redeliveries + made.published / PUBLISHES_PER_REDELIVERY > ALLOWANCE + ALLOWANCE_EACH * this.#fewest) {
      throw new Error(`flush() gave up on ${this.describe(made)}`);
    }
  }

  describe({ published, redeliveries }: { published: number; redeliveries: number }): string {
    const counter = redeliveries > published ? 'requeued' : 'delivered';
    const busiest = this.#engine
      .inspect('queues')
      .sort((one, other) => other.counters[counter] - one.counters[counter])[0];
    const where = `most of all in queue '${busiest?.name}'`;
    return redeliveries > published
      ? `an endless redelivery loop: ${redeliveries} redeliveries, ${where}. A handler requeues the same messages again and again`
      : `an endless loop: ${published} publishes, ${where}. Handlers publish as fast as they consume`;
  }
}
