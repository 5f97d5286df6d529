import { decompress } from 'fzstd';

/** A browser's own decompression is asynchronous, and `new Broker()` is not. */
export function unpack(base64: string): Uint8Array<ArrayBuffer> {
  const binary = atob(base64);
  return decompress(
    new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index)),
  ) as Uint8Array<ArrayBuffer>;
}
