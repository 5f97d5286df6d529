import { badRequest, found } from '../errors.ts';
import { list, one } from '../listing.ts';
import { findDefinition } from '../lookup.ts';
import { type Call, NO_CONTENT, route, stored } from '../route.ts';
import { scopeOf, vhostOf } from '../scope.ts';

type ParameterCall = Call<{ component: string; vhost: string; name: string }>;

const find = (call: ParameterCall) => findDefinition(call, 'parameters', { ...call.params, vhost: vhostOf(call) });
const findGlobal = (call: Call<{ name: string }>) => findDefinition(call, 'global_parameters', call.params);

/** Limits and operator policies are there to cap what a policymaker may do, so they are not a policymaker's to change. */
function requireWriter({ user, params }: ParameterCall): void {
  if (params.component === 'vhost-limits' || params.component === 'operator_policy') user.require('administrator');
}

function valueIn({ body }: Call<object>): unknown {
  if (body.all.value === undefined) throw badRequest('value is missing');
  return body.all.value;
}

export const PARAMETERS = [
  route('GET', '/api/parameters/:component?/:vhost?', 'policymaker', (call) => {
    const { component } = call.params;
    const where = component === undefined ? undefined : { component };
    return list(call, { part: 'definitions', section: 'parameters', where, ...scopeOf(call) });
  }),

  route('GET', '/api/parameters/:component/:vhost/:name', 'policymaker', (call) => one(call, found(find(call)))),

  route('PUT', '/api/parameters/:component/:vhost/:name', 'policymaker', (call) => {
    requireWriter(call);
    const [existing, entry] = [find(call), { ...call.params, value: valueIn(call) }];
    call.engine.define((core) => core.putDefinition('parameters', entry, call.user.name));
    return stored(existing);
  }),

  route('DELETE', '/api/parameters/:component/:vhost/:name', 'policymaker', (call) => {
    requireWriter(call);
    const { component, vhost, name } = found(find(call));
    call.broker.clearParameter(component, name, { vhost });
    return NO_CONTENT;
  }),

  route('GET', '/api/global-parameters', 'policymaker', (call) =>
    list(call, { part: 'definitions', section: 'global_parameters' }),
  ),

  route('GET', '/api/global-parameters/:name', 'policymaker', (call) => one(call, found(findGlobal(call)))),

  route('PUT', '/api/global-parameters/:name', 'policymaker', (call) => {
    const [existing, entry] = [findGlobal(call), { name: call.params.name, value: valueIn(call) }];
    call.engine.call((core) => core.putDefinition('global_parameters', entry));
    return stored(existing);
  }),

  route('DELETE', '/api/global-parameters/:name', 'policymaker', (call) => {
    const { name } = found(findGlobal(call));
    call.engine.call((core) => core.clearParameter('', '', name));
    return NO_CONTENT;
  }),
];
