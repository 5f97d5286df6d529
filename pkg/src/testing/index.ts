import type {} from 'expect';
import type {} from 'vitest';
import { toPassAudit } from './matchers/audit.ts';
import { toHaveDeadLettered, toHavePublished } from './matchers/history.ts';
import { toHaveNoUnacked, toHaveQueued } from './matchers/queues.ts';
import type { BrokerMatchers } from './types.ts';

export { type AuditRule, audit, type Finding, type FindingDetail } from '../audit.ts';
export { type Exploration, ExploreError, type ExploreOptions, explore } from './explore/explore.ts';
export { type RecordedFault, type Recording, recording } from './recording.ts';
export { type TestBrokerOptions, testBroker } from './test-broker.ts';
export type * from './types.ts';
export { type WaitOptions, waitFor } from './wait-for.ts';

/** For `expect.extend`, in Jest or Vitest. */
export const matchers = { toHavePublished, toHaveQueued, toHaveDeadLettered, toHaveNoUnacked, toPassAudit };

// Importing this module is all that it takes for either runner's `expect` to know the matchers.
declare module 'vitest' {
  interface Matchers<T> extends BrokerMatchers<void> {}
}

declare module 'expect' {
  interface Matchers<R> extends BrokerMatchers<R> {}
}

declare global {
  namespace jest {
    interface Matchers<R> extends BrokerMatchers<R> {}
  }
}
