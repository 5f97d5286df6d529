// The keys that are options of the broker.

import { totalmem } from 'node:os';
import { RANGES } from '../../ranges.ts';
import { DEPRECATED_FEATURES } from '../../release.ts';
import type { BrokerOptions } from '../../types/options.ts';
import type { Flags } from '../flags.ts';
import { either, flag, fraction, integer, type Kind, MAX_MEMORY_LIMIT, meaning, size } from '../values.ts';
import { readLoginRules } from './access.ts';
import type { Conf } from './conf.ts';
import { readMqttOptions, readStompOptions } from './protocols.ts';

const [, MAX_CONNECTIONS] = RANGES.maxConnections;
const [MIN_FRAME, MAX_FRAME] = RANGES.frameMax;

const memorySize = size(Number.MAX_SAFE_INTEGER, 'a size, such as 512MiB or 2GB');

/** Here alone, RabbitMQ takes `KB` and `MB` for powers of two. */
const frameSize: Kind<number> = {
  wanted: `0, or a number from ${MIN_FRAME} to ${MAX_FRAME}`,
  read(text) {
    const bytes = text === '0' ? 0 : size(MAX_FRAME, '').read(text.replace(/(?<=[km])b$/i, 'ib'));
    return bytes && bytes < MIN_FRAME ? undefined : bytes;
  },
};

const queueType = meaning({
  classic: 'classic',
  quorum: 'quorum',
  stream: 'stream',
  rabbit_classic_queue: 'classic',
  rabbit_quorum_queue: 'quorum',
  rabbit_stream_queue: 'stream',
});

export function readBrokerOptions(conf: Conf, { rabbitmq, memoryLimit }: Flags): BrokerOptions {
  // RabbitMQ 4.3 has new names for two keys, and still reads the old ones.
  const channels =
    conf.get('max_channels_per_connection', integer(0, 0xffff)) ?? conf.get('channel_max', integer(0, 0xffff));
  const count = either(integer(0), meaning({ infinity: Infinity }));
  const connections = conf.get('max_connections', count) ?? conf.get('connection_max', count);
  const watermark = readWatermark(conf);
  return {
    rabbitmq,
    memoryLimit: memoryLimit ?? watermark,
    maxMessageSize: conf.get('max_message_size', integer(...RANGES.maxMessageSize)),
    consumerTimeout: conf.get('consumer_timeout', integer(1)),
    heartbeat: conf.get('heartbeat', integer(0, 0xffff)),
    // Zero is no limit. Clients then choose their own size of frame, and the usual offer suits them as well.
    frameMax: conf.get('frame_max', frameSize) || undefined,
    channelMax: channels === 0 ? 0xffff : channels,
    maxConnections: connections && Math.min(connections, MAX_CONNECTIONS),
    defaultQueueType: conf.get('default_queue_type', queueType),
    permitDeprecated: Object.fromEntries(
      DEPRECATED_FEATURES.map((name) => [name, conf.get(`deprecated_features.permit.${name}`, flag)]),
    ),
    ...readLoginRules(conf),
    stomp: readStompOptions(conf),
    mqtt: readMqttOptions(conf),
  };
}

/** As in RabbitMQ, the absolute one beats the relative one, which is a share of the container's memory. */
function readWatermark(conf: Conf): number | undefined {
  const available = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const total = conf.get('total_memory_available_override_value', memorySize) ?? available;
  const share = conf.get('vm_memory_high_watermark.relative', fraction);
  const bytes = conf.get('vm_memory_high_watermark.absolute', memorySize) ?? (share && share * total);
  return bytes === undefined ? undefined : Math.max(1, Math.min(Math.floor(bytes), MAX_MEMORY_LIMIT));
}
