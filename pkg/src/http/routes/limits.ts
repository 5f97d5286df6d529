import HTTP from '#packed/http';
import { withPart } from '../../engine/core.ts';
import type { JsonObject } from '../../types/inspection.ts';
import { found } from '../errors.ts';
import { findDefinition } from '../lookup.ts';
import { type Call, NO_CONTENT, ok, route, type Site } from '../route.ts';
import { findRows } from '../rows.ts';
import { scopeOf, vhostOf } from '../scope.ts';

/** The parameter that holds a vhost's limits. */
const KEY = { component: 'vhost-limits', name: 'limits' };

const limitsOfUser = (site: Site, name: string): JsonObject =>
  found(findDefinition(site, 'users', { name })).limits ?? {};

const limitsOfVhost = (site: Site, vhost: string): JsonObject | undefined =>
  findDefinition(site, 'parameters', { vhost, ...KEY })?.value;

const without = (limits: object, name: string): object =>
  Object.fromEntries(Object.entries(limits).filter(([each]) => each !== name));

/** The body has the value of the limit that the path names. */
const limitIn = ({ params, body }: Call<{ name: string }>): object => ({ [params.name]: body.all.value ?? null });

function setUserLimits({ engine }: Site, user: string, limits: object): void {
  engine.call((core) => withPart(core, HTTP).setUserLimits(user, limits));
}

export function addUserLimits(site: Site, user: string, limits: object): void {
  setUserLimits(site, user, { ...limitsOfUser(site, user), ...limits });
}

export const LIMITS = [
  route('GET', '/api/vhost-limits/:vhost?', 'management', async (call) => {
    const selection = { part: 'definitions', section: 'parameters', where: KEY, ...scopeOf(call) } as const;
    const rows = await call.finish(findRows(call.engine, selection));
    return ok(rows.map(({ vhost, value }) => ({ vhost, value })));
  }),

  route('PUT', '/api/vhost-limits/:vhost/:name', 'administrator', (call) => {
    const vhost = vhostOf(call);
    call.broker.setParameter(KEY.component, KEY.name, { ...limitsOfVhost(call, vhost), ...limitIn(call) }, { vhost });
    return NO_CONTENT;
  }),

  route('DELETE', '/api/vhost-limits/:vhost/:name', 'administrator', (call) => {
    const vhost = vhostOf(call);
    const limits = limitsOfVhost(call, vhost);
    const rest = without(limits ?? {}, call.params.name);
    if (Object.keys(rest).length > 0) call.broker.setParameter(KEY.component, KEY.name, rest, { vhost });
    else if (limits) call.broker.clearParameter(KEY.component, KEY.name, { vhost });
    return NO_CONTENT;
  }),

  route('GET', '/api/user-limits/:user?', 'management', async (call) => {
    const { user } = call.params;
    const users =
      user === undefined
        ? await call.finish(findRows(call.engine, { part: 'definitions', section: 'users' }, (row) => 'limits' in row))
        : [found(findDefinition(call, 'users', { name: user }))];
    // Only an administrator may learn who the other users are.
    const shown = users.filter(
      ({ name, limits }) => limits && (name === call.user.name || call.user.is('administrator')),
    );
    return ok(shown.map(({ name, limits }) => ({ user: name, value: limits })));
  }),

  route('PUT', '/api/user-limits/:user/:name', 'administrator', (call) => {
    addUserLimits(call, call.params.user, limitIn(call));
    return NO_CONTENT;
  }),

  route('DELETE', '/api/user-limits/:user/:name', 'administrator', (call) => {
    const { user, name } = call.params;
    setUserLimits(call, user, name === 'all' ? {} : without(limitsOfUser(call, user), name));
    return NO_CONTENT;
  }),
];
