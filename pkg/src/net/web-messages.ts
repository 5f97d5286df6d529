// How each protocol rides on a WebSocket, whether that is a real one or one in the page.
import type { Protocol } from '../engine/transport.ts';
import { decoder } from '../utf8.ts';

/** The codes that a WebSocket closes with. */
export const CloseCode = { normal: 1000, unsupportedData: 1003, noStatus: 1005, abnormal: 1006, tooBig: 1009 } as const;

const SUBPROTOCOLS: Record<Protocol, readonly string[]> = {
  amqp: ['amqp'],
  stomp: ['v12.stomp', 'v11.stomp', 'v10.stomp'],
  mqtt: ['mqtt', 'mqttv3.1'],
};

/** The best of those that a client offers, if any will do. */
export function chooseSubprotocol(protocol: Protocol, offered: readonly string[]): string | undefined {
  return SUBPROTOCOLS[protocol].find((each) => offered.includes(each));
}

/** The protocol that a client's offers are for. */
export function protocolOffered(offered: readonly string[]): Protocol | undefined {
  return (Object.keys(SUBPROTOCOLS) as Protocol[]).find((protocol) => chooseSubprotocol(protocol, offered));
}

/** By the first byte that its client sends: the `A` of `AMQP`, or MQTT's CONNECT. STOMP's commands to connect start with neither. */
export function protocolStartedBy([first]: Uint8Array): Protocol {
  return first === 0x41 ? 'amqp' : first === 0x10 ? 'mqtt' : 'stomp';
}

/** MQTT's specification has its clients say so. */
export const needsSubprotocol = (protocol: Protocol): boolean => protocol === 'mqtt';

/** Only STOMP can go in text messages. */
export const isTextual = (protocol: Protocol): boolean => protocol === 'stomp';

const NUL = 0;
const LF = 10;
const CONTENT_LENGTH = /\ncontent-length:(\d+)\n/;

/** Cuts what the broker has written into messages. STOMP's clients expect one frame in each, and the others any bytes. */
export function messagesOf(protocol: Protocol, bytes: Uint8Array): Uint8Array[] {
  if (protocol !== 'stomp') return [bytes];
  const frames: Uint8Array[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = bytes[start] === LF ? start + 1 : endOfFrame(bytes, start);
    frames.push(bytes.subarray(start, end));
    start = end;
  }
  return frames;
}

function endOfFrame(bytes: Uint8Array, start: number): number {
  let body = start;
  do body = bytes.indexOf(LF, body) + 1;
  while (body > 0 && bytes[body] !== LF);
  if (body === 0) return bytes.length;
  const [, length = 0] = CONTENT_LENGTH.exec(decoder.decode(bytes.subarray(start, body))) ?? [];
  const end = bytes.indexOf(NUL, body + 1 + Number(length)) + 1 || bytes.length;
  return bytes[end] === LF ? end + 1 : end;
}
