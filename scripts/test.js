// Every test that needs only the build and a browser. Arguments go to Vitest, and then Rust's tests are left out.
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import config from '../vitest.config.js';
import { installBrowser } from './browser.js';
import { installWasmTools, WASM } from './setup.js';
import { run, runTool, say } from './shell.js';

/** These have scripts of their own. */
const APART = ['platforms', 'reference'];
const filters = process.argv.slice(2);

installBrowser();

if (filters.length === 0) {
  say('testing the core');
  run('cargo', ['test']);

  say('testing the core as wasm');
  const runner = join(installWasmTools(), 'wasm-bindgen-test-runner');
  const env = { ...process.env, CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER: runner };
  run('cargo', ['test', '--target', WASM, '--test', 'wasm'], { env });
}

say('testing the package');
// Left set, it would have the conformance suite test RabbitMQ and not Leveret.
const { RABBITMQ_URL: _, ...env } = process.env;
const projects = config.test.projects.map(({ test }) => test.name).filter((name) => !APART.includes(name));
// On two cores Vitest would take one worker, though most tests spend their time waiting for another process.
const workers = `--maxWorkers=${Math.max(2, availableParallelism() - 1)}`;
runTool('vitest', ['run', workers, ...projects.map((name) => `--project=${name}`), ...filters], { env });
