import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import sirv from 'sirv';

/** Makes the package's names global. `outcome` turns a call into its value, or the `code` of its error. */
const KIT = `
  import * as core from '/browser.js';
  import * as web from '/web.browser.js';
  const outcome = (call) => call.catch((error) => error.code ?? error.name);
  Object.assign(globalThis, core, web, { outcome, uncaught: [] });
  addEventListener('error', ({ message }) => uncaught.push(message));
  addEventListener('unhandledrejection', ({ reason }) => uncaught.push(String(reason)));`;

const WORKER = `${KIT}
  onmessage = async ({ data: [code, gate] }) => {
    globalThis.freeze = () => Atomics.wait(gate, 0, 0);
    postMessage(await eval(code));
  };`;

/** Shared memory, which a worker is frozen with, is only for isolated pages. */
const ISOLATED = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' };

/** Serves the built package on loopback, with a page that has loaded it. */
export async function servePage() {
  const files = sirv(fileURLToPath(new URL('../../pkg/dist', import.meta.url)), { dev: true });
  const server = createServer((request, response) => {
    response.setHeaders(new Map(Object.entries(ISOLATED)));
    const send = (type, body) => response.writeHead(200, { 'content-type': type }).end(body);
    if (request.url === '/') send('text/html', `<script type="module">${KIT}</script>`);
    else if (request.url === '/worker.js') send('text/javascript', WORKER);
    else files(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/`, close: () => server.close() };
}
