// What a test file pays before its first message arrives, beside what it pays to import amqplib.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from '../../scripts/shell.js';
import { median, ratio } from './report.js';

const RUNS = 15;

/** `load` gives the code that loads a package. */
const PROGRAMS = {
  Leveret: (load) => `
    const broker = new (${load('leveret')}).Broker();
    broker.declareQueue('q');
    broker.sendToQueue('q', 'hello');
    await new Promise((resolve) => broker.consume('q', resolve));`,
  amqplib: (load) => `${load('amqplib')};`,
};

const byImport = (name) => `await import('${name}')`;
const byRequire = (name) => `require('${name}')`;
const tool = (name) => join(root, 'node_modules/.bin', name);

const HOSTS = {
  'Node, import': { file: 'start.mjs', load: byImport, command: [] },
  'Node, require': { file: 'start.cjs', load: byRequire, command: [] },
  Jest: { file: 'start.test.cjs', load: byRequire, command: [tool('jest')] },
  Vitest: { file: 'start.test.mjs', load: byImport, command: [tool('vitest'), 'run', '--globals'] },
};

/** A runner transforms what is not in node_modules, so the package is copied to where a user has it. */
function makeProject() {
  const cwd = mkdtempSync(join(tmpdir(), 'leveret-start-'));
  for (const path of ['package.json', 'pkg/dist']) {
    cpSync(join(root, path), join(cwd, 'node_modules/leveret', path), { recursive: true });
  }
  symlinkSync(join(root, 'node_modules/amqplib'), join(cwd, 'node_modules/amqplib'), 'junction');
  writeFileSync(join(cwd, 'package.json'), '{}');
  return cwd;
}

function timeOnce(cwd, { file, load, command }, program) {
  const timed = `async () => {
    const began = performance.now();
    ${program(load)}
    const elapsed = performance.now() - began;
    (${load('node:fs')}).writeFileSync('elapsed', String(elapsed));
  }`;
  writeFileSync(join(cwd, file), file.includes('.test.') ? `test('start', ${timed});` : `(${timed})();`);
  execFileSync(process.execPath, [...command, file], { cwd, stdio: 'pipe' });
  return Number(readFileSync(join(cwd, 'elapsed'), 'utf8'));
}

/** A row for each host, with the medians of runs that take turns. */
export function firstDeliveries() {
  const cwd = makeProject();
  try {
    return Object.entries(HOSTS).map(([name, host]) => {
      const turn = () => Object.values(PROGRAMS).map((program) => timeOnce(cwd, host, program));
      const turns = Array.from({ length: RUNS }, turn);
      const [ours, theirs] = [0, 1].map((index) => median(turns.map((times) => times[index])));
      return { Under: name, 'Leveret, ms': ours, 'Importing amqplib, ms': theirs, Ratio: ratio(ours, theirs) };
    });
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
