import { found } from '../errors.ts';
import { list, one } from '../listing.ts';
import { findDefinition, type PolicyRecord } from '../lookup.ts';
import { type Call, NO_CONTENT, type Route, route, stored } from '../route.ts';
import { scopeOf, vhostOf } from '../scope.ts';

function routesFor(operator: boolean): Route[] {
  const base = operator ? '/api/operator-policies' : '/api/policies';
  // Operator policies are there to cap what a policymaker may ask for.
  const writer = operator ? 'administrator' : 'policymaker';
  const section = operator ? 'parameters' : 'policies';
  const parameter: Record<string, string> = operator ? { component: 'operator_policy' } : {};
  // A definitions file has an operator policy as the value of a parameter.
  const describe = (entry: object): object => {
    const { vhost, name, value } = entry as Record<string, object>;
    return operator ? { vhost, name, ...value } : entry;
  };
  const find = (call: Call<{ vhost: string; name: string }>) =>
    findDefinition(call, section, { vhost: vhostOf(call), name: call.params.name, ...parameter });

  return [
    route('GET', `${base}/:vhost?`, 'management', (call) =>
      list(call, { part: 'definitions', section, ...scopeOf(call), where: parameter }, describe),
    ),

    route('GET', `${base}/:vhost/:name`, 'policymaker', (call) => one(call, describe(found(find(call))))),

    route('PUT', `${base}/:vhost/:name`, writer, (call) => {
      const [{ broker, body }, existing] = [call, find(call)];
      broker.setPolicy(call.params.name, {
        vhost: vhostOf(call),
        pattern: body.text('pattern'),
        definition: body.table('definition'),
        applyTo: body.text('apply-to', 'all') as PolicyRecord['apply-to'],
        priority: body.integer('priority', 0),
        operator,
      });
      return stored(existing);
    }),

    route('DELETE', `${base}/:vhost/:name`, writer, (call) => {
      const { name, vhost } = found(find(call));
      call.broker.clearPolicy(name, { vhost, operator });
      return NO_CONTENT;
    }),
  ];
}

export const POLICIES = [...routesFor(false), ...routesFor(true)];
