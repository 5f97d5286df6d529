import { readdirSync, readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';

const project = (name, options) => ({ test: { name, include: [`tests/${name}/**/*.test.js`], ...options } });
const packed = { globalSetup: 'tests/packaging/pack.js', testTimeout: 180_000, hookTimeout: 180_000 };

/** The files of the conformance suite whose expectations depend on the release of RabbitMQ. */
const conformance = new URL('tests/conformance/', import.meta.url);
const byRelease = readdirSync(conformance, { recursive: true })
  .filter(
    (file) => file.endsWith('.test.js') && readFileSync(new URL(file, conformance), 'utf8').includes('/release.js'),
  )
  .map((file) => `tests/conformance/${file}`);
const conformanceAs = (release) =>
  project(`conformance-${release}`, { include: byRelease, env: { LEVERET_RABBITMQ: release }, testTimeout: 60_000 });

export default defineConfig({
  test: {
    projects: [
      project('api', { testTimeout: 30_000 }),
      project('conformance', { testTimeout: 60_000 }),
      conformanceAs('3.13'),
      conformanceAs('4.3'),
      project('server', { testTimeout: 60_000 }),
      project('storage', { testTimeout: 120_000, hookTimeout: 120_000 }),
      project('tabs', { testTimeout: 120_000, hookTimeout: 120_000 }),
      project('playground', { testTimeout: 120_000, hookTimeout: 60_000, expect: { poll: { timeout: 20_000 } } }),
      project('packaging', packed),
      project('testing', packed),
      project('web', packed),
      project('clients', { testTimeout: 60_000 }),
      // Needs Bun, Deno and Firefox, and builds the package again from git, so `npm test` leaves it out.
      project('platforms', { include: ['tests/**/*.platforms.js'], ...packed }),
      // Needs the RabbitMQ that RABBITMQ_URL names, so `npm test` leaves it out.
      project('reference', { include: ['tests/**/*.reference.js'], testTimeout: 120_000, hookTimeout: 120_000 }),
    ],
  },
});
