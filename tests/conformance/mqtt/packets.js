// MQTT packets by hand, for what a client library would not send, or would answer at once.

const short = (number) => Buffer.from([number >> 8, number & 0xff]);

/** A string, or any bytes, after its length. */
export const string = (value) => Buffer.concat([short(Buffer.from(value).length), Buffer.from(value)]);

export function varint(number) {
  return number < 0x80 ? [number] : [(number & 0x7f) | 0x80, ...varint(number >> 7)];
}

/** Each part is a buffer, a list of bytes, or text. */
export function packet(first, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([first, ...varint(body.length)]), body]);
}

/** `properties` are bytes, and make it a packet of version 5. */
const withLength = (properties) => (properties ? [...varint(properties.length), ...properties] : []);

export function connect({ clientId = '', username, password, clean = true, keepalive = 0, will, properties } = {}) {
  const flags = (username ? 0xc0 : 0) | (will ? 0x04 : 0) | (clean ? 0x02 : 0);
  const start = [string('MQTT'), [properties ? 5 : 4, flags], short(keepalive), withLength(properties)];
  const lastWords = will ? [withLength(properties && []), string(will.topic), string(will.payload)] : [];
  return packet(0x10, ...start, string(clientId), ...lastWords, ...(username ? [username, password].map(string) : []));
}

export const subscribe = (filter, qos, properties) =>
  packet(0x82, short(1), withLength(properties), string(filter), [qos]);

/** An `id` makes it QoS 1. */
export const publish = (topic, payload, { id, properties } = {}) =>
  packet(id ? 0x32 : 0x30, string(topic), id ? short(id) : [], withLength(properties), payload);

export const puback = (id, ...reason) => packet(0x40, short(id), reason);

export const PINGREQ = packet(0xc0);

/** Returns a function that takes a stream's chunks, and calls `onPacket(first, bytes, start, end)` with each body. */
export function splitter(onPacket) {
  let rest;
  return (chunk) => {
    const bytes = rest ? Buffer.concat([rest, chunk]) : chunk;
    let at = 0;
    for (;;) {
      let [start, length, shift] = [at + 1, 0, 0];
      for (; bytes[start] >= 0x80; shift += 7) length |= (bytes[start++] & 0x7f) << shift;
      const end = start + 1 + (length | (bytes[start] << shift));
      if (end > bytes.length) break;
      onPacket(bytes[at], bytes, start + 1, end);
      at = end;
    }
    rest = at < bytes.length ? bytes.subarray(at) : undefined;
  };
}
