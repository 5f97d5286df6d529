import { readdirSync, readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';

/** The time-outs only end a test that hangs, so they are far above what a test takes on a busy machine. */
const project = (name, seconds, options) => ({
  test: {
    name,
    include: [`tests/${name}/**/*.test.js`],
    testTimeout: seconds * 1000,
    hookTimeout: seconds * 1000,
    expect: { poll: { timeout: (seconds * 1000) / 3 } },
    ...options,
  },
});
/** For files that change nothing global. A process for each would take longer to start than its tests take. */
const shared = { isolate: false };
const packed = { globalSetup: 'tests/packaging/pack.js' };

/** The files of the conformance suite whose expectations depend on the release of RabbitMQ. */
const conformance = new URL('tests/conformance/', import.meta.url);
const byRelease = readdirSync(conformance, { recursive: true })
  .filter(
    (file) => file.endsWith('.test.js') && readFileSync(new URL(file, conformance), 'utf8').includes('/release.js'),
  )
  .map((file) => `tests/conformance/${file}`);
const conformanceAs = (release) =>
  project(`conformance-${release}`, 60, { include: byRelease, env: { LEVERET_RABBITMQ: release }, ...shared });

export default defineConfig({
  test: {
    projects: [
      project('api', 60),
      project('conformance', 60, shared),
      conformanceAs('3.13'),
      conformanceAs('4.3'),
      project('server', 60),
      project('storage', 120),
      project('tabs', 120),
      project('playground', 120),
      project('packaging', 180, packed),
      project('testing', 180, packed),
      project('web', 180, packed),
      project('clients', 60),
      // Needs Bun, Deno and Firefox, and builds the package again from git, so `npm test` leaves it out.
      project('platforms', 180, { include: ['tests/**/*.platforms.js'], ...packed }),
      // Needs the RabbitMQ that RABBITMQ_URL names, so `npm test` leaves it out.
      project('reference', 120, { include: ['tests/**/*.reference.js'] }),
    ],
  },
});
