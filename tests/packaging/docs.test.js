// Runs each `js` block of the manual, and looks in its output for what its `// → text` comments promise.
import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { root } from '../../scripts/shell.js';
import { consumer } from './consumer.js';

function blocksOf(page) {
  const text = readFileSync(join(root, page), 'utf8');
  return Array.from(text.matchAll(/^```js\r?\n(.*?)^```/gms), ({ 1: code, index }) => ({
    code,
    line: text.slice(0, index).split('\n').length,
  }));
}

/** A block with no imports goes on from the first example, which made a broker. */
function complete(code) {
  if (/^import /m.test(code)) return code;
  const broker = /\b(const|using) broker\b/.test(code) ? '' : 'const broker = new Broker();';
  return `import { Broker, BrokerError } from 'leveret'; ${broker}\n${code}`;
}

let app;
beforeAll(async () => {
  app = await consumer(undefined, { link: ['amqplib', 'mqtt', 'vitest', '@stomp/stompjs'] });
});

describe.for([
  'README.md',
  'docs/api.md',
  'docs/audit.md',
  'docs/compatibility.md',
  'docs/definitions.md',
  'docs/log.md',
  'docs/mqtt.md',
  'docs/stomp.md',
])('%s', (page) => {
  test.for(blocksOf(page))('the block at line $line', async ({ code }, { signal }) => {
    const file = 'block.test.mjs';
    await writeFile(join(app.directory, file), complete(code));
    const [program, ...args] = code.includes("from 'vitest'") ? ['vitest', 'run', file] : ['node', file];
    const { stdout } = await app.run(program, args, { signal });
    for (const [, promised] of code.matchAll(/\/\/ → (.+)/g)) expect(stdout).toContain(promised.trim());
  });
});
