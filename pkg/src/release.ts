// The choice of a release of RabbitMQ. What each one does is the core's to know.
import * as check from './check.ts';
import type { Engine } from './engine/engine.ts';
import type { ExchangeType, PermitDeprecated, RabbitMQRelease } from './types/options.ts';

export const RELEASES: readonly RabbitMQRelease[] = ['3.13', '4.2', '4.3'];

export const checkRelease: check.Check<RabbitMQRelease> = (value, what) => {
  const release = RELEASES.find((each) => each === value);
  if (release) return release;
  const choices = RELEASES.map((each) => `'${each}'`).join(' or ');
  throw new RangeError(check.wrongType(what, choices, value).message);
};

export const DEPRECATED_FEATURES = [
  'transient_nonexcl_queues',
  'global_qos',
  'queue_master_locator',
  'classic_queue_mirroring',
] as const satisfies (keyof PermitDeprecated)[];

export const checkSwitches: check.Check<PermitDeprecated> = (value, what) =>
  check.options(check.record(value, what), Object.fromEntries(DEPRECATED_FEATURES.map((name) => [name, check.flag])));

export type Switch = 'permitted' | 'denied' | 'removed';

export interface ReleaseFacts {
  name: RabbitMQRelease;
  /** Such as `4.2.9`. Clients decide by it what they may ask for. */
  version: string;
  exchangeTypes: ExchangeType[];
  readinessEndpoints: boolean;
  showsDeliveryLimit: boolean;
  /** Of each deprecated feature: as it has been set, and as the release has it. */
  switches: Record<string, Switch>;
  defaultSwitches: Record<string, Switch>;
}

export const releaseOf = (engine: Engine): ReleaseFacts => engine.call((core) => core.release());
