import { parseArgs } from 'node:util';
import { RELEASES } from '../release.ts';
import type { RabbitMQRelease } from '../types/options.ts';

export const HELP = `Runs a RabbitMQ-compatible broker and its web page until stopped.

Usage: leveret [options]
       leveret repair DIR    salvages what can be read of a damaged store

Options:
  --port PORT          AMQP port; 0 picks a free one (default 5672, or 5671 with TLS)
  --http-port PORT     port of the web page and management API (default 15672, or 15671 with TLS)
  --no-http            serves AMQP only
  --host HOST          address to listen on (default 127.0.0.1, this machine only)
  --rabbitmq RELEASE   behaves as RabbitMQ 3.13, 4.2 or 4.3 (default 4.2)
  --data DIR           keeps durable queues and persistent messages here (default: memory only)
  --definitions FILE   imports RabbitMQ's definitions.json at the start
  --memory-limit SIZE  blocks publishers above this, such as 512MiB (default 1GiB, at most 2GiB)
  --tls-cert FILE      serves both ports over TLS with this PEM certificate chain
  --tls-key FILE       its private key; if encrypted, set LEVERET_TLS_PASSPHRASE
  --tls-ca FILE        admits only clients with a certificate signed by this authority
  -h, --help           prints this
  -v, --version        prints the version`;

const TEXT = { type: 'string' } as const;
const OPTIONS = {
  port: TEXT,
  'http-port': TEXT,
  'no-http': { type: 'boolean' },
  host: TEXT,
  rabbitmq: TEXT,
  data: TEXT,
  definitions: TEXT,
  'memory-limit': TEXT,
  'tls-cert': TEXT,
  'tls-key': TEXT,
  'tls-ca': TEXT,
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const;

const UNITS: Record<string, number> = { '': 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 };

/** The command line is wrong. */
export class UsageError extends Error {}

export interface Settings {
  port: number | undefined;
  httpPort: number | undefined;
  host: string | undefined;
  rabbitmq: RabbitMQRelease | undefined;
  data: string | undefined;
  definitions: string | undefined;
  memoryLimit: number | undefined;
  /** Paths. */
  tls: { cert: string; key: string; ca: string | undefined } | undefined;
}

export type Command =
  { name: 'help' | 'version' } | { name: 'repair'; directory: string } | { name: 'serve'; settings: Settings };

export function parseCommand(args: string[]): Command {
  const { values, positionals } = parse(args);
  if (values.help) return { name: 'help' };
  if (values.version) return { name: 'version' };
  if (positionals.length === 0) return { name: 'serve', settings: settingsFrom(values) };
  const [name, directory] = positionals;
  // It is not quoted, since a stray argument may be a password.
  if (name !== 'repair') throw new UsageError("unexpected argument: the only command is 'repair'");
  if (!directory || args.length > 2) throw new UsageError('repair takes one directory and no options');
  return { name, directory };
}

function parse(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    // What follows its first sentence is advice on positional arguments, which this command hardly has.
    throw new UsageError((error as Error).message.replace(/\.\s.*/s, ''));
  }
}

function settingsFrom(values: ReturnType<typeof parse>['values']): Settings {
  for (const [flag, value] of Object.entries(values)) if (value === '') throw new UsageError(`--${flag} is empty`);
  const { host, data, definitions, 'tls-cert': cert, 'tls-key': key, 'tls-ca': ca } = values;
  const tls = cert && key ? { cert, key, ca } : undefined;
  if (!tls && (cert || key || ca)) throw new UsageError('TLS needs both --tls-cert and --tls-key');
  if (values['no-http'] && values['http-port']) throw new UsageError('--no-http and --http-port exclude each other');
  const httpPort = values['no-http'] ? undefined : (port(values['http-port'], '--http-port') ?? (tls ? 15671 : 15672));
  const memoryLimit = size(values['memory-limit']);
  return {
    port: port(values.port, '--port'),
    httpPort,
    host,
    rabbitmq: release(values.rabbitmq),
    data,
    definitions,
    memoryLimit,
    tls,
  };
}

function release(text: string | undefined): RabbitMQRelease | undefined {
  const found = RELEASES.find((each) => each === text);
  if (found || text === undefined) return found;
  throw new UsageError(`--rabbitmq must be one of ${RELEASES.join(', ')}, not '${text}'`);
}

function port(text: string | undefined, flag: string): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) <= 0xffff) return Number(text);
  throw new UsageError(`${flag} must be a number from 0 to 65535, not '${text}'`);
}

function size(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([kmg]i?b)?$/.exec(text.toLowerCase()) ?? [];
  const bytes = Math.floor(Number(amount) * (UNITS[unit] as number));
  if (bytes >= 1 && bytes <= 2 ** 31) return bytes;
  throw new UsageError(`--memory-limit must be a size up to 2GiB, such as 512MiB, not '${text}'`);
}
