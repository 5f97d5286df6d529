// Runs the manual's examples on the packed package, and looks in their output for what `// → text` comments promise.
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../../scripts/browser.js';
import { root } from '../../scripts/shell.js';
import { consumer } from './consumer.js';
import { serve } from './fixtures.js';
import { blocksOf, PAGES, proseOf } from './manual.js';

const BLOCKS = PAGES.flatMap(blocksOf);

/** tests/testing/service.test.js runs those that use the order service, and tests/server/migrating.js the migration. */
const isRunElsewhere = ({ place, code }) => code.includes("'./orders.js'") || place.startsWith('docs/migrating.md');

const examples = (kind) => BLOCKS.filter((block) => block.kind === kind && !isRunElsewhere(block));
const promisesOf = (code) => Array.from(code.matchAll(/\/\/ → (.+)/g), ([, promised]) => promised.trim());

/** A block with no imports goes on from the first example, which made a broker. */
function complete(code) {
  if (/^import /m.test(code)) return code;
  const broker = /\b(const|using) broker\b/.test(code) ? '' : 'const broker = new Broker();';
  return `import { Broker, BrokerError } from 'leveret'; ${broker}\n${code}`;
}

/** As GitHub makes them from the headings. */
function anchorsOf(page) {
  const headings = Array.from(proseOf(page).matchAll(/^#+ (.+)/gm), ([, heading]) => heading.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\w -]/g, '').replaceAll(' ', '-'));
}

let app;
beforeAll(async () => {
  app = await consumer(undefined, { link: ['amqplib', 'mqtt', 'vitest', '@stomp/stompjs'] });
});

test.for(examples('js'))('$place runs in Node', async ({ code }, { signal }) => {
  const file = 'block.test.mjs';
  await writeFile(join(app.directory, file), complete(code));
  const [program, ...args] = code.includes("from 'vitest'") ? ['vitest', 'run', file] : ['node', file];
  const { stdout } = await app.run(program, args, { signal });
  for (const promised of promisesOf(code)) expect(stdout).toContain(promised);
});

test.for(examples('js browser'))('$place runs in a page', async ({ code }, { signal }) => {
  await writeFile(join(app.directory, 'block.mjs'), code);
  await writeFile(join(app.directory, 'index.html'), '<script type="module" src="bundle.js"></script>');
  await app.run('esbuild', ['block.mjs', '--bundle', '--format=esm', '--outfile=bundle.js'], { signal });

  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const output = [];
  page.on('console', (entry) => entry.type() === 'log' && output.push(entry.text()));
  page.on('pageerror', (error) => output.push(error));
  await page.goto(await serve(app, '.'));
  await expect.poll(() => output).toEqual(promisesOf(code));
});

test.for(PAGES)('the links of %s lead somewhere', (page) => {
  const links = Array.from(proseOf(page).matchAll(/]\((?!https?:)(.+?)\)/g), ([, link]) => link);
  const broken = links.filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? posix.join(posix.dirname(page), path) : page;
    return !existsSync(join(root, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});
