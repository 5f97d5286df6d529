// The least that copy semantics cost, with no broker at all.

const CHUNK = 32 << 10;

/** Copies a batch of bodies in, copies them out again to new buffers many at a time, and makes a view of each. */
export function copiesAlone(size, batch) {
  const [body, perChunk] = [new Uint8Array(size).fill(1), Math.ceil(CHUNK / size)];
  const held = new Uint8Array(batch * size);
  // As in Leveret, the newest buffer stays alive, so that the allocator does not give its memory back.
  let newest;
  return () => {
    let read = 0;
    for (let index = 0; index < batch; index++) held.set(body, index * size);
    for (let first = 0; first < batch; first += perChunk) {
      newest = new Uint8Array(held.subarray(first * size, (first + perChunk) * size));
      const { buffer, length } = newest;
      for (let start = 0; start < length; start += size) read += new Uint8Array(buffer, start, size)[size - 1];
    }
    return read;
  };
}

/** Turns a batch of values into JSON in one buffer, and reads each back `copies` times. */
export function jsonAlone(make, copies, batch) {
  const [encoder, decoder, held] = [new TextEncoder(), new TextDecoder(), new Uint8Array(CHUNK)];
  let sent = 0;
  return () => {
    for (const end = sent + batch; sent < end; sent++) {
      const { written } = encoder.encodeInto(JSON.stringify(make(sent)), held);
      for (let copy = 0; copy < copies; copy++) JSON.parse(decoder.decode(held.subarray(0, written)));
    }
    return batch;
  };
}
