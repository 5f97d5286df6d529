// What the test kit needs of Node.
import { inspect } from 'node:util';
import { MAX_BODY } from '../../show.ts';

export { interceptUntilClosed } from '../../node/intercept.ts';
export { catchUncaught } from './node-uncaught.ts';

export function show(value: unknown): string {
  return inspect(value, { breakLength: Number.POSITIVE_INFINITY, compact: true, depth: 5, maxStringLength: MAX_BODY });
}
