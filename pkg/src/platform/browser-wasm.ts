import { decompress } from 'fzstd';
import { ZSTD } from '../../generated/wasm.js';

/** A browser's own decompression is asynchronous, and `new Broker()` is not. */
export function unpackWasm(): Uint8Array<ArrayBuffer> {
  const binary = atob(ZSTD);
  return decompress(
    new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index)),
  ) as Uint8Array<ArrayBuffer>;
}
