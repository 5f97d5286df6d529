import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { runInNewContext } from 'node:vm';
import { Broker } from 'leveret';
import { listen } from 'leveret/node';
import { describe, expect, onTestFinished, test } from 'vitest';
import { generateCode } from '../../www/src/design/code.ts';
import { EXAMPLES } from '../../www/src/design/examples.ts';
import { BEHAVIOURS, parseDesign } from '../../www/src/design/schema.ts';

/** Runs a design's code until each of its consumers has printed a line, and returns the first line of each. */
async function firstLines(draft, library) {
  const broker = new Broker();
  const server = await listen(broker, { port: 0 });
  const design = parseDesign(draft);
  const child = spawn(process.execPath, ['--input-type=module'], {
    env: { ...process.env, AMQP_URL: server.url },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(async () => {
    child.kill();
    await server.close();
    await broker.close();
  });
  child.stdin.end(generateCode(design, '/', library));
  const lines = new Map();
  for await (const line of createInterface(child.stdout)) {
    const [name] = line.split(': ');
    if (!lines.has(name)) lines.set(name, line);
    if (lines.size === design.consumers.length) break;
  }
  return [...lines.values()].sort();
}

const hurried = ({ producers, consumers, ...rest }) => ({
  ...rest,
  producers: producers.map((producer) => ({ ...producer, rate: 20 })),
  consumers: consumers.map((consumer) => ({ ...consumer, workTime: 1, joinsAfter: 0 })),
});

describe.each(['leveret', 'amqplib'])('exported %s code', (library) => {
  test.each(['topics', 'headers', 'rpc', 'retry', 'stream'])('runs the %s example', async (name) => {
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

test.each([0.5, 30, 600, 10_000])('an exported producer sends %d messages a second', (rate) => {
  const code = generateCode(parseDesign({ producers: [{ name: 'boss', exchange: '', rate }] }), '/', 'leveret');
  let [sent, seconds] = [0, 0];
  runInNewContext(code.slice(code.indexOf('\n{')), {
    channel: { publish: () => sent++ },
    setInterval(tick, ms) {
      seconds = ms / 1000;
      tick();
    },
  });
  expect(sent / seconds / rate).toBeCloseTo(1, 1);
});
