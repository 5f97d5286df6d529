// Reads the figures of every part at intervals, a slice at a time. It exists only while HTTP is served.
import { everyRealTime } from '#platform';
import type { Engine } from '../../engine/engine.ts';
import { isRefusal } from '../errors.ts';
import { withListings } from '../rows.ts';
import { inBackground, type Work } from '../slices.ts';
import { figuresOf, GROUPS, type Sampled } from './figures.ts';
import { History, type Retention, type Round } from './history.ts';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
/** RabbitMQ's `collect_statistics_interval`. */
const INTERVAL = 5 * SECOND;
/** A round that does more work than this, which is about 1% of an interval's time, puts the next one off. */
const WORK_PER_INTERVAL = 60_000;
/** Looking at a part is one unit of work, and keeping a sample of it is this much more. */
const WORK_PER_SAMPLE = 2;

const BASIC: Retention = [
  { step: INTERVAL, age: 10 * MINUTE },
  { step: MINUTE, age: HOUR },
];
/** The overview is the sum of the vhosts, so they are `global`. */
export const RETENTION = { basic: BASIC, global: [...BASIC, { step: 10 * MINUTE, age: 24 * HOUR }] };

/** It goes by the broker's clock, so under a manual one a test decides what the rates are. */
export class Sampler {
  readonly #engine: Engine;
  readonly #histories = new Map<Sampled, History>();
  #underWay: Work | undefined;
  /** When the last round began. */
  #sampledAt: number | undefined;
  #due = 0;
  #cancelTimer: (() => void) | undefined;
  #isStopped = false;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  historyOf(part: Sampled): History {
    const history = this.#histories.get(part) ?? new History(RETENTION[part === 'vhosts' ? 'global' : 'basic']);
    this.#histories.set(part, history);
    return history;
  }

  now(): number {
    return this.#engine.call((core) => core.now());
  }

  /** Resolves after the first round, and goes on until `stop` or until the broker closes. */
  async run(): Promise<void> {
    const engine = this.#engine;
    this.#cancelTimer?.();
    try {
      await inBackground(this.catchUp());
    } catch (error) {
      // Readers of long lists may have taken all the room for them, which costs only this round.
      if (engine.isOpen && !isRefusal(error)) engine.errors.report(error);
    }
    if (!this.#isStopped) engine.boundary.inBackground(() => engine.asBroker(() => this.#setTimer()));
  }

  #setTimer(): void {
    // A manual clock may stand just short of a round for ever.
    const wait = Math.max(INTERVAL - (this.now() % INTERVAL), 100);
    this.#cancelTimer = everyRealTime(wait, () => void this.run());
  }

  stop(): void {
    this.#isStopped = true;
    this.#cancelTimer?.();
  }

  /** Finishes the round that is under way, and the one that is due. Whoever needs them takes steps of the same work. */
  *catchUp(): Work {
    yield* this.#finishRound();
    const now = this.now();
    const isSetBack = now < (this.#sampledAt ?? 0);
    if (now < this.#due && !isSetBack) return;
    if (isSetBack) {
      this.#histories.clear();
      this.#sampledAt = undefined;
    }
    this.#underWay = this.#sample({ time: now - (now % INTERVAL), seconds: (now - (this.#sampledAt ?? now)) / SECOND });
    this.#sampledAt = now;
    yield* this.#finishRound();
  }

  *#finishRound(): Work {
    while (this.#underWay) {
      // Work that has thrown is done too.
      if (this.#underWay.next().done) this.#underWay = undefined;
      else yield;
    }
  }

  *#sample(round: Round): Work {
    let work = 0;
    this.#due = round.time + INTERVAL;
    for (const part of Object.keys(GROUPS) as Sampled[]) {
      const history = this.historyOf(part);
      yield* withListings(this.#engine, (open) =>
        open({ part, figures: figuresOf(part) }).visitFigures((figures) => {
          work += history.record(figures, round) ? 1 + WORK_PER_SAMPLE : 1;
        }),
      );
      yield* history.endRound(round);
    }
    this.#due = round.time + INTERVAL * Math.ceil(work / WORK_PER_INTERVAL);
  }
}
