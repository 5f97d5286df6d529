// What the routes look up in the broker.
import type { ExchangeInfo, JsonObject, QueueInfo, VhostInfo } from '../types/inspection.ts';
import type { Policy } from '../types/options.ts';
import type { Site } from './route.ts';

export interface PolicyRecord {
  vhost: string;
  name: string;
  pattern: string;
  'apply-to': Policy['applyTo'];
  definition: JsonObject;
  priority: number;
}

/** The lists of a definitions file that `inspect` does not cover. */
interface Sections {
  users: { name: string; password_hash: string; hashing_algorithm: string; tags: string[] };
  permissions: Record<'user' | 'vhost' | 'configure' | 'write' | 'read', string>;
  policies: PolicyRecord;
  parameters: { vhost: string; name: string; component: string; value: Omit<PolicyRecord, 'vhost' | 'name'> };
}

export function section<Name extends keyof Sections>({ engine }: Site, name: Name): Sections[Name][] {
  return engine.call((core) => core.exportSection(name));
}

export function findVhost({ broker }: Site, vhost: string): VhostInfo | undefined {
  return broker.inspect('vhosts').find(({ name }) => name === vhost);
}

export function findQueue({ engine }: Site, vhost: string, name: string): QueueInfo | undefined {
  return engine.call((core) => core.inspectOne('queues', vhost, name)) ?? undefined;
}

export function findExchange({ engine }: Site, vhost: string, name: string): ExchangeInfo | undefined {
  return engine.call((core) => core.inspectOne('exchanges', vhost, name)) ?? undefined;
}

/** The default exchange has no name, so paths give it one. */
export const exchangeNamed = (segment: string): string => (segment === 'amq.default' ? '' : segment);
