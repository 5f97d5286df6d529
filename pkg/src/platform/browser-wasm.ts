import { inflateSync, strToU8 } from 'fflate';
import { DEFLATE } from '../../generated/wasm.js';

/** A browser's own decompression is asynchronous, and `new Broker()` is not. */
export function unpackWasm(): Uint8Array<ArrayBuffer> {
  return inflateSync(strToU8(atob(DEFLATE), true));
}
