import { brotliDecompressSync } from 'node:zlib';

export function unpack(base64: string): Uint8Array<ArrayBuffer> {
  return brotliDecompressSync(Buffer.from(base64, 'base64'), { chunkSize: 1 << 20 });
}
