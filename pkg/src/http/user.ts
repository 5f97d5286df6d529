import HTTP from '#packed/http';
import type { Broker } from '../broker.ts';
import { type Channel, Connection } from '../channel/connection.ts';
import { withPart } from '../engine/core.ts';
import { engineOf } from '../engine/engine-of.ts';
import { HttpError, notAuthorised } from './errors.ts';

/** The tags that give each role, and the refusal for a user who has none of them. */
const ROLES = {
  management: [['management', 'policymaker', 'monitoring', 'administrator'], 'Not management user'],
  policymaker: [['policymaker', 'administrator'], 'User not authorised to access object'],
  monitoring: [['monitoring', 'administrator'], 'Not monitor user'],
  administrator: [['administrator'], 'Not administrator user'],
} as const;

const CHALLENGE = { 'www-authenticate': 'Basic realm="Leveret", charset="UTF-8"' };

export type Role = keyof typeof ROLES;

/** Who a request is from, as the broker knew them when this was made. */
export class User {
  readonly name: string;
  readonly tags: string[];
  readonly #broker: Broker;
  readonly #password: string;

  /** Logs in with an `Authorization` header, or throws 401. */
  constructor(broker: Broker, authorization: string | undefined, isLocal: boolean, peer = '') {
    const [, encoded = ''] = /^basic +(\S+)$/i.exec(authorization ?? '') ?? [];
    const [, name = '', password = ''] = /^([^:]*):(.*)$/s.exec(Buffer.from(encoded, 'base64').toString()) ?? [];
    const engine = engineOf(broker);
    const tags: string[] | null = engine.call((core) => core.logIn(name, password, isLocal));
    if (!tags && encoded) engine.call((core) => withPart(core, HTTP).logRefusedLogin(name, peer, isLocal));
    if (!tags) throw new HttpError(401, 'not_authorized', 'Login failed', CHALLENGE);
    this.name = name;
    this.tags = tags;
    this.#broker = broker;
    this.#password = password;
  }

  is(role: Role): boolean {
    return ROLES[role][0].some((tag) => this.tags.includes(tag));
  }

  require(role: Role): void {
    if (!this.is(role)) throw notAuthorised(ROLES[role][1]);
  }

  hasPermissionsIn(vhost: string): boolean {
    return engineOf(this.#broker).call((core) => withPart(core, HTTP).hasPermissionsIn(this.name, vhost));
  }

  /** Whether the vhost's queues, exchanges and the like are listed for this user. */
  sees(vhost: string): boolean {
    return this.hasPermissionsIn(vhost) || this.is('administrator');
  }

  /** The user's name, to narrow a listing to what is theirs, or nothing if they have the role that sees all. */
  nameUnless(role: Role): string | undefined {
    return this.is(role) ? undefined : this.name;
  }

  connect(vhost: string): Connection {
    return new Connection(engineOf(this.#broker), { vhost, username: this.name, password: this.#password }, true);
  }

  /** Acts on a channel that the broker holds to this user's permissions. What is left unacknowledged is requeued. */
  onChannel<T>(vhost: string, act: (channel: Channel) => T): T {
    const connection = this.connect(vhost);
    try {
      return act(connection.channel());
    } finally {
      connection.close();
    }
  }
}
