// Puts a wasm file into a module, packed once for each platform; a bundle keeps only the one that it uses. Packed first,
// it survives Base64 and gzip at its packed size, where plain it would come out two thirds larger.
//
//   node scripts/inline.js WASM MODULE_WITHOUT_EXTENSION PROFILE
import { readFileSync, writeFileSync } from 'node:fs';
import { brotliCompressSync, constants } from 'node:zlib';
import * as zstd from '@bokuweb/zstd-wasm';
import { split } from './split.js';

const [source, target, profile] = process.argv.slice(2);
const isQuick = profile === 'quick';
const { bytes: streams, layout } = split(readFileSync(source));

await zstd.init();
const packed = {
  BROTLI: brotliCompressSync(streams, { params: { [constants.BROTLI_PARAM_QUALITY]: isQuick ? 1 : 11 } }),
  ZSTD: Buffer.from(zstd.compress(streams, isQuick ? 1 : 22)),
};
writeFileSync(
  `${target}.js`,
  `export const BROTLI = '${packed.BROTLI.toString('base64')}';
export const ZSTD = '${packed.ZSTD.toString('base64')}';
export const LAYOUT = ${JSON.stringify(layout)};
`,
);
writeFileSync(
  `${target}.d.ts`,
  `export const BROTLI: string;
export const ZSTD: string;
export const LAYOUT: { streamOf: number[]; starts: number[]; end: number };
`,
);
