// Puts a wasm file into a module, packed once for each platform; a bundle keeps only the one that it uses. Packed first,
// it survives Base64 and gzip at its packed size, where plain it would come out two thirds larger.
//
//   node scripts/inline.js WASM MODULE_WITHOUT_EXTENSION PROFILE
import { readFileSync, writeFileSync } from 'node:fs';
import { brotliCompressSync, constants } from 'node:zlib';
import * as zstd from '@bokuweb/zstd-wasm';

const [source, target, profile] = process.argv.slice(2);
const [wasm, isQuick] = [readFileSync(source), profile === 'quick'];

await zstd.init();
const packed = Object.entries({
  BROTLI: brotliCompressSync(wasm, { params: { [constants.BROTLI_PARAM_QUALITY]: isQuick ? 1 : 11 } }),
  ZSTD: Buffer.from(zstd.compress(wasm, isQuick ? 1 : 22)),
});
writeFileSync(
  `${target}.js`,
  packed.map(([name, bytes]) => `export const ${name} = '${bytes.toString('base64')}';\n`).join(''),
);
writeFileSync(`${target}.d.ts`, packed.map(([name]) => `export const ${name}: string;\n`).join(''));
