// After a cut or a restart, `idle` waits for the clients to come back, and their delays cost no real time.
import type { Engine } from '../../engine/engine.ts';
import { inBackground, untilQuiet } from '../../strikes.ts';

/** The most timers of a disconnected client that are fired early. A client that polls would have no end of them. */
const MAX_SKIPS = 50;

/** To be called just before the connections are cut. */
export function expectReturn(engine: Engine, connections: number[], isRestart: boolean): void {
  const before = countConsumers(engine);
  const theirs = [...before.values()].filter(({ lasts, of }) => lasts && of.some((id) => connections.includes(id)));
  const task = theirs.length > 0 ? ` to consume from '${theirs.map(({ name }) => name).join("', '")}'` : '';
  const what = `a client that did not come back${task} after ${isRestart ? 'the restart' : 'its connection was cut'}`;
  const count = engine.inspect('connections').length;
  inBackground(engine, what, () => untilBack(engine, count, before));
}

/**
 * Resolves when the clients have as many connections and consumers as they had. It also does if they have stopped
 * trying, and only publishers or the consumers of temporary queues are missing, since those may connect when next used.
 */
async function untilBack(engine: Engine, connections: number, before: Map<string, Consumers>): Promise<void> {
  for (let skips = 0; ; skips++) {
    await untilQuiet(engine);
    if (!engine.isOpen) return;
    const now = countConsumers(engine);
    const isMissing = [...before].some(([key, { lasts, of }]) => lasts && (now.get(key)?.of.length ?? 0) < of.length);
    if (!isMissing && total(now) >= total(before) && engine.inspect('connections').length >= connections) return;
    if (skips < MAX_SKIPS && (await engine.handlerWatch?.skipReconnectDelay())) continue;
    if (!isMissing) return;
    await engine.activity.next();
  }
}

interface Consumers {
  readonly name: string;
  /** Whether the queue outlasts its consumers, so that they should come back to the same one. */
  readonly lasts: boolean;
  /** The connection of each. */
  readonly of: number[];
}

/** Clients' consumers, by their queue. */
function countConsumers(engine: Engine): Map<string, Consumers> {
  const queues = engine.inspect('queues');
  const counts = new Map<string, Consumers>();
  for (const { vhost, queue: name, connection } of engine.inspect('consumers')) {
    const queue = queues.find((each) => each.vhost === vhost && each.name === name);
    if (!queue || connection === 0) continue;
    const key = JSON.stringify([vhost, name]);
    const lasts = !queue.exclusive && !queue.autoDelete && !name.startsWith('amq.');
    counts.set(key, { name, lasts, of: [...(counts.get(key)?.of ?? []), connection] });
  }
  return counts;
}

function total(consumers: Map<string, Consumers>): number {
  return [...consumers.values()].reduce((sum, { of }) => sum + of.length, 0);
}
