// Faults that are planned for one step in a message's path, such as its delivery. The core decides when one strikes.
// This file carries out those that need sockets, timers or another turn of the event loop.

import { nextTurn, realTime } from '#platform';
import type { Engine } from './engine/engine.ts';
import type { QueueInfo } from './types/inspection.ts';
import { runExpected, untilQuiet } from './waiting/expected.ts';
import { runningHandlers, unfinishedWork } from './waiting/holders.ts';
import { whileWaiting } from './waiting/timers.ts';

export type Step = 'publish' | 'assign' | 'deliver' | 'settle' | 'consume';
export type Action = 'duplicate' | 'delay' | 'nack' | `${'cut' | 'restart'}-${'before' | 'after'}`;

/** As `src/fault/plan.rs` reads it. */
export interface PlannedFault {
  readonly step: Step;
  readonly action: Action;
  readonly index?: number;
  readonly queue?: string;
}

/** One step at which a fault could strike, as that file writes it. */
export interface Point {
  readonly step: Step;
  readonly index: number;
  readonly allows: Action[];
  readonly struckBy: Action | null;
  readonly at: number;
  readonly time: number;
  readonly connection: number;
  readonly id: number | null;
  readonly queue: string | null;
  readonly exchange: string;
  readonly routingKey: string;
}

export interface Strike extends Point {
  readonly struckBy: Action;
}

export interface StrikeListener {
  onStrike?(strike: Strike): void;
  /** Called just before these connections are cut. */
  onCut?(connections: number[], isRestart: boolean): void;
  /** Called after a restart, with the queues that did not outlast it. */
  onRestart?(strike: Strike, lost: QueueInfo[]): void;
}

/** The longest that a delivery is delayed for handlers that are at work, in real milliseconds. They may need it. */
const MAX_HOLD_BACK = 100;
const CUT = 'the connection was cut by a planned fault';

export function planFault(engine: Engine, fault: PlannedFault): void {
  engine.call((core) => core.planFault(fault));
  if (!engine.boundary.finishFaults) followStrikes(engine, {});
}

export function followStrikes(engine: Engine, listener: StrikeListener): void {
  engine.boundary.finishFaults = () => {
    const strikes: Strike[] = engine.boundary.wasm.core.takeStrikes() ?? [];
    for (const strike of strikes) {
      listener.onStrike?.(strike);
      const { struckBy } = strike;
      if (struckBy === 'duplicate' || struckBy === 'nack') continue;
      const finish = struckBy === 'delay' ? () => releaseLast(engine) : () => cut(engine, strike, listener);
      runExpected(engine, 'a fault that has yet to take effect', finish);
    }
  };
}

/** Lets everything else happen first. */
async function releaseLast(engine: Engine): Promise<void> {
  const end = realTime() + MAX_HOLD_BACK;
  const cancel = whileWaiting(MAX_HOLD_BACK + 1, () => engine.activity.wake());
  const isAnyAtWork = (): boolean => {
    const unfinished = unfinishedWork(engine, MAX_HOLD_BACK);
    if (unfinished.some(({ isPromise }) => !isPromise)) return true;
    // If nothing else could wake them, they are waiting for this very delivery.
    const mayWake = engine.handlerWatch?.mayWakeWithin(MAX_HOLD_BACK) ?? true;
    return mayWake && unfinished.length + runningHandlers(engine).length > 0;
  };
  await untilQuiet(engine);
  while (engine.isOpen && realTime() < end && isAnyAtWork()) {
    await engine.activity.next();
    await untilQuiet(engine);
  }
  cancel();
  engine.call((core) => core.releaseSlowConsumers());
}

async function cut(engine: Engine, strike: Strike, listener: StrikeListener): Promise<void> {
  const { step, struckBy, connection } = strike;
  const isRestart = struckBy.startsWith('restart');
  if (step === 'assign' || step === 'deliver') {
    // The core is holding an assigned message back, so that all before it arrives. A delivered one is going out now.
    await (step === 'assign' ? untilQuiet(engine) : undefined);
    engine.sockets.holdTraffic(victims().map(({ name }) => name));
    if (step === 'assign') engine.call((core) => core.releaseSlowConsumers());
    // In this turn the first goes into a link that has gone, and the second reaches its handler.
    await new Promise<void>(nextTurn);
  }
  const lost = victims();
  listener.onCut?.(
    lost.map(({ id }) => id),
    isRestart,
  );
  engine.sockets.reset(lost.map(({ name }) => name));
  if (isRestart) restart(engine, strike, listener);
  else engine.call((core) => core.forceClose(connection, CUT));

  function victims() {
    return engine.inspect('connections').filter(({ id }) => isRestart || id === connection);
  }
}

function restart(engine: Engine, strike: Strike, listener: StrikeListener): void {
  const transient = engine.inspect('queues').filter(({ durable }) => !durable);
  engine.call((core) => core.restart());
  const left = engine.inspect('queues');
  const lost = transient.filter(({ vhost, name }) => !left.some((each) => each.vhost === vhost && each.name === name));
  listener.onRestart?.(strike, lost);
}
