// The least that copy semantics cost, with no broker at all.

const BATCH = 32 << 10;

/** Copies bodies in, copies them out again many at a time, and makes a view of each. */
export function copiesAlone(size) {
  const [body, count] = [new Uint8Array(size).fill(1), Math.ceil(BATCH / size)];
  const inbox = new Uint8Array(count * size);
  return () => {
    let read = 0;
    for (let round = 0; round < 30; round++) {
      for (let index = 0; index < count; index++) inbox.set(body, index * size);
      const { buffer } = new Uint8Array(inbox);
      for (let index = 0; index < count; index++) read += new Uint8Array(buffer, index * size, size)[size - 1];
    }
    return read;
  };
}
