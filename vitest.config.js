import { defineConfig } from 'vitest/config';

const project = (name, options) => ({ test: { name, include: [`tests/${name}/**/*.test.js`], ...options } });
const packed = { globalSetup: 'tests/packaging/pack.js', testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    projects: [
      project('api', { testTimeout: 30_000 }),
      project('conformance', { testTimeout: 60_000 }),
      project('server', { testTimeout: 60_000 }),
      project('storage', { testTimeout: 120_000, hookTimeout: 120_000 }),
      project('playground', { testTimeout: 120_000, hookTimeout: 60_000, expect: { poll: { timeout: 20_000 } } }),
      project('packaging', packed),
      project('testing', packed),
      project('clients', { testTimeout: 60_000 }),
      // Needs Bun, Deno and Firefox, and builds the package again from git, so `npm test` leaves it out.
      project('platforms', { include: ['tests/**/*.platforms.js'], ...packed }),
      // Needs the RabbitMQ that RABBITMQ_URL names, so `npm test` leaves it out.
      project('reference', { include: ['tests/**/*.reference.js'], testTimeout: 120_000, hookTimeout: 120_000 }),
    ],
  },
});
