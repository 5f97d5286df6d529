import { statusOf } from '../lookup.ts';
import type { Site } from '../route.ts';
import { withListings } from '../rows.ts';
import type { Work } from '../slices.ts';
import type { User } from '../user.ts';

const first = ([view]: [object, unknown]): object => view;

/** The line that has what a user sees of `broker.inspect()` in one vhost. */
export function stateLine(site: Site, vhost: string, user: User): Work {
  return withListings(site.engine, function* (open) {
    const ownedBy = user.nameUnless('monitoring');
    const totals = statusOf(site);
    const connectionNames: Record<number, string> = {};
    const parts = {
      vhosts: open({ part: 'vhosts', vhost }).toJson(([view, { published, ready, unacked }]) => {
        Object.assign(totals, { published, ready, unacked });
        return view;
      }),
      exchanges: open({ part: 'exchanges', vhost }).toJson(),
      queues: open({ part: 'queues', vhost }).toJson(),
      bindings: open({ part: 'bindings', vhost }).toJson(),
      connections: open({ part: 'connections', vhost, ownedBy }).toJson(([view, owner]) => {
        connectionNames[view.id] = owner.name;
        return view;
      }),
      channels: open({ part: 'channels', vhost, ownedBy }).toJson(first),
      consumers: open({ part: 'consumers', vhost }).toJson(first),
    };
    yield '{"type":"state","inspection":{';
    for (const [name, rows] of Object.entries(parts)) {
      yield `"${name}":`;
      yield* rows;
      yield ',';
    }
    yield `"totals":${JSON.stringify(totals)}},"connectionNames":${JSON.stringify(connectionNames)}}\n`;
  });
}
