import type { IncomingMessage, ServerResponse } from 'node:http';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import sirv from 'sirv';

// Not by `new URL`, since under jsdom and happy-dom that is not Node's.
/** `dev` only has it look for each file when asked, and not list them all at the start. */
const serveFile = sirv(join(dirname(fileURLToPath(import.meta.url)), 'www'), { dev: true, etag: true });

/** Serves a file of the web page, or calls `onMissing`. */
export function servePage(request: IncomingMessage, response: ServerResponse, onMissing: () => void): void {
  // sirv only pipes the file. An error would end the process, and a client that left would keep the file open.
  response.once('pipe', (file: Readable) => {
    file.on('error', () => response.destroy());
    response.on('close', () => file.destroy());
  });
  serveFile(request, response, onMissing);
}
