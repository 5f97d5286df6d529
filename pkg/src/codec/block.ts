/** A buffer, with the views that are too slow to make or to ask for once for each message. */
export class Block {
  declare readonly bytes: Uint8Array;
  declare readonly buffer: ArrayBufferLike;
  declare readonly view: DataView;

  /** `bytes` must be the whole of its buffer. */
  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
    this.buffer = bytes.buffer;
    this.view = new DataView(this.buffer);
  }
}
