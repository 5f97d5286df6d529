import { fileURLToPath } from 'node:url';
import { deflateSync } from 'node:zlib';
import { preview } from 'vite';

export const FOLDER = fileURLToPath(new URL('../../pkg/dist/www', import.meta.url));

/** The fragment of a link that shares this design. */
export const linkTo = (design) => `#design=${deflateSync(JSON.stringify(design)).toString('base64url')}`;

/** Serves the built page as a static host would: on loopback, from a sub-path, with 404 for all else. */
export async function serveSite() {
  const server = await preview({
    configFile: false,
    logLevel: 'silent',
    appType: 'mpa',
    base: '/some/folder/',
    build: { outDir: FOLDER },
    preview: { host: '127.0.0.1', port: 0 },
  });
  return { url: server.resolvedUrls.local[0], close: () => server.close() };
}
