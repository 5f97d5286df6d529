import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { runInNewContext } from 'node:vm';
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import { describe, expect, onTestFinished, test } from 'vitest';
import { generateCode } from '../../www/src/design/code.ts';
import { EXAMPLES } from '../../www/src/design/examples.ts';
import { BEHAVIOURS, parseDesign } from '../../www/src/design/schema.ts';

/** Runs a design's code until `count` of its clients have printed a line, and returns the first line of each. */
async function firstLines(draft, library, count = draft.consumers.length) {
  const broker = new Broker({ rabbitmq: draft.rabbitmq });
  const server = await listen(broker, { port: 0 });
  const design = parseDesign(draft);
  const child = spawn(process.execPath, ['--input-type=module'], {
    env: { ...process.env, AMQP_URL: server.url },
  });
  onTestFinished(async () => {
    child.kill();
    await server.close();
    await broker.close();
  });
  child.stdin.end(`console.warn = console.log;\n${generateCode(design, '/', library)}`);
  child.stderr.pipe(process.stderr);
  const lines = new Map();
  for await (const line of createInterface(child.stdout)) {
    const [name] = line.split(': ');
    if (!lines.has(name)) lines.set(name, line);
    if (lines.size === count) break;
  }
  return [...lines.values()].sort();
}

const hurried = ({ producers, consumers, ...rest }) => ({
  ...rest,
  producers: producers.map((producer) => ({ ...producer, rate: 20 })),
  consumers: consumers.map((consumer) => ({ ...consumer, workTime: 1, joinsAfter: 0 })),
});

describe.each(['leveret', 'amqplib'])('exported %s code', (library) => {
  test.each(['topics', 'headers', 'rpc', 'retry', 'backoff', 'stream'])('runs the %s example', async (name) => {
    const lines = await firstLines(hurried(EXAMPLES[name]), library);
    expect(lines.map((line) => line.split(':')[0])).toEqual(EXAMPLES[name].consumers.map((each) => each.name).sort());
  });

  test('runs every behaviour', async () => {
    const design = {
      queues: BEHAVIOURS.map((name) => ({ name })),
      producers: [{ name: 'boss', exchange: '', keys: [...BEHAVIOURS] }],
      consumers: BEHAVIOURS.map((name) => ({ name, queue: name, behaviour: name })),
    };
    const expected = BEHAVIOURS.map((name, index) => `${name}: message ${index + 1}`);
    expect(await firstLines(hurried(design), library)).toEqual(expected.sort());
  });

  test('replies with the body that the page does', async () => {
    expect(await firstLines(hurried(EXAMPLES.rpc), library)).toContain('caller-inbox: re: question 1');
  });

  test('reports what is returned or refused, and carries on', async () => {
    const design = {
      queues: [{ name: 'full', arguments: { 'x-max-length': 0, 'x-overflow': 'reject-publish' } }, { name: 'jobs' }],
      producers: [
        { name: 'astray', exchange: '', keys: ['nowhere'], mandatory: true },
        { name: 'misled', exchange: 'missing' },
        { name: 'pushy', exchange: '', keys: ['full'] },
        { name: 'boss', exchange: '', keys: ['jobs'] },
      ],
      consumers: [{ name: 'worker', queue: 'jobs' }],
    };
    expect((await firstLines(hurried(design), library, 4)).join('\n')).toMatch(
      /^astray: NO_ROUTE.*\nmisled: .*\npushy: .*\nworker: message 1$/,
    );
  });

  test('keeps names and bodies as text', async () => {
    const name = `'"\`\${process.exit(3)} */ \\ %s); process.exit(3); //`;
    const design = {
      exchanges: [{ name }],
      queues: [{ name }],
      bindings: [{ source: name, destination: name, routingKey: name }],
      producers: [{ name: `\n${name}`, exchange: name, keys: [name], body: `${name}{n}`, headers: { [name]: name } }],
      consumers: [{ name, queue: name }],
    };
    expect(await firstLines(hurried(design), library)).toEqual([`${name}: ${name}1`]);
  });
});

/** Runs a design's producer under timers and a keyboard that the test works. */
function runProducer(rate) {
  const code = generateCode(parseDesign({ producers: [{ name: 'boss', exchange: '', rate }] }), '/', 'leveret');
  const run = { sent: 0 };
  runInNewContext(code.slice(code.indexOf('\n{')), {
    connection: { channel: () => ({ publish: () => run.sent++ }) },
    process: { stdin: { on: (_, pressEnter) => Object.assign(run, { pressEnter }) } },
    setInterval: (tick, ms) => Object.assign(run, { tick, ms }),
  });
  return run;
}

test.each([0.5, 30, 600, 10_000])('an exported producer starts at once, and sends %d messages a second', (rate) => {
  const run = runProducer(rate);
  expect(run.sent).toBe(1);
  run.tick();
  expect(((run.sent - 1) * 1000) / run.ms / rate).toBeCloseTo(1, 1);
});

test('an exported producer with a rate of 0 sends only when asked', () => {
  const run = runProducer(0);
  expect([run.sent, run.tick]).toEqual([0, undefined]);
  run.pressEnter();
  expect(run.sent).toBe(1);
});
