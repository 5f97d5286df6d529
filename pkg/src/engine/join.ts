import { LAYOUT } from '../../generated/wasm.js';

/** The stream of loads and stores, whose alignment stays among the opcodes. */
const OFFSETS = 1;

/** Makes the wasm file again from the streams that scripts/split.js sorted it into. */
export function join(streams: Uint8Array): Uint8Array<ArrayBuffer> {
  const { end } = LAYOUT;
  const streamOf = Uint8Array.from(LAYOUT.streamOf);
  const cursors = Int32Array.from(LAYOUT.starts);
  const wasm = new Uint8Array(streams.length);
  wasm.set(streams.subarray(end), end);

  for (let from = 0, to = 0; to < end; ) {
    const opcode = streams[from++] as number;
    wasm[to++] = opcode;
    const stream = streamOf[opcode] as number;
    if (stream === 0) continue;
    if (stream === OFFSETS) wasm[to++] = streams[from++] as number;
    let cursor = cursors[stream] as number;
    do wasm[to++] = streams[cursor] as number;
    while ((streams[cursor++] as number) > 0x7f);
    cursors[stream] = cursor;
  }
  return wasm;
}
