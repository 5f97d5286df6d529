// The three ways for an engine to start: empty, from a snapshot, or from storage.
import { openDisk } from '#platform';
import * as check from '../check.ts';
import { asBytes } from '../codec/bytes.ts';
import { RANGES } from '../ranges.ts';
import { checkRelease, checkSwitches } from '../release.ts';
import { type Disk, openingError } from '../storage/disk.ts';
import type { BrokerOptions, MqttOptions, StompOptions } from '../types/options.ts';
import { Instance, type Settings } from './core.ts';
import { Engine } from './engine.ts';

const DEFAULT_MEMORY_LIMIT = 2 ** 30;
const DEFAULT_HISTORY = 10_000;
const SEEDED_TIME = Date.UTC(2025, 0, 1);

// Taken now, before a test can fake it. Web Crypto is slow to load, and the core's generator is not cryptographic anyway.
const { random } = Math;
const randomSeed = (): number => Math.floor(random() * 2 ** 53);

const checkAnonymousLogin: check.Check<BrokerOptions['anonymousLogin']> = (value, what) => {
  if (value === false) return false;
  const { username, password } = check.record(value, what);
  return { username: check.name(username, `${what}.username`), password: check.secret(password, `${what}.password`) };
};

const STOMP_CHECKS: check.Checks<StompOptions> = {
  defaultUser: check.name,
  defaultPass: check.secret,
  defaultVhost: check.name,
  defaultTopicExchange: check.name,
  defaultNackRequeue: check.flag,
  implicitConnect: check.flag,
  hideServerInfo: check.flag,
  maxFrameSize: check.integer(...RANGES.stompFrameSize),
};

const MQTT_CHECKS: check.Checks<MqttOptions> = {
  allowAnonymous: check.flag,
  disconnectOnUnauthorized: check.flag,
  vhost: check.name,
  exchange: check.name,
  prefetch: check.integer(...RANGES.mqttPrefetch),
  // MQTT's own way to say for ever.
  maxSessionExpiry: (value, what) => (value === Infinity ? 0xffff_ffff : check.long(value, what)),
  maxConnectSize: check.integer(...RANGES.mqttPacketSize),
  maxPacketSize: check.integer(...RANGES.mqttPacketSize),
  topicAliasMaximum: check.short,
  durableQueueType: check.oneOf('classic', 'quorum'),
};

export const BROKER_CHECKS: check.Checks<BrokerOptions> = {
  rabbitmq: checkRelease,
  permitDeprecated: checkSwitches,
  definitions: check.anything,
  clock: check.oneOf('system', 'manual'),
  history: (value, what) => (typeof value === 'boolean' ? Number(value) * DEFAULT_HISTORY : check.long(value, what)),
  seed: check.count,
  memoryLimit: check.integer(...RANGES.memoryLimit),
  redeclare: check.oneOf('refuse', 'ignore'),
  maxMessageSize: check.integer(...RANGES.maxMessageSize),
  consumerTimeout: check.integer(1, Number.MAX_SAFE_INTEGER),
  heartbeat: check.short,
  frameMax: check.integer(...RANGES.frameMax),
  channelMax: check.integer(1, 0xffff),
  maxConnections: check.integer(...RANGES.maxConnections),
  defaultQueueType: check.oneOf('classic', 'quorum', 'stream'),
  loopbackUsers: check.listOf(check.name),
  anonymousLogin: checkAnonymousLogin,
  authMechanisms: check.listOf(check.oneOf('PLAIN', 'AMQPLAIN', 'ANONYMOUS')),
  stomp: (value, what) => check.options(check.record(value, what), STOMP_CHECKS),
  mqtt: (value, what) => check.options(check.record(value, what), MQTT_CHECKS),
};

export function settingsFrom(options: BrokerOptions | undefined): Settings {
  const {
    clock,
    history = 0,
    seed,
    memoryLimit = DEFAULT_MEMORY_LIMIT,
    redeclare,
    rabbitmq,
    permitDeprecated = {},
    anonymousLogin: login,
    ...rules
  } = check.options(options, BROKER_CHECKS);
  const featuresSetTo = (on: boolean) =>
    Object.entries(permitDeprecated).flatMap(([name, value]) => (value === on ? [name] : []));
  const manualTime = clock === 'manual' ? (seed === undefined ? Date.now() : SEEDED_TIME) : undefined;
  return {
    release: rabbitmq,
    permitted: featuresSetTo(true),
    denied: featuresSetTo(false),
    entropy: randomSeed(),
    seed: seed ?? randomSeed(),
    manual_time: manualTime,
    memory_limit: memoryLimit,
    history: Number(history),
    ignore_redeclare: redeclare === 'ignore',
    max_message_size: rules.maxMessageSize,
    consumer_timeout: rules.consumerTimeout,
    heartbeat: rules.heartbeat,
    frame_max: rules.frameMax,
    channel_max: rules.channelMax,
    max_connections: rules.maxConnections,
    default_queue_type: rules.defaultQueueType,
    loopback_users: rules.loopbackUsers?.slice(),
    anonymous_login: login === false ? [] : login && [login.username, login.password],
    auth_mechanisms: rules.authMechanisms?.slice(),
    stomp: rules.stomp ?? {},
    mqtt: rules.mqtt ?? {},
  };
}

export function startEmpty(options: BrokerOptions | undefined): Engine {
  const settings = settingsFrom(options);
  const instance = new Instance();
  return new Engine(instance, new instance.Core(settings), settings.manual_time !== undefined);
}

export function startFromSnapshot(snapshot: unknown, options: BrokerOptions | undefined): Engine {
  const [bytes, settings] = [asBytes(snapshot), settingsFrom(options)];
  if (!bytes) throw check.wrongType('snapshot', 'bytes', snapshot);
  const instance = new Instance();
  try {
    return new Engine(instance, instance.Core.restore(settings, bytes), settings.manual_time !== undefined);
  } catch (cause) {
    throw new Error(`cannot restore the snapshot: ${(cause as Error).message}`, { cause });
  }
}

export async function startFromStorage(
  location: string,
  options: BrokerOptions | undefined,
  open = openDisk,
): Promise<Engine> {
  const settings = settingsFrom(options);
  if (check.text(location, 'location') === '') throw new RangeError('location must not be empty');
  let disk: Disk | undefined;
  try {
    disk = await open(location);
    const instance = new Instance();
    const core = instance.Core.open(settings, disk, disk.segmentSize, disk.capacity);
    const engine = new Engine(instance, core, settings.manual_time !== undefined, disk);
    disk.onCapacity = (bytes) => engine.boundary.inBackground(() => engine.call((core) => core.setCapacity(bytes)));
    return engine;
  } catch (cause) {
    await disk?.close();
    throw openingError(location, cause);
  }
}
