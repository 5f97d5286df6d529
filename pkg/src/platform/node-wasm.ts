import { brotliDecompressSync } from 'node:zlib';
import { BROTLI } from '../../generated/wasm.js';

export function unpackWasm(): Uint8Array<ArrayBuffer> {
  return brotliDecompressSync(Buffer.from(BROTLI, 'base64'), { chunkSize: 1 << 20 });
}
