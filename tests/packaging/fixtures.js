import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { preview } from 'vite';
import { onTestFinished } from 'vitest';

export const APP = fileURLToPath(new URL('app', import.meta.url));

/** What app/scenario.js gives wherever it runs. */
export const OUTCOME = 'billing.error: déclinée, from 1970; expired: late; 2 + 2 = 4; refused with 404';

/** Serves a folder of the app as plain files until the test ends. `handle` is a middleware that comes first. */
export async function serve(app, folder, handle = (_request, _response, next) => next()) {
  const server = await preview({
    root: app.directory,
    appType: 'mpa',
    logLevel: 'error',
    build: { outDir: join(app.directory, folder) },
    preview: { host: '127.0.0.1', port: 0 },
    plugins: [{ name: 'handle', configurePreviewServer: ({ middlewares }) => void middlewares.use(handle) }],
  });
  onTestFinished(() => server.close());
  return server.resolvedUrls.local[0];
}
