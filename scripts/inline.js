// Puts a piece of wasm into a module, packed once for each platform: `#packed/NAME` leads to the right one. Packed first,
// it survives Base64 and gzip at its packed size, where plain it would come out two thirds larger.
import { brotliCompressSync, constants } from 'node:zlib';
import * as zstd from '@bokuweb/zstd-wasm';
import { split } from './split.js';

await zstd.init();

/** Returns the text of each file, by its path. */
export function inline(name, wasm, isQuick) {
  const { streams, layout } = split(wasm);
  const source = (packed) => `export default ${JSON.stringify({ name, layout, base64: packed.toString('base64') })};\n`;
  const params = { [constants.BROTLI_PARAM_QUALITY]: isQuick ? 1 : 11 };
  // Zstandard does better with a frame for each stream, and reads them back as one.
  const frames = streams.map((stream) => zstd.compress(stream, isQuick ? 1 : 22));
  return {
    [`brotli/${name}.js`]: source(brotliCompressSync(Buffer.concat(streams), { params })),
    [`zstd/${name}.js`]: source(Buffer.concat(frames)),
    [`brotli/${name}.d.ts`]: `import type { Piece } from '../../src/engine/piece.ts';
declare const piece: Piece<'${name}'>;
export default piece;
`,
  };
}
