// All that a server starts with.
import type { ListenOptions } from '../../node/listen.ts';
import type { BrokerOptions } from '../../types/options.ts';
import type { GivenPath } from '../files.ts';
import type { Flags } from '../flags.ts';
import type { LogSettings } from '../log/printer.ts';
import { meaning, name, oneOf, text } from '../values.ts';
import { checkRestrictions, type DefaultUser, readDefaultUser } from './access.ts';
import { readBrokerOptions } from './broker.ts';
import type { Conf } from './conf.ts';
import { type Listener, readListeners, readWebOptions } from './listeners.ts';
import { readTls, type Tls } from './tls.ts';

const DEFINITION_KEYS = ['load_definitions', 'definitions.local.path', 'management.load_definitions'];

const level = meaning({
  debug: 'debug',
  info: 'info',
  notice: 'warning',
  warning: 'warning',
  error: 'error',
  critical: 'error',
  alert: 'error',
  emergency: 'error',
  none: 'none',
});

export interface Settings {
  /** Those that it was read from. */
  files: readonly string[];
  broker: BrokerOptions;
  data: string | undefined;
  clusterName: string | undefined;
  defaultUser: DefaultUser | undefined;
  /** Files and folders. */
  definitions: GivenPath[];
  remoteShovels: boolean;
  listeners: (Listener & { tls: Tls | undefined; options: ListenOptions })[];
  log: LogSettings;
  /** The keys that do not apply. */
  ignored: string[];
}

export function readSettings(conf: Conf, flags: Flags): Settings {
  checkRestrictions(conf);
  const listeners = readListeners(conf, flags).map((listener) => ({
    ...listener,
    tls: listener.tlsPrefix ? readTls(conf, listener.tlsPrefix, flags.tls, listener.origin) : undefined,
    options: { ...readWebOptions(conf, listener.service, flags), allowHosts: flags.allowHosts },
  }));
  if (listeners.length === 0) throw new Error('every listener is turned off');
  return {
    files: conf.files,
    broker: readBrokerOptions(conf, flags),
    data: flags.data,
    clusterName: conf.get('cluster_name', name),
    defaultUser: readDefaultUser(conf),
    definitions: readDefinitionPaths(conf, flags),
    remoteShovels: flags.remoteShovels,
    listeners,
    log: readLogSettings(conf, flags),
    // Last, when all that applies has been read.
    ignored: conf.unread.map(({ key }) => key),
  };
}

function readDefinitionPaths(conf: Conf, { definitions }: Flags): GivenPath[] {
  const paths = DEFINITION_KEYS.flatMap((key) => conf.path(key) ?? []);
  // Another source is refused, since to start without its users would leave `guest` in their place.
  const backend = oneOf('local_filesystem', 'rabbit_definitions_import_local_filesystem');
  conf.get('definitions.import_backend', definitions ? text : backend);
  return definitions?.map((path) => ({ path })) ?? [...new Map(paths.map((each) => [each.path, each])).values()];
}

function readLogSettings(conf: Conf, { logLevel, logFormat }: Flags): LogSettings {
  if (conf.find('log.console')?.value === 'true') conf.get('log.console', text);
  const [own, usual] = [conf.get('log.console.level', level), conf.get('log.default.level', level)];
  const connectionLevel = conf.get('log.connection.level', level);
  const format = conf.get('log.console.formatter', meaning({ plaintext: 'text', json: 'json' }));
  return {
    level: logLevel ?? own ?? usual ?? 'info',
    connectionLevel: logLevel ?? connectionLevel ?? 'debug',
    format: logFormat ?? format ?? 'text',
  };
}
