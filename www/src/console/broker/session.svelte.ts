import { withStorage } from '../../preferences/preference.svelte.ts';
import { basic, Refused, type Request, send } from './http.ts';

export interface Account {
  name: string;
  tags: string[];
  /** Those that the user may look into. An administrator may, even where not `permitted` to do anything. */
  vhosts: { name: string; permitted: boolean }[];
}

const KEY = 'leveret.login';

const storedToken = (): string | undefined => withStorage((storage) => storage.getItem(KEY)) ?? undefined;

/** Who is logged in. The browser stores a token, which all its tabs share, and never the password. */
class Session {
  token = $state(storedToken());
  /** The login was ended by the broker, and not by the user. */
  hasEnded = $state(false);
  /** Counts the user's changes to the broker. Whatever is on show is read again after each. */
  changes = $state(0);
  /** Held until the page closes, to log in again when the broker has restarted and forgotten its tokens. */
  #credentials: string | undefined;
  #renewing: Promise<void> | undefined;

  constructor() {
    addEventListener('storage', ({ key }) => {
      if (key !== KEY) return;
      this.#credentials = undefined;
      this.token = storedToken();
    });
  }

  logIn(user: string, password: string): Promise<void> {
    return this.#open(basic(user, password));
  }

  async #open(credentials: string): Promise<void> {
    const { token } = await (await send(credentials, ['login'], { method: 'POST' })).json();
    [this.token, this.#credentials, this.hasEnded] = [token, credentials, false];
    withStorage((storage) => storage.setItem(KEY, token));
  }

  logOut(): void {
    // If the broker cannot be told, the token is still gone from here, and expires there.
    send(`Bearer ${this.token}`, ['login'], { method: 'DELETE' }).catch(() => {});
    this.token = this.#credentials = undefined;
    withStorage((storage) => storage.removeItem(KEY));
  }

  async #renew(refusal: Refused): Promise<void> {
    try {
      if (!this.#credentials) throw refusal;
      await this.#open(this.#credentials);
    } catch (error) {
      if (error instanceof Refused && error.isOfLogin)
        [this.token, this.#credentials, this.hasEnded] = [undefined, undefined, true];
      throw error;
    } finally {
      // Later, so that it has been set by then.
      queueMicrotask(() => (this.#renewing = undefined));
    }
  }

  async request(path: string[], request?: Request): Promise<Response> {
    const { token } = this;
    try {
      return await send(`Bearer ${token}`, path, request);
    } catch (error) {
      if (!(error instanceof Refused && error.isOfLogin) || this.token === undefined) throw error;
      if (this.token === token) {
        this.#renewing ??= this.#renew(error);
        await this.#renewing;
      }
      return send(`Bearer ${this.token}`, path, request);
    }
  }

  async get<Answer>(path: string[], request?: Request): Promise<Answer> {
    return (await this.request(path, request)).json();
  }

  async change(method: 'PUT' | 'POST' | 'DELETE', path: string[], request?: Request): Promise<Response> {
    try {
      return await this.request(path, { ...request, method });
    } finally {
      this.changes++;
    }
  }
}

export const session = new Session();

const ROLES = {
  policymaker: ['policymaker', 'administrator'],
  monitoring: ['monitoring', 'administrator'],
  administrator: ['administrator'],
};

export type Role = keyof typeof ROLES;

export const hasRole = ({ tags }: Account, role: Role): boolean => ROLES[role].some((tag) => tags.includes(tag));
