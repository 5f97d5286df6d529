import { createContext } from 'svelte';
import { type Kind, nodeId } from '../design/kinds.ts';
import { hrefOf, type Page } from './address.svelte.ts';
import { exchangeIn } from './broker/http.ts';
import type { Rows } from './broker/rows.ts';
import { type Account, hasRole, type Role } from './broker/session.svelte.ts';
import { Watch } from './broker/watch.svelte.ts';

/**
 * The vhost that is on show, and who is looking at it. Every page and every action takes its vhost from here. Another
 * vhost has another place, with pages and dialogs of its own, so what is shown and what is acted on cannot differ.
 */
export class Place {
  readonly vhost: string;
  readonly watch: Watch;
  readonly #account: () => Account;

  constructor(vhost: string, account: () => Account) {
    this.vhost = vhost;
    this.watch = new Watch(vhost);
    this.#account = account;
  }

  get account(): Account {
    return this.#account();
  }

  /** Whether the user has any permissions here. An administrator can look without them. */
  get isPermitted(): boolean {
    return this.account.vhosts.some(({ name, permitted }) => name === this.vhost && permitted);
  }

  is(role: Role): boolean {
    return hasRole(this.account, role);
  }

  mayOpen(page: Page): boolean {
    if (page === 'shovels') return this.is('policymaker') || this.is('monitoring');
    return this.is('administrator') || !['users', 'vhosts', 'definitions'].includes(page);
  }

  href(page: Page, name?: string | number): string {
    return hrefOf(
      this.vhost,
      page,
      name === undefined ? undefined : page === 'exchanges' ? exchangeIn(`${name}`) : `${name}`,
    );
  }

  graphHref(kind: Kind, name: string | number): string {
    return this.href('graph', nodeId(kind, String(name)));
  }
}

/** What a page of the vhost is given. `name` is from the address, and empty for a list. */
export interface PageProps {
  rows: Rows;
  name: string;
}

export const [getPlace, setPlace] = createContext<Place>();
