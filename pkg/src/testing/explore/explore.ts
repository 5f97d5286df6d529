import * as check from '../../check.ts';
import { describe } from '../../errors.ts';
import { IDLE_TIMEOUT } from '../../waiting/watchdog.ts';
import type { Recording } from '../recording.ts';
import { type TestBrokerOptions, watchForRivals } from '../test-broker.ts';
import type { FaultKind } from '../types.ts';
import { Choices } from './choices.ts';
import { FAULT_KINDS, type Fault, fromReplay, toReplay } from './plan.ts';
import { type Failure, type Patience, type Run, run, type Test } from './run.ts';

export interface ExploreOptions {
  /** The kinds of fault to try. The default is all. */
  faults?: readonly FaultKind[];
  /** The most runs in all. The default is 100. */
  runs?: number;
  /** Chooses the combinations of faults, and seeds each broker. The default is 1. */
  seed?: number;
  /** The `replay` of an earlier failure. The test then runs once, under those faults. */
  replay?: string;
  /** For each run's `testBroker`. */
  broker?: TestBrokerOptions;
}

/** What was tried, without a failure. */
export interface Exploration {
  runs: number;
  /** How many faults struck in all. */
  faults: number;
  /** How many single faults there were no runs left for. If there are any, raise `runs` or make the test smaller. */
  untried: number;
}

/** A test failed under `explore`. Its `cause` is the test's own error. */
export class ExploreError extends Error {
  override readonly name = 'ExploreError';
  readonly seed: number;
  /** For the option of the same name. */
  readonly replay: string;
  /** `JSON.stringify` of it is a file that the playground replays. */
  declare readonly history: Recording;

  /** @internal */
  constructor(seed: number, plan: readonly Fault[], failure: Failure, preface: string) {
    const { cause, isUncaught, recording, refusals } = failure;
    const replay = toReplay(seed, plan);
    const message: unknown = Object(cause).message;
    const error = typeof message === 'string' ? message : describe(cause);
    const outcome = isUncaught ? `the process would have crashed, as nothing caught: ${error}` : error;
    const story = [...recording.faults.map(({ text }) => text), outcome].join('; then ');
    const refused = error.includes(refusals) ? '' : refusals;
    super(`${preface}${story}${refused}\n\nTo repeat this run, pass { replay: '${replay}' }.`, { cause });
    this.seed = seed;
    this.replay = replay;
    // Not enumerable, or a test runner would print all of it.
    Object.defineProperty(this, 'history', { value: { ...recording, error } });
  }

  /** Without `history`. Vitest reports this in place of all the error's properties, which it takes enumerable or not. */
  toJSON(): Pick<ExploreError, 'name' | 'message' | 'seed' | 'replay'> {
    const { name, message, seed, replay } = this;
    return { name, message, seed, replay };
  }
}

/** The least that a run may be still before it counts as stuck, in real milliseconds. */
const MIN_PATIENCE = 250;
const NO_FAULT = 'the test fails with no fault: ';
const NOT_REPEATABLE = `the test does not repeat: the same run both passed and failed. Make what it uses anew in each run, \
stop its service in a finally, and keep real time and Math.random() out of it. In the run that failed, `;
const OVERTAKEN = `explore() stopped, because another test has opened a testBroker on its ports. Await it, and give its \
test a time limit that is long enough for all of its runs.`;

type Runner = (plan: readonly Fault[], ifMayWake?: number) => Promise<Run>;

/** The last exploration. They take turns, since each takes over the same ports. */
let last: Promise<unknown> = Promise.resolve();

/**
 * Runs `test` many times, each on a new `testBroker`, under the faults that RabbitMQ's guarantees allow: first none,
 * then each one at each point where it could strike, then combinations. Rejects with the fewest that make it fail.
 *
 * @example
 * await explore(async (broker) => {
 *   await using service = await startOrders('amqp://rabbit.invalid');
 *   broker.publish('shop', 'order.placed', { id: 7 });
 *   await broker.idle();
 *   expect(service.charges).toHaveLength(1);
 * });
 */
export async function explore(test: Test, options?: ExploreOptions): Promise<Exploration> {
  check.callback(test, 'test');
  const checked = check.options(options, {
    faults: check.listOf(check.oneOf(...FAULT_KINDS)),
    runs: check.integer(1, Number.MAX_SAFE_INTEGER),
    seed: check.integer(0, 0xffff_ffff),
    replay: check.text,
    broker: check.record,
  });
  const { replay } = checked;
  const exploring = last.then(() => {
    // Nothing says how long a first run should take, and a replay may be in a debugger. But one that its runner has given
    // up on would hold up every later exploration, and hide the uncaught errors of every later test.
    const patience = { always: IDLE_TIMEOUT, ifMayWake: IDLE_TIMEOUT, isAwaited: () => last !== turn };
    return replay === undefined ? search(test, checked, patience) : repeat(test, replay, checked, patience);
  });
  const turn: Promise<unknown> = exploring.catch(() => {});
  last = turn;
  return exploring;
}

async function repeat(
  test: Test,
  replay: string,
  { broker }: ExploreOptions,
  patience: Patience,
): Promise<Exploration> {
  const { seed, plan } = fromReplay(replay);
  const { failure, strikes } = await run(test, plan, { seed, ...broker }, patience);
  if (failure) throw new ExploreError(seed, plan, failure, strikes.length === 0 ? NO_FAULT : '');
  return { runs: 1, faults: strikes.length, untried: 0 };
}

async function search(test: Test, options: ExploreOptions, firstPatience: Patience): Promise<Exploration> {
  const { faults: kinds = FAULT_KINDS, runs: maxRuns = 100, seed = 1 } = options;
  const broker = { seed, ...options.broker };
  const hasRival = watchForRivals(broker);
  const clean = await run(test, [], broker, firstPatience);
  if (clean.failure) throw new ExploreError(seed, [], clean.failure, NO_FAULT);

  const runWith: Runner = (plan, ifMayWake = IDLE_TIMEOUT) => {
    // A runner that gives up on a test cannot stop it, and another run would take the next test's clients.
    if (hasRival()) throw new Error(OVERTAKEN);
    return run(test, plan, broker, { always: MIN_PATIENCE + clean.duration, ifMayWake });
  };
  const choices = new Choices(clean.points, kinds, seed);
  const tried = { runs: 1, faults: 0 };
  for (let plan: Fault[] | undefined; tried.runs < maxRuns; tried.runs++) {
    plan = choices.next();
    if (!plan) break;
    const { failure, points, strikes } = await runWith(plan);
    if (failure) throw await shrink(runWith, seed, plan, failure);
    tried.faults += strikes.length;
    choices.notePassed(plan, points);
  }
  return { ...tried, untried: choices.singlesLeft };
}

/** Leaves out every fault that the failure does not need, and then makes sure that it repeats. */
async function shrink(runWith: Runner, seed: number, plan: readonly Fault[], failure: Failure): Promise<ExploreError> {
  // The first run had no fault, and passed.
  if (plan.length === 0) return new ExploreError(seed, plan, failure, NOT_REPEATABLE);
  for (const fault of plan) {
    const fewer = plan.filter((each) => each !== fault);
    const smaller = await runWith(fewer);
    if (smaller.failure) return shrink(runWith, seed, fewer, smaller.failure);
  }
  // A run that was stuck has had its whole wait once, and a second would outlast the test runner's limit.
  const again = await runWith(plan, 0);
  return new ExploreError(seed, plan, failure, again.failure ? '' : NOT_REPEATABLE);
}
