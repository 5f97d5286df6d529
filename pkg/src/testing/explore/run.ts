// One run of a test, under one plan of faults.

import { everyRealTime, nextTurn, realTime } from '#platform';
import { catchUncaught } from '#test-platform';
import type { Broker } from '../../broker.ts';
import type { Engine } from '../../engine/engine.ts';
import { engineOf } from '../../engine/engine-of.ts';
import { followStrikes, type Point, planFault, type Strike } from '../../strikes.ts';
import type { ConnectionInfo } from '../../types/inspection.ts';
import { untilQuiet } from '../../waiting/expected.ts';
import { whileWaiting } from '../../waiting/timers.ts';
import { type Recording, recording } from '../recording.ts';
import { refusals } from '../show.ts';
import { type TestBrokerOptions, testBroker, watchForRivals } from '../test-broker.ts';
import type { Fault } from './plan.ts';
import { expectReconnection, isTemporary } from './reconnection.ts';
import { type Incident, recordFault } from './story.ts';

export type Test = (broker: Broker) => unknown;

export interface Failure {
  readonly cause: unknown;
  /** Nothing caught it, so in production the process would have crashed. */
  readonly isUncaught: boolean;
  readonly recording: Recording;
  readonly refusals: string;
}

export interface Run {
  readonly points: Point[];
  readonly strikes: Strike[];
  readonly failure: Failure | undefined;
  /** In real milliseconds. */
  readonly duration: number;
}

/** How often a run is looked at to see whether it is stuck, in milliseconds. */
const LOOK_PERIOD = 25;

/** How long a run may be still before it counts as stuck, in real milliseconds. */
export interface Patience {
  readonly always: number;
  /** How much longer, while a socket or a timer could wake it. */
  readonly ifMayWake: number;
  /** With this, it counts as stuck only while another exploration awaits its turn, or another test has its ports. */
  readonly isAwaited?: () => boolean;
}

export async function run(
  test: Test,
  plan: readonly Fault[],
  options: TestBrokerOptions,
  patience: Patience,
): Promise<Run> {
  const start = realTime();
  const broker = testBroker(options);
  const engine = engineOf(broker);
  const hasRival = watchForRivals(options);
  let first: Pick<Failure, 'cause' | 'isUncaught'> | undefined;
  const onUncaught = (cause: unknown): void => {
    first ??= { cause, isUncaught: true };
  };
  const release = catchUncaught(onUncaught);
  broker.on('error', onUncaught);
  const incidents = followFaults(engine, plan);

  // Taken as the broker closes, because a test may close it itself.
  let points: Point[] = [];
  let evidence: Pick<Failure, 'recording' | 'refusals'> | undefined;
  let hasPassed = false;
  const gather = (): void => {
    engine.onClose.delete(gather);
    // A broker that has failed cannot be asked, and to throw here would cut its closing short.
    if (!engine.isOpen) return;
    points = engine.call((core) => core.stopExploring());
    if (!hasPassed) evidence = { recording: recording(broker), refusals: refusals(broker) };
  };
  engine.onClose.add(gather);

  try {
    await unlessStuck(engine, () => test(broker), patience, hasRival).catch((cause) => {
      first ??= { cause, isUncaught: false };
    });
    // Node reports an unhandled rejection only when the turn ends.
    await new Promise<void>(nextTurn);
    const outcome = first;
    hasPassed = !outcome;
    if (engine.isOpen) gather();
    await tearDown(engine);
    if (outcome && !evidence) throw outcome.cause;
    const strikes = [...incidents.values()];
    if (evidence)
      evidence.recording.faults = strikes.map((each) => recordFault(each, evidence?.recording.events ?? []));
    return {
      points,
      strikes,
      failure: outcome && evidence && { ...outcome, ...evidence },
      duration: realTime() - start,
    };
  } finally {
    release();
  }
}

/** Returns the map that faults are added to as they strike. */
function followFaults(engine: Engine, plan: readonly Fault[]): Map<Strike, Incident> {
  const incidents = new Map<Strike, Incident>();
  engine.call((core) => core.startExploring());
  followStrikes(engine, {
    onStrike(strike) {
      // Not through the engine, which would serve clients before the fault has taken effect.
      const connections: ConnectionInfo[] = engine.boundary.wasm.core.inspect('connections');
      const protocol = connections.find(({ id }) => id === strike.connection)?.protocol;
      incidents.set(strike, { ...strike, protocol, lostQueues: [] });
    },
    onRestart(strike, lost) {
      incidents.get(strike)?.lostQueues.push(...lost.filter((queue) => !isTemporary(queue)).map(({ name }) => name));
    },
    onCut: (connections, isRestart) => expectReconnection(engine, connections, isRestart),
  });
  for (const fault of plan) planFault(engine, fault);
  return incidents;
}

/** A fault can leave a test waiting for ever. Whatever it waits in is then made to give up, with an error of its own. */
async function unlessStuck(
  engine: Engine,
  test: () => unknown,
  patience: Patience,
  hasRival: () => boolean,
): Promise<unknown> {
  let stopLooking!: () => void;
  const stuck = new Promise((_resolve, reject) => {
    let [seen, still] = [-1, 0];
    const look = (): void => {
      still = seen === engine.activity.count ? still + LOOK_PERIOD : 0;
      seen = engine.activity.count;
      const mayWake = engine.handlerWatch?.mayWakeWithin(patience.ifMayWake) ?? true;
      if (still < patience.always + (mayWake ? patience.ifMayWake : 0)) return;
      if (patience.isAwaited && !patience.isAwaited() && !hasRival()) return;
      still = 0;
      if (engine.waiting.size === 0) reject(new Error('the test did not finish: it awaits something that never came'));
      for (const giveUp of engine.waiting) giveUp();
    };
    // A wait that may have no end must not keep the process alive.
    stopLooking = (patience.isAwaited ? everyRealTime : whileWaiting)(LOOK_PERIOD, look);
  });
  try {
    return await Promise.race([test(), stuck]);
  } finally {
    stopLooking();
  }
}

/** A client that the test has left running must not reconnect to the next run's broker. */
async function tearDown(engine: Engine): Promise<void> {
  if (!engine.isOpen || (engine.expected.size === 0 && engine.inspect('connections').length === 0))
    return engine.close();
  engine.call((core) => core.refuseConnections(true));
  engine.sockets.reset();
  engine.call((core) => core.dropConnections());
  await untilQuiet(engine);
  engine.handlerWatch?.cancelReconnects();
  await engine.close();
  // One that has dialled already is refused in these turns, and what it throws then belongs to this run.
  await untilQuiet(engine).then(() => untilQuiet(engine));
}
