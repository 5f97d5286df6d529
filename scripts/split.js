// Sorts the bytes of a wasm file into streams: one for the opcodes, and one for each kind of operand. Like compresses
// better beside like, here by a seventh. pkg/src/engine/join.ts puts them back.
//
// This need not parse wasm exactly. A byte taken for the wrong thing costs a little room, and comes back all the same.

const CODE_SECTION = 10;

/** The first and last opcode of each group that shares a stream. Their operand is a LEB128 number. */
const GROUPS = Object.values({
  // Must come first: joining knows stream 1 as the one whose operand follows an alignment.
  loadsAndStores: [0x28, 0x3e],
  branches: [0x0c, 0x0d],
  calls: [0x10, 0x10],
  locals: [0x20, 0x22],
  constants: [0x41, 0x41],
  wideConstants: [0x42, 0x42],
});

/** By opcode, the stream of its operand, or 0 if that stays among the opcodes. */
const STREAM_OF = Array.from(
  { length: 256 },
  (_, opcode) => 1 + GROUPS.findIndex(([first, last]) => first <= opcode && opcode <= last),
);

/** Zero if there is none. */
function endOfCode(wasm) {
  let at = 8;
  while (at < wasm.length) {
    const section = wasm[at++];
    let [size, shift] = [0, 0];
    do size |= (wasm[at] & 0x7f) << (7 * shift++);
    while (wasm[at++] > 0x7f);
    at += size;
    if (section === CODE_SECTION) return at;
  }
  return 0;
}

/** The streams, then the rest of the file as it was; and the layout that joining them needs once they are end to end. */
export function split(wasm) {
  const [opcodes, alignments] = [[], []];
  const streams = [opcodes, ...GROUPS.map(() => []), alignments];
  const end = endOfCode(wasm);
  let at = 0;
  while (at < end) {
    const stream = STREAM_OF[wasm[at]];
    opcodes.push(wasm[at++]);
    if (stream === 0) continue;
    if (stream === 1) alignments.push(wasm[at++]);
    do streams[stream].push(wasm[at]);
    while (wasm[at++] > 0x7f);
  }

  const starts = streams.map((_, index) => streams.slice(0, index).reduce((sum, { length }) => sum + length, 0));
  return {
    streams: [...streams, wasm.subarray(at)].map((stream) => Buffer.from(stream)),
    layout: { streamOf: STREAM_OF, starts, end: at },
  };
}
