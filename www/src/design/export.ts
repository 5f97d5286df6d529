// A design as a `definitions.json`: the file that was opened, if there was one, with the user's edits.
import type { JsonObject } from 'leveret';
import { BINDING, EXCHANGE, toEntry, toQueueEntry } from './entries.ts';
import { toJson } from './json.ts';
import { type Design, keyOf, type LeftOut } from './schema.ts';
import { Topology, withBroker } from './topology.ts';

/** The vhosts and policies of a design that came from no file. The page's own `guest` and `/` would replace theirs. */
function outlineOf(design: Design): JsonObject {
  return withBroker(design.rabbitmq, (broker) => {
    new Topology(broker).follow({ ...design, exchanges: [], queues: [], bindings: [] });
    for (const { vhost, ...settings } of design.vhostSettings) broker.addVhost(vhost, settings);
    const { vhosts, ...rest } = broker.exportDefinitions();
    const hasOwnRoot = design.vhostSettings.some(({ vhost }) => vhost === '/');
    return { ...rest, vhosts: vhosts.filter(({ name }) => name !== '/' || hasOwnRoot), users: [], permissions: [] };
  });
}

export function writeDefinitions(design: Design): string {
  const exclusive = new Set(design.queues.filter((queue) => queue.exclusive).map(keyOf));
  const topology = {
    exchanges: design.exchanges.map((exchange) => toEntry(EXCHANGE, exchange)),
    queues: design.queues.filter((queue) => !queue.exclusive).map((queue) => toQueueEntry(queue, design)),
    bindings: design.bindings
      .filter((each) => each.destinationType !== 'queue' || !exclusive.has(keyOf({ ...each, name: each.destination })))
      .map((binding) => toEntry(BINDING, binding)),
  };
  const filled = Object.entries(topology).filter(([, entries]) => entries.length > 0);
  return toJson({ ...(design.file?.rest ?? outlineOf(design)), ...Object.fromEntries(filled) }, 2);
}

/** What `writeDefinitions` leaves out. */
export function leftOutOf({ file, queues, producers, consumers }: Design): LeftOut[] {
  const own = Object.entries({ exclusive: queues.filter(({ exclusive }) => exclusive), producers, consumers });
  return [
    ...(file?.leftOut ?? []),
    ...own.map(([section, parts]) => ({ section, count: parts.length, names: parts.map(({ name }) => name) })),
  ].filter(({ count }) => count > 0);
}
