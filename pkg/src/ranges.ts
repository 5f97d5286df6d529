const MIB = 2 ** 20;

/** The least and the most that a broker's numeric options may be, whether they come from a program or from a file. */
export const RANGES = {
  memoryLimit: [1, 2048 * MIB],
  maxMessageSize: [1, 512 * MIB],
  frameMax: [4096, 128 * MIB],
  maxConnections: [0, 65_536],
  stompFrameSize: [1, 512 * MIB],
  mqttPrefetch: [1, 0xffff],
  mqttPacketSize: [1, 256 * MIB - 1],
} as const;
