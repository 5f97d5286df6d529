// AMQP 0-9-1 frames as bytes. Nothing here checks its input, so a test can build a wrong frame as easily as a right one.
import { METHOD_IDS, methodName } from '../methods.js';

export const PROTOCOL_HEADER = Buffer.from('AMQP\x00\x00\x09\x01');
export const FrameType = { method: 1, header: 2, body: 3, heartbeat: 8 };

const CLOSE = 'replyCode:u16 replyText:str classId:u16 methodId:u16';
const TUNE = 'channelMax:u16 frameMax:u32 heartbeat:u16';
const BIND_EXCHANGE = 'ticket:u16 destination:str source:str routingKey:str noWait:bit arguments:table';
const FIELDS = {
  'connection.start': 'major:u8 minor:u8 properties:table mechanisms:long locales:long',
  'connection.start-ok': 'properties:table mechanism:str response:long locale:str',
  'connection.secure-ok': 'response:long',
  'connection.tune': TUNE,
  'connection.tune-ok': TUNE,
  'connection.open': 'vhost:str capabilities:str insist:bit',
  'connection.close': CLOSE,
  'connection.blocked': 'reason:str',
  'connection.update-secret': 'secret:long reason:str',
  'channel.open': 'outOfBand:str',
  'channel.flow': 'active:bit',
  'channel.flow-ok': 'active:bit',
  'channel.close': CLOSE,
  'access.request': 'realm:str exclusive:bit',
  'access.request-ok': 'ticket:u16',
  'exchange.declare':
    'ticket:u16 exchange:str type:str passive:bit durable:bit autoDelete:bit internal:bit noWait:bit arguments:table',
  'exchange.delete': 'ticket:u16 exchange:str ifUnused:bit noWait:bit',
  'exchange.bind': BIND_EXCHANGE,
  'exchange.unbind': BIND_EXCHANGE,
  'queue.declare':
    'ticket:u16 queue:str passive:bit durable:bit exclusive:bit autoDelete:bit noWait:bit arguments:table',
  'queue.declare-ok': 'queue:str messageCount:u32 consumerCount:u32',
  'queue.bind': 'ticket:u16 queue:str exchange:str routingKey:str noWait:bit arguments:table',
  'queue.purge': 'ticket:u16 queue:str noWait:bit',
  'queue.delete': 'ticket:u16 queue:str ifUnused:bit ifEmpty:bit noWait:bit',
  'basic.qos': 'prefetchSize:u32 prefetchCount:u16 global:bit',
  'basic.consume':
    'ticket:u16 queue:str consumerTag:str noLocal:bit noAck:bit exclusive:bit noWait:bit arguments:table',
  'basic.consume-ok': 'consumerTag:str',
  'basic.cancel': 'consumerTag:str noWait:bit',
  'basic.cancel-ok': 'consumerTag:str',
  'basic.publish': 'ticket:u16 exchange:str routingKey:str mandatory:bit immediate:bit',
  'basic.return': 'replyCode:u16 replyText:str exchange:str routingKey:str',
  'basic.deliver': 'consumerTag:str deliveryTag:u64 redelivered:bit exchange:str routingKey:str',
  'basic.get': 'ticket:u16 queue:str noAck:bit',
  'basic.get-ok': 'deliveryTag:u64 redelivered:bit exchange:str routingKey:str messageCount:u32',
  'basic.ack': 'deliveryTag:u64 multiple:bit',
  'basic.reject': 'deliveryTag:u64 requeue:bit',
  'basic.recover-async': 'requeue:bit',
  'basic.recover': 'requeue:bit',
  'basic.nack': 'deliveryTag:u64 multiple:bit requeue:bit',
  'confirm.select': 'noWait:bit',
};
const fieldsOf = (name) => FIELDS[name]?.split(' ').map((field) => field.split(':')) ?? [];

/** Joins buffers, strings and arrays of octets. */
export const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
export const hex = (digits) => Buffer.from(digits.replaceAll(' ', ''), 'hex');

const unsigned =
  (size) =>
  (value = 0) =>
    hex(value.toString(16).padStart(size * 2, '0'));
export const [u8, u16, u32, u64] = [1, 2, 4, 8].map(unsigned);
export const str = (value = '') => bytes(u8(Buffer.byteLength(value)), value);
export const long = (value = '') => bytes(u32(Buffer.byteLength(value)), value);

/** A table's entries. A `Buffer` value is taken as already encoded, type tag included. */
export const entries = (object) =>
  bytes(...Object.entries(object).flatMap(([key, value]) => [str(key), tagged(value)]));
export const table = (object = {}) => long(Buffer.isBuffer(object) ? object : entries(object));

function tagged(value) {
  if (Buffer.isBuffer(value)) return value;
  if (typeof value === 'string') return bytes('S', long(value));
  if (typeof value === 'boolean') return bytes('t', [Number(value)]);
  return bytes('F', table(value));
}

const ENCODERS = { u8, u16, u32, u64, str, long, table };

export const frame = (type, channel, payload, end = 0xce) => bytes(u8(type), u16(channel), long(payload), [end]);

/** A method frame. Fields that are left out are zero or empty. */
export function method(name, values = {}, channel = name.startsWith('connection.') ? 0 : 1) {
  const parts = METHOD_IDS.get(name).map((id) => u16(id));
  let bit = 0;
  for (const [field, type] of fieldsOf(name)) {
    if (type === 'bit') {
      if (bit === 0) parts.push(u8(0));
      parts.at(-1)[0] |= Number(values[field] ?? false) << bit++;
    } else {
      parts.push(ENCODERS[type](values[field]));
      bit = 0;
    }
  }
  return frame(FrameType.method, channel, bytes(...parts));
}

/** A content header. `properties` holds the flags and then the values. */
export const header = (size, { properties = u16(0), classId = 60, weight = 0, channel = 1 } = {}) =>
  frame(FrameType.header, channel, bytes(u16(classId), u16(weight), u64(size), properties));
export const body = (payload, channel = 1) => frame(FrameType.body, channel, payload);
export const heartbeat = (channel = 0) => frame(FrameType.heartbeat, channel, '');

/** The frames of a whole publish. */
export const message = (fields, content = '', options = {}) =>
  bytes(
    method('basic.publish', fields, options.channel),
    header(Buffer.byteLength(content), options),
    content.length > 0 ? body(content, options.channel) : '',
  );

class Reader {
  #rest;

  constructor(buffer) {
    this.#rest = buffer;
  }

  take(size) {
    const taken = this.#rest.subarray(0, size);
    this.#rest = this.#rest.subarray(size);
    return taken;
  }

  u8 = () => this.take(1).readUInt8();
  u16 = () => this.take(2).readUInt16BE();
  u32 = () => this.take(4).readUInt32BE();
  u64 = () => Number(this.take(8).readBigUInt64BE());
  str = () => this.take(this.u8()).toString();
  long = () => this.take(this.u32()).toString();

  /** Knows only the types that a server's properties use. */
  table() {
    const inner = new Reader(this.take(this.u32()));
    const values = { S: inner.long, t: () => inner.u8() !== 0, F: () => inner.table() };
    const found = {};
    while (inner.#rest.length > 0) found[inner.str()] = values[inner.take(1).toString()]();
    return found;
  }
}

/** Reads a method frame's payload as `{ name, ...fields }`. */
export function decodeMethod(payload) {
  const reader = new Reader(payload);
  const decoded = { name: methodName(reader.u16(), reader.u16()) };
  let bits = [];
  for (const [field, type] of fieldsOf(decoded.name)) {
    if (type !== 'bit') bits = [];
    else if (bits.length === 0) bits = [...reader.u8().toString(2).padStart(8, '0')];
    decoded[field] = type === 'bit' ? bits.pop() === '1' : reader[type]();
  }
  return decoded;
}
