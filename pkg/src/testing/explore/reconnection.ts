// After a cut or a restart, `idle` waits for the clients to come back, and their delays cost no real time.

import type { Engine } from '../../engine/engine.ts';
import type { ConsumerInfo, QueueInfo } from '../../types/inspection.ts';
import { runExpected, untilQuiet } from '../../waiting/expected.ts';

/** The most timers of a disconnected client that are fired early. A client that polls would have no end of them. */
const MAX_SKIPS = 50;

/** To be called just before the connections are cut. */
export function expectReconnection(engine: Engine, connections: number[], isRestart: boolean): void {
  const consumers = clientsConsumers(engine);
  const queues = consumers.length > 0 ? engine.inspect('queues') : [];
  // Only these must come back to the same queue, since only these queues outlast them.
  const lasting = consumers.filter(({ vhost, queue: name }) =>
    queues.some((queue) => queue.vhost === vhost && queue.name === name && !isTemporary(queue)),
  );
  const theirs = new Set(lasting.flatMap(({ connection, queue }) => (connections.includes(connection) ? queue : [])));
  const task = theirs.size > 0 ? ` to consume from '${[...theirs].join("', '")}'` : '';
  const what = `a client that did not come back${task} after ${isRestart ? 'the restart' : 'its connection was cut'}`;
  const before = { connections: engine.inspect('connections').length, consumers: consumers.length, lasting };
  runExpected(engine, what, () => untilReconnected(engine, before));
}

interface Clients {
  readonly connections: number;
  readonly consumers: number;
  readonly lasting: ConsumerInfo[];
}

/**
 * Resolves when the clients have as many connections and consumers as they had. It also does if they have stopped
 * trying, and only publishers or the consumers of temporary queues are missing, since those may connect when next used.
 */
async function untilReconnected(engine: Engine, before: Clients): Promise<void> {
  let hasTicked = false;
  for (let skips = 0; ; skips++) {
    await untilQuiet(engine);
    if (!engine.isOpen) return;
    const now = clientsConsumers(engine);
    const isMissing = before.lasting.some((each) => onSameQueue(now, each) < onSameQueue(before.lasting, each));
    const hasConsumers = !isMissing && now.length >= before.consumers;
    if (hasConsumers && engine.inspect('connections').length >= before.connections) return;
    if (skips < MAX_SKIPS && (await engine.handlerWatch?.skipReconnectDelay())) continue;
    if (!isMissing) return;
    if (hasTicked) await engine.activity.next();
    else engine.handlerWatch?.tickIntervals();
    hasTicked = true;
  }
}

function clientsConsumers(engine: Engine): ConsumerInfo[] {
  return engine.inspect('consumers').filter(({ connection }) => connection !== 0);
}

export function isTemporary({ name, exclusive, autoDelete }: QueueInfo): boolean {
  return exclusive || autoDelete || name.startsWith('amq.');
}

function onSameQueue(consumers: ConsumerInfo[], { vhost, queue }: ConsumerInfo): number {
  return consumers.filter((each) => each.vhost === vhost && each.queue === queue).length;
}
