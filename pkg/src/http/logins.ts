// The console's logins. The page keeps a token in place of the password.
import { createCipheriv, createHash, randomBytes } from 'node:crypto';
import { realTime } from '#platform';

/** How long a token lasts without being used, in milliseconds. */
const LIFETIME = 8 * 3_600_000;
/** One more ends the user's login that was used longest ago. */
const MAX_FOR_A_USER = 50;
const KEY_BYTES = 32;

interface Login {
  readonly user: string;
  /** The `Authorization` header that it was made with, encrypted under the token, which is not kept. */
  readonly sealed: Buffer;
  usedAt: number;
}

/** Encrypts or decrypts, which in this mode are the same. A key seals only one text, so it needs no nonce. */
const crypt = (key: Buffer, bytes: Buffer): Buffer =>
  createCipheriv('aes-256-ctr', key, Buffer.alloc(16)).update(bytes);
const idOf = (key: Buffer): string => createHash('sha256').update(key).digest('base64');

function keyIn(authorization: string | undefined): Buffer | undefined {
  const [, token] = /^bearer +(\S+)$/i.exec(authorization ?? '') ?? [];
  return token === undefined ? undefined : Buffer.from(token, 'base64url');
}

export const isToken = (authorization: string | undefined): boolean => keyIn(authorization) !== undefined;

/** A token stands for a name and a password, which each request checks anew. So it ends when either of them does. */
export class Logins {
  readonly #byId = new Map<string, Login>();

  /** Returns the token. */
  open(user: string, authorization: string): string {
    const now = realTime();
    const own = [...this.#byId.values()].filter((login) => login.user === user);
    const surplus = own.sort((one, other) => other.usedAt - one.usedAt)[MAX_FOR_A_USER - 1];
    for (const [id, login] of this.#byId) if (login === surplus || now - login.usedAt > LIFETIME) this.#byId.delete(id);
    const key = randomBytes(KEY_BYTES);
    this.#byId.set(idOf(key), { user, sealed: crypt(key, Buffer.from(authorization)), usedAt: now });
    return key.toString('base64url');
  }

  /** What a token stands for, if it is good. Any other header stands for itself. */
  resolve(authorization: string | undefined): string | undefined {
    const key = keyIn(authorization);
    if (!key) return authorization;
    const login = this.#byId.get(idOf(key));
    if (!login || realTime() - login.usedAt > LIFETIME) return undefined;
    login.usedAt = realTime();
    return crypt(key, login.sealed).toString();
  }

  close(authorization: string | undefined): void {
    const key = keyIn(authorization);
    if (key) this.#byId.delete(idOf(key));
  }
}
