// What the routes look up in the broker.

import HTTP from '#packed/http';
import { withPart } from '../engine/core.ts';
import type { ExchangeInfo, JsonObject, QueueInfo, Totals } from '../types/inspection.ts';
import type { Policy, QueueType } from '../types/options.ts';
import { badRequest } from './errors.ts';
import type { Site } from './route.ts';

export interface PolicyRecord {
  vhost: string;
  name: string;
  pattern: string;
  'apply-to': Policy['applyTo'];
  definition: JsonObject;
  priority: number;
}

/** The entries of a definitions file that are looked up one at a time. */
interface Sections {
  vhosts: { name: string; default_queue_type: QueueType };
  users: { name: string; password_hash: string; hashing_algorithm: string; tags: string[]; limits?: JsonObject };
  permissions: Record<'user' | 'vhost' | 'configure' | 'write' | 'read', string>;
  policies: PolicyRecord;
  parameters: { vhost: string; name: string; component: string; value: JsonObject };
  global_parameters: { name: string; value: unknown };
}

/** `name` is that of the policy, the parameter or the user. */
export function findDefinition<Section extends keyof Sections>(
  { engine }: Site,
  section: Section,
  { vhost = '', component = '', name = '' }: { vhost?: string; component?: string; name?: string },
): Sections[Section] | undefined {
  return engine.call((core) => withPart(core, HTTP).findDefinition(section, vhost, component, name)) ?? undefined;
}

/** For a request that sets permissions, where RabbitMQ answers 400 and not 404. */
export function checkVhostAndUser(site: Site, vhost: string, user: string): void {
  if (!findDefinition(site, 'vhosts', { vhost }) || !findDefinition(site, 'users', { name: user })) {
    throw badRequest('vhost_or_user_not_found');
  }
}

/** The broker's totals, except the two that would take a walk over every queue. */
export const statusOf = ({ engine }: Site): Omit<Totals, 'ready' | 'unacked'> =>
  engine.call((core) => withPart(core, HTTP).status());

export function findQueue({ engine }: Site, vhost: string, name: string): QueueInfo | undefined {
  return engine.call((core) => core.inspectOne('queues', vhost, name)) ?? undefined;
}

export function findExchange({ engine }: Site, vhost: string, name: string): ExchangeInfo | undefined {
  return engine.call((core) => core.inspectOne('exchanges', vhost, name)) ?? undefined;
}

/** The default exchange has no name, so paths give it one. */
export const exchangeNamed = (segment: string): string => (segment === 'amq.default' ? '' : segment);
