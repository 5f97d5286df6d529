import * as check from '../check.ts';
import { BROKER_CHECKS } from '../engine/start.ts';
import { openingError } from '../storage/disk.ts';
import type { BrokerOptions } from '../types/options.ts';
import { Member } from './member.ts';
import { SharedBroker } from './shared.ts';

/** The broker has the options of the tab that holds it, so every tab should give the same. */
export interface SharedOptions extends Omit<BrokerOptions, 'clock' | 'history' | 'seed'> {
  /** For how many milliseconds the tab that holds the store may be silent before another takes over. The default is 3,000. */
  takeoverAfter?: number;
}

/**
 * Opens the stored broker of this name, together with every other tab and worker of the origin that does so.
 *
 * One of them holds the store. When it closes, crashes or freezes, another takes over, and consumers carry on.
 *
 * @example
 * const broker = await openShared('app');
 * await broker.declareQueue('jobs');
 * await broker.consume('jobs', (message) => broker.ack(message));
 * await broker.sendToQueue('jobs', 'hello');
 */
export async function openShared(name: string, options?: SharedOptions): Promise<SharedBroker> {
  check.nonEmpty(check.text)(name, 'name');
  const { clock, history, seed, ...checks } = BROKER_CHECKS;
  check.options(options, { ...checks, takeoverAfter: check.integer(100, check.MAX_DELAY) });
  const { takeoverAfter = 3000, ...rest } = options ?? {};

  const member = await Member.join({ name, options: rest, takeoverAfter }).catch((cause) => {
    throw openingError(name, cause);
  });
  const broker = new SharedBroker(member);
  try {
    await broker.waitForConfirms();
    return broker;
  } catch (error) {
    await member.stop();
    throw error;
  }
}
