// The faults of one run, as the core takes them and as a user sees them.
import type { Action, PlannedFault, Step } from '../../strikes.ts';
import type { FaultKind } from '../types.ts';

export const FAULT_KINDS = ['duplicate', 'reorder', 'nack', 'disconnect', 'restart'] as const;

const STEPS: Step[] = ['publish', 'assign', 'deliver', 'settle'];

/** The core's actions, mildest first, and the kind of fault that each is. */
const ACTIONS = {
  duplicate: 'duplicate',
  delay: 'reorder',
  nack: 'nack',
  'cut-before': 'disconnect',
  'cut-after': 'disconnect',
  'restart-before': 'restart',
  'restart-after': 'restart',
} as const satisfies Record<Action, FaultKind>;

/** A fault for one step of a run. */
export interface Fault extends PlannedFault {
  readonly index: number;
}

export const kindOf = (action: Action): FaultKind => ACTIONS[action];

/** Orders faults so that the one with the simplest story comes first. */
export function severity({ action, step }: Fault): number {
  // A lost ack is easier to picture than a delivery that overtakes its own handler.
  return Object.keys(ACTIONS).indexOf(action) * STEPS.length - STEPS.indexOf(step);
}

/** Such as `1:duplicate@settle.0,nack@publish.2`. */
export function toReplay(seed: number, plan: readonly Fault[]): string {
  return `${seed}:${plan.map(({ action, step, index }) => `${action}@${step}.${index}`).join(',')}`;
}

export function fromReplay(replay: string): { seed: number; plan: Fault[] } {
  const invalid = (): Error => new RangeError(`replay must be the replay of an error from explore, not '${replay}'`);
  const [, seed, faults] = /^(\d{1,15}):(.*)$/.exec(replay) ?? [];
  if (faults === undefined) throw invalid();
  const plan = (faults === '' ? [] : faults.split(',')).map((fault): Fault => {
    const [, action = '', name, index] = /^(.+)@(.+)\.(\d{1,9})$/.exec(fault) ?? [];
    const step = STEPS.find((each) => each === name);
    if (!step || !Object.hasOwn(ACTIONS, action)) throw invalid();
    return { action: action as Action, step, index: Number(index) };
  });
  return { seed: Number(seed), plan };
}
