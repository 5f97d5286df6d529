export interface Layout {
  /** By opcode, the stream of its operand, or 0 if that is among the opcodes. */
  readonly streamOf: readonly number[];
  readonly starts: readonly number[];
  /** From here on, the bytes are as they were in the file. */
  readonly end: number;
}

/** The stream of loads and stores, whose alignments are in the last stream. */
const OFFSETS = 1;

/** Makes the wasm file again from the streams that scripts/split.js sorted it into. */
export function join(streams: Uint8Array, layout: Layout): Uint8Array<ArrayBuffer> {
  const { end } = layout;
  const streamOf = Uint8Array.from(layout.streamOf);
  const cursors = Int32Array.from(layout.starts);
  const wasm = new Uint8Array(streams.length);
  wasm.set(streams.subarray(end), end);

  for (let from = 0, to = 0, alignment = cursors.at(-1) as number; to < end; ) {
    const opcode = streams[from++] as number;
    wasm[to++] = opcode;
    const stream = streamOf[opcode] as number;
    if (stream === 0) continue;
    if (stream === OFFSETS) wasm[to++] = streams[alignment++] as number;
    let cursor = cursors[stream] as number;
    do wasm[to++] = streams[cursor] as number;
    while ((streams[cursor++] as number) > 0x7f);
    cursors[stream] = cursor;
  }
  return wasm;
}
