// What the guides say will happen, and what each kind of consumer does. These need no browser.
import { expect, onTestFinished, test } from 'vitest';
import { Editor } from '../../www/src/design/edits.ts';
import { EXAMPLES } from '../../www/src/design/examples.ts';
import { parseDesign } from '../../www/src/design/schema.ts';
import { edgeId } from '../../www/src/sources/nodes.ts';
import { Simulation } from '../../www/src/sources/simulation/simulation.ts';
import { buildGraph } from '../../www/src/state/graph.ts';
import { Traffic } from '../../www/src/state/traffic.ts';
import { BUSY } from './topologies.js';

async function run(draft, ms) {
  const simulation = new Simulation(parseDesign(draft), '/');
  onTestFinished(() => simulation.close());
  const events = [];
  simulation.listener = (event) => events.push(event);
  while (simulation.elapsed < ms) await simulation.advance(ms - simulation.elapsed);
  const nodes = () => Object.fromEntries(simulation.read().nodes.map((node) => [node.name, node]));
  const seen = (type) => events.filter((event) => event.type === type);
  return { simulation, events, nodes, seen };
}

const oneWorker = (consumer, queue) => ({
  queues: [{ name: 'jobs', ...queue }],
  producers: [{ name: 'boss', exchange: '', keys: ['jobs'] }],
  consumers: [{ name: 'worker', queue: 'jobs', workTime: 100, ...consumer }],
});

test.each(Object.keys(EXAMPLES))('in %s, every consumer works and every dot has an edge to go along', async (name) => {
  const { simulation, events } = await run(EXAMPLES[name], 20_000);
  const snapshot = simulation.read();
  expect(snapshot.nodes.filter(({ done, refusal }) => done === 0 || refusal)).toEqual([]);
  const traffic = new Traffic();
  const dots = events.flatMap((event) => {
    traffic.advance(5000);
    traffic.add(event);
    return traffic.dots;
  });
  const edges = [...buildGraph(snapshot).edges.values()].map(edgeId);
  expect(new Set(dots.map(({ edge }) => edge))).toEqual(new Set(edges));
});

test('without prefetch the slow worker falls behind, and with it nobody does', async () => {
  const { nodes } = await run(EXAMPLES.work, 20_000);
  expect(nodes()).toMatchObject({
    'fast-a': { done: 40 },
    'slow-a': { done: 19, holding: 21 },
    'prefetch-on': { ready: 0 },
  });
});

test('a reply has the correlation id of its request', async () => {
  const { seen } = await run(EXAMPLES.rpc, 2000);
  expect(seen('acked').map(({ message }) => [message.body, message.properties.correlationId])).toEqual([
    ['question 1', 'call-1'],
    ['re: question 1', 'call-1'],
  ]);
});

test('urgent tickets never expire, and routine ones do', async () => {
  const { seen } = await run(EXAMPLES.priorities, 60_000);
  expect(new Set(seen('expired').map(({ message }) => message.routingKey))).toEqual(new Set(['routine']));
});

test('the auditor joins late and reads the stream from its start', async () => {
  const { seen, nodes } = await run(EXAMPLES.stream, 12_000);
  expect(seen('delivered').find(({ consumerTag }) => consumerTag === 'auditor').message.body).toBe('entry 1');
  expect(nodes().auditor.done).toBe(nodes().follower.done);
});

test.each([
  [{ behaviour: 'ack' }, { acked: 8 }],
  [{ behaviour: 'noAck' }, { acked: 8 }],
  [
    { behaviour: 'fail', failures: 25 },
    { acked: 6, dropped: 2 },
  ],
  [
    { behaviour: 'fail', failures: 25, requeue: true },
    { acked: 8, requeued: 3 },
  ],
  [{ behaviour: 'reject' }, { acked: 0, dropped: 8 }],
  [
    { behaviour: 'hold', prefetch: 3 },
    { acked: 0, delivered: 3 },
  ],
  [
    { behaviour: 'crash', failures: 10 },
    { acked: 8, requeued: 1 },
  ],
])('a consumer that is %o leaves the counts %o', async (consumer, counters) => {
  const { nodes } = await run(oneWorker(consumer), 7900);
  expect(nodes().jobs.info.counters).toMatchObject(counters);
});

test.each([
  ['unroutable', 'exchange:logs', EXAMPLES.routing],
  ['returned', 'exchange:', { producers: [{ name: 'lost', exchange: '', mandatory: true }] }],
  ['expired', 'queue:wait-3s', EXAMPLES.retry],
  ['dropped', 'queue:jobs', oneWorker({ queue: null }, { arguments: { 'x-max-length': 1 } })],
  ['requeued', 'consumer:worker', oneWorker({ behaviour: 'crash' })],
])('the word %s appears over %s', async (word, node, design) => {
  const { events } = await run(design, 6000);
  const traffic = new Traffic();
  const seen = events.flatMap((event) => {
    traffic.advance(5000);
    traffic.add(event);
    return traffic.flashes;
  });
  expect(seen).toContainEqual(expect.objectContaining({ word, node }));
});

test('a consumer that requeues in no time does not stop the clock', async () => {
  const { seen } = await run(oneWorker({ behaviour: 'reject', requeue: true, workTime: 0 }), 100);
  expect(seen('requeued')).toHaveLength(99);
});

test.each([{ exclusive: true }, { autoDelete: true }, { arguments: { 'x-queue-type': 'quorum' } }])(
  'a consumer carries on when its queue becomes %o',
  async (settings) => {
    const { simulation, nodes } = await run(oneWorker(), 500);
    simulation.apply(parseDesign(oneWorker({ prefetch: 2 }, settings)));
    while (simulation.elapsed < 1500) await simulation.advance(1500 - simulation.elapsed);
    expect(nodes().jobs.info.counters.acked).toBe(1);
  },
);

test('dead letters that go to a queue by its name follow it when it is renamed', async () => {
  const route = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'failed' };
  const design = oneWorker({ behaviour: 'reject' }, { arguments: route });
  const editor = new Editor(parseDesign({ ...design, queues: [...design.queues, { name: 'failed' }] }), '/');
  editor.rename({ kind: 'queue', name: 'failed' }, 'parked');
  const { nodes } = await run(editor.design, 500);
  expect(nodes().parked.ready).toBe(1);
});

test('under heavy traffic the dots are a fair sample, and the counts are exact', async () => {
  const { simulation, seen } = await run(BUSY, 5000);
  const { totals, every, nodes } = simulation.read();
  expect(totals.published).toBe(nodes.reduce((total, { sent = 0 }) => total + sent, 0));
  expect(totals.acked + totals.unacked + totals.ready).toBe(totals.published);
  expect(seen('published')).toHaveLength(Math.floor(totals.published / every));
  expect(new Set(seen('acked').map(({ queue }) => queue)).size).toBe(25);
});

test('what was acknowledged still counts when its queue is renamed', async () => {
  const { simulation } = await run(oneWorker(), 3500);
  const editor = new Editor(parseDesign(oneWorker()), '/');
  editor.rename({ kind: 'queue', name: 'jobs' }, 'tasks');
  simulation.apply(editor.design);
  expect(simulation.read().totals.acked).toBe(4);
  while (simulation.elapsed < 4500) await simulation.advance(4500 - simulation.elapsed);
  expect(simulation.read().totals.acked).toBe(5);
});

test('an auto-delete queue whose consumer crashes is reported once, and stays in the picture', async () => {
  const { nodes, seen } = await run(oneWorker({ behaviour: 'crash', failures: 100 }, { autoDelete: true }), 500);
  expect([nodes().jobs.absence, nodes().jobs.absence]).toEqual(['auto-deleted', 'auto-deleted']);
  expect(seen('gone')).toMatchObject([{ name: 'jobs', absence: 'auto-deleted' }]);
});

test.each(['reject', 'crash'])(
  'what a consumer of a stream does not acknowledge (%s) is not counted as acked',
  async (behaviour) => {
    const stream = { arguments: { 'x-queue-type': 'stream' } };
    const { simulation, seen } = await run(oneWorker({ behaviour, failures: 100 }, stream), 4000);
    expect(seen('delivered').length).toBeGreaterThan(0);
    expect([seen('acked'), simulation.read().totals.acked]).toEqual([[], 0]);
  },
);

test('with delayed retry, a payment waits two seconds and then four, and is given up after three failures', async () => {
  const [bank] = EXAMPLES.backoff.consumers;
  const [checkout] = EXAMPLES.backoff.producers;
  const design = {
    ...EXAMPLES.backoff,
    producers: [{ ...checkout, rate: 0.01 }],
    consumers: [{ ...bank, failures: 100 }],
  };
  const { seen, nodes } = await run(design, 20_000);
  const waits = seen('requeued').map(({ time }, index) => seen('delivered')[index + 1].time - time);
  expect(waits).toEqual([2000, 4000]);
  expect(nodes().failed.ready).toBe(1);
});

test('a design that lists a built-in exchange can be rid of it', async () => {
  const { simulation, nodes } = await run({ exchanges: [{ name: 'amq.direct' }] }, 0);
  simulation.apply(parseDesign({ exchanges: [{ name: 'mine' }] }));
  expect(nodes().mine.absence).toBeUndefined();
});
