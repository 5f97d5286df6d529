import { found } from '../errors.ts';
import { list, one } from '../listing.ts';
import { type PolicyRecord, section } from '../lookup.ts';
import { type Call, NO_CONTENT, type Route, route, stored } from '../route.ts';
import { enter, inScope } from '../scope.ts';

function routesFor(operator: boolean): Route[] {
  const base = operator ? '/api/operator-policies' : '/api/policies';
  // Operator policies are there to cap what a policymaker may ask for.
  const writer = operator ? 'administrator' : 'policymaker';
  const policies = (call: Call<{ vhost?: string }>): PolicyRecord[] =>
    inScope(
      call,
      operator
        ? section(call, 'parameters').map(({ vhost, name, value }) => ({ vhost, name, ...value }))
        : section(call, 'policies'),
    );
  const find = (call: Call<{ vhost: string; name: string }>) =>
    policies(call).find(({ name }) => name === call.params.name);

  return [
    route('GET', `${base}/:vhost?`, 'management', (call) => list(call, policies(call))),

    route('GET', `${base}/:vhost/:name`, 'policymaker', (call) => one(call, found(find(call)))),

    route('PUT', `${base}/:vhost/:name`, writer, (call) => {
      const [{ broker, body }, existing] = [call, find(call)];
      broker.setPolicy(call.params.name, {
        vhost: enter(call),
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
