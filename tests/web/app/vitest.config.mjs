import { playwright } from '@vitest/browser-playwright';

const { echo, listener, launchOptions } = JSON.parse(process.env.SETTINGS);
const project = (name, exclude, options) => ({
  test: { name, include: ['*.spec.js'], exclude, testTimeout: 60_000, ...options },
});
const browser = {
  enabled: true,
  headless: true,
  screenshotFailures: false,
  api: { host: '127.0.0.1' },
  provider: playwright({ launchOptions }),
  instances: [{ browser: 'chromium' }],
};

export default {
  test: {
    maxWorkers: 1,
    projects: [
      project('node', [], { include: ['kit.spec.js'], setupFiles: 'ws.js' }),
      project('jsdom', ['worker.spec.js'], { environment: 'jsdom', provide: { echo } }),
      project('browser', ['msw.spec.js'], { browser, provide: { echo, listener } }),
    ],
  },
};
