// The keys that say who may log in. One that keeps somebody out is enforced, or else stops the start.
import type { AuthMechanism, BrokerOptions, Permissions } from '../../types/options.ts';
import { either, flag, meaning, name, none, text } from '../values.ts';
import { type Conf, type Setting, unenforceable } from './conf.ts';

export const GUEST = 'guest';

const MECHANISMS: readonly AuthMechanism[] = ['PLAIN', 'AMQPLAIN', 'ANONYMOUS'];
const INTERNAL = /^(rabbit_auth_backend_)?internal$/;
const CACHE = /^(rabbit_auth_backend_)?cache$/;

/** Each has its keys, the one value that restricts nothing, and what Leveret lacks. */
const UNENFORCEABLE: [keys: RegExp, harmless: string, why: string][] = [
  [/(^|\.)proxy_protocol$/, 'false', "it would take a proxy's clients for the proxy"],
  [/^management\.disable_basic_auth$/, 'false', 'its management API has only passwords'],
  [/^management\.restrictions\.operator_policy_changes\./, 'false', 'administrators can always set operator policies'],
  [
    /^credential_validator\.validation_backend$/,
    'rabbit_credential_validator_accept_everything',
    'it takes any password',
  ],
];

export interface DefaultUser {
  name: string;
  password: string;
  vhost: string;
  tags: string[];
  permissions: Permissions;
  /** Where the settings are. */
  origin: string;
}

/** Gives nothing if no key asks for another than RabbitMQ's `guest`. */
export function readDefaultUser(conf: Conf): DefaultUser | undefined {
  const settings = conf.unread.filter(({ key }) =>
    /^default_(user|pass|vhost|user_tags\..*|permissions\..*)$/.test(key),
  );
  if (settings.length === 0) return undefined;
  const tags = conf.named('default_user_tags', flag);
  const pattern = (right: keyof Permissions): string => conf.get(`default_permissions.${right}`, text) ?? '.*';
  return {
    name: conf.get('default_user', name) ?? GUEST,
    password: conf.password('default_pass') ?? GUEST,
    vhost: conf.get('default_vhost', name) ?? '/',
    tags: tags.size > 0 ? switchedOn(tags) : ['administrator'],
    permissions: { configure: pattern('configure'), write: pattern('write'), read: pattern('read') },
    origin: settings.map(({ origin }) => origin).join(', '),
  };
}

const switchedOn = (switches: Map<string, boolean>): string[] => [...switches].flatMap(([key, on]) => (on ? key : []));

export function readLoginRules(conf: Conf): Pick<BrokerOptions, 'loopbackUsers' | 'anonymousLogin' | 'authMechanisms'> {
  const users = conf.named('loopback_users', either(flag, meaning({ none: false })));
  // Unlike in RabbitMQ, naming another user does not let `guest` in from everywhere.
  const loopbackUsers = conf.get('loopback_users', none) ? [] : switchedOn(new Map([[GUEST, true], ...users]));
  const offered = conf.under('auth_mechanisms').filter(isMechanism);
  const mechanisms = offered.map((setting) => conf.read(setting, text) as AuthMechanism);

  // Before RabbitMQ 4.0, only MQTT had anonymous clients, and keys of its own for them.
  const isForMqtt = !conf.find('anonymous_login_user') && conf.find('mqtt.default_user');
  const prefix = isForMqtt ? 'mqtt.default' : 'anonymous_login';
  const [username = GUEST, password = GUEST] = [conf.get(`${prefix}_user`, name), conf.password(`${prefix}_pass`)];
  return {
    loopbackUsers,
    anonymousLogin: username !== 'none' && { username, password },
    authMechanisms: (offered.length > 0 ? mechanisms : MECHANISMS).filter((each) => !isForMqtt || each !== 'ANONYMOUS'),
  };
}

const isMechanism = ({ value }: Setting): boolean => MECHANISMS.some((mechanism) => mechanism === value);

/** Throws if Leveret would let in somebody whom these settings keep out of RabbitMQ. */
export function checkRestrictions(conf: Conf): void {
  for (const setting of conf.unread) {
    const [, harmless, why] = UNENFORCEABLE.find(([keys]) => keys.test(setting.key)) ?? [];
    if (why && setting.value.toLowerCase() !== harmless) throw unenforceable(setting, why);
    if (why) conf.read(setting, text);
  }
  const mechanisms = conf.under('auth_mechanisms');
  if (mechanisms[0] && !mechanisms.some(isMechanism)) {
    throw unenforceable(mechanisms[0], `it has only ${MECHANISMS.join(', ')}`);
  }
  checkBackends(conf);
}

/** If one link of the chain is RabbitMQ's own users alone, leaving out the others lets nobody more in. */
function checkBackends(conf: Conf): void {
  const isCacheInternal = INTERNAL.test(conf.find('auth_cache.cached_backend')?.value ?? 'internal');
  const isInternal = ({ value }: Setting): boolean => INTERNAL.test(value) || (CACHE.test(value) && isCacheInternal);
  const linkOf = ({ key }: Setting) => key.split('.')[1];
  const backends = conf.under('auth_backends');
  const foreign = backends.filter((setting) => !isInternal(setting));
  const internal = backends.filter((setting) => !foreign.some((other) => linkOf(other) === linkOf(setting)));
  if (foreign[0] && internal.length === 0) throw unenforceable(foreign[0], 'it knows only its own users');
  for (const setting of internal) conf.read(setting, text);
}
