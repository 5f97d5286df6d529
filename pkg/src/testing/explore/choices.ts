// Which faults to try next.
import type { Point } from '../../strikes.ts';
import type { FaultKind } from '../types.ts';
import { type Fault, kindOf, severity, toReplay } from './plan.ts';

const MAX_COMBINED = 3;
/** How many draws may give a plan that has been tried, before they are taken to have all been. */
const MAX_DRAWS = 200;

/** A run that passed. */
interface Passed {
  readonly plan: readonly Fault[];
  /** The faults that could have struck after its last. */
  readonly next: Fault[];
}

/** Every single fault first, and then combinations, by a random stream that nothing else draws from. */
export class Choices {
  readonly #kinds: readonly FaultKind[];
  readonly #random: (below: number) => number;
  readonly #singles: Fault[];
  readonly #passed: Passed[] = [];
  readonly #tried = new Set<string>();

  /** `points` are those of the run with no fault. */
  constructor(points: Point[], kinds: readonly FaultKind[], seed: number) {
    this.#kinds = kinds;
    this.#random = seededRandom(seed);
    this.#singles = inRounds(this.#faultsAt(points, 0));
  }

  get singlesLeft(): number {
    return this.#singles.length;
  }

  next(): Fault[] | undefined {
    const single = this.#singles.shift();
    return single ? [single] : this.#combination();
  }

  /** A fault changes what follows it, so the next is chosen from the points that its run really had. */
  notePassed(plan: readonly Fault[], points: Point[]): void {
    const next = this.#faultsAt(points, points.findLastIndex(({ struckBy }) => struckBy) + 1);
    if (plan.length < MAX_COMBINED && next.length > 0) this.#passed.push({ plan, next });
  }

  #combination(): Fault[] | undefined {
    for (let draw = 0; draw < MAX_DRAWS && this.#passed.length > 0; draw++) {
      const { plan, next } = this.#pick(this.#passed);
      // The kind first, or the kinds with the most points would crowd out the others.
      const kind = this.#pick([...new Set(next.map(({ action }) => kindOf(action)))]);
      const longer = [...plan, this.#pick(next.filter(({ action }) => kindOf(action) === kind))];
      const key = toReplay(0, longer);
      if (this.#tried.has(key)) continue;
      this.#tried.add(key);
      return longer;
    }
    return undefined;
  }

  #pick<T>(items: T[]): T {
    return items[this.#random(items.length)] as T;
  }

  /** The faults that could strike at `points`, from the one numbered `from`. */
  #faultsAt(points: Point[], from: number): Fault[] {
    const lastConsumes = new Map(
      points.flatMap((each, at) => (each.step === 'consume' ? [[each.connection, at]] : [])),
    );
    // A service that has more consumers to start may rightly fail to start if it is cut off.
    const starting = new Set<number>();
    return points.flatMap(({ step, index, allows, connection }, at) => {
      if (step === 'consume') starting.add(connection);
      if (lastConsumes.get(connection) === at) starting.delete(connection);
      const isSpared = (kind: FaultKind): boolean =>
        kind === 'restart' ? starting.size > 0 : kind === 'disconnect' && starting.has(connection);
      const actions = allows.filter((action) => this.#kinds.includes(kindOf(action)) && !isSpared(kindOf(action)));
      return at < from ? [] : actions.map((action) => ({ step, index, action }));
    });
  }
}

/** The first of each sort of fault, then the second of each, and so on, so that few runs still try every sort. */
function inRounds(faults: Fault[]): Fault[] {
  const counts = new Map<number, number>();
  const ranked = faults.map((fault) => {
    const sort = severity(fault);
    const round = counts.get(sort) ?? 0;
    counts.set(sort, round + 1);
    return { fault, round, sort };
  });
  return ranked.sort((one, other) => one.round - other.round || one.sort - other.sort).map(({ fault }) => fault);
}

/** SplitMix32. JavaScript's own generator takes no seed. */
function seededRandom(seed: number): (below: number) => number {
  let state = seed | 0;
  return (below) => {
    state = (state + 0x9e37_79b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0_aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a_2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) % below;
  };
}
