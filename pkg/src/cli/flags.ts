import { parseArgs } from 'node:util';
import { checkHostName } from '../net/address.ts';
import { checkOrigin } from '../net/origins.ts';
import type { Service } from '../net/services.ts';
import { RELEASES } from '../release.ts';
import type { RabbitMQRelease } from '../types/options.ts';
import { LEVELS, type LogSettings } from './log/printer.ts';
import { checkedBy, type Kind, MAX_MEMORY_LIMIT, oneOf, port, size } from './values.ts';

const [TEXT, TEXTS, SWITCH] = [{ type: 'string' }, { type: 'string', multiple: true }, { type: 'boolean' }] as const;
const OPTIONS = {
  port: TEXT,
  'http-port': TEXT,
  'no-http': SWITCH,
  stomp: SWITCH,
  mqtt: SWITCH,
  'stomp-port': TEXT,
  'mqtt-port': TEXT,
  'web-stomp-port': TEXT,
  'web-mqtt-port': TEXT,
  'web-amqp-port': TEXT,
  host: TEXT,
  'allow-origin': TEXTS,
  'allow-host': TEXTS,
  'tls-cert': TEXT,
  'tls-key': TEXT,
  'tls-ca': TEXT,
  'tls-port': TEXT,
  'https-port': TEXT,
  config: TEXTS,
  set: TEXTS,
  rabbitmq: TEXT,
  data: TEXT,
  definitions: TEXTS,
  'remote-shovels': SWITCH,
  'memory-limit': TEXT,
  'log-level': TEXT,
  'log-format': TEXT,
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const;

type Flag = keyof typeof OPTIONS;

/** The commands besides serving: what each must be given, and the flags that it takes. */
const COMMANDS: Record<'ping' | 'check' | 'repair', { operand?: string; flags: Flag[] }> = {
  ping: { flags: ['port', 'host', 'config', 'set'] },
  check: { operand: 'file or folder', flags: ['rabbitmq', 'config', 'set'] },
  repair: { operand: 'directory', flags: [] },
};

export const pageOrigin = checkedBy(checkOrigin, 'an origin, such as https://app.example.com, or *');
const hostName = checkedBy(checkHostName, "a host's name with no port");

/** The command line is wrong. */
export class UsageError extends Error {}

export interface Flags {
  /** Those that get their usual ports, unless they are given others. */
  services: Set<Service>;
  ports: Partial<Record<Service, number>>;
  tlsPorts: Partial<Record<Service, number>>;
  host: string | undefined;
  allowOrigins: string[] | undefined;
  allowHosts: string[] | undefined;
  /** Paths. */
  tls: { cert: string; key: string; ca: string | undefined } | undefined;
  config: string[];
  set: [key: string, value: string][];
  rabbitmq: RabbitMQRelease | undefined;
  data: string | undefined;
  definitions: string[] | undefined;
  remoteShovels: boolean;
  memoryLimit: number | undefined;
  logLevel: LogSettings['level'] | undefined;
  logFormat: LogSettings['format'] | undefined;
}

export type Command =
  { name: 'help' | 'version' } | { name: 'serve' | 'ping' | 'check' | 'repair'; path: string; flags: Flags };

export function parseCommand(args: string[]): Command {
  const { values, positionals } = parse(args);
  if (values.help) return { name: 'help' };
  if (values.version) return { name: 'version' };
  const [name, path = ''] = positionals;
  if (name === undefined) return { name: 'serve', path, flags: flagsFrom(values) };
  // It is not quoted, since a stray argument may be a password.
  if (name !== 'ping' && name !== 'check' && name !== 'repair') {
    throw new UsageError("unexpected argument: the commands are 'ping', 'check' and 'repair'");
  }
  const { operand, flags } = COMMANDS[name];
  const isStray = (flag: string): boolean => !flags.includes(flag as Flag);
  if (positionals.length !== (operand ? 2 : 1) || (operand && !path) || Object.keys(values).some(isStray)) {
    const options = flags.length > 0 ? `only ${flags.map((flag) => `--${flag}`).join(', ')}` : 'no options';
    throw new UsageError(`${name} takes ${operand ? `one ${operand} and ` : ''}${options}`);
  }
  return { name, path, flags: flagsFrom(values) };
}

function parse(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    // What follows its first sentence is advice on positional arguments, which this command hardly has.
    throw new UsageError((error as Error).message.replace(/\.\s.*/s, ''));
  }
}

function read<T>(flag: Flag, text: string, kind: Kind<T>): T {
  const value = kind.read(text);
  if (value === undefined) throw new UsageError(`--${flag} must be ${kind.wanted}, not '${text}'`);
  return value;
}

function flagsFrom(values: ReturnType<typeof parse>['values']): Flags {
  for (const [flag, value] of Object.entries(values)) {
    if ([value].flat().includes('')) throw new UsageError(`--${flag} is empty`);
  }
  const get = <T>(flag: Flag, kind: Kind<T>): T | undefined => {
    const text = values[flag];
    return typeof text === 'string' ? read(flag, text, kind) : undefined;
  };
  const { host, data, definitions, config = [], 'tls-cert': cert, 'tls-key': key, 'tls-ca': ca } = values;
  const tls = cert && key ? { cert, key, ca } : undefined;
  if (!tls && (cert || key || ca)) throw new UsageError('TLS needs both --tls-cert and --tls-key');
  for (const flag of ['http-port', 'https-port'] as const) {
    if (values['no-http'] && values[flag]) throw new UsageError(`--no-http and --${flag} exclude each other`);
  }
  const services = new Set<Service>(values['no-http'] ? ['amqp'] : ['amqp', 'http']);
  if (values.stomp) services.add('stomp').add('webStomp');
  if (values.mqtt) services.add('mqtt').add('webMqtt');
  return {
    services,
    ports: {
      amqp: get('port', port),
      http: get('http-port', port),
      stomp: get('stomp-port', port),
      mqtt: get('mqtt-port', port),
      webAmqp: get('web-amqp-port', port),
      webStomp: get('web-stomp-port', port),
      webMqtt: get('web-mqtt-port', port),
    },
    tlsPorts: { amqp: get('tls-port', port), http: get('https-port', port) },
    host,
    allowOrigins: values['allow-origin']?.map((text) => read('allow-origin', text, pageOrigin)),
    allowHosts: values['allow-host']?.map((text) => read('allow-host', text, hostName)),
    tls,
    config,
    set: (values.set ?? []).map(keyAndValue),
    rabbitmq: get('rabbitmq', oneOf(...RELEASES)),
    data,
    definitions,
    remoteShovels: values['remote-shovels'] ?? false,
    memoryLimit: get('memory-limit', size(MAX_MEMORY_LIMIT, 'a size up to 2GiB, such as 512MiB')),
    logLevel: get('log-level', oneOf(...LEVELS)),
    logFormat: get('log-format', oneOf('text', 'json')),
  };
}

function keyAndValue(text: string): [string, string] {
  const [, key, value] = /^\s*([^\s=]+)\s*=\s*(.+)$/s.exec(text) ?? [];
  if (!key || !value) throw new UsageError('--set takes KEY=VALUE');
  return [key, value];
}
